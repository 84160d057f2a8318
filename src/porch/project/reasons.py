"""Finds what the builder has said of a test, in its replies or in the phase documents."""

import re

from porch.project.content import ProjectState
from porch.project.project import Project

MAX_REASON = 300


def for_tests(project: Project, state: ProjectState, tests: list[str]) -> dict[str, str]:
    """Return the builder's latest words on each test that it names, or whose file it names."""
    if not tests:
        return {}
    texts = [state.content.text(phase) for phase in (*state.passed_phases, state.phase)]
    texts.append(project.record.thread().decode(errors="replace"))
    passages = []
    for text in texts:
        unquoted = re.sub(r"(?m)^> ?", "", text)
        # A paragraph, or an item of a list.
        for passage in re.split(r"\n\s*\n|\n(?=\s*(?:[-*]|\d+\.|TEST\b) )", unquoted):
            passages.append(" ".join(passage.split()))
    passages.reverse()

    reasons = {}
    for test in tests:
        reason = _first_mention(_names_of(test), passages)
        if reason:
            reasons[test] = reason
    return reasons


def _names_of(test: str) -> list[str]:
    """Return the words that could stand for a test, the most exact first."""
    file, _, name = test.partition("::")
    function = re.sub(r"\[.*\]$", "", name)
    own_name = re.split(r"::| > |\.(?=test)", function)[-1]
    names = [name, own_name, function.partition("/")[0], file.rpartition("/")[2]]
    return [name for name in names if len(name) > 3]


def _first_mention(names: list[str], passages: list[str]) -> str | None:
    for name in names:
        for passage in passages:
            mention = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", passage)
            if mention:
                earlier, stop, _ = passage[: mention.start()].rpartition(". ")
                sentences = passage[len(earlier + stop) :].lstrip("-* ")
                return sentences[:MAX_REASON]
    return None
