"""What a person has typed. It is kept in a private file, so that nothing is typed twice."""

import secrets
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel, TypeAdapter, ValidationError
from werkzeug.datastructures import MultiDict

from porch.errors import PorchError
from porch.files import write_atomic
from porch.status.names import private_name

MESSAGE = "a message"
"""What a draft is about while no gate waits."""
_CHOICES = ("protocol", "harness", "after")


class LineComment(BaseModel):
    """A comment on some lines of a document or a diff."""

    place: str
    """Such as `src/app.py:12`."""
    quote: str
    """The lines themselves."""
    text: str


class Draft(BaseModel):
    """The contents of a form."""

    text: str = ""
    comments: list[LineComment] = []
    about: str = ""
    """The gate that `text` was typed for, or `MESSAGE`."""
    leftover: str = ""
    """What was typed for something else. It is shown, and sent with nothing."""
    choices: dict[str, str] = {}
    """A new task's other fields."""
    tab: str = ""
    """Tells apart the pages that edit one project's draft."""
    stamp: int = 0
    """Grows with each edit, so that a save which arrives late replaces nothing newer."""
    loaded: int = 0
    """The newest stamp that the page was loaded with. It has all that was typed until then."""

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
                comments.append(LineComment(place=place, quote=quote, text=text))
        return cls(
            text=form.get("text", ""),
            comments=comments,
            about=form.get("about", ""),
            leftover=form.get("leftover", ""),
            choices={name: form[name] for name in _CHOICES if name in form},
            tab=form.get("tab", ""),
            stamp=form.get("stamp", 0, type=int),
            loaded=form.get("loaded", 0, type=int),
        )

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

    def for_form_about(self, about: str) -> Self:
        """Set aside a text that was meant for something else, lest it become an approval's."""
        if self.about in ("", about):
            return self.model_copy(update={"about": about})
        leftover = f"{self.leftover}\n\n{self.text}".strip()
        return self.model_copy(update={"about": about, "text": "", "leftover": leftover})

    def once_sent(self) -> Self:
        emptied = {"text": "", "comments": [], "choices": {}, "stamp": self.stamp + 1}
        return self.model_copy(update=emptied)

    def take_in(self, older: "Draft") -> None:
        """Add what another tab has, and this one lacks."""
        self.comments += [comment for comment in older.comments if comment not in self.comments]
        for text in (older.leftover, older.text):
            if text.strip() not in self.text and text.strip() not in self.leftover:
                self.leftover = f"{self.leftover}\n\n{text}".strip()


_STORED = TypeAdapter(list[Draft])


class Drafts:
    """Those of each project's open pages. A new task's have an empty id."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()

    def read(self, id: str) -> Draft:
        """Return the newest, with all that other tabs have, for a page that is being loaded."""
        *others, newest = sorted(self._stored(id), key=lambda draft: draft.stamp) or [Draft()]
        for other in others:
            newest.take_in(other)
        return newest.model_copy(update={"tab": secrets.token_hex(8), "loaded": newest.stamp})

    def save(self, id: str, draft: Draft) -> None:
        with self._lock:
            kept = []
            for other in self._stored(id):
                if other.tab == draft.tab and other.stamp >= draft.stamp:
                    return
                if other.tab != draft.tab and other.stamp > draft.loaded:
                    kept.append(other)
            write_atomic(self._file(id), _STORED.dump_json([*kept, draft]))

    def _stored(self, id: str) -> list[Draft]:
        with suppress(OSError, ValidationError):
            return _STORED.validate_json(self._file(id).read_bytes())
        return []

    def _file(self, id: str) -> Path:
        return self._folder / f"draft-{private_name(id)}.json"
