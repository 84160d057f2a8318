"""A step of a CI job, and what the readers of each CI service's files share."""

import re
from typing import NamedTuple

from porch.toolchains.folder import table

_SHIPPING = {
    *("release", "releases", "deploy", "deployment", "publish", "upload", "pages", "snapshot"),
    *("codeql", "notify", "notification", "cd"),
}
_CHECKING = {"test", "tests", "lint", "check", "checks", "ci", "e2e"}


class Step(NamedTuple):
    job: str
    script: str
    folder: str
    variables: dict[str, str]


def words_in(name: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", name.lower()))


def is_for_shipping(*names: object) -> bool:
    """Say whether the names of a workflow or a job show that it delivers and does not check."""
    words = words_in(" ".join(map(text_of, names)))
    return bool(words & _SHIPPING) and not words & _CHECKING


def text_of(value: object) -> str:
    """Return a plain YAML value as a shell gets it. A list or a mapping has no text."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return value
    return ""


def items(value: object) -> list[object]:
    """Return what a YAML list holds. Anything else counts as empty."""
    if isinstance(value, list):
        return value
    return []


def variables_in(*mappings: object) -> dict[str, str]:
    """Return the environment variables that these set. A later mapping overrides an earlier one."""
    variables = {}
    for mapping in mappings:
        for name, value in table(mapping).items():
            if re.fullmatch(r"[A-Za-z_]\w*", text_of(name)) and isinstance(value, str | bool):
                variables[name] = text_of(value)
    return variables
