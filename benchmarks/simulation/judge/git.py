"""How the judge reads a repository."""

import os
import subprocess
from pathlib import Path

_ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ALLOW_PROTOCOL": "file",
    "GIT_OPTIONAL_LOCKS": "0",
}


def run(folder: Path, *argv: str, stdin: str = "", **variables: str) -> subprocess.CompletedProcess:
    """Run a program with none of the machine's or the world's git settings."""
    return subprocess.run(
        argv,
        cwd=folder,
        env={**_ENVIRONMENT, **variables},
        input=stdin.encode(),
        capture_output=True,
    )


def git(folder: Path, *arguments: str, stdin: str = "", **variables: str) -> str:
    """Return what git prints. A failure raises, since a judge that cannot see must not pass."""
    result = run(folder, "git", *arguments, stdin=stdin, **variables)
    if result.returncode:
        raise RuntimeError(f"git {' '.join(arguments)} in {folder}: {result.stderr.decode()}")
    # Latin-1 keeps one character for each byte, so git's sizes hold for the text.
    return result.stdout.decode("latin-1")


def merge_bases(git_dir: Path, one: str, other: str) -> list[str]:
    return run(git_dir, "git", "merge-base", "--all", one, other).stdout.decode().split()


def read_ref(git_dir: Path, ref: str) -> str | None:
    """Return the commit of a ref. Reading the files is many times quicker than starting git."""
    if (git_dir / ref).is_file():
        return (git_dir / ref).read_text().strip()
    for line in read_if_present(git_dir / "packed-refs").splitlines():
        commit, _, name = line.partition(" ")
        if name == ref:
            return commit
    return None


def read_if_present(file: Path) -> str:
    if file.is_file():
        return file.read_text(errors="replace").strip()
    return ""


def checkout_git_dirs(git_dir: Path) -> list[Path]:
    """Return the folder that holds HEAD and the index, for each checkout of a repository."""
    return [git_dir, *git_dir.glob("worktrees/*")]
