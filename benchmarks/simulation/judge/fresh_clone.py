"""Rule 3: after porch moves a base, it passes its tests in a fresh clone."""

import tempfile
from pathlib import Path

from benchmarks.simulation.judge.git import git, run


def failure_in_fresh_clone(git_dir: Path, old: str, branch: str, scratch: Path) -> str | None:
    """Return why a branch that has moved from the commit `old` fails, or None if it passes."""
    with tempfile.TemporaryDirectory(dir=scratch) as temporary:
        clone = Path(temporary)
        git(clone, "clone", "--quiet", "--template=", "--branch", branch, str(git_dir), ".")

        # A submodule that could not be fetched before the move is not porch's doing.
        has_submodule = (clone / ".gitmodules").exists()
        if has_submodule and git(git_dir, "diff-tree", old, branch, "--", "lib"):
            fetched = run(clone, "git", "submodule", "--quiet", "update", "--init")
            if fetched.returncode:
                return "its submodule's commit cannot be fetched"

        tests = run(clone, "sh", "check.sh")
        if tests.returncode:
            return (tests.stdout + tests.stderr).decode().strip()
    return None
