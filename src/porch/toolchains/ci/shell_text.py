"""Splits a shell script into its commands, and follows `cd`. It is a reading, not a full parser."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

TOP = "$GITHUB_WORKSPACE"
"""Stands for the top of the checkout at the start of a path."""

ASSIGNMENT = r"[A-Za-z_]\w*="

# Round brackets, with up to four more levels inside.
_BRACKETS = r"\( (?: [^()] | " * 4 + r"\( [^()]{0,1000}+ \)" + r"){0,1000}+ \)" * 4
_TOKEN = r"""(?x)
    (?P<comment> \#[^\n]* )
    | (?P<output> [12&]? >>? &? [ ]* )
    | (?P<operator> && | \|\| | [\n;|&()] )
    | (?P<word> (?:
        \$\{\{ .{0,300}? \}\} | <<[ ]*(?:parameters|pipeline)\.[\w.-]+[ ]*>>
        | [$<=] BRACKETS
        | '[^']*+' | "(?: \\. | \$ BRACKETS | [^"\\] )*+"
        | `[^`]*+` | \\. | [^\s;|&()>]
    )+ )
""".replace("BRACKETS", _BRACKETS)
_HERE_DOCUMENT = r"""(?<!<)<<-? ?['"]?(\w+)(?![\w.])"""
# What comes before a command, or stands alone, in a compound statement.
_KEYWORDS = ("if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "{", "}")


class Pipeline(NamedTuple):
    stages: list[list[str]]
    """The words of each command between the `|` signs, with their quotes."""
    folder: str


def pipelines(script: str, folder: str) -> Iterator[Pipeline]:
    """Yield what a script that starts in this folder runs, less what it sends to the background."""
    earlier_folders: list[str] = []
    outside_brackets: list[str] = []
    for stages, ending in _statements(script):
        words = stages[0]
        while words and words[0] in _KEYWORDS:
            del words[0]
        is_case_label = ending == ")" and not outside_brackets
        if words[:1] == ["popd"] or words == ["cd", "-"]:
            if earlier_folders:
                folder = earlier_folders.pop()
        elif len(words) == 2 and words[0] in ("cd", "pushd"):
            earlier_folders.append(folder)
            folder = folder_after(folder, unquoted(words[1]))
        elif words and ending != "&" and not is_case_label:
            yield Pipeline(stages, folder)

        if ending == "(":
            outside_brackets.append(folder)
        elif ending == ")" and outside_brackets:
            folder = outside_brackets.pop()


def folder_after(folder: str, path: str) -> str:
    """Return where `cd` with this path leads from a folder. The top of the checkout is ""."""
    if path.startswith(TOP):
        folder = ""
        path = path.removeprefix(TOP).lstrip("/")
    joined = posixpath.normpath(posixpath.join(folder, path))
    if joined == ".":
        return ""
    return joined


def unquoted(word: str) -> str:
    return re.sub(r"""(["'])(.*?)\1""", r"\2", word)


def _statements(script: str) -> Iterator[tuple[list[list[str]], str]]:
    """Yield the stages of each pipeline, and the operator that ends it."""
    text = _without_here_documents(script).replace("\\\n", " ")
    stages: list[list[str]] = [[]]
    is_output_file = False
    for token in re.finditer(_TOKEN, f"{text}\n"):
        if token["word"]:
            if not is_output_file:
                stages[-1].append(token[0])
        elif token[0] == "|":
            stages.append([])
        elif token["operator"]:
            pipe_goes_on = token[0] == "\n" and len(stages) > 1 and not stages[-1]
            if not pipe_goes_on:
                yield stages, token[0]
                stages = [[]]
        is_output_file = token["output"] is not None


def _without_here_documents(script: str) -> str:
    kept = []
    end_mark = None
    for line in script.split("\n"):
        if end_mark is None:
            start = re.search(_HERE_DOCUMENT, line)
            # `echo "name<<EOF"` begins none.
            if start and line.count('"', 0, start.start()) % 2 == 0:
                end_mark = start[1]
            else:
                kept.append(line)
        elif line.strip() == end_mark:
            end_mark = None
    return "\n".join(kept)
