"""The table in docs/harnesses.md says what the providers declare, at the pinned versions."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from porch.harness import providers
from porch.harness.registry import BUILT_IN

ROOT = Path(__file__).parents[2]
_VERSION = """
import sys
from porch.config.model import Config
from porch.harness import registry
print(registry.version(registry.named(sys.argv[1], Config())))
"""


def table():
    section = (ROOT / "docs/harnesses.md").read_text().split("## Capabilities")[1].split("\n## ")[0]
    lines = [
        line.replace("`", "").strip("|") for line in section.splitlines() if line.startswith("|")
    ]
    head, _, *rows = ([cell.strip() for cell in line.split("|")] for line in lines)
    return {row[0]: dict(zip(head[1:], row[1:], strict=True)) for row in rows}


def test_the_table_matches_the_providers_and_the_pins():
    rows, pins = table(), re.findall(r"\S+@[\d.]+", (ROOT / ".ci/install").read_text())
    assert list(rows) == list(BUILT_IN)
    for name, row in rows.items():
        can, word = providers.load(name).capabilities, {True: "yes", False: "no"}
        assert row.pop("Tested with") in pins
        assert row == {
            "Role": can.role,
            "Read-only": word[can.read_only],
            "Resume": word[can.resume],
            "Interactive": word[can.interactive],
            "Tokens": word[can.tokens],
            "Cost": word[can.cost],
            "Skills": can.skills_folder,
            "Context file": ", ".join(can.context_files),
        }


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_cli_reports_the_version_in_the_table(rig, name):
    command = [*rig.namespace.prefix, sys.executable, "-c", _VERSION, name]
    reported = subprocess.check_output(
        command, env=rig.env, cwd=rig.project.main, text=True
    ).strip()
    assert reported == table()[name]["Tested with"].rpartition("@")[2]
