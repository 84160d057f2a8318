"""The findings that a builder has deferred, each as the issue that it is to become."""

import hashlib
import textwrap
from typing import NamedTuple

from porch.status.model import Status
from porch.status.reviews import Finding

MAX_TITLE = 100


class FollowUp(NamedTuple):
    key: str
    """The same in every clone, and for no other project's finding."""
    title: str
    reviewer: str
    finding: Finding


def of(status: Status) -> list[FollowUp]:
    if status.edition < 2:
        return []  # Its gate may have been approved with no word of them.
    found = {}
    for review_round in status.reviews:
        if review_round.void:
            continue
        for opinion in review_round.opinions:
            for finding in opinion.findings:
                key = _key(status, finding)
                if finding.disposition == "deferred":
                    found[key] = FollowUp(key, _title(finding), opinion.model, finding)
                elif finding.disposition == "fixed":
                    found.pop(key, None)  # It was raised again, and then mended after all.
    return list(found.values())


def _key(status: Status, finding: Finding) -> str:
    words = " ".join(finding.text.casefold().split())
    text = f"{status.id}\0{status.started_at}\0{finding.file}\0{words}"
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _title(finding: Finding) -> str:
    printable = "".join(filter(str.isprintable, " ".join(finding.text.split())))
    # A title is no place to mention a person either.
    text = f"Follow-up: {printable}".replace("@", "@\u200b")
    return textwrap.shorten(text, MAX_TITLE, placeholder="…")
