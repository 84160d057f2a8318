"""The protocol that a project pinned must have the rules of the base's."""

import subprocess
import tempfile
from unittest import mock

import pytest

from porch.audit import pinned
from porch.audit.report import AuditReport
from porch.repo.history import History
from tests.audit.projects import TINY, TINY_PATH, finished_on_the_base

DIFFERS = "the pinned protocol differs from tiny on main"


@pytest.fixture
def project(bench, saved, open_project):
    saved.copy(finished_on_the_base, bench)
    return open_project()


def findings(project, trusted="main"):
    state = project.state()
    report = AuditReport(state.status)
    with History(project.location.root) as history:
        pinned.verify(project, history, state, trusted, report)
    return report.gaps, report.notes


def weaken_pin(project):
    pin = project.location.root / project.location.directory / "protocol.yaml"
    pin.write_text(pin.read_text().replace("  gate: done\n", ""))


def test_a_pin_passes_from_either_folder_of_protocols(bench, project):
    assert findings(project) == ([], [])

    bench.git("mv", ".codev/protocols", "codev/protocols")
    bench.commit({"codev/protocols/tiny/README.md": "A protocol may have other files.\n"})

    assert findings(project) == ([], [])


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (TINY.replace("Do it.", "Go."), "the pinned prompts differ from those of tiny on main"),
        (TINY.replace("done", "signed"), "tiny has changed on main since this project pinned it"),
    ],
)
def test_a_later_change_on_the_base_is_only_pointed_out(bench, project, text, note):
    bench.commit({TINY_PATH: text})

    assert findings(project) == ([], [note])


def test_a_pin_with_other_rules_is_a_gap(project):
    weaken_pin(project)

    assert findings(project) == ([DIFFERS], [])


def test_a_pin_of_a_protocol_that_the_base_never_had_is_a_gap(bench, project):
    folder = project.location.root / project.location.directory
    for file in (folder / "protocol.yaml", folder / "status.yaml"):
        file.write_text(file.read_text().replace("tiny", "own"))

    gap = "the pinned protocol differs from own on main, which has none"
    assert findings(project) == ([gap], [])


def test_a_tree_with_dots_in_its_names_makes_the_audit_write_nothing_outside(bench, project):
    def tree(entries):
        made = subprocess.run(
            ["git", "mktree"], cwd=bench.root, input=entries, text=True, capture_output=True
        )
        return made.stdout.strip()

    inner = tree(f"100644 blob {bench.git('rev-parse', 'main:answer.sh')}\tescaped\n")
    parent = tree(f"040000 tree {inner}\t..\n")
    protocols = bench.git("rev-parse", "main:.codev/protocols")
    settings = tree(f"040000 tree {parent}\t..\n040000 tree {protocols}\tprotocols\n")
    forged = tree(f"040000 tree {settings}\t.codev\n")
    scratch = bench.top / "scratch"
    scratch.mkdir()

    with mock.patch.object(tempfile, "tempdir", str(scratch)):
        assert findings(project, forged) == ([], [])

    assert list(scratch.iterdir()) == []
