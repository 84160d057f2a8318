"""The routes. Every address in a page is relative, so none holds the secret."""

from pathlib import Path
from typing import Any

from flask import Flask, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from markupsafe import Markup

from porch.cli.output import Printer, duration, handed_on, spending
from porch.errors import PorchError
from porch.project.catalog import UnknownProject
from porch.project.project import Project
from porch.project.workspace import Workspace
from porch.review import wording
from porch.views.overview import milliseconds_since
from porch.visible import uncoloured, visible
from porch.web import diff, inbox, markdown, text
from porch.web.actions import Decider, Shown, act
from porch.web.draft import Draft
from porch.web.view import View


def create_app(root: Path, decider: Decider) -> Flask:
    app = Flask(__name__)
    app.config["MAX_FORM_MEMORY_SIZE"] = (
        None  # A message that is too long is refused with its text kept.
    )
    _prepare_templates(app, root)

    def view() -> View:
        return View(Project.read(Workspace(root), request.args.get("id", "")))

    @app.get("/")
    def home() -> str:
        return render_template("inbox.html", inbox=inbox.inbox(Workspace(root)))

    @app.get("/project")
    def project() -> str:
        return render_template("project.html", view=view(), draft=Draft())

    @app.get("/live")
    def live() -> str:
        return render_template("live.html", view=view())

    @app.post("/project")
    def decide() -> ResponseReturnValue:
        draft, action = Draft.of(request.form), request.form.get("action", "")
        shown = Shown(request.form.get("gate", ""), request.form.get("digest", ""))
        try:
            if action != "look":
                opened = Project.open(Workspace(root, Printer()), request.args.get("id", ""))
                act(opened, action, shown, draft, decider)
                handed_on(opened)
        except PorchError as error:
            return render_template("project.html", view=view(), draft=draft, refusal=error), 409
        if action in ("look", "recheck"):
            return render_template("project.html", view=view(), draft=draft)
        return redirect(url_for("project", id=opened.id).removeprefix("/"), 303)

    @app.errorhandler(PorchError)
    def failed(error: PorchError) -> ResponseReturnValue:
        typed = [request.form.get("text", ""), *request.form.getlist("comment")]
        page = render_template("error.html", error=error, typed="\n\n".join(filter(None, typed)))
        return page, 404 if isinstance(error, UnknownProject) else 500

    @app.errorhandler(500)
    def crashed(error: Any) -> ResponseReturnValue:
        return failed(
            PorchError(f"porch failed: {error.original_exception}", "Its terminal has the details.")
        )

    return app


def _prepare_templates(app: Flask, root: Path) -> None:
    options = {
        "undefined": StrictUndefined,
        "finalize": _visible,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_options = options
    app.jinja_env.globals.update(repository=root.name, wording=wording, since=inbox.since)
    app.jinja_env.filters.update(
        age=_age,
        duration=duration,
        spending=spending,
        files=diff.parse,
        markdown=markdown.render,
        marked=text.marked,
        uncoloured=uncoloured,
    )


def _visible(value: object) -> object:
    """Applied to all that a template prints, so that no template can forget it."""
    return value if isinstance(value, Markup) else visible(str(value))


def _age(stamp: str | None) -> str:
    seconds = milliseconds_since(stamp) / 1000
    return duration(seconds) if seconds >= 120 else "1 min" if seconds >= 60 else "<1 min"
