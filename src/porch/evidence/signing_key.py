"""The private key with which this machine signs check results, proofs and reviews."""

import os
from pathlib import Path

from porch.errors import PorchError, Refused
from porch.evidence import signatures, signers
from porch.evidence.signatures import SIGNERS_FILE
from porch.evidence.signers import EVIDENCE_NAMESPACE
from porch.repo.repository import Repository

KEY_VARIABLE = "PORCH_EVIDENCE_KEY"

_REQUIRED = f"Check results and reviews must be signed here, as {SIGNERS_FILE} asks"
_NAME_THE_KEY = (
    f"Set {KEY_VARIABLE} to the file of a private key that is listed there, in a line such as: "
    f'porch namespaces="{EVIDENCE_NAMESPACE}" ssh-ed25519 AAAA...'
)


def sign(repo: Repository, listed: bytes, statement: bytes) -> str:
    """Return a signature that the lines in `listed` accept, or raise."""
    key = _configured(repo)
    if key is None:
        raise PorchError(f"{_REQUIRED}, and porch has no key.", _NAME_THE_KEY)
    try:
        signature = signatures.sign_with(key, statement, EVIDENCE_NAMESPACE, unattended=True)
    except Refused as refusal:
        hint = f"{_NAME_THE_KEY} Keep a key that has a passphrase in ssh-agent."
        raise PorchError(f"{_REQUIRED}. {refusal.message}", hint) from None
    if not signatures.signer(listed, signature, statement, EVIDENCE_NAMESPACE):
        raise PorchError(f"{_REQUIRED}, and no valid line lists {key} for that.", _NAME_THE_KEY)
    return signature


def require(repo: Repository, listed: bytes | None) -> None:
    """Raise if evidence must be signed, and this machine cannot sign it."""
    if listed is not None:
        sign(repo, listed, b"A trial")


def listed_on_default_base(repo: Repository) -> bytes | None:
    """Return the evidence keys that apply to any project whose own base has no list."""
    return signers.for_evidence(signatures.allowed_signers(repo.git, repo.base_branches(), None))


def private_files(repo: Repository) -> list[Path]:
    """Return the files that may hold the key, which no sandbox may show."""
    key = _configured(repo)
    if not isinstance(key, Path):
        return []
    if not os.environ.get(KEY_VARIABLE) and listed_on_default_base(repo) is None:
        return []
    # ssh-keygen is often given the public half, and then finds the private one beside it.
    return [key.with_name(key.name.removesuffix(".pub")).resolve()]


def _configured(repo: Repository) -> Path | str | None:
    name = os.environ.get(KEY_VARIABLE)
    if not name:
        return signatures.git_signing_key(repo)
    if "PRIVATE KEY" in name:
        # Any other message would print it.
        raise PorchError(f"{KEY_VARIABLE} holds a key.", "Set it to the name of the key's file.")
    return repo.main / Path(name).expanduser()
