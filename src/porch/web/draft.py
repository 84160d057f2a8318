"""What a person has typed. It comes back with any refusal, so that nothing is typed twice."""

from dataclasses import dataclass, field
from typing import Self

from werkzeug.datastructures import MultiDict

from porch.errors import PorchError


@dataclass(frozen=True)
class LineComment:
    """A comment on some lines of a document or a diff."""

    place: str
    """Such as `src/app.py:12`."""
    quote: str
    """The lines themselves."""
    text: str


@dataclass(frozen=True)
class Draft:
    """The contents of the decision form."""

    text: str = ""
    comments: list[LineComment] = field(default_factory=list)

    @classmethod
    def from_form(cls, form: MultiDict[str, str]) -> Self:
        """Read a submitted form, leaving out line comments that have no text."""
        # The form repeats these three fields once for each line comment.
        places = form.getlist("place")
        quotes = form.getlist("quote")
        texts = form.getlist("comment")
        if not len(places) == len(quotes) == len(texts):
            message = "Each line comment needs a place, a quote and a text."
            raise PorchError(message, "Load the page again.")

        comments = []
        for place, quote, text in zip(places, quotes, texts, strict=True):
            if text.strip():
                comments.append(LineComment(place, quote, text))
        return cls(form.get("text", ""), comments)

    @property
    def message(self) -> str:
        """All that was typed, as one message for the builder."""
        paragraphs = [self.text.strip()]
        for comment in self.comments:
            heading = f"At {comment.place}:"
            # The quote finds the place even once the builder's own edits have moved the lines.
            quote = " ".join(comment.quote.split())
            if quote:
                heading += f"\n> {quote}"
            paragraphs += [heading, comment.text.strip()]
        return "\n\n".join(paragraph for paragraph in paragraphs if paragraph)
