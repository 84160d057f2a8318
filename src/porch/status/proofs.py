"""What a record holds of single tests, and of the proofs."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from porch.status.entry import Entry

_MAX_NAMES = 25
_MAX_NAME_LENGTH = 200

ProofOutcome = Literal["passed", "failed", "not loaded", "not measured"]


class Counts(Entry):
    """How many tests a command ran."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __str__(self) -> str:
        text = f"{self.passed} passed"
        if self.failed:
            text += f", {self.failed} failed"
        if self.skipped:
            text += f", {self.skipped} skipped"
        return text


class Listed(Entry):
    """Some tests. Only the first are named, since there may be thousands."""

    count: int = 0
    names: list[str] = []

    @classmethod
    def of(cls, names: Sequence[str]) -> "Listed":
        distinct = list(dict.fromkeys(names))
        kept = [name[:_MAX_NAME_LENGTH] for name in distinct[:_MAX_NAMES]]
        return cls(count=len(distinct), names=kept)

    def __str__(self) -> str:
        shown = self.names[:5]
        # A file is named once for the tests that follow it.
        parts = shown[:1]
        for before, name in pairwise(shown):
            parts.append(name.removeprefix(before.partition("::")[0] + "::"))
        text = ", ".join(parts)
        if self.count > len(shown):
            text += f" and {self.count - len(shown)} more"
        return text


class Proof(Entry):
    """How tests ended on code that they were not written for."""

    outcome: ProofOutcome
    failed: Listed = Listed()
    flaky: Listed = Listed()
    """Those that failed, and passed when they were run again."""
    detail: str | None = None


class Coverage(Entry):
    """Of the changed lines that hold code, in the files that could be measured."""

    lines: int = 0
    missed: int = 0
    unrun: dict[str, str] = {}
    """By file, the lines that no test ran, as in `4-7, 12`."""
    unmeasured: int = 0
    """How many changed files of code were not measured."""

    def is_unrun(self, path: str, line: int | None) -> bool:
        for first, last in re.findall(r"(\d+)-?(\d*)", self.unrun.get(path, "")):
            if line and int(first) <= line <= int(last or first):
                return True
        return False


class Proofs(Entry):
    """Whether the passing tests can be believed, for the change with this digest."""

    digest: str
    at: str
    seconds: float = 0
    limit: float = 0
    """The seconds that they were allowed."""
    old_tests: Proof | None = None
    """The base's tests on the new code. None if the change leaves them and their helpers alone."""
    new_tests: Proof | None = None
    """The change's tests on the base's code. None if the change has no code for them to notice."""
    added: int | None = None
    """How many tests are new, if that is known."""
    gone: Listed = Listed()
    """The base's tests that no longer run."""
    skipped: Listed = Listed()
    """The base's tests that have become skipped."""
    coverage: Coverage | None = None
    signature: str | None = None
