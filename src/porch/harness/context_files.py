"""Files that a CLI needs in the directory where it works, such as `.gemini/settings.json`."""

import os
import re
from pathlib import Path

from porch import process
from porch.errors import PorchError
from porch.harness.base import Agent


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
    answer = process.run(
        ["git", "rev-parse", "--git-path", "info/exclude", "--show-prefix"], cwd=cwd
    )
    if answer.returncode != 0:
        raise PorchError(f"{cwd} is not in a git repository.", "Start the agent from inside one.")
    location, prefix = os.fsdecode(answer.stdout).splitlines()

    path_in_checkout = f"{prefix}{path.relative_to(cwd)}"
    # A folder's name may hold characters that git would read as a glob.
    escaped = re.sub(r"[][*?\\]", r"\\\g<0>", path_in_checkout)
    pattern = os.fsencode(f"/{escaped}")

    exclude_file = cwd / location
    exclude_file.parent.mkdir(exist_ok=True)
    with exclude_file.open("a+b") as file:
        file.seek(0)
        if pattern not in file.read().splitlines():
            # The user's last line may have no line end.
            file.write(b"\n" + pattern + b"\n")
