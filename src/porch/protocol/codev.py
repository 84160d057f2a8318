"""Reads Codev's `protocol.json` into the protocol language."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from porch.files import validate
from porch.protocol.model import BUILT_IN, FINISHED, ContextRefresh

_HEADINGS = {
    "spec_has_required_sections": [
        "Problem Statement",
        "Current State",
        "Desired State",
        "Success Criteria",
    ],
    "review_has_arch_updates": ["Architecture Updates"],
    "review_has_lessons_updates": ["Lessons Learned Updates"],
}


class _Lenient(BaseModel):
    model_config = ConfigDict(defer_build=True)


class _Check(_Lenient):
    command: str | None = None
    cwd: str | None = None
    optional: bool = False
    max_retries: int | None = None


class _Build(_Lenient):
    prompt: str | None = None
    artifact: str = ""


class _Verify(_Lenient):
    type: str = "impl"
    models: list[str] = []


class _Gate(_Lenient):
    name: str
    next: str | None = None


class _Phase(_Lenient):
    id: str
    name: str = ""
    description: str = ""
    type: str = ""
    build: _Build | None = None
    verify: _Verify | None = None
    max_iterations: int = 8
    gate: str | _Gate | None = None
    next: str | None = None
    transition: dict[str, Any] = {}
    checks: dict[str, str | _Check] = {}


class _Defaults(_Lenient):
    checks: dict[str, str | _Check] = {}


class _Protocol(_Lenient):
    name: str
    alias: str | None = None
    description: str = ""
    phases: list[_Phase]
    defaults: _Defaults = Field(default_factory=_Defaults)
    context_refresh: ContextRefresh | None = None


def convert(data: object, source: str, text: str) -> dict[str, Any]:
    protocol = validate(_Protocol, data, source, text)
    return {
        "name": protocol.name,
        "aliases": [protocol.alias] if protocol.alias else [],
        "description": protocol.description,
        "phases": [_phase(phase, protocol) for phase in protocol.phases],
        "context_refresh": protocol.context_refresh and protocol.context_refresh.model_dump(),
    }


def _phase(phase: _Phase, protocol: _Protocol) -> dict[str, Any]:
    gate = _Gate(name=phase.gate) if isinstance(phase.gate, str) else phase.gate
    successors = [phase.transition.get(key) for key in ("on_all_phases_complete", "on_complete")]
    successors += [gate and gate.next, phase.next]
    following = next((it for it in successors if it and it != phase.id), None)
    artifact = phase.build.artifact if phase.build else ""
    checks = {
        name: _Check(command=it) if isinstance(it, str) else it for name, it in phase.checks.items()
    }
    retries = [check.max_retries for check in checks.values() if check.max_retries is not None]
    converted: dict[str, Any] = {
        "id": phase.id,
        "name": phase.name,
        # Serves where there is no prompt file.
        "instructions": phase.description or f"Do the {phase.id} phase.",
        "prompt": phase.build and phase.build.prompt,
        "checks": {
            name: check
            for name in checks
            if (check := _check(name, checks[name], protocol)) is not None
        },
        "gate": gate and gate.name,
        "next": FINISHED if following == "complete" else following,
        "attempts": min(max(retries, default=2) + 1, 20),
        "per_plan_phase": phase.type == "per_plan_phase",
        "after_merge": bool(gate and gate.name == "verify-approval"),
    }
    if artifact.endswith(".md") and not set(artifact) & set("*?["):
        artifact = artifact.replace("${PROJECT_TITLE}", "{{artifact_name}}")
        converted["document"] = artifact.replace("${PROJECT_ID}", "{{project_id}}")
    else:
        for folder in ("spec", "plan", "review"):
            if any(
                name.startswith(f"{folder}_") and name in {*BUILT_IN, *_HEADINGS} for name in checks
            ):
                converted["document"] = f"codev/{folder}s/{{{{artifact_name}}}}.md"
    if phase.build and phase.verify:
        converted["review"] = {"rounds": min(phase.max_iterations, 20), **phase.verify.model_dump()}
    if target := phase.transition.get("on_too_complex"):
        where = (
            {"to": target} if target in [it.id for it in protocol.phases] else {"protocol": "pir"}
        )
        converted["signals"] = {
            "TOO_COMPLEX": {"when": "the work is too large for this protocol", **where}
        }
    return converted


def _check(name: str, check: _Check, protocol: _Protocol) -> dict[str, Any] | None:
    if name in _HEADINGS:
        return {"headings": _HEADINGS[name]}
    if BUILT_IN.get(name, "command") != "command" and not (
        name == "regression_test" and check.command
    ):
        return {}
    default = protocol.defaults.checks.get(name)
    command = check.command or (default.command if isinstance(default, _Check) else default)
    if not command and name not in BUILT_IN:
        return None
    return {"command": command, "cwd": check.cwd, "optional": check.optional}
