"""What the builder is told. Each function that returns a list returns paragraphs."""

from porch import markdown
from porch.agents import (
    change_script,
    conflict_prompt,
    findings_prompt,
    notes,
    task_prompt,
    template_prompt,
)
from porch.checks.builtin import HOT_FILES, MAX_HOT_ENTRIES, MAX_HOT_LINES
from porch.evidence.documents import path_variables
from porch.evidence.plan import plan_phase_text
from porch.files import read_text
from porch.project import reasons
from porch.project.check_settings import check_commands
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.protocol.rewording import reworded
from porch.protocol.template import fill
from porch.status.log import LogEvent
from porch.status.model import Feedback, Status
from porch.toolchains.base import Command, as_one_line

MAX_INLINE_DOCUMENT = 40_000

_CLOSING = (
    "Unless you send a signal, end your reply with a few sentences on what you did and what you "
    "decided. Later phases, reviewers and the person who approves will read them. "
    "Then add one line that sums up all the uncommitted work: `COMMIT: TYPE: SUBJECT`, "
    "where TYPE is feat, fix, docs, test or refactor."
)
_OLD_TESTS = (
    "porch also runs the tests as they were before your change. If you alter or remove one "
    "because behaviour is meant to change, name that test in your reply, with the reason."
)
_REWORK = (
    "Work this in. If it is a question, or you have good reason not to, change nothing and "
    "give your answer as `<signal>BLOCKED:your answer</signal>`."
)
_KNOWLEDGE = (
    "This repository keeps its knowledge in `codev/resources/`. Put each update there, and say in "
    "the document where it went. `arch-critical.md` and `lessons-critical.md` are in every agent's "
    "prompt: they are only for what would change a decision, and hold at most "
    f"{MAX_HOT_ENTRIES} entries and {MAX_HOT_LINES} lines each, so adding one may mean moving one "
    "down. All else goes in `arch.md` or `lessons-learned.md`."
)


def opening(project: Project, state: ProjectState) -> str:
    """Start a conversation, with all that the builder needs, since it remembers nothing."""
    status = state.status
    paragraphs = [
        f"# {status.protocol.upper()} {status.id}: {state.phase.title}",
        *conflict_prompt.paragraphs(project, state),
        *context(project, state),
        *_earlier_documents(state),
        *instructions(project, state),
        *_requirements(project, state),
        *_recap(state),
        *news(project, state),
        *_unexplained_tests(project, state),
        *reminders(state),
        _CLOSING,
    ]
    return "\n\n".join(paragraphs) + "\n"


def continuation(project: Project, state: ProjectState) -> str:
    """Go on with a conversation."""
    _diff_command(project, state)  # Its script is renewed, since the base may have moved.
    paragraphs = conflict_prompt.paragraphs(project, state) + news(project, state)
    if not paragraphs:
        paragraphs = ["You were interrupted. See how the worktree stands, and finish the work."]
    return "\n\n".join([*paragraphs, *reminders(state), _CLOSING]) + "\n"


def context(project: Project, state: ProjectState) -> list[str]:
    """Give the repository's knowledge, the task and what was said of it. Reviewers get the same."""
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
    return paragraphs + notes.paragraphs(project, status)


def instructions(project: Project, state: ProjectState) -> list[str]:
    """Give the phase's work, for a driven builder or for planner mode."""
    phase = state.phase
    variables = _prompt_variables(project, state)
    prompt = fill(reworded(phase.instructions), variables)
    paragraphs = ["## Your work in this phase", prompt.strip()]
    command = variables["diff_command"]
    if command and command not in prompt:
        paragraphs.append(f"`{command}` prints your whole change, with new and uncommitted files.")
    if state.returns_for_new_task and state.content.text(phase):
        document = state.content.paths[phase.id]
        paragraphs.append(f"`{document}` is about the earlier task. Rewrite it for this one.")
    plan_phase = state.status.plan_phase
    if plan_phase:
        text = plan_phase_text(state.content.plan_text, plan_phase)
        if text:
            heading = f"## {plan_phase.title}, as the plan describes it"
            paragraphs += [heading, markdown.quoted(text)]
    paragraphs += template_prompt.paragraphs(project, state)
    answers = state.status.context.get("user_answers")
    if answers:
        paragraphs += ["## Answers from the person", str(answers)]
    return paragraphs


def news(project: Project, state: ProjectState) -> list[str]:
    """Give what the builder has yet to hear: feedback, and findings that need an answer."""
    paragraphs = []
    for item in state.status.feedback:
        if item.topic != "conflict":  # That has paragraphs of its own, ahead of all others.
            paragraphs += _feedback(project, item)
    return paragraphs + findings_prompt.objections(state)


def reminders(state: ProjectState) -> list[str]:
    """Give what is worth no turn of its own: minor findings, and the upkeep of the description."""
    paragraphs = findings_prompt.suggestions(state)
    phase = state.phase
    if phase.opens_pr and state.content.text(phase) and not state.returns_for_new_task:
        paragraphs.append(
            f"`{state.content.paths[phase.id]}` is the pull request's description. Bring it up to "
            "date with whatever you change: it describes the change as it ends up, not its history."
        )
    return paragraphs


def _unexplained_tests(project: Project, state: ProjectState) -> list[str]:
    """Ask for the reasons that the gate will show beside old tests that now fail."""
    proofs = state.proofs
    if proofs is None or proofs.old_tests is None:
        return []
    failing = proofs.old_tests.failed.names
    explained = reasons.for_tests(project, state, failing)
    unexplained = [test for test in failing if test not in explained]
    if not unexplained:
        return []
    return [
        "## Tests that the change has altered",
        "As they were before the change, these tests fail on its code. If one shows a bug, mend "
        "the code. Otherwise name the test in your reply, and say why its behaviour had to change.",
        markdown.quoted("\n".join(unexplained)),
    ]


def check_lines(project: Project, state: ProjectState) -> dict[str, str]:
    """Say, for each due check that runs commands, what those are."""
    commands = check_commands(project)
    lines = {}
    for due in state.due_checks:
        if due.check.skip:
            continue
        listed = commands.script(due.name, due.check).commands
        command = as_one_line([_as_typed(one) for one in listed])
        if command:
            lines[due.name] = f"`{command}`"
        if command and due.kind.only_new:
            lines[due.name] += " (if installed; mend only what your change brings)"
    return lines


def _as_typed(command: Command) -> Command:
    if command.takes_files:
        return command._replace(text=f"{command.text} CHANGED_FILES")
    return command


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
        "diff_command": _diff_command(project, state),
        "knowledge": "",
        "plan_phase_id": "",
        "plan_phase_title": "",
    }
    if (project.location.root / "codev/resources").is_dir():
        values["knowledge"] = _KNOWLEDGE
    plan_phase = status.plan_phase
    if plan_phase:
        values["plan_phase_id"] = plan_phase.id
        values["plan_phase_title"] = plan_phase.title
    return values


def _diff_command(project: Project, state: ProjectState) -> str:
    """Write the script that shows the change, if the phase has a use for it, and name it."""
    phase = state.phase
    changes_code = not state.protocol.judges_document(phase) and not phase.after_merge
    if changes_code or "diff_command" in reworded(phase.instructions):
        return change_script.write(project, state)
    return ""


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
    commands = [f"- {name}: {line}" for name, line in check_lines(project, state).items()]
    if commands and not state.protocol.judges_document(phase):
        paragraphs += ["When you stop, these must pass:", "\n".join(commands), _OLD_TESTS]
    headings = []
    for check in phase.checks.values():
        headings += [f"`## {title}`" for title in check.headings]
    if not all(heading in phase.instructions for heading in headings):
        paragraphs.append(f"The document must have these headings: {', '.join(headings)}.")
    for name, signal in phase.signals.items():
        paragraphs.append(
            f"If {signal.when}, stop and end your reply with `<signal>{name}:why</signal>`."
        )
    return paragraphs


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


def _recap(state: ProjectState) -> list[str]:
    """Brief a builder that takes over in the middle of a phase."""
    if state.returns_for_new_task:
        return []  # The work so far was for the earlier task.
    latest = state.status.latest(LogEvent.ENTERED, LogEvent.TURN, LogEvent.BUILT)
    if latest is None or latest.event == LogEvent.ENTERED:
        return []
    return [
        "## So far",
        "This phase is under way in a conversation that you cannot see. "
        "Its work is in the worktree: build on it, and do not start again.",
    ]
