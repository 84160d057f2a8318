"""The jobs that the base's workflows allow to fail, on forges whose results do not show that."""

import re
from contextlib import suppress

from porch.errors import PorchError
from porch.parsing import parse_yaml
from porch.repo.git import Git
from porch.toolchains.folder import table

WORKFLOW_FOLDERS = (".github/workflows", ".gitea/workflows", ".forgejo/workflows")


def includes(git: Git, base: str, name: str) -> bool:
    """Gitea names a result `WORKFLOW / JOB (EVENT)`, with a matrix's values before the event."""
    for path in git.fields("ls-tree", "-r", "-z", "--name-only", base, "--", *WORKFLOW_FOLDERS):
        text = (git.blob(base, path) or b"").decode("utf-8-sig", errors="replace")
        if "continue-on-error" not in text:
            continue
        with suppress(PorchError):  # A broken workflow allows nothing.
            workflow = table(parse_yaml(text, path))
            title = workflow.get("name") or path.rpartition("/")[2]
            for id, job in table(workflow, "jobs").items():
                start = re.escape(f"{title} / {table(job).get('name') or id}")
                is_named = re.fullmatch(rf"{start}( \(.*\))?", name)
                if is_named and table(job).get("continue-on-error") is True:
                    return True
    return False
