"""What porch notices about a project, beside its tests. Gates and pull requests show it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple

from porch import globs
from porch.checks import set_up_note
from porch.errors import PorchError, first_few
from porch.project import (
    content,
    leaks,
    other_records,
    outside,
    push_failures,
    refused_hosts,
    submodule_moves,
    unpushed,
    unrun_tests,
)
from porch.project.check_settings import check_commands, unknown_phases, unmatched_pattern
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo import diffs, provided_files, snapshot
from porch.repo.check_artifacts import CheckArtifacts
from porch.review import follow_ups, wording
from porch.status.log import LogEvent
from porch.status.names import is_record

_EDIT_UNDONE = r"an edit to .* was undone|edits made during the review were undone"


class Noticed(NamedTuple):
    text: str
    kind: str = ""
    level: Literal["medium", "high"] | None = None
    """The risk that it brings. None for what is true of any change here, or is only news."""
    path: str | None = None


def noticed(project: Project, state: ProjectState) -> list[Noticed]:
    news = [*_about_checks(state), *_about_globs(project, state)]
    news += unknown_phases(project.workspace, state.protocol)
    news += _about_unrun_tests(project, state)
    if state.review_round:
        news += wording.missing_verdicts(state.review_round)
    news += _about_follow_ups(project, state)
    found = [Noticed(text) for text in news]

    found += _about_what_is_hard_to_see(project, state)
    for text in _about_what_else_is_carried(project, state):
        found.append(Noticed(text, "carried", "medium"))
    found += _about_leaks(project, state)
    found += _about_record(state)
    # A file's name need not be UTF-8, and a description must be.
    printable = [one._replace(text=one.text.encode(errors="replace").decode()) for one in found]
    return list(dict.fromkeys(printable))


def of_record_and_content(project: Project, state: ProjectState) -> list[Noticed]:
    """Return those with a risk that depend neither on the branch's commits nor on the remote."""
    found = _about_what_is_hard_to_see(project, state)
    found += _about_leaks(project, state)
    found += _about_record(state)
    return found


def local_warnings(project: Project, state: ProjectState) -> list[str]:
    """Return what is true only of this checkout, and so has no place in a pull request."""
    location = project.location
    found = push_failures.current(project)
    if not location.is_checked_out:
        return found
    artifacts = CheckArtifacts(location.git).paths() & snapshot.untracked(location.git)
    artifacts -= provided_files.read(location.git)
    note = set_up_note.read(location.git)
    if note:
        artifacts = {path for path in artifacts if not note.has_made(path)}
    if artifacts:
        found.append(
            "made by a check, so not part of the change (`git add` any that should be): "
            + first_few(sorted(artifacts))
        )
    # A person's own checkout is full of such files, and they are not the project's doing.
    if location.has_worktree and not state.protocol.judges_document(state.phase):
        left_out = content.left_out(location)
        if left_out:
            found.append(
                "checks can read these, but git leaves them out, so a fresh clone may fail: "
                + first_few(left_out)
            )
    if state.phase.opens_pr and not location.on_base:
        uncommitted = content.uncommitted(location, state)
        if uncommitted:
            names = first_few(uncommitted)
            found.append(f"not committed, so not in the pull request yet: {names}")
    return found


def _about_checks(state: ProjectState) -> Iterator[str]:
    weak = {"skipped", "not proven"}
    # While the builder works, a failure is being mended. Later, it is an optional check's.
    if state.step != "build":
        weak.add("failed")
    for phase in (*state.passed_phases, state.phase):
        for name, result in state.status.checks.get(phase.id, {}).items():
            if result.outcome not in weak:
                continue
            if result.detail:
                yield f"{name}: {result.outcome} ({result.detail})"
            else:
                yield f"{name}: {result.outcome}"


def _about_globs(project: Project, state: ProjectState) -> Iterator[str]:
    """A mistyped pattern would skip its check without a word."""
    limited = [due for due in state.due_checks if due.check.paths and not due.check.skip]
    if not limited:
        return
    git = project.location.git
    paths = git.fields("ls-tree", "-r", "-z", "--name-only", state.content.snapshot)
    paths += [changed.path for changed in state.content.files]  # With those that it deletes.
    for due in limited:
        for pattern in globs.unmatched(due.check.paths, paths):
            yield unmatched_pattern(due.name, pattern)


def _about_unrun_tests(project: Project, state: ProjectState) -> Iterator[str]:
    commands = check_commands(project)
    # The change may add a project of its own, which detection does not see until it has landed.
    paths = state.content.git.fields("ls-tree", "-r", "-z", "--name-only", state.content.snapshot)
    files = replace(commands.top, all_files=sorted(paths))
    with suppress(PorchError):  # The checks say what is wrong with a manifest.
        warning = unrun_tests.warning(commands, state.protocol, files)
        if warning:
            yield warning


def _about_follow_ups(project: Project, state: ProjectState) -> Iterator[str]:
    if not state.protocol.delivers(state.phase):
        return
    for follow_up in follow_ups.of(state.status):
        if project.workspace.has_hosted_forge:
            yield f"once this lands, porch files an issue: {follow_up.title}"
        else:
            yield f"deferred, with no forge to file it in: {follow_up.title}"


def _about_what_is_hard_to_see(project: Project, state: ProjectState) -> list[Noticed]:
    texts = [*_about_files(project, state), *_about_kinds_of_file(state)]
    texts += submodule_moves.warnings(project, state)
    return [Noticed(text, "files", "medium") for text in texts]


def _about_files(project: Project, state: ProjectState) -> Iterator[str]:
    digests = state.content
    if state.protocol.judges_document(state.phase) and not state.status.start:
        code = [changed.path for changed in digests.files if digests.is_code(changed.path)]
        if code:
            names = first_few(code)
            yield f"this gate judges only the document, but code has changed too: {names}"
    binary = [row.path for row in digests.line_counts if row.added is None]
    if binary:
        yield f"git takes these for binary, so their content is not shown: {first_few(binary)}"
    if not digests.take_snapshot:
        return
    sandboxed = project.workspace.sandbox is not None
    nested = content.nested_repositories(project.location, sandboxed=sandboxed)
    if nested:
        yield (
            "each of these is a repository of its own, whose edits are tested but not merged: "
            + first_few(nested)
        )


def _about_kinds_of_file(state: ProjectState) -> Iterator[str]:
    """Point out what is easy to miss in a diff, and what a list of files does not show."""
    generated = set()
    links = []
    made_executable = []
    no_longer_executable = []
    for entry in state.content.entries:
        if entry.kind == "D":
            continue
        generated_part = snapshot.generated_part(entry.path)
        if generated_part:
            generated.add(generated_part)
        elif entry.new_mode == diffs.SYMLINK:
            links.append(entry.path)
        elif entry.kind == "M" and entry.old_mode != entry.new_mode:
            if entry.new_mode == diffs.EXECUTABLE:
                made_executable.append(entry.path)
            else:
                no_longer_executable.append(entry.path)
    if generated:
        yield f"generated files are part of the change: {first_few(sorted(generated))}"
    if links:
        yield f"symbolic links are added or changed: {first_few(links)}"
    if made_executable:
        yield f"files are made executable: {first_few(made_executable)}"
    if no_longer_executable:
        yield f"files are no longer executable: {first_few(no_longer_executable)}"


def _about_what_else_is_carried(project: Project, state: ProjectState) -> Iterator[str]:
    commits = unpushed.carried(project, state)
    if commits and not unpushed.were_landed_by_porch(project, state, commits):
        yield unpushed.warning(project, state, commits)
    records = other_records.changed(project, state)
    if records:
        yield f"the branch also changes the records of other projects: {first_few(records)}"
    dropped = _only_in_commits(project, state)
    if dropped:
        yield f"the branch's commits hold files that the change no longer has: {first_few(dropped)}"


def _only_in_commits(project: Project, state: ProjectState) -> list[str]:
    """Return the files that were committed and then removed. A merge keeps them in history."""
    if project.location.on_base:
        return []
    digests = state.content
    added = diffs.ever_added(digests.git, digests.fork, digests.tip)
    if state.status.pull_branch:
        for tip in digests.git.tips(f"refs/heads/{state.status.pull_branch}").values():
            added |= diffs.ever_added(digests.git, digests.fork, tip)
    dropped = added - {entry.path for entry in digests.entries}
    return sorted(
        {snapshot.generated_part(path) or path for path in dropped if not is_record(path)}
    )


def _about_leaks(project: Project, state: ProjectState) -> Iterator[Noticed]:
    for leak in leaks.concerns(project, state):
        # A secret that was dropped has still been in an agent's hands, and may need revoking.
        if leak.state == "present" or (leak.kind == "secret" and leak.state == "dropped"):
            yield Noticed(leak.text, leak.kind, "high", leak.path)
        elif leak.state == "allowed":
            yield Noticed(leak.text, leak.kind, "medium", leak.path)
        else:
            yield Noticed(leak.text)


def _about_record(state: ProjectState) -> Iterator[Noticed]:
    status = state.status
    if state.step == "gate" and any(item.kind == "message" for item in status.feedback):
        text = "the builder has not yet heard a message that was sent to it"
        yield Noticed(text, "unheard", "medium")
    reason = status.context.get("verify_skip_reason")
    if reason:
        yield Noticed(f"verification was skipped: {reason}", "skipped-check", "high")
    for moment in status.log:
        if moment.event != LogEvent.INCIDENT:
            continue
        text = str(moment.text)
        if outside.is_report(text):
            yield Noticed(text, "outside", "high")
        elif re.match(_EDIT_UNDONE, text):
            yield Noticed(text, "tampering", "high")
        elif refused_hosts.is_concern(text):
            yield Noticed(text, "network", "medium")
        else:
            yield Noticed(text)
