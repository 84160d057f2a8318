"""Writes a pull request. The agent supplies prose; every fact comes from the record or from git."""

import re
from collections.abc import Callable

from porch import markdown, secret_scan
from porch.delivery import facts, pull_text, repository_template
from porch.delivery.pull_text import inline, prose
from porch.project import conventions
from porch.project.content import ProjectState
from porch.project.grading import Grading
from porch.project.project import Project
from porch.protocol.template import VARIABLE
from porch.repo.settings import read_if_any


def title(project: Project, state: ProjectState) -> str:
    return conventions.title(project.workspace, state.status, summary(project, state))


def summary(project: Project, state: ProjectState) -> conventions.Summary:
    builders_type = read_if_any(project.private.commit_type) or b""
    return conventions.summary_of_task(state.protocol, state.status, builders_type.decode())


def body(project: Project, state: ProjectState, existing: str = "") -> str:
    """Fill the protocol's template, short enough for the forge to take it with `existing`."""
    newest_first = reversed([*state.passed_phases, state.phase])
    documents = [secret_scan.masked(state.content.text(phase)) for phase in newest_first]
    if not state.has_work_for_its_task:
        documents = []  # They are about the earlier task.
    grading = Grading(project, state)
    values = facts.template_values(project, state, grading)
    template = project.workspace.pull_template()

    def render(shorten: Callable[[str], str]) -> str:
        def value(variable: re.Match[str]) -> str:
            name, argument = variable[1], variable[2]
            if name == "section":
                return shorten(_section(documents, argument or "", state))
            return shorten(values.get(name, variable[0]))

        filled = re.sub(VARIABLE, value, state.protocol.pr_text)
        risk = shorten(facts.risk_lines(grading.risk))
        ours = f"{risk}\n\n{pull_text.without_empty_sections(filled)}"
        return repository_template.joined(ours, template, documents, shorten)

    return pull_text.fitted(render, existing, project.workspace.forge.body_limit)


def _find_section(documents: list[str], heading: str) -> markdown.Section | None:
    for text in documents:
        section = markdown.section(text, heading)
        if section:
            return section
    return None


def _section(documents: list[str], heading: str, state: ProjectState) -> str:
    section = _find_section(documents, heading)
    if section:
        return prose(section.body)
    if markdown.plain(heading) != "summary":
        return ""
    # With no summary, the newest document's opening words serve, or else the task's.
    newest = next((text for text in documents if text), "")
    return prose(_opening_words(newest)) or inline(state.status.subject or state.status.title)


def _opening_words(text: str) -> str:
    """Return what stands before a document's first section, less its title."""
    lines = text.split("\n")
    title_lines = set()
    for section in markdown.sections(text):
        if section.level > 1:
            del lines[section.start :]
            break
        title_lines.add(section.start)
    return "\n".join(line for number, line in enumerate(lines) if number not in title_lines)
