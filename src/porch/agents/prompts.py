"""What the builder is told. Each function that returns a list returns paragraphs."""

from porch import markdown
from porch.agents import task_prompt
from porch.checks.builtin import HOT_FILES
from porch.checks.runner import command_of
from porch.engine.position import DueCheck
from porch.evidence.documents import path_variables
from porch.evidence.plan import plan_phase_text
from porch.files import read_text
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.protocol.template import fill
from porch.review import wording
from porch.status.model import Feedback, LogEvent, Round, Status

MAX_INLINE_DOCUMENT = 40_000

_CLOSING = (
    "Unless you send a signal, end your reply with a few sentences on what you did and why, "
    "then one line that sums up all the uncommitted work: `COMMIT: TYPE: SUBJECT`, "
    "where TYPE is feat, fix, docs, test or refactor."
)
_REWORK = (
    "Work this in. If it is a question, or you have good reason not to, change nothing and "
    "give your answer as `<signal>BLOCKED:your answer</signal>`."
)
_ANSWER = """\
Answer every finding, each on a line of its own. Check it first: reviewers can be wrong. \
Fix what is right, and do not make a change that you think is wrong.

```text
F1: fixed - what you changed
F2: rebutted - why the finding is wrong, with evidence
F3: deferred - why it belongs in a follow-up
```"""


def opening(project: Project, state: ProjectState) -> str:
    """Start a conversation, with all that the builder needs, since it remembers nothing."""
    status = state.status
    paragraphs = [
        f"# {status.protocol.upper()} {status.id}: {state.phase.title}",
        *context(project, state),
        *_earlier_documents(state),
        *instructions(project, state),
        *_requirements(project, state),
        *_recap(project, state),
        *news(project, state),
        _CLOSING,
    ]
    return "\n\n".join(paragraphs) + "\n"


def continuation(project: Project, state: ProjectState) -> str:
    """Go on with a conversation."""
    paragraphs = news(project, state)
    if not paragraphs:
        paragraphs = ["You were interrupted. See how the worktree stands, and finish the work."]
    return "\n\n".join([*paragraphs, _CLOSING]) + "\n"


def context(project: Project, state: ProjectState) -> list[str]:
    """Give the repository's knowledge and the task. Reviewers get the same."""
    status = state.status
    paragraphs = []
    for path in HOT_FILES:
        file = project.workspace.repo.main / path
        if file.is_file():
            paragraphs += [f"## Always true here ({path})", read_text(file).strip()]
    paragraphs += task_prompt.paragraphs(project, status)
    said = _said_by_the_person(status)
    if said:
        paragraphs += ["## What the person has said since", "\n".join(said)]
    return paragraphs


def instructions(project: Project, state: ProjectState) -> list[str]:
    """Give the phase's work, for a driven builder or for planner mode."""
    phase = state.phase
    prompt = fill(phase.instructions, _prompt_variables(project, state))
    paragraphs = ["## Your work in this phase", prompt.strip()]
    if state.returns_for_new_task and state.content.text(phase):
        document = state.content.paths[phase.id]
        paragraphs.append(f"`{document}` is about the earlier task. Rewrite it for this one.")
    plan_phase = state.status.plan_phase
    if plan_phase:
        text = plan_phase_text(state.content.plan_text, plan_phase)
        if text:
            heading = f"## {plan_phase.title}, as the plan describes it"
            paragraphs += [heading, markdown.quoted(text)]
    if phase.opens_pr and phase.document:
        template = project.workspace.pull_template()
        if template:
            paragraphs += [
                "This repository has its own pull request template. "
                "Answer its headings in your document too.",
                markdown.quoted(template),
            ]
    answers = state.status.context.get("user_answers")
    if answers:
        paragraphs += ["## Answers from the person", str(answers)]
    return paragraphs


def news(project: Project, state: ProjectState) -> list[str]:
    """Give what the builder has yet to hear: feedback, and findings that need an answer."""
    paragraphs = []
    for item in state.status.feedback:
        paragraphs += _feedback(project, item)
    if state.step == "answer" and state.review_round:
        objections = markdown.quoted(_objections(state.review_round))
        paragraphs += ["## Reviewers object", objections, _ANSWER]
    return paragraphs


def check_command(project: Project, due: DueCheck) -> str | None:
    """Return the command that a check runs, if it runs one."""
    return command_of(due.name, due.check, project.workspace.repo.main, project.location.root)


def _said_by_the_person(status: Status) -> list[str]:
    # What the builder has not heard yet comes last in the prompt, as news.
    unheard = [item.text for item in status.feedback]
    lines = []
    about = ""
    for moment in reversed(status.log):
        if moment.event == LogEvent.TASK_CHANGED:
            about = ", about the earlier task"
        if moment.event not in (LogEvent.REJECTED, LogEvent.SENT):
            continue
        if moment.text in unheard:
            unheard.remove(moment.text)
        else:
            lines.append(f"- At {moment.phase}{about}: {moment.text}")
    lines.reverse()
    for name, gate in status.gates.items():
        if gate.comment:
            lines.append(f"- At {name}: {gate.comment}")
    return lines


def _prompt_variables(project: Project, state: ProjectState) -> dict[str, str]:
    status = state.status
    subject = status.subject or status.title
    values = {
        **path_variables(status, project.location.directory),
        "protocol": status.protocol,
        "current_state": state.phase.id,
        "summary": subject,
        "goal": subject,
        "document": state.content.paths.get(state.phase.id, ""),
        "base": project.location.base or "",
        "plan_phase_id": "",
        "plan_phase_title": "",
    }
    plan_phase = status.plan_phase
    if plan_phase:
        values["plan_phase_id"] = plan_phase.id
        values["plan_phase_title"] = plan_phase.title
    return values


def _earlier_documents(state: ProjectState) -> list[str]:
    paragraphs = []
    for phase in state.passed_phases:
        text = state.content.text(phase)
        if not text:
            continue
        paragraphs.append(f"## {state.content.paths[phase.id]}")
        if phase.gate and state.status.gate(phase.gate).approved:
            paragraphs.append("Approved. Editing it sends the project back for approval.")
        if len(text) <= MAX_INLINE_DOCUMENT:
            paragraphs.append(markdown.quoted(text))
        else:
            paragraphs.append("It is long: read it there.")
    return paragraphs


def _requirements(project: Project, state: ProjectState) -> list[str]:
    """Say how the work will be checked, and which signals the phase knows."""
    phase = state.phase
    paragraphs = []
    commands = []
    for due in state.due_checks:
        command = check_command(project, due)
        if command and not due.check.skip:
            commands.append(f"- {due.name}: `{command}`")
    if commands and not state.protocol.judges_document(phase):
        paragraphs += ["When you stop, these must pass:", "\n".join(commands)]
    headings = []
    for check in phase.checks.values():
        headings += [f"`## {title}`" for title in check.headings]
    if headings:
        paragraphs.append(f"The document must have these headings: {', '.join(headings)}.")
    for name, signal in phase.signals.items():
        paragraphs.append(
            f"If {signal.when}, stop and end your reply with `<signal>{name}:why</signal>`."
        )
    return paragraphs


def _objections(review: Round) -> str:
    lines = []
    for opinion in review.opinions:
        for finding in opinion.findings:
            if finding.severity == "blocking":
                place = wording.place(finding)
                lines.append(f"{finding.id} ({opinion.model}) {place} {finding.text}")
    return "\n".join(lines)


def _feedback(project: Project, item: Feedback) -> list[str]:
    match item.kind:
        case "failure":
            return [
                "## This is not done yet",
                item.text.rstrip(".") + ".",
                *_output_of_failure(project, item.text),
                "Find the cause and put it right.",
            ]
        case "rejection":
            return ["## The person at the gate asks for changes", item.text, _REWORK]
        case "message":
            return ["## A message for you", item.text]
        case "forge":
            return ["## News from the pull request", item.text]


def _output_of_failure(project: Project, reason: str) -> list[str]:
    path = project.private.last_failure
    if not path.exists():
        return []
    stored = path.read_text("utf-8")
    if not stored.startswith(reason):
        return []  # The file is from an earlier failure.
    output = stored.removeprefix(reason).strip()
    if not output:
        return []
    return [markdown.quoted(output)]


def _recap(project: Project, state: ProjectState) -> list[str]:
    """Brief a builder that takes over in the middle of a phase."""
    if state.returns_for_new_task:
        return []  # The notes are about the earlier task.
    latest = state.status.latest(LogEvent.ENTERED, LogEvent.TURN, LogEvent.BUILT)
    if latest is None or latest.event == LogEvent.ENTERED:
        return []
    paragraphs = [
        "## So far",
        "This phase is under way in a conversation that you cannot see. "
        "Its work is in the worktree.",
    ]
    thread = project.record.store.read(project.location.thread)
    if thread:
        notes = thread.decode(errors="replace")[-4000:]
        paragraphs += ["The latest notes:", markdown.quoted(notes)]
    return paragraphs
