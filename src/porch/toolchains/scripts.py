"""Follows a command into the recipes, package scripts and shell files that it calls."""

import fnmatch
import os
import re
from contextlib import suppress

from porch.errors import PorchError
from porch.toolchains import recipes
from porch.toolchains.folder import Folder, table

_NODE_RUNNERS = "npm|pnpm|yarn|bun|jlpm|npm-run-all2?|run-s|run-p"
_WORD = r"[\w@./][\w@./:*-]*"


def expand(folder: Folder, command: str) -> str:
    """Return the command, followed by the text of all that it seems to call in this folder.

    It goes by words alone, so it may include too much. Nothing is run.
    """
    texts = [command]
    seen: set[str] = set()
    for text in texts:  # The list grows as the loop finds more.
        for called in _called_by(folder, text):
            if called not in seen:
                seen.add(called)
                texts.append(called)
    return "\n".join(texts).replace("\\\n", " ")


def reached_from(bodies: dict[str, str], text: str) -> list[str]:
    """Return the bodies of the scripts whose names are words of a text, or of those in turn."""
    left = dict(bodies)
    texts = [text]
    for calling in texts:
        texts += [left.pop(word) for word in re.findall(_WORD, calling) if word in left]
    return texts[1:]


def names(text: str, word: str) -> bool:
    """Say whether a text has this word or path, alone or as part of a longer path."""
    return re.search(rf"(?<![\w-]){re.escape(word)}(?![\w.-])", text) is not None


def package_scripts(folder: Folder) -> dict[str, str]:
    listed = table(folder.json("package.json"), "scripts")
    return {name: script for name, script in listed.items() if isinstance(script, str)}


def _called_by(folder: Folder, text: str) -> list[str]:
    called = []
    with suppress(PorchError):  # Detection says what is wrong with a broken file.
        for tool, read in recipes.READERS.items():
            arguments = _arguments_of(tool, text)
            found = read(folder) if arguments else None
            if found:
                called += _named(found.bodies, arguments)
        arguments = _arguments_of(_NODE_RUNNERS, text)
        if arguments:
            called += _named(package_scripts(folder), arguments)
    for word in re.findall(_WORD, text):
        path = os.path.normpath(word)
        has_no_suffix = "/" in word and "." not in path.rpartition("/")[2]
        if (has_no_suffix or path.endswith((".sh", ".bash"))) and path in folder.files:
            called.append(folder.text(path))
    return called


def _arguments_of(program: str, text: str) -> list[str]:
    """Return the words that follow a program, given as a regular expression, in each command."""
    rests = re.findall(rf"(?i)(?<![\w.-])(?:{program})(?![\w.-])([^\n;&|]*)", text)
    return re.findall(_WORD, " ".join(rests))


def _named(bodies: dict[str, str], arguments: list[str]) -> list[str]:
    # npm-run-all takes `test:*`.
    return [bodies[name] for pattern in arguments for name in fnmatch.filter(bodies, pattern)]
