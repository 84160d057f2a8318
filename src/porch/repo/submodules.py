"""Where a change points its submodules, and whether others can fetch those commits."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from porch.repo.diffs import SUBMODULE, Entry
from porch.repo.git import NETWORK_SECONDS, Git
from porch.repo.operands import literal

GITMODULES = ".gitmodules"
_CLONE_SECONDS = 1800


class Pointer(NamedTuple):
    path: str
    commit: str
    url: str | None
    """As `.gitmodules` gives it, or None if that does not list this path."""
    has_new_url: bool


def changed_pointers(git: Git, old: str, new: str, entries: list[Entry]) -> list[Pointer]:
    """Return the submodules that have another commit or URL in `new`. `entries` is the change."""
    commits = {entry.path: entry.new_id for entry in entries if entry.new_mode == SUBMODULE}
    if not commits and not any(entry.path == GITMODULES for entry in entries):
        return []
    old_urls = listed_urls(git, old)
    new_urls = listed_urls(git, new)
    readdressed = [
        path for path in {*old_urls, *new_urls} if old_urls.get(path) != new_urls.get(path)
    ]
    if readdressed:
        for line in git.fields("ls-tree", "-z", new, "--", *map(literal, readdressed)):
            description, path = line.split("\t", 1)
            mode, _type, commit = description.split(" ")
            if mode == SUBMODULE:
                commits[path] = commit
    return [
        Pointer(path, commit, new_urls.get(path), path in readdressed)
        for path, commit in sorted(commits.items())
    ]


def listed_urls(git: Git, tree: str) -> dict[str, str]:
    """Return the URL of each submodule that a tree's `.gitmodules` lists, by path."""
    source = ("--no-includes", "--blob", f"{tree}:{GITMODULES}")
    listing = git.attempt("config", *source, "--list", "-z") or ""
    settings = {}
    for entry in listing.split("\0"):
        key, _, value = entry.partition("\n")
        settings[key] = value
    urls = {}
    for key, path in settings.items():
        url = settings.get(f"{key.removesuffix('.path')}.url")
        if key.endswith(".path") and url and not _leaves_the_tree(path):
            urls[path] = url
    return urls


def _leaves_the_tree(path: str) -> bool:
    return not path or path.startswith("/") or ".." in path.split("/")


def looks_unpushed(checkout: Path, pointer: Pointer) -> bool:
    """Say whether the submodule in a checkout knows of no remote branch that has the commit.

    This uses no network, but runs git by the submodule's own settings.
    """
    folder = checkout / pointer.path
    if not (folder / ".git").exists():
        return False
    contains = f"--contains={pointer.commit}"
    return not Git(folder).attempt("for-each-ref", "--count=1", contains, "refs/remotes/origin")


def absolute_url(url: str, superproject: str) -> str:
    """Resolve a URL such as `../lib.git` against the superproject's, as git does."""
    if not url.startswith(("./", "../")):
        return url
    parent = superproject.rstrip("/")
    separator = "/"
    while url.startswith(("./", "../")):
        step, _, url = url.partition("/")
        if step == "..":
            # In `host:name`, the last part comes after a colon.
            cut = parent.rfind("/")
            if cut < 0:
                cut = parent.rfind(":")
                separator = ":"
            parent = parent[: max(cut, 0)]
    return f"{parent}{separator}{url}"


def local_folder(url: str) -> str | None:
    """Return the folder on this machine that a URL names, or None if it names another machine."""
    if url.startswith("file://"):
        return url.removeprefix("file://")
    if ":" in url.split("/")[0]:
        return None
    return url


def is_published(url: str, commit: str) -> bool:
    """Ask a repository whether one of its refs leads to a commit. Raises if it does not answer.

    git runs outside every checkout, so no setting of a submodule has a say.
    """
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        git = Git(Path(folder), {"GIT_CEILING_DIRECTORIES": str(Path(folder).parent)})
        if commit in git("ls-remote", "--", url, timeout=NETWORK_SECONDS).split():
            return True
        only_commits = ("--quiet", "--bare", "--no-local", "--filter=tree:0")
        git("clone", *only_commits, "--", url, "copy", timeout=_CLONE_SECONDS)
        return commit in git("--git-dir=copy", "rev-list", "--all").split()
