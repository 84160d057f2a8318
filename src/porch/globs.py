"""Matches a repository's paths against the globs that users write in their configuration.

A check that is skipped by mistake is worse than one that runs for nothing. So a pattern that
can be read in several ways matches a path if any of the readings does.
"""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

from porch import lazy
from porch.errors import PorchError

MAX_EXPANSIONS = 1000

_BRACKETS = r"\[+[^][/]*\]+"


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Return whether the patterns select the path, which is relative to the repository.

    A pattern that starts with `!` excludes, and the last pattern that fits the path decides.
    A list of nothing but exclusions selects every other path.
    """
    if not patterns:
        return False
    selected = all(pattern.startswith("!") for pattern in patterns)
    for pattern in patterns:
        # An exclusion is tried as it stands too, since a file's name may start with `!`.
        if _includes(path, expand_braces(pattern)):
            selected = True
        elif _excludes(path, _exclusions(pattern)):
            selected = False
    return selected


def matches_strictly(path: str, patterns: Sequence[str]) -> bool:
    """Return whether a pattern fits the path or a folder above it, with `*` kept to one folder.

    This is for lists that allow something, where a match by mistake is the worse one.
    """
    for pattern in patterns:
        for glob in _readings(expand_braces(pattern), path):
            if matches_exactly(path, _relative(glob), *_as_folder(glob)):
                return True
    return False


def _as_folder(glob: str) -> list[str]:
    """Return the glob for all that is in this folder. `src/*` names files, and not folders."""
    if glob.endswith("*"):
        return []
    return [_relative(f"{glob.rstrip('/')}/**")]


def matches_exactly(path: str, *globs: str) -> bool:
    """Return whether a glob fits the whole path. `*` stays in one folder, and `**` does not."""
    flags = lazy.load("wcmatch.glob:GLOBSTAR") | lazy.load("wcmatch.glob:DOTGLOB")
    globmatch = lazy.load("wcmatch.glob:globmatch")
    return bool(globmatch(path, globs, flags=flags))


def unmatched(patterns: Sequence[str], paths: Iterable[str]) -> list[str]:
    """Return the patterns that fit none of the paths, with exclusions that exclude none.

    Of a pattern that does fit, each alternative in braces that does not is returned by itself:
    `*.pyy` for `*.{txt,pyy}`.
    """
    paths = list(paths)
    found = []
    for pattern in patterns:
        found += _unmatched_forms("", pattern, "", paths)
    return found


def expand_braces(pattern: str) -> list[str]:
    """Return the pattern itself, since a name may hold braces, and then each alternative."""
    if "{" not in pattern:
        return [pattern]
    try:
        alternatives = lazy.bracex.expand(pattern, keep_escapes=True, limit=MAX_EXPANSIONS)
    except (lazy.bracex.ExpansionLimitException, RecursionError):
        raise PorchError(
            f"The braces in {pattern!r} expand to more than {MAX_EXPANSIONS} patterns.",
            "Use fewer alternatives, or `*`.",
        ) from None
    # People type `*.{rst, py}`, though the space then belongs to the second alternative.
    tidy = re.sub(r"\s*,\s*", ",", pattern)
    if tidy != pattern:
        alternatives += expand_braces(tidy)
    return list(dict.fromkeys([pattern, *alternatives]))


def _unmatched_forms(before: str, part: str, after: str, paths: list[str]) -> list[str]:
    """Return the whole pattern if it fits nothing, else the dead alternatives within `part`."""
    pattern = before + part + after
    if not _fits_any(pattern, paths):
        return [pattern]
    found: list[str] = []
    # The braces may be part of a file's name.
    if "{" not in part or any(_includes(path, [pattern]) for path in paths if "{" in path):
        return found
    for marks in _brace_groups(part):
        prefix = before + part[: marks[0]]
        suffix = part[marks[-1] + 1 :] + after
        for start, end in pairwise(marks):
            found += _unmatched_forms(prefix, part[start + 1 : end].strip(), suffix, paths)
    return found


def _brace_groups(pattern: str) -> list[list[int]]:
    """Return where each outermost `{a,b}` has its opening brace, its commas and its closing one."""
    groups = []
    open_groups: list[list[int]] = []
    for mark in re.finditer(r"\\.|[{,}]", pattern):
        if mark[0] == "{":
            open_groups.append([mark.start()])
        elif mark[0] == "," and open_groups:
            open_groups[-1].append(mark.start())
        elif mark[0] == "}" and open_groups:
            marks = [*open_groups.pop(), mark.start()]
            if not open_groups and len(marks) > 2:
                groups.append(marks)
    return groups


def _fits_any(pattern: str, paths: list[str]) -> bool:
    inclusions = expand_braces(pattern)
    exclusions = _exclusions(pattern)
    return any(_includes(path, inclusions) or _excludes(path, exclusions) for path in paths)


def _exclusions(pattern: str) -> list[str]:
    """Return the globs that a pattern excludes: none, unless it starts with `!`."""
    if not pattern.startswith("!"):
        return []
    return expand_braces(pattern[1:])


def _includes(path: str, globs: list[str]) -> bool:
    for glob in _readings(globs, path):
        if _matches_across_folders(path, glob):
            return True
        if _matches_by_folder(path, glob):
            return True
    return False


def _excludes(path: str, globs: list[str]) -> bool:
    """Match as .gitignore does, where `!*.md` reaches into folders and `!src/*.md` does not."""
    for glob in _readings(globs, path):
        if "/" not in glob and _matches_across_folders(path, glob):
            return True
        if _matches_by_folder(path, glob):
            return True
    return False


def _readings(globs: list[str], path: str) -> list[str]:
    """Return the globs, and each again with the path's own brackets taken as plain text.

    That lets `app/[id]/*` match `app/[id]/page.tsx`, though `[id]` is also a character class.
    """
    readings = [glob for glob in globs if glob]
    if "[" not in path:
        return readings
    bracketed_names = set(re.findall(_BRACKETS, path))

    def escape(brackets: re.Match[str]) -> str:
        if brackets[0] in bracketed_names:
            return brackets[0].replace("[", "[[]")
        return brackets[0]

    return readings + [re.sub(_BRACKETS, escape, glob) for glob in readings]


def _matches_across_folders(path: str, glob: str) -> bool:
    """Match with a `*` that also stands for `/`, so that `*.py` means every Python file."""
    without_double_stars = glob.replace("**/", "")
    folder_contents = glob.rstrip("/") + "/*"
    forms = (glob, without_double_stars, folder_contents)
    return any(fnmatchcase(path, _relative(form)) for form in forms)


def _matches_by_folder(path: str, glob: str) -> bool:
    """Match as CI systems do: `*` stays in one folder, and `**` spans any number of them."""
    # `docs/**.md` is GitHub's way to write `docs/**/*.md`.
    glob = re.sub(r"\*\*(?=[^/*])", "**/*", glob)
    folder = glob.rstrip("/")
    return matches_exactly(path, _relative(folder), _relative(f"{folder}/**"))


def _relative(glob: str) -> str:
    return glob.removeprefix("./").lstrip("/")
