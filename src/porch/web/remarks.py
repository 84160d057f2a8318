"""Puts findings and concerns at the places that they are about, and links to those."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from porch.status.reviews import Finding, Round
from porch.views.finding_places import Place
from porch.web.diff import File


class Placed(NamedTuple):
    finding: Finding
    reviewer: str
    place: Place


class Remarks:
    """`files` are the page's change, and `documents` the paths of the documents that it shows."""

    def __init__(
        self,
        review: Round | None,
        places: Mapping[str, Place],
        files: Sequence[File],
        documents: Sequence[str | None] = (),
    ) -> None:
        self.review = review
        self._files = files
        self._documents = documents
        self._placed: dict[str, Placed] = {}
        for opinion in review.opinions if review else []:
            for finding in opinion.findings:
                if finding.id in places:
                    self._placed[finding.id] = Placed(finding, opinion.model, places[finding.id])

    def in_file(self, path: str) -> list[Placed]:
        return [placed for placed in self._placed.values() if placed.place.path == path]

    def by_line(self, file: File) -> dict[int | None, list[Placed]]:
        """Findings at no line that the diff shows are under None."""
        found: dict[int | None, list[Placed]] = {}
        if file.path in self._documents:
            return found  # The document is shown whole too, and has them.
        for placed in self.in_file(file.path):
            line = placed.place.line
            found.setdefault(line if file.shows(line) else None, []).append(placed)
        return found

    def place_of(self, finding: Finding) -> Place | None:
        placed = self._placed.get(finding.id)
        return placed.place if placed else None

    def anchor_of(self, finding: Finding) -> str | None:
        place = self.place_of(finding)
        if place is None:
            return None
        if place.path in self._documents:
            return f"finding-{finding.id}"
        return self.anchor(place.path, place.line)

    def anchor(self, path: str | None, line: int | None = None) -> str | None:
        """Return the id of a line on the page; or of its file, if the diff does not show it."""
        for number, file in enumerate(self._files, 1):
            if file.path == path and file.shows(line):
                return f"change-{number}-{line}"
            if file.path == path:
                return f"change-{number}"
        return None
