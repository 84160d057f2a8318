"""Reads Codev's `protocol.json` into the protocol language."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from porch.protocol.check_kinds import BUILT_IN
from porch.protocol.model import FINISHED, ContextRefresh
from porch.validation import validate

# The protocol language allows no more attempts or review rounds than this.
_MAX_REPEATS = 20
_DEFAULT_RETRIES = 2

# Codev's checks that search a document for headings, which porch does itself.
_HEADING_CHECKS = {
    "spec_has_required_sections": [
        "Problem Statement",
        "Current State",
        "Desired State",
        "Success Criteria",
    ],
    "review_has_arch_updates": ["Architecture Updates"],
    "review_has_lessons_updates": ["Lessons Learned Updates"],
}


# Codev's files carry many keys that porch has no use for, so unknown keys are ignored.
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
    """Return what a `protocol.yaml` with the same meaning as this parsed JSON would hold."""
    protocol = validate(_Protocol, data, source, text)
    aliases = []
    if protocol.alias:
        aliases.append(protocol.alias)
    context_refresh = None
    if protocol.context_refresh:
        context_refresh = protocol.context_refresh.model_dump()
    return {
        "name": protocol.name,
        "aliases": aliases,
        "description": protocol.description,
        "phases": [_convert_phase(phase, protocol) for phase in protocol.phases],
        "context_refresh": context_refresh,
    }


def _convert_phase(phase: _Phase, protocol: _Protocol) -> dict[str, Any]:
    gate = _gate_name(phase)
    converted: dict[str, Any] = {
        "id": phase.id,
        "name": phase.name,
        # These serve where there is no prompt file.
        "instructions": phase.description or f"Do the {phase.id} phase.",
        "prompt": None,
        "checks": _convert_checks(phase, protocol),
        "gate": gate,
        "next": _next_phase(phase),
        "attempts": _attempts(phase),
        "per_plan_phase": phase.type == "per_plan_phase",
        # Codev has no key for a phase that follows the merge. Its gate's name is the only sign.
        "after_merge": gate == "verify-approval",
    }
    if phase.build:
        converted["prompt"] = phase.build.prompt

    document = _document(phase)
    if document:
        converted["document"] = document

    if phase.build and phase.verify:
        rounds = min(phase.max_iterations, _MAX_REPEATS)
        converted["review"] = {"rounds": rounds, **phase.verify.model_dump()}

    too_complex_target = phase.transition.get("on_too_complex")
    if too_complex_target:
        converted["signals"] = {"TOO_COMPLEX": _too_complex_signal(too_complex_target, protocol)}
    return converted


def _gate_name(phase: _Phase) -> str | None:
    if isinstance(phase.gate, _Gate):
        return phase.gate.name
    return phase.gate


def _next_phase(phase: _Phase) -> Any:
    """Return the id of the phase that follows, which Codev can give in any of four places."""
    candidates = [
        phase.transition.get("on_all_phases_complete"),
        phase.transition.get("on_complete"),
    ]
    if isinstance(phase.gate, _Gate):
        candidates.append(phase.gate.next)
    candidates.append(phase.next)

    for candidate in candidates:
        # A phase that repeats for each part of the plan names itself.
        if not candidate or candidate == phase.id:
            continue
        if candidate == "complete":
            return FINISHED
        return candidate
    return None


def _attempts(phase: _Phase) -> int:
    # Codev counts retries for each check, and porch counts attempts for the whole phase.
    checks = [_in_full(check) for check in phase.checks.values()]
    retries = [check.max_retries for check in checks if check.max_retries is not None]
    most_retries = max(retries, default=_DEFAULT_RETRIES)
    return min(most_retries + 1, _MAX_REPEATS)


def _document(phase: _Phase) -> str | None:
    """Return the path of the document that the phase must write, if it writes one."""
    if phase.build and _is_one_document(phase.build.artifact):
        path = phase.build.artifact.replace("${PROJECT_TITLE}", "{{artifact_name}}")
        return path.replace("${PROJECT_ID}", "{{project_id}}")

    # Otherwise a check such as `plan_exists` shows which of the usual documents it is.
    known_checks = phase.checks.keys() & {*BUILT_IN, *_HEADING_CHECKS}
    for kind in ("review", "plan", "spec"):
        if any(name.startswith(f"{kind}_") for name in known_checks):
            return f"codev/{kind}s/" + "{{artifact_name}}.md"
    return None


def _is_one_document(artifact: str) -> bool:
    # An artifact can also be a glob, such as all of the source.
    is_glob = any(character in artifact for character in "*?[")
    return artifact.endswith(".md") and not is_glob


def _too_complex_signal(target: object, protocol: _Protocol) -> dict[str, Any]:
    when = "the work is too large for this protocol"
    if target in [phase.id for phase in protocol.phases]:
        return {"when": when, "to": target}
    # Any other target means leaving this protocol, so offer one that starts with a plan.
    return {"when": when, "protocol": "pir"}


def _convert_checks(phase: _Phase, protocol: _Protocol) -> dict[str, Any]:
    checks = {}
    for name, check in phase.checks.items():
        converted = _convert_check(name, _in_full(check), protocol)
        if converted is not None:
            checks[name] = converted
    return checks


def _convert_check(name: str, check: _Check, protocol: _Protocol) -> dict[str, Any] | None:
    """Return a check's definition, or None if there is nothing that porch could run for it."""
    if name in _HEADING_CHECKS:
        return {"headings": _HEADING_CHECKS[name]}
    if _is_replaced_by_built_in(name, check):
        return {}

    command = check.command
    if not command:
        default = protocol.defaults.checks.get(name, _Check())
        command = _in_full(default).command
    # For `build` and `tests`, porch can detect a command.
    if not command and (name not in BUILT_IN or BUILT_IN[name].only_new):
        return None
    return {"command": command, "cwd": check.cwd, "optional": check.optional}


def _is_replaced_by_built_in(name: str, check: _Check) -> bool:
    """Return whether porch does this check itself, in place of Codev's shell command for it."""
    kind = BUILT_IN.get(name)
    if kind is None or kind.method == "command":
        return False
    # A protocol's own way to prove a fix is kept.
    if kind.proves_fix:
        return not check.command
    return True


def _in_full(check: str | _Check) -> _Check:
    """Expand the short form of a check, which is only its command."""
    if isinstance(check, str):
        return _Check(command=check)
    return check
