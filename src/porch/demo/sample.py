"""The repository that the demo works on."""

import json
import sys
from pathlib import Path

from porch.repo.git import Git

TASK = "Add a --shout flag that prints the greeting in capitals"

GREET = '''\
"""Greets someone."""

import argparse


def main(argv=None):
    parser = argparse.ArgumentParser()
    parser.add_argument("name")
    args = parser.parse_args(argv)
    return f"Hello, {args.name}!"


if __name__ == "__main__":
    print(main())
'''

TESTS = """\
import unittest

from greet import main


class GreetTest(unittest.TestCase):
    def test_greets_by_name(self):
        self.assertEqual(main(["world"]), "Hello, world!")
"""


def create(root: Path, agent: str = "porch.demo.agent", **settings: object) -> None:
    """Make `root` a git repository with one commit, whose agent is this module."""
    # -P keeps the worktree off the import path, where a file could stand in for a module.
    agent_command = [sys.executable, "-P", "-m", agent]
    config = {
        "harness": {"demo-script": {"command": agent_command}},
        "shell": {"builderHarness": "demo-script"},
        "porch": {"consultation": {"models": "demo-script"}, **settings},
    }
    files = {
        "greet.py": GREET,
        "test_greet.py": TESTS,
        ".codev/config.json": json.dumps(config, indent=2),
    }
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    git = Git(root)
    git("init", "--quiet", "--initial-branch=main")
    # The demo must also work on a machine where git has no identity yet.
    git("config", "user.name", "porch demo")
    git("config", "user.email", "demo@example.invalid")
    git("add", ".")
    git("commit", "--quiet", "-m", "Greet someone")
