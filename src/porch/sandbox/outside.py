"""porch's own git calls run outside the sandbox, so they must run nothing that an agent could have written."""

import os
import re

from porch.repo import git
from porch.repo.repository import Repository
from porch.sandbox.gitview import settings

# A submodule's .git is a file in the worktree, and may name a git directory of the agent's making.
_FORCED = {
    "core.hooksPath": "/dev/null",
    "core.fsmonitor": "false",
    "submodule.recurse": "false",
    "fetch.recurseSubmodules": "no",
    "push.recurseSubmodules": "no",
    "diff.ignoreSubmodules": "dirty",
    "status.submoduleSummary": "false",
}
# These run in the worktree, where .gitattributes chooses them and any script that they name may be the agent's.
_DRIVER = re.compile(
    r"(filter\..+\.(clean|smudge|process)|merge\..+\.driver|diff\..+\.(textconv|command))",
    re.DOTALL,
)
_SELF_CONTAINED = re.compile(r'"?(/\S*/)?git-(lfs|crypt)"? [\w %-]*')
_REFUSAL = (
    "echo 'porch does not run git filters or drivers while a sandbox is configured' >&2; false"
)


def restrict_git(repo: Repository) -> None:
    # With an entry such as node_modules/.bin, a call made in a worktree would find the agent's `git`.
    if (path := os.environ.get("PATH")) is not None:
        os.environ["PATH"] = os.pathsep.join(
            it for it in path.split(os.pathsep) if it.startswith("/")
        )
    forced = dict(_FORCED)
    for key, command in settings(repo.main).items():
        if _DRIVER.fullmatch(key) and not _SELF_CONTAINED.fullmatch(command):
            forced[key] = _REFUSAL
            if key.startswith("filter."):
                # Going on without a filter could commit in the clear what it encrypts.
                forced[f"{key.rpartition('.')[0]}.required"] = "true"
    for checkout in repo.checkouts():
        git.forced_settings[checkout.root] = forced
