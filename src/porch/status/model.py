"""What `status.yaml` holds. The first keys of each model are Codev's, with Codev's meanings."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BeforeValidator,
    Field,
    field_validator,
    model_validator,
)

from porch.protocol.model import FINISHED
from porch.status.entry import Entry
from porch.status.log import LogEvent, Moment
from porch.status.proofs import Counts, Listed, Proofs
from porch.status.reviews import Round
from porch.status.usage import Spend, Usage

FORMAT = 1
EDITION = 2
"""Of the shipped protocols. It goes up when they gain a rule that older projects must not."""
BRANCH_PREFIX = "builder/"
"""Begins the name of a project's branch, unless `porch.conventions` says otherwise."""
PRE_APPROVED_CHANNEL = "pre-approved"
FORGE_CHANNEL = "forge"
MAX_MESSAGE = 50_000
"""How many characters of a person's message the record takes."""

Step = Literal["build", "check", "review", "answer", "ready", "gate", "approved"]
Outcome = Literal["passed", "failed", "skipped", "not applicable", "not proven"]
ForgeTopic = Literal["ci", "comment", "conflict", "clash"]
Level = Literal["low", "medium", "high"]
SharedFault = Literal["login", "checks", "base"]
"""What other projects would meet too: a refused login, checks that cannot run, or a red base."""
LeakKind = Literal["secret", "large-file"]
LeakOutcome = Literal["found", "dropped", "pushed", "allowed"]


def _as_word(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return value


Word = Annotated[str, BeforeValidator(_as_word)]
"""A status. Codev accepts any, so its records hold what people and agents have typed."""


class Gate(Entry):
    status: Word = "pending"
    """Only `approved` is an approval. Any other word, such as `passed`, counts as `pending`."""
    requested_at: str | None = None
    approved_at: str | None = None
    digest: str | None = None
    approved_by: str | None = None
    channel: str | None = None
    comment: str | None = None
    signature: str | None = None
    risk: Level | None = None
    """As graded while the gate waited, for those who read no more than the record."""
    concern: str | None = None
    """The first reason for that."""

    @property
    def approved(self) -> bool:
        return self.status == "approved"

    @property
    def waiting(self) -> bool:
        return not self.approved and self.requested_at is not None


class PlanPhase(Entry):
    id: str = Field(pattern=r"^[^/\x00-\x1f]{1,100}$")
    title: str = ""
    status: Word = "pending"
    """`pending`, `in_progress` or `complete`. Any other word counts as `pending`."""


class PullRecord(Entry):
    phase: str = ""
    pr_number: int
    branch: str = ""
    created_at: str | None = None
    merged: bool | None = None
    merged_at: str | None = None
    url: str | None = None


class Refresh(Entry):
    boundary: str
    at: str
    acknowledged_at: str | None = None


class Result(Entry):
    """A check's outcome, for the content with this digest, under this rule."""

    outcome: Outcome
    digest: str
    rule: str
    at: str
    command: str | None = None
    seconds: float | None = None
    detail: str | None = None
    tests: Counts | None = None
    """None if the runner does not say."""
    flaky: Listed | None = None
    """Set if the check has also failed on this content, with the tests that did, if known."""
    signature: str | None = None


class BatchMember(Entry):
    id: str
    digest: str
    """Of the base's files, less records, once this project and those before it have landed."""


class Batch(Entry):
    """The projects that a merge train tested together, and what the checks gave."""

    base: str
    """The commit on which they were tested."""
    members: list[BatchMember]
    """In the order in which they land. This project is one of them."""
    digest: str
    """Of the files that were tested, less records."""
    checks: dict[str, Result] = {}
    flaky: bool = False
    """Whether the same files failed before they passed."""
    signature: str | None = None

    @property
    def ids(self) -> list[str]:
        return [member.id for member in self.members]


class LeakEntry(Entry):
    """A secret or a large file that the work has held."""

    kind: LeakKind
    path: str
    fingerprint: str
    description: str
    outcome: LeakOutcome
    by: str | None = None
    """Who allowed it."""


class Feedback(Entry):
    """Something that the builder has yet to be told."""

    kind: Literal["failure", "rejection", "message", "forge"]
    text: str
    topic: ForgeTopic | None = None
    """What feedback from the forge is about."""
    number: int | None = None
    """The length of the log when a person said it, which tells a repeat from the first time."""

    def is_same(self, other: "Feedback") -> bool:
        """Whether both stand for one item. A stored copy may lack the topic and the number."""
        if (self.kind, self.text) != (other.kind, other.text):
            return False
        if self.number is None or other.number is None:
            return True
        return self.number == other.number


class Status(Entry):
    id: str
    title: str = ""
    protocol: str
    phase: str
    plan_phases: list[PlanPhase] = []
    current_plan_phase: str | None = None
    gates: dict[str, Gate] = {}
    iteration: int = 1
    build_complete: bool = False
    history: list[Any] = []
    started_at: str | None = None
    updated_at: str | None = None
    pr_history: list[PullRecord] = []
    pr_ready_for_human: bool | None = None
    context: dict[str, Any] = {}
    context_refreshes: list[Refresh] = []

    format: int | None = None
    edition: int = 1
    step: Step | None = None
    subject: str | None = None
    former_subjects: list[str] = []
    """Those that `porch amend` has replaced. An empty one stands for the title."""
    issue: int | None = None
    own_task: bool = False
    """Whether a person's own words have replaced those of the issue."""
    branch: str | None = None
    base: str | None = None
    start: str | None = None
    thread: str | None = None
    worktree: str | None = None
    """The name of the project's worktree, if its branch is not `builder/` and that name."""
    pull_branch: str | None = None
    """The branch of the pull request, if the record is kept aside from it."""
    architect: str | None = None
    """The name of the architect that started the project, if one did."""
    harness: str | None = None
    budget_usd: float | None = None
    temporal: bool = False
    queued: bool = False
    after: list[str] = []
    """The projects that must land before it leaves the queue."""
    blockers: list[str] = []
    """The issues that hold it on the forge: by number, or by URL if they are elsewhere."""
    turns: int = 0
    attempts: int = 0
    blocked: str | None = None
    fault: SharedFault | None = None
    parked_until: str | None = None
    offer: str | None = None
    abandoned: bool = False
    feedback: list[Feedback] = []
    must_change: str | None = None
    signals: dict[str, int] = {}
    followups: int = 0
    handled: list[str] = []
    checks: dict[str, dict[str, Result]] = {}
    proofs: Proofs | None = None
    batch: Batch | None = None
    reviews: list[Round] = []
    leaks: list[LeakEntry] = []
    usage: dict[str, Usage] = {}
    spending: list[Spend] = []
    log: list[Moment] = []

    @field_validator("phase")
    @classmethod
    def _old_name_for_the_end(cls, phase: str) -> str:
        if phase == "complete":
            return FINISHED
        return phase

    @field_validator("gates", mode="before")
    @classmethod
    def _empty_gate_is_pending(cls, gates: Any) -> Any:
        if not isinstance(gates, dict):
            return gates
        return {name: gate or {} for name, gate in gates.items()}

    @field_validator("format")
    @classmethod
    def _not_from_the_future(cls, format: int) -> int:
        if format > FORMAT:
            raise ValueError("a newer porch wrote this record; upgrade porch")
        return format

    @model_validator(mode="after")
    def _fill_in_topics(self) -> Self:
        """Give a topic to forge feedback that is stored without one.

        The items that are pending belong, in order, to the last ids in `handled`.
        """
        pending = [item for item in self.feedback if item.kind == "forge"]
        for item, news_id in zip(reversed(pending), reversed(self.handled), strict=False):
            if item.topic is None:
                item.topic = _topic_of(news_id)
        return self

    @property
    def finished(self) -> bool:
        return self.phase == FINISHED

    @property
    def ended(self) -> bool:
        """Whether the project is finished or abandoned."""
        return self.finished or self.abandoned

    @property
    def follows_issue(self) -> bool:
        """Whether the task is the text of an issue, which anyone may have written."""
        return self.issue is not None and not self.own_task

    @property
    def worktree_name(self) -> str | None:
        """Such as `pir-42`, if the branch was made for the project. None for a person's branch."""
        if self.worktree:
            return self.worktree.replace("/", "-")
        if self.branch and self.branch.startswith(BRANCH_PREFIX):
            return self.branch.removeprefix(BRANCH_PREFIX)
        return None

    @property
    def has_full_log(self) -> bool:
        """Whether the log goes back to the project's start. Codev keeps none."""
        return bool(self.log) and self.log[0].event == LogEvent.STARTED

    @property
    def step_name(self) -> str:
        """The id of the current phase of the plan, or else of the current phase."""
        return self.current_plan_phase or self.phase

    @property
    def plan_phase(self) -> PlanPhase | None:
        """The phase of the plan that is being worked on, if any is."""
        for plan_phase in self.plan_phases:
            if plan_phase.id == self.current_plan_phase:
                return plan_phase
        return None

    @property
    def visit(self) -> int:
        """The number of entries into phases, which tells a second stay in one from the first."""
        return sum(moment.event == LogEvent.ENTERED for moment in self.log)

    @property
    def allowed_leaks(self) -> set[str]:
        """The fingerprints of the secrets and large files that a person has allowed."""
        return {entry.fingerprint for entry in self.leaks if entry.outcome == "allowed"}

    @property
    def total_usage(self) -> Usage:
        return sum(self.usage.values(), Usage())

    @property
    def fallback(self) -> Moment | None:
        """The entry at which another harness took the builder's place, if it still has it."""
        latest = self.latest(LogEvent.FALLBACK, LogEvent.FALLBACK_ENDED)
        if latest and latest.event == LogEvent.FALLBACK:
            return latest
        return None

    def unheard(self, told: Iterable[Feedback]) -> list[Feedback]:
        """Return the feedback that is left once the builder has heard each of `told`, once."""
        left = list(self.feedback)
        for heard in told:
            for index, item in enumerate(left):
                if item.is_same(heard):
                    del left[index]
                    break
        return left

    def gate(self, name: str) -> Gate:
        """Return a gate's entry. One that the record does not list is pending."""
        if name in self.gates:
            return self.gates[name]
        return Gate()

    def waiting_gate(self) -> str | None:
        """Return the name of the gate that waits for a person, if one does."""
        if self.ended:
            return None
        for name, gate in reversed(self.gates.items()):
            if gate.waiting:
                return name
        return None

    def latest(self, *events: LogEvent, gate: str | None = None) -> Moment | None:
        """Return the last entry of the log that is one of these events, at `gate` if given."""
        for moment in reversed(self.log):
            if moment.event in events and gate in (None, moment.gate):
                return moment
        return None


def _topic_of(news_id: str) -> ForgeTopic | None:
    """Return the topic with which an id in `handled` begins, as in `ci-3f2a`."""
    topics: tuple[ForgeTopic, ...] = get_args(ForgeTopic)
    for topic in topics:
        if news_id.startswith(f"{topic}-"):
            return topic
    return None
