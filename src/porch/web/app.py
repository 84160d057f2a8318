"""The routes. Every address in a page is relative, so none holds the secret."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import wraps
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from flask import Flask, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from porch.errors import PorchError, UnknownProject, first_few
from porch.project.notices import Listener
from porch.project.workspace import Workspace
from porch.status.times import parse_time, timestamp
from porch.views import inbox, report
from porch.views.project_page import ProjectPage
from porch.views.sizes import Sizes
from porch.web import decisions, new_task, rendering
from porch.web.activity import Activity, Job, Outcome
from porch.web.commands import COMMANDS
from porch.web.decisions import Decider, Press
from porch.web.draft import MESSAGE, Draft, Drafts
from porch.web.new_task import NewTask

TABS = ("change", "documents", "evidence", "description")


def create_app(workspace: Workspace, decider: Decider) -> Flask:
    app = Flask(__name__)
    # A message that is too long is refused by the action, with its text kept.
    app.config["MAX_FORM_MEMORY_SIZE"] = None
    rendering.prepare(app, workspace.repo.main)
    site = _Site(workspace, decider)
    app.get("/")(_with_second_look(site.home))
    app.get("/report")(_with_second_look(site.report))
    app.get("/project")(_with_second_look(site.project))
    app.get("/live")(_with_second_look(site.live))
    app.get("/log")(_with_second_look(site.earlier_log))
    app.post("/")(site.add_task)
    app.post("/project")(site.decide)
    app.post("/act")(site.act)
    app.post("/draft")(site.save_draft)
    app.register_error_handler(PorchError, _failed)
    app.register_error_handler(HTTPException, _not_served)
    return app


class _Site:
    def __init__(self, workspace: Workspace, decider: Decider) -> None:
        self._root: Path = workspace.repo.main
        self._decider = decider
        self._activity = Activity(workspace.tell)
        self._drafts = Drafts(workspace.repo.private / "drafts")
        self._sizes = Sizes()

    def home(self) -> str:
        draft = self._drafts.read("")
        return self._inbox(NewTask(draft.text, **draft.choices), draft)

    def report(self) -> str:
        hours = min(max(request.args.get("hours", 24, type=int), 1), 24 * 365)
        since = timestamp(parse_time(None) - timedelta(hours=hours))
        found = report.report(Workspace(self._root), since, ask_remote=False)
        return self._render("report.html", report=found, hours=hours)

    def project(self) -> str:
        return self._project()

    def live(self) -> str:
        view = self._view()
        return self._render("live.html", view=view, log=view.log(after=request.args.get("after")))

    def earlier_log(self) -> str:
        return render_template("log.html", log=self._view().log(before=request.args.get("before")))

    def add_task(self) -> ResponseReturnValue:
        task, draft = NewTask.from_form(request.form), Draft.from_form(request.form)
        launch = request.form.get("action") == "add-and-go"

        def work(tell: Listener) -> Outcome:
            workspace = Workspace(self._root, tell)
            return new_task.queue(self._decider.caller, workspace, task, launch=launch)

        self._keep("", draft)
        try:
            job = self._activity.run("Adding a task", work)
        except PorchError as error:
            return self._inbox(task, draft, refusal=error), 409
        self._keep("", draft.once_sent())
        return _back_to(None, job)

    def decide(self) -> ResponseReturnValue:
        form = request.form
        id = request.args.get("id", "")
        shown = (form.get("gate", ""), form.get("digest", ""), form.get("files"))
        press = Press(form.get("action", ""), id, *shown)
        draft = Draft.from_form(form)
        self._keep(id, draft)
        if press.button == "look":
            return self._project(draft)

        def work(tell: Listener) -> Outcome:
            return decisions.decide_as(self._decider, Workspace(self._root, tell), press, draft)

        try:
            job = self._activity.run(f"{decisions.TITLES.get(press.button)} project {id}", work)
        except PorchError as error:
            return self._project(draft, refusal=error), 409
        if press.button == "recheck":
            return self._project(draft, done=str(job.number))
        self._keep(id, draft.once_sent())
        return _back_to(id, job)

    def act(self) -> ResponseReturnValue:
        """Run a command on some projects, and return to the page that the button was on."""
        name, ids = request.form.get("action", ""), request.form.getlist("id")
        page = request.form.get("page")
        if name == "dismiss":
            self._activity.dismiss(request.form.get("job", ""))
            return _back_to(page, None)
        if name not in COMMANDS or not ids:
            raise PorchError(f"There is no action {name!r} for that.", "Use the page's buttons.")
        command = COMMANDS[name]

        def work(tell: Listener) -> Outcome:
            return command.do(self._decider.caller, Workspace(self._root, tell), ids)

        noun = "project" if len(ids) == 1 else "projects"
        title = f"{command.title} {noun} {first_few(ids)}"
        return _back_to(page, self._activity.start(title, work, is_long=command.is_long))

    def save_draft(self) -> ResponseReturnValue:
        self._drafts.save(request.args.get("id", ""), Draft.from_form(request.form))
        return "", 204

    def _keep(self, id: str, draft: Draft) -> None:
        """The form has the draft too, so a full disk is no reason to refuse a decision here."""
        with suppress(PorchError):
            self._drafts.save(id, draft)

    def _view(self) -> ProjectPage:
        return ProjectPage(Workspace(self._root), request.args.get("id", ""))

    def _project(self, draft: Draft | None = None, **values: Any) -> str:
        view = self._view()
        draft = draft or self._drafts.read(view.status.id)
        tab = request.args.get("tab")
        return self._render(
            "project.html",
            view=view,
            tabs=TABS,
            tab=tab if tab in TABS else None,
            draft=draft.for_form_about(view.gate or MESSAGE),
            log=view.log(),
            has_key=self._decider.key is not None,
            **values,
        )

    def _inbox(self, task: NewTask, draft: Draft, **values: Any) -> str:
        workspace = Workspace(self._root)
        found = inbox.inbox(workspace)
        return self._render(
            "inbox.html",
            inbox=found,
            sizes=self._sizes.of([*found.gates, *found.unmerged]),
            shows_all="all" in request.args,
            protocols=workspace.library.names(),
            task=task,
            draft=draft,
            **values,
        )

    def _render(self, template: str, done: str | None = None, **values: Any) -> str:
        done = done or request.args.get("done")
        jobs = self._activity.to_show(done, with_long=template == "inbox.html")
        return render_template(template, jobs=jobs, done=done, **values)


def _with_second_look(show: Callable[[], str]) -> Callable[[], str]:
    """A merge or a clean-up can remove a worktree while a page is being made from it."""

    @wraps(show)
    def look() -> str:
        with suppress(PorchError, FileNotFoundError):
            return show()
        return show()

    return look


def _back_to(id: str | None, job: Job | None) -> ResponseReturnValue:
    """Go to a project's page, or else to the inbox, where the job is then shown."""
    query = {}
    if id:
        query["id"] = id
    if job:
        query["done"] = str(job.number)
    page = "project" if id else "./"
    return redirect(f"{page}?{urlencode(query)}".removesuffix("?"), 303)


def _failed(error: PorchError) -> ResponseReturnValue:
    status = 404 if isinstance(error, UnknownProject) else 500
    return _error_page(error), status


def _not_served(error: HTTPException) -> ResponseReturnValue:
    cause = getattr(error, "original_exception", None)
    problem = PorchError(f"{error.name}.", error.description or "")
    if cause:
        problem = PorchError(f"porch failed: {cause}", "Its terminal has the details.")
    elif error.code in (404, 405):
        problem = PorchError("There is no such page.")
    return _error_page(problem), error.code or 500


def _error_page(error: PorchError) -> str:
    fields = [request.form.get("text", ""), *request.form.getlist("comment")]
    typed = "\n\n".join(field for field in fields if field)
    return render_template("error.html", error=error, typed=typed)
