"""What the templates can use."""

import hashlib
import os
from pathlib import Path
from urllib.parse import urlencode

from flask import Flask, request
from jinja2 import StrictUndefined
from markupsafe import Markup

from porch.review import wording
from porch.status.times import milliseconds_since
from porch.views.report_text import approvers
from porch.views.wording import duration, spending, title
from porch.visible import uncoloured, visible
from porch.web import diff, markdown, offers, text
from porch.web.decisions import NO_DOCUMENT
from porch.web.remarks import Remarks

_TONES = {
    "passed": "good",
    "failed": "bad",
    "not applicable": "none",
    "APPROVE": "good",
    "REQUEST_CHANGES": "bad",
    "COMMENT": "none",
}


def prepare(app: Flask, root: Path) -> None:
    app.jinja_options = {
        "undefined": StrictUndefined,
        "finalize": _visible,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.globals.update(
        repository=root.name,
        # Another repository's page may later have this port, and with it the browser's storage.
        storage_prefix=hashlib.sha256(os.fsencode(root)).hexdigest()[:16],
        no_document=NO_DOCUMENT,
        wording=wording,
        offers=offers,
        approvers=approvers,
        Remarks=Remarks,
        address=_address,
        tone_of=_tone_of,
        way_to_top=lambda: "../" * (request.path.count("/") - 1) or "./",
    )
    app.jinja_env.filters.update(
        age=_age,
        counted=_counted,
        duration=duration,
        spending=spending,
        project_title=title,
        files=diff.parse,
        markdown=markdown.render,
        marked=text.marked,
        message=text.message,
        uncoloured=uncoloured,
        web_link=markdown.web_link,
    )


def _visible(value: object) -> object:
    """Applied to all that a template prints, so that no template can forget it."""
    if isinstance(value, Markup):
        return value
    return visible(str(value))


def _address(page: str, **query: object) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return f"{page}?{urlencode(given)}".removesuffix("?")


def _tone_of(outcome_or_verdict: str) -> str:
    return _TONES.get(outcome_or_verdict, "warning")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _age(stamp: str | None) -> str:
    """In whole minutes, so that a page which is polled does not change every second."""
    seconds = milliseconds_since(stamp) / 1000
    if seconds < 60:
        return "<1 min"
    if seconds < 120:
        return "1 min"
    return duration(seconds)
