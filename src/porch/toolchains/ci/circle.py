"""The steps in CircleCI's `config.yml`."""

from collections.abc import Iterator
from typing import Any

from porch.toolchains.ci.steps import Step, is_for_shipping, items, text_of, variables_in
from porch.toolchains.folder import table

FILE = ".circleci/config.yml"


def steps(config: dict[str, Any]) -> Iterator[Step]:
    for name, value in table(config, "jobs").items():
        job = table(value)
        executor = str(job.get("executor"))
        if is_for_shipping(name) or "win/" in executor or "windows" in executor:
            continue
        if not _runs_for_changes(config, name):
            continue
        for run in _runs(config, job, set()):
            # The job's own `working_directory` is where the repository is checked out.
            checkout = text_of(job.get("working_directory")) or "~/project"
            folder = text_of(run.get("working_directory"))
            if f"{folder}/".startswith(f"{checkout}/"):
                folder = folder[len(checkout) + 1 :]
            variables = variables_in(job.get("environment"), run.get("environment"))
            yield Step(str(name), text_of(run.get("command")), folder, variables)


def _runs_for_changes(config: dict[str, Any], job: str) -> bool:
    workflows = table(config, "workflows")
    if not workflows:
        return True
    for workflow in map(table, workflows.values()):
        if "triggers" in workflow:  # The only kind of trigger is a schedule.
            continue
        for entry in items(workflow.get("jobs")):
            is_listed = entry == job or job in table(entry)
            if is_listed and table(entry, job, "filters", "branches").get("ignore") != "/.*/":
                return True
    return False


def _runs(config: dict[str, Any], owner: object, seen: set[str]) -> Iterator[dict[str, Any]]:
    """Yield the `run` steps of a job, with those of the file's own commands that it uses."""
    for step in items(table(owner).get("steps")):
        if isinstance(step, str):
            step = {step: None}
        for kind, settings in table(step).items():
            if kind == "run":
                yield table(settings) or {"command": settings}
            elif kind in ("when", "unless"):
                yield from _runs(config, settings, seen)
            elif kind not in seen:
                seen.add(kind)
                yield from _runs(config, table(config, "commands", kind), seen)
