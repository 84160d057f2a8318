"""Files that a CLI needs in the directory where it works, such as `.gemini/settings.json`."""

import re
from pathlib import Path

from porch.harness.base import Agent
from porch.repo.repository import Repository


def missing(agent: Agent, cwd: Path) -> dict[Path, str]:
    """The agent's context files that `cwd` lacks, each with its content."""
    files = {}
    for name, content in agent.harness.capabilities.context_files.items():
        path = cwd / name
        if path.exists():
            continue
        # A link is the user's even if it dangles, and may lead out of the project.
        if path.resolve() != cwd.resolve() / name:
            continue
        files[path] = content
    return files


def exclude_from_git(path: Path, cwd: Path) -> None:
    """Make git ignore a file under `cwd`, without touching a tracked file such as .gitignore."""
    repo = Repository(cwd)
    path_in_checkout = path.resolve().relative_to(repo.here.resolve())
    # A folder's name may hold characters that git would read as a glob.
    escaped = re.sub(r"[][*?\\]", r"\\\g<0>", str(path_in_checkout))
    repo.exclude(f"/{escaped}")
