"""`porch doctor`."""

from pathlib import Path

import click

from porch.cli.arguments import json_flag
from porch.cli.output import print_json, say
from porch.views.doctor.examine import examine

_MARKS = {"ok": "✓", "note": "-", "warning": "!", "error": "✗"}
_COLOURS = {"warning": "yellow", "error": "red"}


@click.command("doctor")
@json_flag
def command(as_json: bool) -> int:
    """Check git, the forge, the agents and the checks."""
    findings = examine(Path.cwd())
    is_ready = all(finding.level != "error" for finding in findings)
    if as_json:
        listed = [finding._asdict() for finding in findings]
        print_json({"ok": is_ready, "findings": listed}, indent=2)
        return 0 if is_ready else 1
    width = max(len(finding.topic) for finding in findings)
    for finding in findings:
        lead = f"{_MARKS[finding.level]} {finding.topic:{width}}  "
        text = f"{finding.text}\n{finding.hint}".strip().replace("\n", "\n" + " " * len(lead))
        say(lead + text, _COLOURS.get(finding.level))
    if not is_ready:
        say("\nA run would stop at what is marked ✗.", "red")
        return 1
    say("\nReady to run.", "green")
    return 0
