"""The keys of `.codev/config.json`."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)
from pydantic.alias_generators import to_camel


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=list[str] | str)]
SHELL_COMMAND = r"^\s*[^\s\x00][^\x00]*$"
Command = str | list[str]


class Section(BaseModel):
    """Other Codev tools share the file, so keys that porch does not know are left alone."""

    model_config = ConfigDict(alias_generator=to_camel, frozen=True, defer_build=True)


class OwnSection(Section):
    """Only porch reads these, so an unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid")


class CheckSetting(OwnSection):
    command: str | None = Field(default=None, pattern=SHELL_COMMAND)
    cwd: str | None = None
    skip: bool = False
    timeout: PositiveFloat | None = None
    paths: Names | None = None
    cache: bool | None = None
    phase: Names = []


class AgentLimits(OwnSection):
    timeout: PositiveFloat = 3600
    idle_timeout: PositiveFloat = 900


class Budget(OwnSection):
    usd: PositiveFloat | None = None
    tokens: PositiveInt | None = None


class TemporalTimes(OwnSection):
    heartbeat: float = Field(default=60, ge=1)
    poll: float = Field(default=60, ge=1)


class Reviewers(Section):
    models: Names | None = None
    models_by_type: dict[str, Names] = {}


class Consultation(Reviewers):
    by_protocol: dict[str, Reviewers] = {}
    quorum: PositiveInt = 1


class PorchSection(Section):
    checks: dict[str, CheckSetting] = {}
    check_jobs: PositiveInt | None = None
    agent: AgentLimits = Field(default_factory=AgentLimits)
    budget: Budget = Field(default_factory=Budget)
    consultation: Consultation = Field(default_factory=Consultation)
    notify: Command | None = None
    temporal: TemporalTimes = Field(default_factory=TemporalTimes)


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
    version: str = Field(default="latest", pattern=r"^\w[\w.+-]*$")


class McpServer(OwnSection):
    url: str | None = Field(default=None, pattern=r"^https?://")
    headers: dict[str, str] = {}
    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        remote, local = self.url or self.headers, self.command or self.args or self.env
        if (remote and local) or not (self.url or self.command):
            raise ValueError("give either url, with any headers, or command, with any args and env")
        return self


class SandboxSetting(OwnSection):
    kind: Literal["none", "bwrap", "container"] = "none"
    env: Names = []
    read: Names = []
    offline_checks: bool = False
    organisation: str | None = None
    engine: Literal["docker", "podman"] | None = None
    image: str = Field(default="node:22-bookworm", pattern=r"^\w[\w./:@-]*$")
    network: str | None = None


class ForgeSetting(Section):
    model_config = ConfigDict(extra="allow")

    provider: str | None = None
    url: str | None = None
    merge_method: Literal["merge", "squash", "rebase"] | None = None
    pr_exists: str | None = Field(default=None, alias="pr-exists")
    pr_merge: str | None = Field(default=None, alias="pr-merge")


class Worktree(Section):
    symlinks: Names = []
    post_spawn: Names | None = None
    dev_command: str | None = None


class Config(Section):
    porch: PorchSection = Field(default_factory=PorchSection)
    shell: Shell = Field(default_factory=Shell)
    harness: dict[str, HarnessSetting] = {}
    forge: ForgeSetting = Field(default_factory=ForgeSetting)
    worktree: Worktree = Field(default_factory=Worktree)
    sandbox: SandboxSetting = Field(default_factory=SandboxSetting)
    mcp: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")], McpServer] = {}
    artifacts: dict[str, Any] = {}
