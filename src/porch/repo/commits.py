"""Makes porch's own commits, which hold only what porch names."""

import re
import tempfile
from collections.abc import Mapping, Sequence

from porch.repo.git import Git
from porch.repo.operands import literal, nul_separated

# After each commit git starts another process to see whether to tidy up. Commits of work do that
# often enough.
_NO_MAINTENANCE = ("-c", "maintenance.auto=false")

PROJECT_TRAILER = "Porch-Project"
"""Names the project in a commit of its work."""
RECORD_TRAILER = "Porch-Record"
"""Names the project in any other commit that porch makes for it."""
# Codev and the first release gave a commit of the record no trailer, and always this subject.
OF_RECORDS = ("--extended-regexp", f"--grep=^{RECORD_TRAILER}: ", r"--grep=^chore\(porch\): ")
BY_PORCH = (*OF_RECORDS, f"--grep=^{PROJECT_TRAILER}: ")
"""The options with which `git log` lists only porch's own commits."""


def commit_paths(git: Git, paths: Sequence[str], message: str) -> bool:
    """Commit these paths alone if any differs, and say whether one did.

    Whatever else is staged stays staged. During a merge nothing is committed.
    """
    if git.merging():
        return False
    with git.locked() as git:
        git("update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_separated(paths))
        staged = ["diff-index", "--cached", "-z", "--name-only", "HEAD"]
        changed = git.fields(*staged, "--", *map(literal, paths))
        if not changed:
            return False
        commit = [*_NO_MAINTENANCE, "commit", "--quiet", "--only", "--file=-"]
        git(*commit, "--", *map(literal, changed), stdin=message.encode())
    return True


def commit_onto(git: Git, parent: str, files: Mapping[str, bytes], message: str) -> str:
    """Make a commit that adds files to `parent`, without a checkout, and return its id."""
    return commit_tree(git, tree_with_files(git, parent, files), [parent], message)


def tree_with_files(git: Git, start: str, files: Mapping[str, bytes]) -> str:
    """Return the tree of `start`, with these files added or replaced."""
    entries = {}
    for path, content in files.items():
        entries[path] = "100644 " + git("hash-object", "-w", "--stdin", stdin=content)
    return tree_with(git, start, entries)


def tree_with(git: Git, start: str, entries: Mapping[str, str]) -> str:
    """Return the tree of `start`, with `MODE ID` at each of these paths. Mode 0 removes a file."""
    lines = [f"{entry}\t{path}" for path, entry in entries.items()]
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        scratch = git.with_env(GIT_INDEX_FILE=f"{folder}/index")
        scratch("read-tree", "--no-sparse-checkout", start)
        scratch("update-index", "--replace", "-z", "--index-info", stdin=nul_separated(lines))
        return scratch("write-tree")


def message_of(git: Git, commit: str) -> str:
    options = ("--max-count=1", "--no-commit-header", "--encoding=UTF-8", "--format=%B")
    return git.raw("rev-list", *options, commit, "--").decode(errors="replace").strip() + "\n"


def author_of(git: Git, commit: str) -> dict[str, str]:
    """Return the environment variables with which a new commit has this one's author and date."""
    options = ("--max-count=1", "--no-commit-header", "--format=%an%n%ae%n%aI")
    values = git("rev-list", *options, commit, "--").split("\n")
    names = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")
    return dict(zip(names, values, strict=True))


def trailer_values(git: Git, revisions: Sequence[str], key: str) -> dict[str, list[str]]:
    """Return the values of a trailer, by commit, newest first, for the commits that have one.

    A forge's squash quotes the messages that it joins, so any line of the message counts.
    """
    options = ("--no-show-signature", "--no-notes", "--topo-order", "-z", "--format=%H%n%B")
    found = {}
    for entry in git.fields("log", *options, f"--grep={key}: ", *revisions, "--"):
        commit, _, message = entry.partition("\n")
        values = re.findall(rf"^[ \t]*{key}: (\S+)[ \t\r]*$", message, re.MULTILINE)
        if values:
            found[commit] = values
    return found


def commit_tree(git: Git, tree: str, parents: Sequence[str], message: str) -> str:
    """Make a commit of a tree, and return its id. No branch moves."""
    options = [f"-p{parent}" for parent in parents]
    # Unlike `git commit`, `git commit-tree` does not read this setting.
    if git.attempt("config", "--bool", "commit.gpgSign") == "true":
        options.append("-S")
    return git("commit-tree", *options, tree, stdin=message.encode())
