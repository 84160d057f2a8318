"""What `status.yaml` holds. The first keys of each model are Codev's, with Codev's meanings."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from porch.protocol.model import FINISHED

FORMAT = 1

Step = Literal["build", "check", "review", "answer", "ready", "gate", "approved"]
Outcome = Literal["passed", "failed", "skipped", "not applicable", "not proven"]
Verdict = Literal["APPROVE", "COMMENT", "REQUEST_CHANGES", "DID_NOT_RUN"]
Disposition = Literal["fixed", "rebutted", "deferred", "replied"]


class Entry(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_is_absent(cls, data: Any) -> Any:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


class Gate(Entry):
    status: Literal["pending", "approved"] = "pending"
    requested_at: str | None = None
    approved_at: str | None = None
    digest: str | None = None
    approved_by: str | None = None
    channel: str | None = None
    comment: str | None = None
    signature: str | None = None

    @property
    def approved(self) -> bool:
        return self.status == "approved"

    @property
    def waiting(self) -> bool:
        return not self.approved and self.requested_at is not None


class PlanPhase(Entry):
    id: str = Field(pattern=r"^[^/\x00-\x1f]{1,100}$")
    title: str = ""
    status: Literal["pending", "in_progress", "complete"] = "pending"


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


class Finding(Entry):
    id: str = ""
    severity: Literal["blocking", "minor"]
    text: str
    file: str | None = None
    line: int | None = None
    disposition: Disposition | None = None
    answer: str | None = None


class Opinion(Entry):
    model: str
    verdict: Verdict
    confidence: Literal["high", "medium", "low"] | None = None
    summary: str | None = None
    findings: list[Finding] = []
    file: str | None = None


class Round(Entry):
    """One pass of all reviewers over the content with this digest."""

    phase: str
    plan_phase: str | None = None
    iteration: int
    digest: str
    mode: Literal["agents", "none", "parent"] = "agents"
    quorum: int = 1
    opinions: list[Opinion] = []
    answered: str | None = None
    """The digest of the content with which the builder's answers were handed in."""
    void: bool = False

    @property
    def objections(self) -> list[Finding]:
        return [
            it for opinion in self.opinions for it in opinion.findings if it.severity == "blocking"
        ]

    @property
    def has_quorum(self) -> bool:
        return sum(opinion.verdict != "DID_NOT_RUN" for opinion in self.opinions) >= self.quorum

    @property
    def needs_person(self) -> bool:
        return self.mode != "none" and (
            self.mode == "parent" or bool(self.objections) or not self.has_quorum
        )


class Usage(Entry):
    """A sum over turns. Turns that did not report a figure are counted, so that it is never read as 0."""

    turns: int = 0
    tokens: int = 0
    usd: float = 0
    seconds: float = 0
    turns_without_tokens: int = 0
    turns_without_cost: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{key: round(value + getattr(other, key), 6) for key, value in self})


class Feedback(Entry):
    """Something that the builder has yet to be told."""

    kind: Literal["failure", "rejection", "message", "forge"]
    text: str


class Moment(Entry):
    at: str
    event: str
    phase: str
    plan_phase: str | None = None
    gate: str | None = None
    digest: str | None = None
    by: str | None = None
    text: str | None = None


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
    step: Step | None = None
    subject: str | None = None
    issue: int | None = None
    branch: str | None = None
    base: str | None = None
    start: str | None = None
    harness: str | None = None
    budget_usd: float | None = None
    temporal: bool = False
    turns: int = 0
    attempts: int = 0
    blocked: str | None = None
    parked_until: str | None = None
    offer: str | None = None
    abandoned: bool = False
    feedback: list[Feedback] = []
    must_change: str | None = None
    signals: dict[str, int] = {}
    followups: int = 0
    handled: list[str] = []
    checks: dict[str, dict[str, Result]] = {}
    reviews: list[Round] = []
    usage: dict[str, Usage] = {}
    log: list[Moment] = []

    @field_validator("phase")
    @classmethod
    def _old_name_for_the_end(cls, phase: str) -> str:
        return FINISHED if phase == "complete" else phase

    @field_validator("format")
    @classmethod
    def _not_from_the_future(cls, format: int) -> int:
        if format > FORMAT:
            raise ValueError("a newer porch wrote this record; upgrade porch")
        return format

    @property
    def finished(self) -> bool:
        return self.phase == FINISHED

    @property
    def native(self) -> bool:
        """Whether the log goes back to the project's start. Codev keeps none."""
        return bool(self.log) and self.log[0].event == "started"

    @property
    def step_name(self) -> str:
        return self.current_plan_phase or self.phase

    @property
    def visit(self) -> int:
        """Counts entries into phases, and so tells a second stay in a phase from the first."""
        return sum(moment.event == "entered" for moment in self.log)

    @property
    def total_usage(self) -> Usage:
        return sum(self.usage.values(), Usage())

    def waiting_gate(self) -> str | None:
        if self.finished or self.abandoned:
            return None
        return next((name for name, gate in reversed(self.gates.items()) if gate.waiting), None)

    def latest(self, *events: str, gate: str | None = None) -> Moment | None:
        matching = (
            it for it in reversed(self.log) if it.event in events and gate in (None, it.gate)
        )
        return next(matching, None)
