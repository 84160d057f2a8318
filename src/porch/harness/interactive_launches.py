"""Finds the conversation that an interactive launch held last, even if porch was killed meanwhile.

That need not be the one with which it began: `/clear` starts another.
"""

import json
import time
from collections.abc import Mapping
from pathlib import Path

from porch.files import write_atomic
from porch.harness.base import Agent, FindsConversation, Launch

_NOTE = "interactive.json"


def note_start(agent: Agent, launch: Launch, folder: Path) -> None:
    note = {
        "harness": agent.name,
        "since": time.time(),
        "launch": {
            "argv": launch.argv,
            "env": launch.env,
            "conversation": launch.conversation,
            "label": launch.label,
        },
    }
    # The variables may hold an MCP server's key.
    write_atomic(folder / _NOTE, json.dumps(note), mode=0o600)


def last_conversation(agent: Agent, folder: Path, environment: Mapping[str, str]) -> str | None:
    """Return the id, if a launch is noted in this folder and its CLI's files tell."""
    if not isinstance(agent.harness, FindsConversation) or not (folder / _NOTE).exists():
        return None
    note = json.loads((folder / _NOTE).read_bytes())
    if note["harness"] != agent.name:
        return None
    return agent.harness.find_conversation(Launch(**note["launch"]), environment, note["since"])


def forget(folder: Path) -> None:
    (folder / _NOTE).unlink(missing_ok=True)
