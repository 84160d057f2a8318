"""Signs with SSH keys, and checks signatures, through `ssh-keygen -Y`."""

import tempfile
from functools import lru_cache
from pathlib import Path

from porch import process
from porch.errors import Refused
from porch.evidence.signers import APPROVAL_NAMESPACE, normalized
from porch.repo.bases import BaseBranches
from porch.repo.git import Git
from porch.repo.repository import Repository
from porch.status.names import canonical

SIGNERS_FILE = ".codev/allowed_signers"


def statement(project: str, gate: str, digest: str, rule: str | None = None) -> bytes:
    """Return the text that an approval signs. It names no commit, so it survives a rebase."""
    text = f"project: {canonical(project)}\ngate: {gate}\ndigest: {digest}\n"
    if rule is not None:
        text += f"policy: {rule}\n"
    return text.encode()


def allowed_signers(git: Git, branches: BaseBranches, base: str | None) -> bytes | None:
    """Return the list of signers on a project's base branch, or None if there is no list.

    The record names the base, and could name one without a list, so the default base counts too.
    """
    for name in (base, branches.default()):
        if not name:
            continue
        commit = _commit_with_signers(git, branches, name)
        if commit:
            return normalized(git.raw("cat-file", "blob", f"{commit}:{SIGNERS_FILE}"))
    return None


def _commit_with_signers(git: Git, branches: BaseBranches, name: str) -> str | None:
    """Return the tip of a branch's newest copy if that has the list, and else of any that has."""
    tips = branches.tips(name)
    with_list = [commit for commit in tips.values() if git.has(commit, SIGNERS_FILE)]
    if not with_list:
        return None
    newest = tips[branches.newest_base_ref(name)]
    if newest in with_list:
        return newest
    return with_list[0]


def sign(repo: Repository, key: Path | None, message: bytes) -> str:
    """Sign an approval with the key in this file, or else with git's SSH signing key."""
    chosen = key or git_signing_key(repo)
    if chosen is None:
        raise Refused(
            f"Approvals here must be signed, because the base branch has {SIGNERS_FILE}.",
            "Pass --key FILE, or set git's user.signingKey with gpg.format ssh.",
        )
    return sign_with(chosen, message, APPROVAL_NAMESPACE)


def sign_with(key: Path | str, message: bytes, namespace: str, *, unattended: bool = False) -> str:
    """Sign with a key's file, or with the text of a public key whose private half an agent holds.

    When `unattended`, a key that needs a passphrase fails, and no one is asked.
    """
    env = None
    if unattended:
        env = process.environment(SSH_ASKPASS="false", SSH_ASKPASS_REQUIRE="force")
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        key_file = key
        if isinstance(key, str):
            key_file = Path(folder, "key.pub")
            key_file.write_text(f"{key}\n")
        # With the message on stdin, ssh-keygen would not ask for a passphrase at the terminal.
        message_file = Path(folder, "message")
        message_file.write_bytes(message)
        command = ["ssh-keygen", "-q", "-Y", "sign", "-f", str(key_file), "-n", namespace]
        done = process.run([*command, str(message_file)], env=env)
        if done.returncode:
            reason = done.stderr.decode(errors="replace").strip()
            raise Refused(f"Cannot sign with {key}: {reason}")
        return Path(folder, "message.sig").read_text("utf-8")


def git_signing_key(repo: Repository) -> Path | str | None:
    """Return the SSH key that git signs with, as a file or as a public key's text."""
    setting = repo.settings.get("user.signingkey")
    if not setting or repo.settings.get("gpg.format") != "ssh":
        return None
    if setting.startswith(("key::", "ssh-")):
        return setting.removeprefix("key::")
    return repo.main / Path(setting).expanduser()


@lru_cache(maxsize=512)
def signer(
    signers: bytes, signature: str, message: bytes, namespace: str = APPROVAL_NAMESPACE
) -> str | None:
    """Return who on the list of `signers` signed this message, or None if no one on it did."""
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        Path(folder, "signers").write_bytes(signers)
        Path(folder, "signature").write_text(signature, "utf-8", errors="replace")
        files = ["-f", f"{folder}/signers", "-s", f"{folder}/signature"]
        # This only looks up whose key the signature names. It verifies nothing.
        found = process.run(["ssh-keygen", "-Y", "find-principals", *files])
        for name in found.stdout.decode(errors="replace").splitlines():
            verify = ["ssh-keygen", "-Y", "verify", *files, "-I", name, "-n", namespace]
            if process.run(verify, stdin=message).returncode == 0:
                return name
    return None
