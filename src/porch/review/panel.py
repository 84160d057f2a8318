"""Who reviews, and the files in which their replies are kept."""

import re
from dataclasses import dataclass
from typing import Literal

from porch.config.model import Config
from porch.engine.situation import Situation
from porch.errors import PorchError
from porch.protocol.model import Review
from porch.status.model import Opinion, Round
from porch.status.names import slug


@dataclass(frozen=True)
class Panel:
    mode: Literal["agents", "none", "parent"]
    names: list[str]
    """Those that the settings insist on. Empty if porch may choose."""
    preferred: list[str]
    quorum: int

    def choose(self, installed: list[str], builder: str | None) -> list[str]:
        others = [name for name in installed if name != builder]
        preferred = [name for name in self.preferred if name in installed]
        return (
            self.names
            or preferred
            or others[: max(2, self.quorum)]
            or ([builder] if builder else [])
        )


def panel(config: Config, protocol: str, review: Review) -> Panel:
    settings = config.porch.consultation
    names: list[str] = []
    for layer in (settings, settings.by_protocol.get(protocol)):
        if layer:
            names = layer.models_by_type.get(review.type) or layer.models or names
    names = list(dict.fromkeys(names))
    special = {"none", "parent"} & set(names)
    if special and len(names) > 1:
        raise PorchError(
            f"porch.consultation.models mixes {special.pop()!r} with others.", "Use it alone."
        )
    if names == ["none"] or settings.models == [] == names:
        return Panel("none", [], [], settings.quorum)
    if names == ["parent"]:
        return Panel("parent", [], [], settings.quorum)
    return Panel("agents", names, review.models, settings.quorum)


def make_round(now: Situation, who: Panel, opinions: list[Opinion]) -> Round:
    for opinion in opinions:
        opinion.findings.sort(key=lambda it: it.severity)
    findings = (finding for opinion in opinions for finding in opinion.findings)
    for number, finding in enumerate(sorted(findings, key=lambda it: it.severity), 1):
        finding.id = f"F{number}"
    return Round(
        phase=now.phase.id,
        plan_phase=now.status.current_plan_phase,
        iteration=now.status.iteration,
        digest=now.judged_digest(),
        mode=who.mode,
        quorum=who.quorum,
        opinions=opinions,
    )


def file_prefix(now: Situation) -> str:
    """Codev's names: `ID-STEP-iterN-MODEL.txt` and `ID-STEP-iterN-rebuttals.md`."""
    return f"{now.status.id}-{now.status.step_name}-iter{now.status.iteration}-"


def review_file(now: Situation, model: str) -> str:
    return (
        f"{file_prefix(now)}{model if re.fullmatch(r'[A-Za-z0-9_.-]+', model) else slug(model)}.txt"
    )


def rebuttal_file(now: Situation) -> str:
    return f"{file_prefix(now)}rebuttals.md"
