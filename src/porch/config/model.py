"""The keys of `.codev/config.json`."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from porch.config.sandbox import SandboxSetting
from porch.config.sections import ONE_OR_MORE, Names, OwnSection, Section


def _optional_section() -> Any:
    """Return the field for a section that, when left out, has all of its defaults."""
    # The enclosing model validates `{}`. To call the section's own class would build a validator
    # for each section, in every command that reads the settings.
    return Field(default_factory=dict, validate_default=True)


TEMPLATE_VARIABLES = ("id", "slug", "protocol", "phase", "type", "subject")


def _checked_template(text: str) -> str:
    if not text.strip():
        raise ValueError("the template is empty")
    names = "|".join(TEMPLATE_VARIABLES)
    rest = re.sub(rf"\{{\{{\s*({names})\s*\}}\}}", "", text)
    unknown = re.search(r"\$?\{+[^{}]*\}*|\}+", rest)
    if unknown:
        known = ", ".join(f"{{{{{name}}}}}" for name in TEMPLATE_VARIABLES)
        raise ValueError(f"{unknown[0]} is not a variable; there are {known}")
    return text


Template = Annotated[str, AfterValidator(_checked_template)]

SHELL_COMMAND = r"^\s*[^\s\x00][^\x00]*$"
"""Not blank, since sh would count that as a pass, and with no NUL, which no argument can hold."""
Command = str | list[str]
"""A command line, or its arguments one by one."""


# A class's docstring would become part of the published JSON Schema, so these have comments.


class CheckSetting(OwnSection):
    command: str | None = Field(default=None, pattern=SHELL_COMMAND)
    cwd: str | None = None
    skip: bool = False
    timeout: PositiveFloat | None = None
    paths: Names | None = None
    cache: bool | None = None
    junit: Names | None = None
    coverage: Names | None = None
    # The phases that gain this check, if the protocol does not have it.
    phase: Names = []


class AgentLimits(OwnSection):
    # Seconds for one turn, and seconds without output.
    timeout: PositiveFloat = 3600
    idle_timeout: PositiveFloat = 900
    # Seconds for which an agent that has answered may wait for its background commands.
    background_wait: PositiveFloat = 30


class Budget(OwnSection):
    usd: PositiveFloat | None = None
    tokens: PositiveInt | None = None


class Evidence(OwnSection):
    # The time that the proofs may add to one gate. With 0, none is run.
    seconds: float = Field(default=300, ge=0, allow_inf_nan=False)


class Leaks(OwnSection):
    # Globs of files in which neither a secret nor a large size is a find.
    allow_paths: Names = []
    max_file_megabytes: float = Field(default=5, gt=0, allow_inf_nan=False)


def _checked_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", name):
        raise ValueError(f"{name!r} is not a name; give each in full, with no wildcard")
    return name


def _checked_rule_name(name: str) -> str:
    # An accent may be a character of its own.
    if name != name.strip() or not re.fullmatch(r"\w[\w\u0300-\u036f .-]{0,63}", name):
        raise ValueError("a rule's name is 1 to 64 letters, digits, spaces, dots and hyphens")
    return name


def _checked_glob(glob: str) -> str:
    """Refuse what would match nothing, or the opposite of what it seems to."""
    outside_braces = re.sub(r"\{.*\}", "", glob)
    if not glob or glob != glob.strip():
        raise ValueError("a glob cannot be blank, or begin or end with a space")
    if glob.startswith("!"):
        raise ValueError("a rule's glob cannot begin with `!`; use exceptPaths")
    if "\\" in glob or "//" in glob or ".." in glob.split("/"):
        raise ValueError("write the path from the top of the repository, with one / between names")
    if glob.count("{") != glob.count("}") or glob.count("[") != glob.count("]"):
        raise ValueError(f"{glob!r} has a brace or a bracket without its partner")
    if "," in outside_braces:
        raise ValueError("give each glob as a string of its own")
    return glob


def _not_high(level: object) -> object:
    if level == "high":
        raise ValueError("no rule can approve high risk; write low or medium")
    return level


_Name = Annotated[str, AfterValidator(_checked_name)]
_Glob = Annotated[str, AfterValidator(_checked_glob)]


class PolicyRule(OwnSection):
    name: Annotated[str, AfterValidator(_checked_rule_name)]
    gates: Annotated[list[_Name], Field(min_length=1), ONE_OR_MORE]
    # An empty list could mean all or none, so it is refused. Left out, these two mean all.
    protocols: Annotated[list[_Name], Field(min_length=1), ONE_OR_MORE] = []
    paths: Annotated[list[_Glob], Field(min_length=1), ONE_OR_MORE] = []
    except_paths: Annotated[list[_Glob], ONE_OR_MORE] = []
    max_risk: Annotated[Literal["low", "medium"], BeforeValidator(_not_high)] = "low"
    max_lines: Annotated[int, Field(ge=0, strict=True)] | None = None


def _with_distinct_names(rules: list[PolicyRule]) -> list[PolicyRule]:
    names = [rule.name for rule in rules]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two rules are named {name!r}")
    return rules


class TemporalTimes(OwnSection):
    heartbeat: float = Field(default=60, ge=1)
    poll: float = Field(default=60, ge=1)


class Conventions(OwnSection):
    branch: Template | None = None
    commit: Template | None = None
    record_commit: Template | None = None
    title: Template | None = None
    sign_off: bool | None = None


class Reviewers(Section):
    models: Names | None = None
    models_by_type: dict[str, Names] = {}


class Consultation(Reviewers):
    by_protocol: dict[str, Reviewers] = {}
    # How many real verdicts a review needs.
    quorum: PositiveInt = 1


class PorchSection(Section):
    checks: dict[str, CheckSetting] = {}
    check_jobs: PositiveInt | None = None
    # Globs of folders whose projects detection passes over.
    skip_folders: Names = []
    conventions: Conventions = _optional_section()
    record: Literal["base", "aside"] = "base"
    agent: AgentLimits = _optional_section()
    budget: Budget = _optional_section()
    evidence: Evidence = _optional_section()
    leaks: Leaks = _optional_section()
    # Only the rules that are committed on the base branch count: see evidence/base_policy.py.
    policy: Annotated[list[PolicyRule], AfterValidator(_with_distinct_names)] = []
    # The harnesses that take over, in order, from one that is at a usage limit.
    fallback: Names = []
    consultation: Consultation = _optional_section()
    notify: Command | None = None
    temporal: TemporalTimes = _optional_section()


class Shell(Section):
    architect: Command | None = None
    builder: Command | None = None
    architect_harness: str | None = None
    builder_harness: str | None = None
    architect_model: str | None = None
    builder_model: str | None = None


class HarnessSetting(Section):
    command: Annotated[list[str], Field(min_length=1)] | None = None
    model: str | None = None
    acp: bool = False
    role_args: list[str] = []
    role_env: dict[str, str] = {}
    # This and `sandbox.image` go into a container's build, so only plain words are allowed.
    version: str = Field(default="latest", pattern=r"^\w[\w.+-]*$")


class McpServer(OwnSection):
    url: str | None = Field(default=None, pattern=r"^https?://")
    headers: dict[str, str] = {}
    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        has_remote_keys = any([self.url, self.headers])
        has_local_keys = any([self.command, self.args, self.env])
        if self.url and not has_local_keys:
            return self
        if self.command and not has_remote_keys:
            return self
        raise ValueError("give either url, with any headers, or command, with any args and env")


class ForgeSetting(Section):
    model_config = ConfigDict(extra="allow")

    provider: str | None = None
    url: str | None = None
    merge_method: Literal["merge", "squash", "rebase"] | None = None
    approvals: bool = False
    pr_exists: str | None = Field(default=None, alias="pr-exists")
    pr_merge: str | None = Field(default=None, alias="pr-merge")


class Worktree(Section):
    root: str | None = Field(default=None, pattern=r"^[^\x00\n]+$")
    symlinks: Names = []
    post_spawn: Names | None = None
    dev_command: str | None = None


class Config(Section):
    porch: PorchSection = _optional_section()
    shell: Shell = _optional_section()
    harness: dict[str, HarnessSetting] = {}
    forge: ForgeSetting = _optional_section()
    worktree: Worktree = _optional_section()
    sandbox: SandboxSetting = _optional_section()
    mcp: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")], McpServer] = {}
    artifacts: dict[str, Any] = {}

    @model_validator(mode="after")
    def _servers_have_distinct_names(self) -> Self:
        for name in self.sandbox.mcp_sidecars:
            if name in self.mcp:
                raise ValueError(f"mcp.{name} and sandbox.sidecars.{name} have the same name")
        return self
