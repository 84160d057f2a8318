"""Signed approvals, through `ssh-keygen -Y`."""

import tempfile
from functools import lru_cache
from pathlib import Path

from porch import process
from porch.errors import Refused
from porch.repo.repository import Repository
from porch.status.names import canonical

SIGNERS_FILE = ".codev/allowed_signers"
NAMESPACE = "porch-approval"


def statement(project: str, gate: str, digest: str) -> bytes:
    """What is signed. It names no commit, so it survives a rebase."""
    return f"project: {canonical(project)}\ngate: {gate}\ndigest: {digest}\n".encode()


def allowed_signers(repo: Repository, base: str | None, tips: dict[str, str]) -> bytes | None:
    """The list on the base, whose copies are at `tips`. The record names the base, so the usual one is asked too."""
    usual = repo.default_base()
    branches = {base: tips} | ({usual: repo.base_tips(usual)} if usual and usual != base else {})
    for name, copies in branches.items():
        if listing := {ref: tip for ref, tip in copies.items() if repo.git.has(tip, SIGNERS_FILE)}:
            newest = listing.get(repo.newest(str(name)), next(iter(listing.values())))
            data = repo.git.raw("cat-file", "blob", f"{newest}:{SIGNERS_FILE}")
            return data.removeprefix("\ufeff".encode()).replace(b"\r\n", b"\n")
    return None


def sign(repo: Repository, key: Path | None, message: bytes) -> str:
    """With the given key, or else with git's SSH signing key."""
    setting = (
        repo.settings.get("user.signingkey", "") if repo.settings.get("gpg.format") == "ssh" else ""
    )
    if not key and not setting:
        raise Refused(
            f"Approvals here must be signed, because the base branch has {SIGNERS_FILE}.",
            "Pass --key FILE, or set git's user.signingKey with gpg.format ssh.",
        )
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        if not key and setting.startswith(("key::", "ssh-")):
            key = Path(folder, "key.pub")
            key.write_text(setting.removeprefix("key::") + "\n")
        key = key or repo.main / Path(setting).expanduser()
        # From a file: with the message on stdin, ssh-keygen would not ask for a passphrase at the terminal.
        Path(folder, "message").write_bytes(message)
        done = process.run(
            ["ssh-keygen", "-q", "-Y", "sign", "-f", str(key), "-n", NAMESPACE, f"{folder}/message"]
        )
        if done.returncode:
            raise Refused(f"Cannot sign with {key}: {done.stderr.decode(errors='replace').strip()}")
        return Path(folder, "message.sig").read_text("utf-8")


@lru_cache(maxsize=64)
def signer(signers: bytes, signature: str, message: bytes) -> str | None:
    """Who, of those listed, signed this message."""
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        Path(folder, "signers").write_bytes(signers)
        Path(folder, "signature").write_text(signature)
        files = ["-f", f"{folder}/signers", "-s", f"{folder}/signature"]
        names = process.run(["ssh-keygen", "-Y", "find-principals", *files]).stdout.decode(
            errors="replace"
        )
        for name in names.splitlines():
            verify = ["ssh-keygen", "-Y", "verify", *files, "-I", name, "-n", NAMESPACE]
            if process.run(verify, stdin=message).returncode == 0:
                return name
    return None
