"""A script with which a builder sees its change as it is at that moment, and nothing else.

No single git command does that: `git diff` leaves out new files, and a branch's name may be
missing, behind its remote, or unsafe in a shell.
"""

import shlex
from pathlib import Path

from porch.files import write_atomic
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo import diffs
from porch.repo.check_artifacts import CheckArtifacts
from porch.status.names import is_record

# It writes nothing, since git is read-only in a sandbox.
_SCRIPT = """\
cd {root} || exit
show() {{ git --no-pager --no-optional-locks diff --no-color --no-ext-diff --no-textconv "$@"; }}
show --end-of-options {fork} -- . {left_out} || exit
git -c core.quotePath=false ls-files --others --exclude-standard \\
    -x .venv -x node_modules -x __pycache__ -- . {left_out} {artifacts} |
while IFS= read -r path; do
    # A name that git has quoted, or a link to a folder, is only named.
    if [ -f "$path" ]; then
        show --no-index -- /dev/null "$path"
    else
        printf 'New: %s\\n' "$path"
    fi
done
exit 0
"""


def folder(project: Project) -> Path:
    """Holds what shows the change to agents. They can read it, in a sandbox too."""
    return project.private.folder / "change"


def write(project: Project, state: ProjectState) -> str:
    """Write the script for the present base, and return the command that runs it."""
    location = project.location
    content = state.content
    records = [entry.path for entry in content.entries if is_record(entry.path)]
    left_out = {location.directory, location.thread, *records, *content.paths.values()}
    script = _SCRIPT.format(
        root=shlex.quote(str(location.root)),
        fork=shlex.quote(content.fork),
        left_out=shlex.join(diffs.excluding(sorted(left_out))),
        artifacts=shlex.join(diffs.excluding(sorted(CheckArtifacts(location.git).paths()))),
    )
    path = folder(project) / "show-change.sh"
    write_atomic(path, script.encode(errors="surrogateescape"))
    return shlex.join(["sh", str(path)])
