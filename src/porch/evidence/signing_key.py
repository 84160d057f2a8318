"""The private keys with which this machine signs, with no person present."""

import os
from pathlib import Path
from typing import NamedTuple

from porch.errors import PorchError, Refused
from porch.evidence import signatures, signers
from porch.evidence.signatures import SIGNERS_FILE
from porch.repo.repository import Repository

KEY_VARIABLE = "PORCH_EVIDENCE_KEY"
POLICY_KEY_VARIABLE = "PORCH_POLICY_KEY"


class MachineKey(NamedTuple):
    signs: str
    """What it signs, as the subject of a sentence."""
    namespace: str
    variables: tuple[str, ...]
    """The first of them that is set names the key's file. With none, it is git's signing key."""

    def sign(self, repo: Repository, listed: bytes, statement: bytes) -> str:
        """Return a signature that the lines in `listed` accept, or raise."""
        required = f"{self.signs} must be signed here, as {SIGNERS_FILE} asks"
        hint = (
            f"Set {self.variables[0]} to the file of a private key that is listed there, in a line "
            f'such as: porch namespaces="{self.namespace}" ssh-ed25519 AAAA...'
        )
        if not listed:
            raise PorchError(f"{required}, and it lists no key for {self.namespace}.", hint)
        key = self.configured(repo)
        if key is None:
            raise PorchError(f"{required}, and porch has no key.", hint)
        try:
            signature = signatures.sign_with(key, statement, self.namespace, unattended=True)
        except Refused as refusal:
            hint = f"{hint} Keep a key that has a passphrase in ssh-agent."
            raise PorchError(f"{required}. {refusal.message}", hint) from None
        if not signatures.signer(listed, signature, statement, self.namespace):
            raise PorchError(f"{required}, and no valid line lists {key} for that.", hint)
        return signature

    def require(self, repo: Repository, listed: bytes | None) -> None:
        """Raise if a signature is needed, and this machine cannot make one."""
        if listed is not None:
            self.sign(repo, listed, b"A trial")

    def configured(self, repo: Repository) -> Path | str | None:
        for variable in self.variables:
            name = os.environ.get(variable, "")
            if "PRIVATE KEY" in name:
                # Any other message would print it.
                hint = "Set it to the name of the key's file."
                raise PorchError(f"{variable} holds a key.", hint)
            if name:
                return repo.main / Path(name).expanduser()
        return signatures.git_signing_key(repo)


EVIDENCE = MachineKey("Check results and reviews", signers.EVIDENCE_NAMESPACE, (KEY_VARIABLE,))
POLICY = MachineKey(
    "A rule's approval", signers.POLICY_NAMESPACE, (POLICY_KEY_VARIABLE, KEY_VARIABLE)
)

sign = EVIDENCE.sign
require = EVIDENCE.require


def listed_on_default_base(repo: Repository) -> bytes | None:
    """Return the evidence keys that apply to any project whose own base has no list."""
    return signers.for_evidence(_default_list(repo))


def private_files(repo: Repository) -> list[Path]:
    """Return the files that may hold the keys, which no sandbox may show."""
    files = []
    for machine_key, listed_in in ((EVIDENCE, signers.for_evidence), (POLICY, signers.for_policy)):
        key = machine_key.configured(repo)
        if not isinstance(key, Path):
            continue
        is_named = any(os.environ.get(variable) for variable in machine_key.variables)
        if is_named or listed_in(_default_list(repo)):
            # ssh-keygen is often given the public half, and then finds the private one beside it.
            files.append(key.with_name(key.name.removesuffix(".pub")).resolve())
    return list(dict.fromkeys(files))


def _default_list(repo: Repository) -> bytes | None:
    return signatures.allowed_signers(repo.git, repo.base_branches(), None)
