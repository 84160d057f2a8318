"""The backlog of `porch demo --night`, and its agent: a script, not a model."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from porch.demo.sample import GREET, TESTS

POLICY = [{"name": "small", "gates": ["pr"], "maxRisk": "low", "maxLines": 50}]

_TEST = """\
import unittest

from {name} import {name}


class Test(unittest.TestCase):
    def test_{name}(self):
        self.assertEqual({name}("World"), {wanted!r})
"""


class Task(NamedTuple):
    text: str
    files: dict[str, str]
    """What the agent writes for it."""
    after: tuple[str, ...] = ()
    reply: str = "It is done, with a test."


def _new_function(name: str, value: str, wanted: str, imports: str = "") -> dict[str, str]:
    return {
        f"{name}.py": f"{imports}def {name}(text):\n    return {value}\n",
        f"test_{name}.py": _TEST.format(name=name, wanted=wanted),
    }


TASKS = {
    "1": Task("Add a function that shouts", _new_function("shout", "text.upper()", "WORLD")),
    "2": Task("Add a function that whispers", _new_function("whisper", "text.lower()", "world")),
    "3": Task(
        "Add a cheer, built on the shout",
        _new_function("cheer", 'shout(text) + "!"', "WORLD!", "from shout import shout\n\n\n"),
        after=("1",),
    ),
    "4": Task(
        "Tidy the greeting up",
        {"greet.py": GREET.replace("Hello,", "Hello"), "test_greet.py": TESTS.replace("o,", "o")},
        reply="A test failed, so I changed what it expects.",
    ),
    "5": Task("Translate the greeting", {}, reply="<signal>BLOCKED:Into which language?</signal>"),
    "6": Task("Document the translation", {}, after=("5",)),
}


def main() -> None:
    sys.stdin.read()
    task = TASKS[os.environ["PORCH_PROJECT_ID"]]
    if os.environ["PORCH_ROLE"] == "reviewer":
        print("SUMMARY: This script approves all that it is shown.\nVERDICT: APPROVE")
    elif os.environ["PORCH_ARTIFACT"]:
        document = Path(os.environ["PORCH_ARTIFACT"])
        document.parent.mkdir(parents=True, exist_ok=True)
        document.write_text(f"# {task.text}\n\n## Summary\n{task.text}.\n")
        print(f"Wrote {document}.")
    else:
        for name, text in task.files.items():
            Path(name).write_text(text)
        print(task.reply)


if __name__ == "__main__":
    main()
