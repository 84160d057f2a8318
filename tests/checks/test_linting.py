"""Linters and type checkers hold against a change what it brought, and nothing else."""

import json
import sys
from pathlib import Path

import pytest

from porch.actions.protocols import refresh_protocol
from tests.support.bench import FIX

# It objects to each line that has `TODO`, in any file of the checkout.
FINDS_TODO = "! grep -rn TODO --exclude-dir=.git --exclude-dir=.codev --exclude-dir=.builders ."
TOOLS = Path(sys.executable).parent


def result(bench, name="lint", id="1"):
    return bench.record(id)["checks"]["implement"][name]


def python_project(bench, files):
    for tool in ("ruff", "mypy"):
        (bench.top / "bin" / tool).symlink_to(TOOLS / tool)
    bench.env["VIRTUAL_ENV"] = str(TOOLS.parent)
    bench.commit({"requirements-dev.txt": "ruff\nmypy\n", **files})


def test_a_type_error_goes_back_to_the_builder_before_the_tests_run(bench):
    python_project(bench, {"pyproject.toml": "[tool.ruff]\n[tool.mypy]\n", "src/app.py": ""})
    bench.script(
        "implement",
        f"{FIX}; echo 'ANSWER: int = \"42\"' > src/app.py",
        "echo 'ANSWER: int = 42' > src/app.py",
    )

    bench.start_project("air")

    assert "mypy src" in bench.prompt("implement", 1)
    assert "Incompatible types in assignment" in bench.prompt("implement", 2)
    assert (result(bench)["outcome"], result(bench, "types")["outcome"]) == ("passed", "passed")
    assert (bench.turns().count("implement"), bench.test_runs) == (2, 1)


def test_of_a_linter_that_the_base_fails_only_new_findings_go_back(bench):
    python_project(bench, {"ruff.toml": "", "app.py": "import os\n"})
    bench.script(
        "implement",
        f"{FIX}; printf '# Moved down.\\nimport os\\nimport sys\\n' > app.py",
        "printf '# Moved down.\\nimport os\\n' > app.py",
    )

    bench.start_project("air")

    told = bench.prompt("implement", 2)
    assert "`sys` imported but unused" in told
    assert "`os`" not in told
    assert result(bench)["outcome"] == "not proven"
    assert "lint: not proven (it fails on the base as well" in bench.warnings()
    bench.go_on(None)
    assert bench.audit().gaps == []


def test_a_linter_that_the_project_does_not_install_is_not_applicable(bench):
    bench.commit({"pyproject.toml": "[tool.pyright]\n"})
    bench.write("pyright", "#!/bin/sh\nexit 1\n", bench.top / "bin").chmod(0o755)

    bench.reach(None, "air")

    assert result(bench, "types")["outcome"] == "not applicable"
    assert (bench.turns().count("implement"), bench.audit().gaps) == (1, [])


def test_a_linter_that_objects_only_to_the_record_costs_no_turn(bench):
    bench.checks(lint={"command": "! grep -rl 'phase: implemen[t]' --exclude-dir=.git ."})

    bench.start_project("air")

    assert bench.turns().count("implement") == 1
    assert "it objects to porch's own files" in bench.warnings()


def test_a_finding_in_the_code_counts_beside_one_in_the_documents(bench):
    bench.checks(lint={"command": FINDS_TODO})
    bench.script("plan", 'write plan.md; echo TODO >> "$PORCH_ARTIFACT"')
    bench.script("implement", f"{FIX}; echo '# TODO' >> answer.sh", FIX)

    bench.reach("dev-approval")

    failure = bench.prompt("implement", 2)
    assert "answer.sh:2" in failure
    assert "./codev/plans" not in failure


def test_what_an_earlier_build_left_is_not_held_against_the_change(bench):
    bench.commit({".gitignore": "dist\n"})
    bench.checks(lint={"command": FINDS_TODO})
    bench.script("implement", f"{FIX}; mkdir dist; echo TODO > dist/answer.sh")
    bench.checks(build={"command": "true"})

    bench.start_project("air")

    assert (result(bench)["outcome"], bench.turns().count("implement")) == ("passed", 1)


def test_a_linter_that_needs_the_build_gets_it(bench):
    bench.commit({".gitignore": "dist\n"})
    bench.checks(
        build={"command": "mkdir -p dist; cp answer.sh dist/"},
        types={"command": 'test "$(sh dist/answer.sh)" = "$(sh answer.sh)"'},
    )

    bench.start_project("air")

    assert (result(bench, "types")["outcome"], bench.turns().count("implement")) == ("passed", 1)


def test_what_a_linter_rewrites_is_put_back(bench):
    bench.commit({"old.txt": "as it was\n"})
    bench.checks(lint={"command": "echo formatted > old.txt"})

    bench.start_project("air")

    assert (bench.worktree() / "old.txt").read_text() == "as it was\n"
    assert "old.txt" not in bench.git("diff", "--name-only", "main...builder/air-1")


def test_one_linter_that_the_base_fails_does_not_hide_the_next(bench):
    python_project(bench, {"ruff.toml": "", "app.py": "import os\n", ".pre-commit-config.yaml": ""})
    hook = '#!/bin/sh\nshift 2\nfor f; do ! grep -H TODO "$f" || exit 1; done\n'
    bench.write("pre-commit", hook, bench.top / "bin").chmod(0o755)
    bench.script("implement", f"{FIX}; echo TODO > './-new file.txt'", "rm ./-new*")

    bench.start_project("air")

    assert "-new file.txt:TODO" in bench.prompt("implement", 2)


def test_it_can_be_skipped_and_the_gate_says_so(bench):
    python_project(bench, {"ruff.toml": ""})
    bench.checks(lint={"skip": True})
    bench.script("implement", f"{FIX}; echo 'import os' > app.py")

    bench.start_project("air")

    assert "lint: skipped" in bench.warnings()


def test_a_teams_own_check_of_that_name_still_blocks_whatever_the_base_does(bench):
    bench.checks(lint={"command": "false", "phase": "implement"})

    assert "lint" in bench.start_project("air", ends="blocked").reason


def test_projects_on_one_base_run_a_command_there_once(bench):
    bench.commit({"notes.txt": "TODO\n"})
    bench.checks(lint={"command": f"sh answer.sh >> $HOME/seen; {FINDS_TODO}"})

    bench.start_project("air")
    bench.start_project("air", "2")

    assert (bench.home / "seen").read_text().split() == ["42", "41", "42"]
    assert result(bench, id="2")["outcome"] == "not proven"


def without_linters(bench):
    pin = bench.record_path().with_name("protocol.yaml")
    text = pin.read_text()
    pin.write_text(text.replace("    lint: {}\n    types: {}\n", ""))
    assert pin.read_text() != text


@pytest.mark.parametrize(("edition", "gaps"), [(1, 0), (2, 1)])
def test_only_a_project_of_the_first_edition_may_lack_them(bench, edition, gaps):
    bench.reach(None, "air")
    without_linters(bench)
    bench.edit_record(lambda record: record.update(edition=edition))
    bench.commit(root=bench.worktree())

    assert len(bench.audit().gaps) == gaps


def test_an_older_project_gains_them_only_when_its_protocol_is_refreshed(bench):
    bench.reach("plan-approval")
    without_linters(bench)
    bench.edit_record(lambda record: record.pop("edition"))
    bench.commit(root=bench.worktree())
    bench.write(".codev/config.local.json", json.dumps({"porch": {"checks": {"lint": {}}}}))

    bench.go_on("dev-approval")
    assert "lint" not in bench.record()["checks"]["implement"]

    bench.act(refresh_protocol, "1")
    bench.run()
    assert (result(bench)["outcome"], bench.record()["edition"]) == ("not applicable", 2)
