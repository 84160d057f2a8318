"""The steps in `.gitlab-ci.yml`."""

import re
from collections.abc import Iterator
from typing import Any

from porch.toolchains.ci.steps import Step, is_for_shipping, items, text_of, variables_in
from porch.toolchains.folder import strings, table

FILE = ".gitlab-ci.yml"

_MAX_REFERENCES = 3
"""How many references in a row are followed. It also ends a cycle."""
_ELSEWHERE = r"""\$CI_COMMIT_TAG\s*($|=~|&&)|== *["']schedule["']"""


def without_tags(text: str) -> str:
    """Turn GitLab's own tag, which the YAML parser refuses, into a mapping."""
    return re.sub(r"!reference +(\[[^\[\]]*\])", r"{reference: \1}", text)


def steps(config: dict[str, Any]) -> Iterator[Step]:
    default_start = table(config, "default").get("before_script", config.get("before_script"))
    for name in config:
        if not isinstance(name, str) or name.startswith("."):
            continue
        job = _with_inherited(config, name, set())
        if "script" not in job or not _checks_changes(name, job):
            continue
        # The two share a shell, so a `cd` in the first holds for the second.
        both = [job.get("before_script", default_start), job["script"]]
        script = "\n".join(_lines(config, both, _MAX_REFERENCES))
        yield Step(name, script, "", variables_in(config.get("variables"), job["variables"]))


def _with_inherited(config: dict[str, Any], name: str, seen: set[str]) -> dict[str, Any]:
    seen.add(name)
    own = table(config, name)
    layers = []
    for parent in strings(own.get("extends")):
        if parent not in seen:
            layers.append(_with_inherited(config, parent, seen))
    job: dict[str, Any] = {}
    for layer in [*layers, own]:
        variables = table(job, "variables") | table(layer, "variables")
        job = job | layer | {"variables": variables}
    return job


def _checks_changes(name: str, job: dict[str, Any]) -> bool:
    if is_for_shipping(name) or is_for_shipping(job.get("stage")):
        return False
    if job.keys() & {"environment", "release"} or job.get("when") == "manual":
        return False
    if any("windows" in tag.lower() for tag in strings(job.get("tags"))):
        return False
    only = strings(job.get("only"))
    if only and set(only) <= {"tags", "schedules"}:
        return False
    rules = [rule for rule in map(table, items(job.get("rules"))) if rule.get("when") != "never"]
    return not rules or not all(re.search(_ELSEWHERE, text_of(rule.get("if"))) for rule in rules)


def _lines(config: dict[str, Any], script: object, references_left: int) -> Iterator[str]:
    if isinstance(script, str):
        yield script
    for item in items(script):
        yield from _lines(config, item, references_left)
    keys = strings(table(script).get("reference"))
    if keys and references_left:
        referred = table(config, *keys[:-1]).get(keys[-1])
        yield from _lines(config, referred, references_left - 1)
