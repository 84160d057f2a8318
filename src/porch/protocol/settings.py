"""Applies the `porch.checks` settings to a protocol."""

from typing import Any

from porch.config.model import Config
from porch.protocol.model import BUILT_IN, Check, Phase, Protocol


def configured(protocol: Protocol, config: Config) -> Protocol:
    """Return the protocol with the checks that this repository's settings change or add."""
    phases = [_configured_phase(phase, config) for phase in protocol.phases]
    return protocol.model_copy(update={"phases": phases})


def unused_checks(protocol: Protocol, config: Config) -> list[str]:
    """Return the names in the settings that neither change a check nor add one."""
    known: set[str] = set()
    for phase in protocol.phases:
        known.update(phase.checks)

    unused = []
    for name, setting in config.porch.checks.items():
        adds_check = setting.phase and setting.command
        if name not in known and not adds_check:
            unused.append(name)
    return unused


def _configured_phase(phase: Phase, config: Config) -> Phase:
    checks = dict(phase.checks)

    # A phase cannot end without its document, whether or not the protocol says so.
    methods = [check.kind(name).method for name, check in checks.items()]
    if phase.document and "document" not in methods:
        checks = {"document_exists": Check.model_validate({}), **checks}

    for name, setting in config.porch.checks.items():
        fields: dict[str, Any]
        if name in checks and checks[name].is_detected_linter(name) and setting.command:
            # With a `phase` it is the team's own check, which only shares the built-in's name.
            if setting.phase and phase.id not in setting.phase:
                continue
            fields = checks[name].model_dump() | {"only_new": not setting.phase}
        elif name in checks:
            fields = checks[name].model_dump()
        elif phase.id in setting.phase and setting.command:
            fields = {}
        else:
            continue
        given = setting.model_dump(exclude_unset=True, exclude={"phase"})
        is_built_in = name in BUILT_IN and not BUILT_IN[name].only_new
        if setting.command is None and not is_built_in:
            # Only a built-in has something to fall back on when its command is set to null.
            given.pop("command", None)
        fields.update(given)
        checks[name] = Check.model_construct(**fields)
    return phase.model_copy(update={"checks": checks})
