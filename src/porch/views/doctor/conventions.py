"""The conventions in force, and how the main checkout's hooks take them."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from porch import process
from porch.checks import hook_warnings
from porch.checks.shell import CommandResult
from porch.errors import PorchError
from porch.project import aside, branch_names, commits, conventions, hooks
from porch.project.conventions import Form, Kind, Summary
from porch.project.workspace import Workspace
from porch.protocol.model import Protocol
from porch.repo import snapshot
from porch.repo.commits import PROJECT_TRAILER, commit_tree
from porch.repo.discard import Restore, discard
from porch.repo.git import Git, GitError
from porch.status.model import Status
from porch.status.names import RECORDS_BRANCH
from porch.views.doctor.findings import Diagnosis

_HOOK_SECONDS = 60
_NOT_TRIED = ("post-checkout", "post-commit", "pre-push")
_SUMMARIES: dict[Kind, Summary] = {
    "commit": Summary("feat", "add a flag"),
    "recordCommit": Summary("chore", "pr gate-approved"),
}


def conventions_in_force(workspace: Workspace, protocol: Protocol) -> Iterator[Diagnosis]:
    """Show each form on a sample project, as the hooks accept it."""
    phase = protocol.phases[0].id
    status = Status(
        id="42", title="add-a-flag", subject="Add a flag", protocol=protocol.name, phase=phase
    )
    branch = conventions.branch_name(workspace, protocol, status, f"{protocol.name}-42")
    yield Diagnosis("branch", "ok", branch)

    commit_form = None
    for kind in _SUMMARIES:
        form, finding = _first_accepted(workspace, status, kind)
        yield finding
        if kind == "commit":
            commit_form = form
    summary = Summary("feat", "Add a flag")
    yield Diagnosis("title", "ok", conventions.title(workspace, status, summary, commit_form))

    if workspace.config.porch.record == "aside":
        branch_names.require_room_for_records(workspace)
        work = branch + aside.WORK_BRANCH_SUFFIX
        yield Diagnosis("record", "ok", f"aside: on {work}, and then on {RECORDS_BRANCH}")
    else:
        yield Diagnosis("record", "ok", "base: it is merged with the work")


def signing(workspace: Workspace) -> Iterator[Diagnosis]:
    git = workspace.repo.git
    if git.attempt("config", "--bool", "commit.gpgSign") != "true":
        return
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        scratch = git.with_env(GIT_OBJECT_DIRECTORY=folder)
        try:
            commit_tree(scratch, scratch("mktree"), [], "A trial")
        except GitError as error:
            raise commits.refusal_by_git(error) from None
    yield Diagnosis("signing", "ok", "git can sign a commit")


def other_hooks(workspace: Workspace) -> Iterator[Diagnosis]:
    git = workspace.repo.git
    for warning in hook_warnings.not_installed(workspace.repo):
        yield Diagnosis("hooks", "warning", warning)
    if git.has_hook("pre-commit"):
        yield _try_pre_commit(git)
    if workspace.sandbox and git.has_hook("pre-push"):
        yield Diagnosis("hooks", "warning", "pre-push does not run, since there is a sandbox")
    not_tried = [name for name in _NOT_TRIED if git.has_hook(name)]
    if not_tried:
        yield Diagnosis("hooks", "note", f"installed, and not tried: {', '.join(not_tried)}")


def _first_accepted(
    workspace: Workspace, status: Status, kind: Kind
) -> tuple[Form | None, Diagnosis]:
    git = workspace.repo.git
    topic = "commit" if kind == "commit" else "record commit"
    trailers = conventions.record_trailers(status)
    if kind == "commit":
        trailers = [f"{PROJECT_TRAILER}: {status.id}"]
    has_hooks = any(git.has_hook(name) for name in hooks.MESSAGE_HOOKS)
    refusals = []
    for form in conventions.forms(workspace, kind):
        message = conventions.message(workspace, status, form, _SUMMARIES[kind], trailers)
        shown = message.partition("\n")[0]
        if form.signs_off:
            shown += ", signed off"
        if not has_hooks:
            return form, Diagnosis(topic, "ok", shown)
        result = _run_message_hooks(git, message)
        if result.status == 0:
            return form, Diagnosis(topic, "ok", f"{shown} (the commit-msg hook accepts it)")
        why = hooks.why_it_cannot_run(result)
        if why:
            text = f"the commit-msg hook cannot run: {why}\n{result.tail}"
            return None, Diagnosis(topic, "error", text, "Install what it needs.")
        refusals.append(f"the commit-msg hook refuses `{shown}`\n{result.tail}".strip())
    hint = f"Set porch.conventions.{kind} to a form that it accepts."
    return None, Diagnosis(topic, "error", refusals[0], hint)


def _run_message_hooks(git: Git, message: str) -> CommandResult:
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        file = Path(folder, "COMMIT_EDITMSG")
        file.write_text(message, "utf-8")
        index = shutil.copy2(git.directory / "index", folder)
        # pre-commit would stash any edit that is not staged.
        snapshot.stage(git.with_env(GIT_INDEX_FILE=index))
        result = _run(git, index, "prepare-commit-msg", str(file), "message")
        if result.status != 0:
            return result
        return _run(git, index, "commit-msg", str(file))


def _try_pre_commit(git: Git) -> Diagnosis:
    if _edited(git):
        text = "pre-commit is not tried, since it could change your uncommitted edits"
        return Diagnosis("hooks", "note", text)
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        result = _run(git, shutil.copy2(git.directory / "index", folder), "pre-commit")
    edited = _edited(git)
    if edited:
        with git.locked() as changing:
            reason = "what the pre-commit hook changed was undone"
            discard(changing, "doctor", reason, Restore(edited, "HEAD"))

    if result.status == 0:
        return Diagnosis("hooks", "ok", "pre-commit passes with nothing staged")
    if result.status is None:
        return Diagnosis("hooks", "note", f"pre-commit takes over {_HOOK_SECONDS} s")
    why = hooks.why_it_cannot_run(result)
    if why:
        text = f"pre-commit cannot run: {why}\n{result.tail}"
        return Diagnosis("hooks", "error", text, "Install what it needs.")
    return Diagnosis("hooks", "warning", f"pre-commit fails with nothing staged\n{result.tail}")


def _edited(git: Git) -> list[str]:
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no")
    return [entry[3:] for entry in git.fields("status", *options)]


def _run(git: Git, index: str, name: str, *arguments: str) -> CommandResult:
    """These are the user's own hooks, in their own checkout, so no guard is needed."""
    argv = ["git", "hook", "run", "--ignore-missing", name, "--", *arguments]
    env = process.environment(GIT_INDEX_FILE=index, GIT_EDITOR=":")
    try:
        done = process.run(argv, cwd=git.root, env=env, timeout=_HOOK_SECONDS)
    except PorchError:
        return CommandResult(None, "", _HOOK_SECONDS)
    return CommandResult(done.returncode, (done.stdout + done.stderr).decode(errors="replace"), 0)
