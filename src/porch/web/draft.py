"""What a person has typed. It comes back with any refusal, so that nothing is typed twice."""

from dataclasses import dataclass, field
from typing import Self

from werkzeug.datastructures import MultiDict

from porch.errors import PorchError


@dataclass(frozen=True)
class LineComment:
    place: str
    """Such as `src/app.py:12`."""
    quote: str
    text: str


@dataclass(frozen=True)
class Draft:
    text: str = ""
    comments: list[LineComment] = field(default_factory=list)

    @classmethod
    def of(cls, form: MultiDict[str, str]) -> Self:
        columns = [form.getlist(name) for name in ("place", "quote", "comment")]
        if len(set(map(len, columns))) > 1:
            raise PorchError(
                "Each line comment needs a place, a quote and a text.", "Load the page again."
            )
        comments = [LineComment(*row) for row in zip(*columns, strict=True)]
        return cls(form.get("text", ""), [it for it in comments if it.text.strip()])

    @property
    def message(self) -> str:
        """For the builder. The quote finds the place even once its own edits have moved the lines."""
        parts = [self.text.strip()]
        for it in self.comments:
            quote = " ".join(it.quote.split())
            parts += [f"At {it.place}:" + (f"\n> {quote}" if quote else ""), it.text.strip()]
        return "\n\n".join(filter(None, parts))
