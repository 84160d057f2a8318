"""Where a project's phase documents are, and the digest of one."""

from collections.abc import Collection
from pathlib import PurePosixPath

from porch.protocol.model import Protocol
from porch.protocol.template import fill
from porch.repo.snapshot import digest
from porch.status.model import Status
from porch.status.names import PROJECTS, STATUS_FILE, may_belong_to

_PLANS = "codev/plans/"
_FOLDERS = ("codev/specs/", _PLANS, "codev/reviews/")


def path_variables(status: Status, directory: str) -> dict[str, str]:
    """Return the values of the variables that a protocol may use in a path."""
    return {
        "project_id": status.id,
        "title": status.title,
        "artifact_name": PurePosixPath(directory).name,
    }


def usual_paths(protocol: Protocol, status: Status, directory: str) -> dict[str, str]:
    """Return where the protocol puts each phase's document, by phase."""
    variables = path_variables(status, directory)
    paths = {}
    for phase in protocol.phases:
        if phase.document:
            paths[phase.id] = fill(phase.document, variables)
    return paths


def actual_path(usual: str, project_id: str, directory: str, existing: Collection[str]) -> str:
    """Return where a document is among the `existing` files, or else its usual path.

    As in Codev, a plan may lie beside the record, and any file in the document's folder whose
    name starts with the project's id will do.
    """
    folder = usual.rpartition("/")[0] + "/"
    plan_beside_record = f"{directory}/plan.md"
    if folder == _PLANS and plan_beside_record in existing:
        return plan_beside_record
    if usual in existing or folder not in _FOLDERS:
        return usual
    for path in existing:
        if not path.startswith(folder) or not path.endswith(".md"):
            continue
        name = path.removeprefix(folder).removesuffix(".md")
        if "/" in name or not may_belong_to(name, project_id):
            continue
        # `fix-login.md` is not the project `fix`'s if there is a project `fix-login`.
        if not _may_be_anothers(name, project_id, directory, existing):
            return path
    return usual


def _may_be_anothers(name: str, project_id: str, directory: str, existing: Collection[str]) -> bool:
    """Say whether a document's name agrees with another project's folder beyond this id."""
    word_count = project_id.count("-") + 2
    beginning = name.split("-")[1:word_count]
    for path in existing:
        folder, _, file = path.rpartition("/")
        if file != STATUS_FILE or folder == directory or not folder.startswith(f"{PROJECTS}/"):
            continue
        other = folder.removeprefix(f"{PROJECTS}/")
        if may_belong_to(other, project_id) and other.split("-")[1:word_count] == beginning:
            return True
    return False


def is_in_document_folder(path: str) -> bool:
    """Say whether this is a spec, plan or review, of any project."""
    return path.startswith(_FOLDERS) and path.endswith(".md")


def normalized(content: bytes) -> bytes:
    """Return a document without a byte order mark, and with newlines for line ends."""
    content = content.removeprefix("\ufeff".encode())
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def document_digest(content: bytes | None) -> str:
    """Return a document's digest, or empty text for one that is not written."""
    if content is None:
        return ""
    return digest([normalized(content)])
