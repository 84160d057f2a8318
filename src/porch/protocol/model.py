"""The protocol language. Descriptions here are what editors show from the JSON Schema."""

import hashlib
from functools import cached_property
from pathlib import PurePosixPath
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    field_validator,
    model_validator,
)

from porch.config.model import SHELL_COMMAND
from porch.config.sections import Names
from porch.errors import PorchError, suggestion
from porch.protocol.check_kinds import BUILT_IN as BUILT_IN
from porch.protocol.check_kinds import CheckKind, kind_of

FINISHED = "verified"
MAX_PHASES = 50


def _inside(path: str) -> str:
    if "\0" in path:
        raise ValueError("a path cannot hold a NUL character")
    parts = PurePosixPath(path).parts
    if path.startswith("/") or ".." in parts or ".git" in parts:
        raise ValueError("must be a relative path inside the repository")
    return path


Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
RelativePath = Annotated[str, AfterValidator(_inside)]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Check(Part):
    command: str | None = Field(
        None, pattern=SHELL_COMMAND, description="Run by sh; exit 0 passes."
    )
    headings: Names = Field([], description="Headings that the phase's document must have.")
    cwd: RelativePath | None = Field(None, description="Where the command runs.")
    timeout: PositiveFloat = Field(1800, description="Seconds.")
    paths: Names = Field([], description="Run only if the change touches one of these globs.")
    cache: bool = Field(True, description="Reuse a pass while the content is the same.")
    junit: Names = Field([], description="JUnit XML files that the command writes, as globs.")
    coverage: Names = Field([], description="LCOV or Cobertura files that it writes, as globs.")
    optional: bool = Field(
        False, description="A failure is shown at the gate and does not stop the phase."
    )
    only_new: bool = Field(
        False, description="For a linter: what it finds on the base too does not stop the phase."
    )
    keep: bool = Field(True, description="Later phases must keep this command passing.")
    parallel: bool = Field(
        False, description="Independent: may run beside neighbours marked the same."
    )
    skip: bool = Field(False, description="Not run, and shown as skipped.")

    @cached_property
    def rule(self) -> str:
        """Identifies what a result of this check means. A result under another rule is void."""
        meaning = (self.command, self.headings, self.cwd, self.paths, self.optional, self.skip)
        text = repr(meaning)
        if self.only_new:
            text += " only new"
        if self.junit or self.coverage:
            text += repr((self.junit, self.coverage))
        return "r" + hashlib.sha256(text.encode()).hexdigest()[:11]

    def kind(self, name: str) -> CheckKind:
        """Return how this check behaves, when a phase lists it under this name."""
        return kind_of(
            name,
            has_command=bool(self.command),
            has_headings=bool(self.headings),
            only_new=self.only_new,
        )

    def is_detected_linter(self, name: str) -> bool:
        """Whether this is the built-in `lint` or `types`, with no command of its own."""
        return not self.command and self.kind(name).only_new


class Review(Part):
    rounds: Annotated[int, Field(ge=1, le=20)] = Field(
        1, description="1 is a single advisory pass."
    )
    type: Name = Field(
        "impl", description="spec, plan, impl or pr: selects the brief and the reviewers."
    )
    models: Names = Field([], description="Preferred reviewers, by harness name.")


class Signal(Part):
    when: str = Field(description="Tells the agent when to send this signal.")
    to: Name | None = Field(None, description="The phase to go to.")
    limit: Annotated[int, Field(ge=1, le=20)] = Field(
        2, description="Times before a person must step in."
    )
    protocol: Name | None = Field(
        None, description="Instead of `to`: offer a move to this protocol."
    )

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if (self.to is None) == (self.protocol is None):
            raise ValueError("a signal needs either `to` or `protocol`")
        return self


class Phase(Part):
    id: Name
    name: str = Field("", description="Shown to people. The default is the id.")
    prompt: RelativePath | None = Field(
        None, description="A file in prompts/. The default is ID.md."
    )
    instructions: str = Field("", description="The prompt itself, instead of a file.")
    document: RelativePath | None = Field(
        None, description="The document that this phase must write."
    )
    checks: dict[Name, Check] = Field(
        {}, description="By name: a command, a built-in, or a full check."
    )
    review: Review | None = Field(None, description="Other agents review the work.")
    gate: Name | None = Field(None, description="A person must approve before the next phase.")
    next: Name | None = Field(
        None, description="The default is the next in the list; `verified` ends."
    )
    signals: dict[Annotated[str, Field(pattern=r"^[A-Z][A-Z0-9_]*$")], Signal] = Field(
        {}, description="Ways for the agent to branch."
    )
    attempts: Annotated[int, Field(ge=1, le=20)] = Field(
        3, description="Failures before a person steps in."
    )
    per_plan_phase: bool = Field(False, description="Repeat for each phase listed in the plan.")
    after_merge: bool = Field(False, description="A person's phase, once the work is merged.")
    harness: str | None = Field(None, description="The builder's harness in this phase.")
    model: str | None = Field(None, description="The builder's model in this phase.")

    @field_validator("checks", mode="before", json_schema_input_type=dict[str, Check | str | None])
    @classmethod
    def _shorthand(cls, checks: Any) -> Any:
        """Spell out `NAME: COMMAND`, and a built-in's bare `NAME:`."""
        if not isinstance(checks, dict):
            return checks
        spelled_out = {}
        for name, check in checks.items():
            if isinstance(check, str):
                spelled_out[name] = {"command": check}
            else:
                spelled_out[name] = check or {}
        return spelled_out

    @property
    def title(self) -> str:
        """The phase's name, as people are shown it."""
        if self.name:
            return self.name
        return self.id.replace("_", " ").capitalize()

    @property
    def opens_pr(self) -> bool:
        """Whether the pull request is opened in this phase."""
        if self.gate == "pr":
            return True
        return any(check.kind(name).needs_pull_request for name, check in self.checks.items())


class ContextRefresh(Part):
    on_enter: list[Name] = Field(
        [], description="Phases before which a planner-mode agent starts afresh."
    )
    on_plan_phase_advance: bool = Field(
        False, description="Likewise between the phases of the plan."
    )


class Protocol(Part):
    name: Name
    extends: Name | None = Field(None, description="Start from this protocol. Phases merge by id.")
    aliases: list[Name] = Field([], description="Other names for this protocol.")
    description: str = Field("", description="One line, for `porch protocol list`.")
    phases: Annotated[list[Phase], Field(min_length=1, max_length=MAX_PHASES)]
    context_refresh: ContextRefresh | None = None
    pr_template: RelativePath | None = Field(
        None, description="A file. The default is pull-request.md."
    )
    pr_text: str = Field("", description="The pull request's template itself, instead of a file.")

    @property
    def ids(self) -> list[str]:
        return [phase.id for phase in self.phases]

    @property
    def gate_names(self) -> list[str]:
        return [phase.gate for phase in self.phases if phase.gate]

    @property
    def verifies(self) -> bool:
        """Whether the protocol has a phase after the merge."""
        return any(phase.after_merge for phase in self.phases)

    def phase(self, id: str) -> Phase:
        """Return the phase with this id. Raises PorchError if there is none."""
        for phase in self.phases:
            if phase.id == id:
                return phase
        raise PorchError(f"Protocol {self.name} has no phase {id!r}.", suggestion(id, self.ids))

    def successor(self, phase: Phase) -> Phase | None:
        """Return the phase that follows this one, or None if the project then finishes."""
        if phase.next == FINISHED:
            return None
        if phase.next:
            return self.phase(phase.next)
        index = self.ids.index(phase.id) + 1
        if index == len(self.phases):
            return None
        return self.phases[index]

    def main_path(self) -> list[Phase]:
        """Return the phases that a project passes when no signal is sent."""
        path: dict[str, Phase] = {}
        phase: Phase | None = self.phases[0]
        # A `next` may lead back to an earlier phase.
        while phase and phase.id not in path:
            path[phase.id] = phase
            phase = self.successor(phase)
        return list(path.values())

    def delivers(self, phase: Phase) -> bool:
        """Whether the work is ready to merge once this phase is over."""
        if phase.after_merge:
            return False
        following = self.successor(phase)
        return following is None or following.after_merge

    def judges_document(self, phase: Phase) -> bool:
        """Whether the phase's gate and review judge its document, and not the whole change."""
        if not phase.document:
            return False
        return not phase.opens_pr and not self.delivers(phase)
