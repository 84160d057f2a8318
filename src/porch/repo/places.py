"""Chooses the folder for new worktrees, and keeps `.builders/NAME` leading to each."""

import hashlib
import os
from pathlib import Path

from porch.errors import PorchError
from porch.repo.layout import BUILDERS, SCRATCH_PREFIX
from porch.repo.repository import Repository

# The tools that read these look in the folders above the one that they run in, or in all below.
_TOOL_FILES = (
    *("package.json", "tsconfig.json", "jsconfig.json", "deno.json", "deno.jsonc"),
    *("jest.config.*", "vitest.config.*", "eslint.config.*", ".eslintrc*"),
    *("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py"),
    *("Cargo.toml", "go.mod", "go.work"),
    *("pom.xml", "settings.gradle*", "build.gradle*", "MODULE.bazel", "WORKSPACE"),
    *("Gemfile", "composer.json", "mix.exs"),
    *("*.sln", "*.slnx", "*.csproj", "*.fsproj", "*.vbproj", "Directory.*.props"),
)
_TOOL_FOLDERS = ("node_modules", ".cargo")
# In a folder above the main checkout, each of these may name it as a member.
_WORKSPACE_FILES = (
    *(".git", "package.json", "pnpm-workspace.yaml", "Cargo.toml", "go.work"),
    *("deno.json", "deno.jsonc", "settings.gradle", "settings.gradle.kts"),
)


def folder_for_worktrees(repo: Repository, configured: str | None) -> Path:
    """Return where new worktrees go. `configured` is the setting `worktree.root`."""
    if configured is not None:
        return _checked(repo, configured)
    if not uses_searching_tools(repo):
        return repo.builders
    for folder in _folders_outside(repo.main):
        if not folder.is_relative_to(repo.main) and _is_writable(folder):
            return folder
    raise PorchError(
        f"porch finds no folder outside {repo.main} in which it can make worktrees.",
        "Name one as worktree.root in .codev/config.local.json.",
    )


def scratch_root(repo: Repository, configured: str | None, project: str) -> Path:
    """Return the place for a project's scratch worktree of the base."""
    folder = folder_for_worktrees(repo, configured)
    if folder == repo.main / BUILDERS:
        return folder / f".base-{project}"
    # Several repositories may share the folder.
    return folder / f"{SCRATCH_PREFIX}{project}-{short_digest(repo.common)}"


def link(repo: Repository, name: str, root: Path) -> None:
    """Make `.builders/NAME` lead to a worktree, unless a file or a folder has that name."""
    path = repo.main / BUILDERS / name
    if os.path.realpath(path) == str(root):
        return
    if path.exists() and not path.is_symlink():
        return
    repo.exclude(f"/{BUILDERS}/")
    path.parent.mkdir(exist_ok=True)
    # In one step, since other commands may be doing the same.
    temporary = path.with_name(f".{name}.{os.urandom(4).hex()}.porch-tmp")
    temporary.symlink_to(root)
    temporary.replace(path)


def unlink(repo: Repository, root: Path) -> None:
    """Remove the links in `.builders` that lead to this worktree."""
    if not repo.builders.is_dir():
        return
    for path in repo.builders.iterdir():
        if path.is_symlink() and path.readlink() == root:
            path.unlink(missing_ok=True)


def short_digest(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:8]


def _checked(repo: Repository, configured: str) -> Path:
    # Path.expanduser raises for an unknown user.
    folder = Path(os.path.realpath(repo.main / os.path.expanduser(configured)))  # noqa: PTH111
    if folder == repo.main or folder.is_relative_to(repo.common):
        problem = "is the main checkout itself, or in its git directory"
    elif not _is_writable(folder):
        problem = "is not a folder that can be written"
    else:
        return folder
    raise PorchError(f"worktree.root: {folder} {problem}.", "Correct it.")


def uses_searching_tools(repo: Repository) -> bool:
    """Say whether the repository has the files of a tool that searches up or down the tree."""
    for pattern in (*_TOOL_FILES, *_TOOL_FOLDERS):
        if any(repo.main.glob(pattern)):
            return True
    return bool(repo.git("ls-files", "--", *(f":(glob)**/{name}" for name in _TOOL_FILES)))


def _folders_outside(main: Path) -> list[Path]:
    """Return the places to try, best first: beside the main checkout, and then the user's own."""
    folders = []
    beside = main.parent / "porch-worktrees"
    if not _is_in_workspace(main) and not _is_someone_elses(beside):
        folders.append(beside / main.name)
    name = f"{main.name}-{short_digest(main)}"
    data_home = os.environ.get("XDG_DATA_HOME", "")
    if not data_home.startswith("/"):
        data_home = str(Path.home() / ".local/share")
    folders.append(Path(data_home, "porch/worktrees", name))
    return [Path(os.path.realpath(folder)) for folder in folders]


def _is_in_workspace(main: Path) -> bool:
    return any((folder / name).exists() for folder in main.parents for name in _WORKSPACE_FILES)


def _is_someone_elses(folder: Path) -> bool:
    return folder.exists() and folder.lstat().st_uid != os.geteuid()


def _is_writable(folder: Path) -> bool:
    """Say whether this folder can be written, or can be made."""
    nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)
