"""The routes. Every address in a page is relative, so none holds the secret."""

from pathlib import Path
from typing import Any

from flask import Flask, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from markupsafe import Markup

from porch.errors import PorchError, UnknownProject
from porch.project.notices import Listener, Notice
from porch.project.workspace import Workspace
from porch.review import wording
from porch.status.times import milliseconds_since
from porch.views import inbox
from porch.views.project_page import ProjectPage
from porch.views.wording import duration, spending
from porch.visible import uncoloured, visible
from porch.web import diff, markdown, text
from porch.web.buttons import Decider, Shown, press
from porch.web.draft import Draft


def create_app(root: Path, decider: Decider, tell: Listener) -> Flask:
    app = Flask(__name__)
    # A message that is too long is refused by the action, with its text kept.
    app.config["MAX_FORM_MEMORY_SIZE"] = None
    _prepare_templates(app, root)

    def render(template: str, **values: object) -> str:
        page = ProjectPage(Workspace(root), request.args.get("id", ""))
        return render_template(template, view=page, **values)

    @app.get("/")
    def home() -> str:
        return render_template("inbox.html", inbox=inbox.inbox(Workspace(root)))

    @app.get("/project")
    def project() -> str:
        return render("project.html", draft=Draft())

    @app.get("/live")
    def live() -> str:
        return render("live.html")

    @app.post("/project")
    def decide() -> ResponseReturnValue:
        form = request.form
        draft = Draft.from_form(form)
        button = form.get("action", "")
        if button == "look":
            return render("project.html", draft=draft)
        shown = Shown(request.args.get("id", ""), form.get("gate", ""), form.get("digest", ""))
        try:
            decision = press(button, Workspace(root, tell), shown, draft, decider)
        except PorchError as error:
            return render("project.html", draft=draft, refusal=error), 409
        id = decision.standing.id
        if decision.wake:
            tell(Notice("step", decision.wake.message, id))
        if button == "recheck":
            return render("project.html", draft=draft)
        return redirect(url_for("project", id=id).removeprefix("/"), 303)

    @app.errorhandler(PorchError)
    def failed(error: PorchError) -> ResponseReturnValue:
        fields = [request.form.get("text", ""), *request.form.getlist("comment")]
        typed = "\n\n".join(field for field in fields if field)
        status = 404 if isinstance(error, UnknownProject) else 500
        return render_template("error.html", error=error, typed=typed), status

    @app.errorhandler(500)
    def crashed(error: Any) -> ResponseReturnValue:
        message = f"porch failed: {error.original_exception}"
        return failed(PorchError(message, "Its terminal has the details."))

    return app


def _prepare_templates(app: Flask, root: Path) -> None:
    app.jinja_options = {
        "undefined": StrictUndefined,
        "finalize": _visible,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.globals.update(
        repository=root.name, wording=wording, since=inbox.since, anchor_of=diff.anchor_of
    )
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
    if isinstance(value, Markup):
        return value
    return visible(str(value))


def _age(stamp: str | None) -> str:
    """In whole minutes, so that a page which is polled does not change every second."""
    seconds = milliseconds_since(stamp) / 1000
    if seconds < 60:
        return "<1 min"
    if seconds < 120:
        return "1 min"
    return duration(seconds)
