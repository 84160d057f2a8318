"""Files an issue for each finding that the builder has deferred, once the work has landed.

The forge is the only memory of what is filed: a comment on the pull request names each issue.
"""

from porch.delivery import followup, pull_text
from porch.errors import PorchError
from porch.forge import remarks
from porch.forge.base import PullRequest
from porch.locks import locked
from porch.project.project import Project
from porch.review import follow_ups, wording
from porch.review.follow_ups import FollowUp
from porch.status.times import parse_time


def file_issues(project: Project) -> None:
    """Repeating this files nothing twice. A failure is never fatal, since the work has landed."""
    status = project.record.status
    due = follow_ups.of(status)
    if not due:
        return
    if not project.workspace.has_hosted_forge:
        for follow_up in due:
            project.workspace.warn_once(f"Deferred, with no forge to file it in: {follow_up.title}")
        return
    try:
        with locked(project.private.folder / "follow-ups.lock"):
            _file_missing(project, due)
    except PorchError as error:
        project.workspace.warn(
            f"Not all deferred findings are filed as issues. {error.message} "
            f"`porch merge {project.id}` tries again."
        )


def _file_missing(project: Project, due: list[FollowUp]) -> None:
    forge = project.workspace.forge
    status = project.record.status
    if not status.pr_history:
        return
    # A second pull request carries only the finished record.
    pull = forge.pull(status.pr_history[0].pr_number, status.pr_history[0].branch)
    linked = {words for _, words in followup.own_marks(pull, forge.comments(pull))}
    for follow_up in due:
        words = f"follow-up {follow_up.key}"
        if words in linked:
            continue
        mark = remarks.mark(words)
        # After a kill, it may be filed and not yet linked.
        issue = forge.issue_with(mark, parse_time(str(status.started_at)), pull.author)
        if issue is None:
            issue = forge.open_issue(follow_up.title, f"{_body(follow_up, pull)}\n\n{mark}")
        forge.comment(pull, f"A deferred finding is filed as #{issue.number}.\n\n{mark}")
        project.say("good", f"Filed a deferred finding: {issue.url}")


def _body(follow_up: FollowUp, pull: PullRequest) -> str:
    finding = follow_up.finding
    source = f"{pull_text.code(follow_up.reviewer)} found this in #{pull.number}"
    if wording.place(finding):
        source += f", at {pull_text.code(wording.place(finding))}"
    paragraphs = [f"{source}:", f"> {pull_text.inline(finding.text)}"]
    if finding.answer:
        paragraphs += ["The builder deferred it:", f"> {pull_text.inline(finding.answer)}"]
    return "\n\n".join(paragraphs)
