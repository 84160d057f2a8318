"""Whether this machine can sign evidence, where the repository asks for that."""

from collections.abc import Iterator

from porch.evidence import signatures, signers, signing_key
from porch.evidence.signatures import SIGNERS_FILE
from porch.project.workspace import Workspace
from porch.views.doctor.findings import Diagnosis

TOPIC = "evidence key"


def findings(workspace: Workspace) -> Iterator[Diagnosis]:
    repo = workspace.repo
    file = signatures.allowed_signers(repo.git, repo.base_branches(), None)
    listed = signers.for_evidence(file)
    if listed is None:
        return
    signing_key.require(repo, listed)
    yield Diagnosis(TOPIC, "ok", "porch can sign check results and reviews")
    if signers.for_approvals(file, listed) == b"":
        text = f"no key in {SIGNERS_FILE} can approve, since each of them signs evidence"
        yield Diagnosis(TOPIC, "error", text, "List one key for evidence, and another to approve.")
    if not workspace.sandbox:
        text = "with no sandbox, an agent runs as you and can use the key"
        yield Diagnosis(TOPIC, "warning", text, "Set sandbox.kind in .codev/config.json.")
