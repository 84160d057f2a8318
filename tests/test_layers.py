"""Imports point down, and there is one machine, one launcher and one process runner."""

import ast
import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent.parent / "src/porch"
LAYERS = [
    "errors lazy locks visible",
    "process_table process_tree",
    "files globs markdown markdown_parsers process",
    "config",
    "protocol repo",
    "status",
    "engine",
    "evidence",
    "forge harness sandbox",
    "checks review",
    "actions agents architect audit delivery project run views",
    "demo service web cli api __main__ __init__",
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
MODULES = {str(path.relative_to(SOURCE)): path.read_text() for path in SOURCE.rglob("*.py")}


def imports(text):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_down():
    upward = [
        (module, name)
        for module, text in MODULES.items()
        for name in imports(text)
        if name.startswith("porch.")
        and LEVEL.get(name.split(".")[1], 0) > LEVEL[re.split("[/.]", module)[0]]
    ]

    assert upward == []


def test_the_engine_does_no_io():
    used = {
        name.split(".")[0]
        for module, text in MODULES.items()
        if module.startswith("engine/")
        for name in imports(text)
    }

    assert used <= {
        "porch",
        "transitions",
        "re",
        "collections",
        "dataclasses",
        "typing",
        "enum",
        "functools",
        "graphlib",
    }


@pytest.mark.parametrize(
    ("pattern", "owners"),
    [
        (r"^\s*(from|import) transitions", ["engine/machine.py"]),
        (r"status\.(phase|step)(, [\w., ]+)? = ", ["engine/effects.py"]),
        (r"subprocess\.(Popen|run|call|check_\w+)\(|os\.(system|exec|fork)", ["process.py"]),
        (r"harness\.launch\(", ["harness/launcher.py"]),
    ],
)
def test_there_is_one_of_each(pattern, owners):
    assert [
        module for module, text in MODULES.items() if re.search(pattern, text, re.MULTILINE)
    ] == owners
