"""Signs approvals with SSH keys, and checks them, through `ssh-keygen -Y`."""

import tempfile
from functools import lru_cache
from pathlib import Path

from porch import process
from porch.errors import Refused
from porch.repo.bases import BaseBranches
from porch.repo.git import Git
from porch.repo.repository import Repository
from porch.status.names import canonical

SIGNERS_FILE = ".codev/allowed_signers"
NAMESPACE = "porch-approval"


def statement(project: str, gate: str, digest: str) -> bytes:
    """Return the text that an approval signs. It names no commit, so it survives a rebase."""
    return f"project: {canonical(project)}\ngate: {gate}\ndigest: {digest}\n".encode()


def allowed_signers(git: Git, branches: BaseBranches, base: str | None) -> bytes | None:
    """Return the list of signers on a project's base branch, or None if there is no list.

    The record names the base, and could name one without a list, so the default base counts too.
    """
    for name in (base, branches.default()):
        if not name:
            continue
        commit = _commit_with_signers(git, branches, name)
        if commit:
            content = git.raw("cat-file", "blob", f"{commit}:{SIGNERS_FILE}")
            return content.removeprefix("\ufeff".encode()).replace(b"\r\n", b"\n")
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
    """Return a signature made with the key in this file, or else with git's SSH signing key."""
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        if not key:
            key = _git_signing_key(repo, Path(folder))
        # With the message on stdin, ssh-keygen would not ask for a passphrase at the terminal.
        message_file = Path(folder, "message")
        message_file.write_bytes(message)
        command = ["ssh-keygen", "-q", "-Y", "sign", "-f", str(key), "-n", NAMESPACE]
        done = process.run([*command, str(message_file)])
        if done.returncode:
            reason = done.stderr.decode(errors="replace").strip()
            raise Refused(f"Cannot sign with {key}: {reason}")
        return Path(folder, "message.sig").read_text("utf-8")


def _git_signing_key(repo: Repository, scratch: Path) -> Path:
    """Return the file of the SSH key that git signs with."""
    setting = repo.settings.get("user.signingkey")
    if not setting or repo.settings.get("gpg.format") != "ssh":
        raise Refused(
            f"Approvals here must be signed, because the base branch has {SIGNERS_FILE}.",
            "Pass --key FILE, or set git's user.signingKey with gpg.format ssh.",
        )
    # The setting may be a public key itself, whose private half the SSH agent holds.
    if setting.startswith(("key::", "ssh-")):
        file = scratch / "key.pub"
        file.write_text(setting.removeprefix("key::") + "\n")
        return file
    return repo.main / Path(setting).expanduser()


@lru_cache(maxsize=64)
def signer(signers: bytes, signature: str, message: bytes) -> str | None:
    """Return who on the list of `signers` signed this message, or None if no one on it did."""
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        Path(folder, "signers").write_bytes(signers)
        Path(folder, "signature").write_text(signature)
        files = ["-f", f"{folder}/signers", "-s", f"{folder}/signature"]
        # This only looks up whose key the signature names. It verifies nothing.
        found = process.run(["ssh-keygen", "-Y", "find-principals", *files])
        for name in found.stdout.decode(errors="replace").splitlines():
            verify = ["ssh-keygen", "-Y", "verify", *files, "-I", name, "-n", NAMESPACE]
            if process.run(verify, stdin=message).returncode == 0:
                return name
    return None
