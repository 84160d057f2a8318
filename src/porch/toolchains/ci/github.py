"""The steps in the workflows of GitHub Actions, whose format Gitea and Forgejo share."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from porch.toolchains.ci.steps import Step, is_for_shipping, items, text_of, variables_in, words_in
from porch.toolchains.folder import is_inside, strings, table

MAX_MATRIX_VALUES = 6

# Each action's command, the input that adds arguments to it, and that input's default.
_ACTIONS = {
    "pre-commit/action": ("pre-commit run", "extra_args", "--all-files"),
    "golangci/golangci-lint-action": ("golangci-lint run", "args", ""),
    "astral-sh/ruff-action": ("ruff", "args", "check"),
    "chartboost/ruff-action": ("ruff", "args", "check"),
    "psf/black": ("black .", "options", "--check --diff"),
    "crate-ci/typos": ("typos", "files", ""),
    "embarkstudios/cargo-deny-action": ("cargo deny", "command", "check"),
    "dprint/check": ("dprint check", "args", ""),
}
_MATRIX_VALUE = r"\$\{\{ *matrix\.([\w-]+) *\}\}"
_ELSEWHERE = r"(?i)windows|refs/tags|'(tag|release|schedule|workflow_dispatch)'|failure\(\)"


def files_for_changes(workflows: dict[str, dict[str, Any]]) -> list[str]:
    """Return the workflows that check a pull request or a pushed branch, and those they call."""
    files = [file for file, workflow in workflows.items() if _runs_for_changes(file, workflow)]
    for file in files:  # The list grows as the loop finds more.
        for _, job in _checking_jobs(workflows[file]):
            called = posixpath.normpath(text_of(job.get("uses")))
            if called in workflows and called not in files:
                files.append(called)
    return files


def called_elsewhere(workflow: dict[str, Any]) -> list[str]:
    """Return the workflows of other repositories that its jobs call."""
    called = [text_of(job.get("uses")).partition("@")[0] for _, job in _checking_jobs(workflow)]
    return [name for name in dict.fromkeys(called) if "/" in name and not name.startswith(".")]


def steps(workflow: dict[str, Any]) -> Iterator[Step]:
    for name, job in _checking_jobs(workflow):
        defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
        for step in map(table, items(job.get("steps"))):
            if _is_only_elsewhere(step):
                continue
            if "run" in step:
                settings = defaults | step
                script = text_of(step["run"])
            else:
                settings = table(step, "with")
                script = _command_of_action(text_of(step.get("uses")), settings)
            if re.match(r"pwsh|powershell|cmd|python|node", text_of(settings.get("shell"))):
                continue
            folder = _in_the_checkout(text_of(settings.get("working-directory")), job)
            variables = variables_in(workflow.get("env"), job.get("env"), step.get("env"))
            yield from _for_each_matrix_value(Step(name, script, folder, variables), job)


def _in_the_checkout(folder: str, job: dict[str, Any]) -> str:
    """A job may check the repository out in a folder of its own choosing."""
    for step in map(table, items(job.get("steps"))):
        inputs = table(step, "with")
        if text_of(step.get("uses")).startswith("actions/checkout") and "repository" not in inputs:
            path = text_of(inputs.get("path"))
            if path and is_inside(folder, path):
                return folder.removeprefix(path).lstrip("/")
    return folder


def _runs_for_changes(file: str, workflow: dict[str, Any]) -> bool:
    triggers = workflow.get("on")
    events = [*strings(triggers), *table(triggers)]
    if "pull_request" in events or "merge_group" in events:
        return "codeql" not in file
    if "push" not in events:
        return False
    filters = table(triggers, "push")
    if "tags" in filters and not filters.keys() & {"branches", "branches-ignore"}:
        return False
    file_name = posixpath.basename(file)
    # Documentation that is built only after a push is built to be published.
    if words_in(file_name) & {"docs", "documentation"}:
        return False
    return not is_for_shipping(file_name, workflow.get("name"))


def _checking_jobs(workflow: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, value in table(workflow, "jobs").items():
        job = table(value)
        if is_for_shipping(name, job.get("name")) or _is_only_elsewhere(job):
            continue
        runners = [str(job.get("runs-on"))]
        key = re.search(_MATRIX_VALUE, runners[0])
        if key:
            runners = _matrix_values(job, key[1]) or runners
        if not all("windows" in runner.lower() for runner in runners):
            yield str(name), job


def _is_only_elsewhere(job_or_step: dict[str, Any]) -> bool:
    """Say whether its `if` confines it to Windows, a release, a schedule or a failed run."""
    condition = text_of(job_or_step.get("if"))
    if condition == "false":
        return True
    for alternative in condition.split("||"):
        terms = alternative.split("&&")
        demands = [term for term in terms if "!" not in term and "false" not in term]
        if not any(re.search(_ELSEWHERE, demand) for demand in demands):
            return False
    return True


def _command_of_action(uses: str, inputs: dict[str, Any]) -> str:
    action = uses.partition("@")[0].lower()
    if action == "actions-rs/cargo":
        return f"cargo {text_of(inputs.get('command'))} {text_of(inputs.get('args'))}"
    if action not in _ACTIONS:
        # Such an action retries a command, or runs it in a container. One word is an option.
        script = text_of(inputs.get("run") or inputs.get("command"))
        if re.search("[ /]", script):
            return script
        return ""
    command, input_name, default = _ACTIONS[action]
    arguments = text_of(inputs.get(input_name)) or default
    return " ".join([command, *arguments.split(), *text_of(inputs.get("src")).split()])


def _for_each_matrix_value(step: Step, job: dict[str, Any]) -> Iterator[Step]:
    """Fill in the matrix, if the step depends on just one of its keys and that has few values."""
    keys = set(re.findall(_MATRIX_VALUE, f"{step.script}\n{step.folder}"))
    values = []
    # One shard would pass for the whole suite.
    if len(keys) == 1 and "shard" not in step.script:
        values = _matrix_values(job, keys.pop())
    # Versions of a tool run the same checks, so the first stands for all.
    versions = [value for value in values if re.search(r"\d\.?\d|^\d+$", value)]
    values = [value for value in values if value not in versions[1:]]
    if not 1 <= len(values) <= MAX_MATRIX_VALUES:
        yield step
        return
    for value in values:
        replacement = value.replace("\\", r"\\")
        script = re.sub(_MATRIX_VALUE, replacement, step.script)
        yield step._replace(script=script, folder=re.sub(_MATRIX_VALUE, replacement, step.folder))


def _matrix_values(job: dict[str, Any], key: str) -> list[str]:
    matrix = table(job, "strategy", "matrix")
    values = list(items(matrix.get(key)))
    for entry in map(table, items(matrix.get("include"))):
        if key in entry:
            values.append(entry[key])
    return list(dict.fromkeys(map(text_of, values)))
