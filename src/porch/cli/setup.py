"""The commands that check a machine and prepare a repository."""

from pathlib import Path

import click

from porch.cli.arguments import json_flag
from porch.cli.output import emit, open_workspace, say

_MARKS = {"ok": ("✓", None), "note": ("-", None), "warning": ("!", "yellow"), "error": ("✗", "red")}


@click.command()
@json_flag()
def doctor(as_json: bool) -> int:
    """Check git, the forge, the agents and the checks."""
    from dataclasses import asdict

    from porch.views.doctor import examine

    findings = examine(Path.cwd())
    ready = all(it.level != "error" for it in findings)
    if as_json:
        emit({"ok": ready, "findings": [asdict(it) for it in findings]}, indent=2)
        return 0 if ready else 1
    width = max(len(it.topic) for it in findings)
    for it in findings:
        mark, colour = _MARKS[it.level]
        text = f"{it.text}\n{it.hint}".strip().replace("\n", "\n" + " " * (width + 4))
        say(f"{mark} {it.topic:{width}}  {text}", colour)
    say(
        "\nReady to run." if ready else "\nA run would stop at what is marked ✗.",
        "green" if ready else "red",
    )
    return 0 if ready else 1


@click.command()
def adopt() -> None:
    """Install porch's skills where the agent CLIs look for them."""
    from porch.architect import memory, skills

    workspace = open_workspace()
    workspace.refuse_agents("adopt")
    memory.keep_out_of_git(workspace.repo)
    outcomes = {
        "absent": "Installed {}",
        "outdated": "Upgraded {}",
        "current": "{} is current",
        "edited": "Kept {}, which is edited. To get porch's, delete it and adopt again.",
        "linked": "Left {} alone: it is behind a link.",
    }
    for copy in skills.adopt(workspace.repo.main, workspace.config):
        say(outcomes[copy.state].format(copy.path.relative_to(workspace.repo.main)))
