"""The rules of the architecture: who may import whom, and what there is only one of."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent.parent / "src"

# Lowest first. A part may import those on earlier lines, and those before it on its own.
LAYERS = """
    lazy errors extras locks visible
    syntax_errors process_table process_tree process
    files parsing validation globs markdown_parsers markdown secret_scan
    repo config protocol status
    engine
    evidence
    forge harness sandbox temporal
    review toolchains runners checks
    project
    audit delivery agents architect run train
    views actions
    service demo web cli api __main__
"""
RANK = {part: rank for rank, part in enumerate(LAYERS.split())}
WAYS_IN = ("service", "web", "cli", "api")
# What actions and views take and return, and plumbing that knows no rule.
OPEN_TO_WAYS_IN = {
    *("lazy", "errors", "extras", "files", "markdown", "process", "visible"),
    *("project.notices", "project.standing", "project.workspace", "run.options", "audit.report"),
    *("protocol.model", "review.wording", "status.model", "status.names", "status.times"),
    *("status.proofs", "temporal.client", "temporal.messages", "demo.sample", "demo.night"),
    *("status.log", "status.reviews", "status.usage"),
}
# With these, the engine could not read a file, start a process or tell the time.
PURE_LIBRARIES = {
    *("collections", "dataclasses", "enum", "functools", "graphlib", "hashlib", "re", "typing"),
    *("itertools", "pydantic", "transitions", "pathlib.PurePosixPath"),
    *("contextlib.suppress", "ipaddress", "urllib.parse.urlsplit"),
}


def module_name(path):
    parts = path.relative_to(SOURCE).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


TEXTS = {module_name(path): path.read_text() for path in (SOURCE / "porch").rglob("*.py")}
TREES = {module: ast.parse(text) for module, text in TEXTS.items()}


def imported_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def own_imports(module):
    """The modules of porch that a module imports, or names in a table as `module:attribute`."""
    found = set(re.findall(r'"(porch\.[\w.]+):\w+"', TEXTS[module]))
    for name in imported_names(TREES[module]):
        if name.startswith("porch."):
            found.add(name if name in TEXTS else name.rpartition(".")[0])
    return found - {"porch"}


def part_of(module):
    return module.split(".")[1]


def modules_in(*parts):
    return [module for module in TEXTS if module != "porch" and part_of(module) in parts]


def test_imports_point_down():
    upward = [
        (module, imported)
        for module in modules_in(*{part_of(name) for name in TEXTS if name != "porch"})
        for imported in own_imports(module)
        if RANK[part_of(imported)] > RANK[part_of(module)]
    ]

    assert upward == []


def test_there_is_no_import_cycle():
    graph = {module: own_imports(module) for module in TEXTS}

    assert len(list(TopologicalSorter(graph).static_order())) == len(TEXTS)


def test_only_the_command_line_imports_inside_a_function():
    importing = {
        module
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and any(imported_names(node))
    }

    assert importing == {"porch.__main__"}


def test_the_ways_in_call_only_actions_and_views():
    allowed_parts = (*WAYS_IN, "actions", "views")
    reaching_past = [
        (module, imported)
        for module in modules_in(*WAYS_IN)
        for imported in own_imports(module)
        if part_of(imported) not in allowed_parts
        and imported.removeprefix("porch.") not in OPEN_TO_WAYS_IN
    ]

    assert reaching_past == []


def test_only_the_command_line_prints():
    printing = set()
    for module in modules_in(*RANK.keys() - {"cli", "__main__"}):
        if any(name.startswith("click") for name in imported_names(TREES[module])):
            printing.add(module)
        for node in ast.walk(TREES[module]):
            is_print = isinstance(node, ast.Call) and ast.unparse(node.func) == "print"
            if is_print and "file" not in [keyword.arg for keyword in node.keywords]:
                printing.add(module)

    # These are programs of their own, whose output is an agent's.
    assert printing <= {"porch.demo.agent", "porch.demo.night", "porch.harness.acp_bridge"}


def test_the_engine_and_all_that_it_imports_can_do_no_io():
    reached = set()
    waiting = modules_in("engine")
    while waiting:
        module = waiting.pop()
        reached.add(module)
        waiting += own_imports(module) - reached
    # It can import anything, so what it is asked for is looked at below.
    reached.remove("porch.lazy")
    text = "".join(TEXTS[module] for module in reached)

    libraries = {
        name
        for module in reached
        for name in imported_names(TREES[module])
        if not name.startswith("porch.")
    }
    impure = {name for name in libraries if not {name, name.split(".")[0]} & PURE_LIBRARIES}
    assert impure == set()
    assert set(re.findall(r"\blazy\.(\w+)", text)) <= {"difflib", "transitions"}
    assert not re.search(r"(?<![\w.])(open|print|input|__import__)\(", text)


@pytest.mark.parametrize(
    ("pattern", "owners"),
    [
        # One machine, one process runner, one launcher.
        (r"^(from|import) transitions|lazy\.transitions", "engine.machine"),
        (r"status\.(phase|step)(, [\w., ]+)? = ", "engine.record_change"),
        (r"subprocess\.(Popen|run|call|check_\w+)\(|os\.(system|exec|fork)", "process"),
        (r"harness\.launch\(", "harness.launcher"),
        # One way to run untrusted code: each of these starts from a `Guarded`.
        (r"(?<!class )\bGuarded\(", "project.guard"),
        (r"(?<!class )\bShell\(", "project.shell"),
        (r"launcher\.run_turn\(", "agents.launch"),
        (r"launcher\.run_interactive\(", "agents.interactive"),
        (r"(?<!def )\bconverse\(", "agents.attach architect.launch"),
        (r"git\.with_hooks\(", "project.guard"),
        (r"\.raise_guard\(", "project.guard"),
        # One way to remove or overwrite what may be someone's work.
        (r"\.carry_out\(", "repo.discard"),
        (r'"(clean|stash|prune|--hard|-D)"|"worktree", "remove"', ""),
        (r'"checkout", "--quiet", "--force"', "repo.discard"),
        # One way out for commits, and one for the base: each looks for secrets first.
        (r"branches\.push\(|(?<!def )\bpush_forward\(", "project.pushing"),
        (r"(?<!def )\brun_push\(", "repo.branches repo.own_branches"),
        (r"forge\.merge\(", "delivery.merging"),
        # One seam for Temporal.
        (r"status\.temporal\b(?! = )", "project.remote_sync"),
        (
            r"^from temporalio",
            "service.temporal_worker service.temporal_workflow temporal.client",
        ),
    ],
)
def test_there_is_one_of_each(pattern, owners):
    found = [module for module, text in TEXTS.items() if re.search(pattern, text, re.MULTILINE)]

    assert sorted(found) == [f"porch.{owner}" for owner in owners.split()]
