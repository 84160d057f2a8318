"""How each kind of check behaves. Other code reads this table, and never a check's name."""

from functools import cache
from typing import Literal, NamedTuple

Method = Literal[
    "command",
    "document",
    "headings",
    "change",
    "regression",
    "plan_phases",
    "knowledge",
    "pull_request",
]


class CheckKind(NamedTuple):
    """All that porch needs to know to run a check and to judge its result."""

    method: Method
    """How the check is carried out."""

    binds_to: Literal["tree", "code", "nothing"] = "tree"
    """The content that a result is about. An edit to that content voids the result."""

    lasts: bool = False
    """Whether later phases must keep the check passing."""

    needs_document: bool = False
    """Whether it reads the phase's document."""

    needs_pull_request: bool = False
    """Whether it waits for the pull request, which is opened after the review."""

    detects: Literal["lint", "types", "build", "tests"] | None = None
    """The repository's own command that it runs, if it is given none."""

    may_be_absent: bool = False
    """Whether a repository may have nothing to check, so that "not applicable" is no gap."""

    only_new: bool = False
    """Whether what the base fails too is shown, and does not stop the phase."""

    proves_fix: bool = False
    """Whether it shows that a new test fails without the change."""

    min_plan_phases: int = 0
    """How many phases the plan must list."""

    order: int = 0
    """Lower runs first: cheap before slow, and the proof of a fix builds on passing tests."""

    reusable: bool = False
    """Whether a pass may be reused while the content is the same."""


_COMMAND = CheckKind("command", lasts=True, order=3, reusable=True)
_LINTER = _COMMAND._replace(binds_to="code", only_new=True, may_be_absent=True)
_HEADINGS = CheckKind("headings", needs_document=True)
_DOCUMENT = CheckKind("document", needs_document=True)

BUILT_IN: dict[str, CheckKind] = {
    "lint": _LINTER._replace(detects="lint", order=1),
    "types": _LINTER._replace(detects="types", order=2),
    "build": _COMMAND._replace(binds_to="code", detects="build", may_be_absent=True),
    "tests": _COMMAND._replace(binds_to="code", detects="tests"),
    "spec_exists": _DOCUMENT,
    "plan_exists": _DOCUMENT,
    "document_exists": _DOCUMENT,
    "real_change": CheckKind("change", lasts=True),
    "regression_test": CheckKind(
        "regression", binds_to="code", lasts=True, proves_fix=True, order=4, reusable=True
    ),
    "has_phases_json": CheckKind("plan_phases", needs_document=True, min_plan_phases=1),
    "min_two_phases": CheckKind("plan_phases", needs_document=True, min_plan_phases=2),
    "hot_files_capped": CheckKind("knowledge"),
    "pr_exists": CheckKind(
        "pull_request", binds_to="nothing", needs_pull_request=True, may_be_absent=True, order=3
    ),
}


@cache
def kind_of(
    name: str, *, has_command: bool, has_headings: bool, only_new: bool = False
) -> CheckKind:
    """Return the kind of the check with this name and definition."""
    if has_command:
        own = _COMMAND._replace(only_new=only_new)
    elif has_headings:
        own = _HEADINGS
    else:
        return BUILT_IN[name]

    built_in = BUILT_IN.get(name)
    if built_in is None:
        return own
    if built_in.only_new:
        # Teams had checks of their own by these names before porch had, and those stay as they are.
        if not own.only_new:
            return own
        return built_in._replace(may_be_absent=False)

    # A built-in that is given a command or headings is carried out that way, and keeps its role.
    kind = own._replace(
        binds_to=built_in.binds_to,
        detects=built_in.detects,
        proves_fix=built_in.proves_fix,
    )
    if built_in.needs_pull_request:
        return kind._replace(needs_pull_request=True, may_be_absent=True, lasts=False)
    if has_command:
        return kind
    return kind._replace(may_be_absent=built_in.may_be_absent)
