"""`{{variable}}` and `{{> include}}`. What is filled in is never read as a template again."""

import re
from collections.abc import Callable, Mapping

from porch.errors import PorchError
from porch.files import MAX_BYTES

MAX_INCLUDE_DEPTH = 10
MAX_INCLUDES = 200

# `{{name}}`, or `{{name: argument}}`.
VARIABLE = re.compile(r"\{\{\s*(\w+)(?::\s*([^{}\n]+?))?\s*\}\}")
_INCLUDE = r"\{\{>\s*([^{}\s]+)\s*\}\}"

ReadInclude = Callable[[str, str], tuple[str, str]]
"""Takes an include's name and the `file:line` that asks for it. Returns its text and its path."""

# The variables that a document's path, a prompt and a pull request's template may use.
PATH_VARIABLES = ["project_id", "title", "artifact_name"]
PROMPT_VARIABLES = [
    *PATH_VARIABLES,
    "protocol",
    "current_state",
    "summary",
    "goal",
    "document",
    "base",
    "diff_command",
    "knowledge",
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
    """Replace each variable with its value. Unknown variables stay as they are."""
    return VARIABLE.sub(lambda found: values.get(found[1], found[0]), text)


def expand_includes(text: str, source: str, read: ReadInclude) -> str:
    """Replace each include with its file's text, at any depth. `source` names `text` in errors."""
    return _Expansion(read).expand(text, [source])


class _Expansion:
    """The includes of one template. They are counted, since a few files can multiply endlessly."""

    def __init__(self, read: ReadInclude) -> None:
        self._read = read
        self._count = 0
        self._size = 0

    def expand(self, text: str, chain: list[str]) -> str:
        """Expand the text of the last file in `chain`, each of which includes the next."""
        return re.sub(_INCLUDE, lambda found: self._include(found, chain), text)

    def _include(self, found: re.Match[str], chain: list[str]) -> str:
        name = found[1]
        line = found.string.count("\n", 0, found.start()) + 1
        place = f"{chain[-1]}:{line}"
        content, path = self._read(name, place)
        if path in chain:
            raise PorchError(f"{place}: {name} includes itself.", "Remove the include.")

        self._count += 1
        self._size += len(content)
        if len(chain) > MAX_INCLUDE_DEPTH or self._count > MAX_INCLUDES or self._size > MAX_BYTES:
            raise PorchError(
                f"{place}: beyond the limit of {MAX_INCLUDE_DEPTH} levels, "
                f"{MAX_INCLUDES} includes or {MAX_BYTES >> 20} MiB in one prompt.",
                "Include less.",
            )
        # The line that holds the include brings its own line end.
        return self.expand(content, [*chain, path]).rstrip("\n")
