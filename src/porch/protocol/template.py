"""`{{variable}}` and `{{> include}}`. What is filled in is never read as a template again."""

import re
from collections.abc import Callable, Mapping

from porch.errors import PorchError
from porch.files import MAX_BYTES

MAX_INCLUDE_DEPTH = 10
MAX_INCLUDES = 200

VARIABLE = re.compile(r"\{\{\s*(\w+)(?::\s*([^{}\n]+?))?\s*\}\}")
_INCLUDE = re.compile(r"\{\{>\s*([^{}\s]+)\s*\}\}")

PATH_VARIABLES = ["project_id", "title", "artifact_name"]
PROMPT_VARIABLES = [
    *PATH_VARIABLES,
    "protocol",
    "current_state",
    "summary",
    "goal",
    "document",
    "base",
    "plan_phase_id",
    "plan_phase_title",
]
PR_VARIABLES = [
    *PATH_VARIABLES,
    "section",
    "fixes",
    "closes",
    "warnings",
    "files",
    "commits",
    "results",
    "regression",
    "reviews",
    "approvals",
    "documents",
]


def fill(text: str, values: Mapping[str, str]) -> str:
    """Unknown variables stay as they are."""
    return VARIABLE.sub(lambda found: values.get(found[1], found[0]), text)


def expand(text: str, source: str, read: Callable[[str, str], tuple[str, str]]) -> str:
    """Inline the includes. `read(name, place)` gives an included file's text and path."""
    count = size = 0

    def inline(text: str, chain: list[str]) -> str:
        def included(found: re.Match[str]) -> str:
            nonlocal count, size
            line = text.count("\n", 0, found.start()) + 1
            place = f"{chain[-1]}:{line}"
            content, path = read(found[1], place)
            count, size = count + 1, size + len(content)
            if path in chain:
                raise PorchError(f"{place}: {found[1]} includes itself.", "Remove the include.")
            if len(chain) > MAX_INCLUDE_DEPTH or count > MAX_INCLUDES or size > MAX_BYTES:
                raise PorchError(
                    f"{place}: beyond the limit of {MAX_INCLUDE_DEPTH} levels, {MAX_INCLUDES} includes "
                    f"or {MAX_BYTES >> 20} MiB in one prompt.",
                    "Include less.",
                )
            return inline(content, [*chain, path]).rstrip("\n")

        return _INCLUDE.sub(included, text)

    return inline(text, [source])
