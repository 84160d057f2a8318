"""Makes porch's own commits, which hold only what porch names."""

import tempfile
from collections.abc import Mapping, Sequence

from porch.repo.git import Git, literal, nul_separated

# After each commit git starts another process to see whether to tidy up. Commits of work do that
# often enough.
_NO_MAINTENANCE = ("-c", "maintenance.auto=false")

PROJECT_TRAILER = "Porch-Project"
"""Names the project in a commit of its work."""
RECORD_TRAILER = "Porch-Record"
"""Names the project in any other commit that porch makes for it."""
BY_PORCH = (
    "--extended-regexp",
    f"--grep=^({PROJECT_TRAILER}|{RECORD_TRAILER}): ",
    # Codev and the first release gave a commit of the record no trailer.
    r"--grep=^chore\(porch\): ",
)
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
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        scratch = git.with_env(GIT_INDEX_FILE=f"{folder}/index")
        scratch("read-tree", parent)
        for path, content in files.items():
            blob = git("hash-object", "-w", "--stdin", stdin=content)
            scratch("update-index", "--add", "--cacheinfo", "100644", blob, path)
        tree = scratch("write-tree")
    return commit_tree(git, tree, [parent], message)


def commit_tree(git: Git, tree: str, parents: Sequence[str], message: str) -> str:
    """Make a commit of a tree, and return its id. No branch moves."""
    options = [f"-p{parent}" for parent in parents]
    # Unlike `git commit`, `git commit-tree` does not read this setting.
    if git.attempt("config", "--bool", "commit.gpgSign") == "true":
        options.append("-S")
    return git("commit-tree", *options, tree, stdin=message.encode())
