"""Applies `porch.checks` to a protocol."""

from porch.config.model import Config
from porch.protocol.model import Check, Phase, Protocol


def configured(protocol: Protocol, config: Config) -> Protocol:
    return protocol.model_copy(
        update={"phases": [_phase(phase, config) for phase in protocol.phases]}
    )


def unused_checks(protocol: Protocol, config: Config) -> list[str]:
    """Names in the settings that would change nothing in any protocol of this shape."""
    known = {name for phase in protocol.phases for name in phase.checks}
    return [
        name
        for name, setting in config.porch.checks.items()
        if name not in known and not (setting.phase and setting.command)
    ]


def _phase(phase: Phase, config: Config) -> Phase:
    checks = dict(phase.checks)
    if phase.document and all(check.kind(name) != "document" for name, check in checks.items()):
        checks = {"document_exists": Check.model_validate({}), **checks}
    for name, setting in config.porch.checks.items():
        if name in checks or (phase.id in setting.phase and setting.command):
            given = setting.model_dump(exclude_unset=True, exclude={"phase"})
            current = checks[name].model_dump() if name in checks else {}
            checks[name] = Check.model_construct(**(current | given))
    return phase.model_copy(update={"checks": checks})
