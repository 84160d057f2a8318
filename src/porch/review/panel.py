"""Chooses the reviewers of a round, and names the round's findings and files."""

import re
from typing import Literal, NamedTuple

from porch.config.model import Config
from porch.engine.situation import Situation
from porch.errors import PorchError
from porch.protocol.model import Review
from porch.status.names import slug
from porch.status.reviews import Finding, Opinion, Round

_USUAL_SIZE = 2


class Panel(NamedTuple):
    """Who is to review a phase, and how many verdicts it takes."""

    mode: Literal["agents", "none", "parent"]
    names: list[str]
    """The harnesses that the configuration insists on. Empty if porch may choose."""
    preferred: list[str]
    """The harnesses that the protocol suggests."""
    quorum: int

    def choose(self, installed: list[str], builder: str | None) -> list[str]:
        """Return the harnesses that review, given the installed ones and the builder's."""
        if self.names:
            return self.names
        preferred = [name for name in self.preferred if name in installed]
        if preferred:
            return preferred
        # Another model is likelier to see the builder's mistakes.
        others = [name for name in installed if name != builder]
        if others:
            return others[: max(_USUAL_SIZE, self.quorum)]
        if builder:
            return [builder]
        return []


def panel(config: Config, protocol: str, review: Review) -> Panel:
    """Return the panel that the configuration sets for this review of this protocol."""
    settings = config.porch.consultation
    names = _configured_names(config, protocol, review)
    for mode in ("none", "parent"):
        if mode in names and len(names) > 1:
            raise PorchError(
                f"porch.consultation.models mixes {mode!r} with others.", "Use it alone."
            )
    # An empty list turns reviews off, while no list at all leaves the choice to porch.
    is_turned_off = not names and settings.models == []
    if is_turned_off or names == ["none"]:
        return Panel("none", [], [], settings.quorum)
    if names == ["parent"]:
        return Panel("parent", [], [], settings.quorum)
    return Panel("agents", names, review.models, settings.quorum)


def _configured_names(config: Config, protocol: str, review: Review) -> list[str]:
    """Return the reviewers of the most specific setting that names any."""
    settings = config.porch.consultation
    for layer in (settings.by_protocol.get(protocol), settings):
        if layer is None:
            continue
        for names in (layer.models_by_type.get(review.type), layer.models):
            if names:
                return list(dict.fromkeys(names))
    return []


def make_round(now: Situation, who: Panel, opinions: list[Opinion]) -> Round:
    """Return the round that these opinions make. Numbers their findings, blocking ones first."""
    findings = []
    for opinion in opinions:
        opinion.findings.sort(key=_is_minor)
        findings += opinion.findings
    findings.sort(key=_is_minor)
    for number, finding in enumerate(findings, start=1):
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


def _is_minor(finding: Finding) -> bool:
    return finding.severity == "minor"


def file_prefix(now: Situation) -> str:
    """Return how the names of this round's files start. As in Codev, it is `ID-STEP-iterN-`."""
    return f"{now.status.id}-{now.status.step_name}-iter{now.status.iteration}-"


def review_file(now: Situation, model: str) -> str:
    """Return the name of the file that holds this reviewer's reply."""
    if not re.fullmatch(r"[A-Za-z0-9_.-]+", model):
        model = slug(model)
    return f"{file_prefix(now)}{model}.txt"


def rebuttal_file(now: Situation) -> str:
    """Return the name of the file that holds the builder's answers."""
    return f"{file_prefix(now)}rebuttals.md"
