"""Says which of a repository's hooks will not run."""

from pathlib import Path

from porch.checks import hook_files
from porch.errors import first_few
from porch.repo import hook_folders
from porch.repo.git import Git
from porch.repo.repository import Repository
from porch.repo.settings import read_if_any

_LEFTHOOK_SETTINGS = ("lefthook.*", ".lefthook.*", ".config/lefthook.*")
_PRE_COMMIT_SETTINGS = (".pre-commit-config.yaml",)


def not_in_worktree(repo: Repository, worktree: Git) -> str | None:
    """Return a warning if git runs a hook in the main checkout that will not run in a worktree."""
    main_folder = hook_folders.folder_of(repo, repo.git)
    hooks = hook_folders.active_hooks(main_folder)
    if not hooks:
        return None
    folder = hook_folders.folder_of(repo, worktree)
    own_hooks = hook_folders.active_hooks(folder)
    missing = [name for name in hooks if name not in own_hooks]
    if missing:
        names = first_few(missing, most=10)
        return f"hooks that run in the main checkout do not run in the worktree: {names}"

    lacking = []
    for file in hook_files.settings_files(repo.main, main_folder):
        if file.is_relative_to(repo.main):
            name = file.relative_to(repo.main)
            if not (worktree.root / name).exists():
                lacking.append(str(name))
    if lacking:
        names = first_few(sorted(lacking))
        return f"hooks do not run as in the main checkout, since the worktree lacks {names}"
    return None


def not_installed(repo: Repository) -> list[str]:
    """Return a sentence for each hook manager that is configured, but that git does not call."""
    folder = hook_folders.folder_of(repo, repo.git)
    scripts = hook_folders.scripts_folder(folder)
    hooks = hook_folders.active_hooks(folder)
    # One manager's hook may call another manager.
    text = b"\n".join(read_if_any(scripts / name) or b"" for name in hooks)

    found = []
    for husky in _husky_folders(repo.main):
        if not hooks or husky.resolve() != scripts.resolve():
            found.append((husky, "your package manager's install in that package"))
    lefthook = _first_match(repo.main, _LEFTHOOK_SETTINGS)
    if lefthook and b"lefthook" not in text:
        found.append((lefthook, "`lefthook install`"))
    pre_commit = _first_match(repo.main, _PRE_COMMIT_SETTINGS)
    calls = (b"hook-impl", b"pre-commit run", b"pre_commit")
    if pre_commit and not any(call in text for call in calls):
        found.append((pre_commit, "`pre-commit install`"))

    return [
        f"The hooks in {path.relative_to(repo.main)} are not installed, so neither your git nor "
        f"porch runs them. To install them, run {command}."
        for path, command in found
    ]


def _husky_folders(main: Path) -> list[Path]:
    """Return the `.husky` folders with a hook, at the top or up to two folders down."""
    folders = []
    for pattern in (".husky", "[!.]*/.husky", "[!.]*/[!.]*/.husky"):
        for folder in sorted(main.glob(pattern)):
            parents = folder.relative_to(main).parents[:-1]
            is_foreign = any(_is_foreign(main / parent) for parent in parents)
            has_hook = any((folder / name).is_file() for name in hook_folders.HOOK_NAMES)
            if has_hook and not is_foreign:
                folders.append(folder)
    return folders


def _is_foreign(folder: Path) -> bool:
    """Say whether a folder holds installed packages, or another checkout."""
    return folder.name == "node_modules" or (folder / ".git").exists()


def _first_match(main: Path, patterns: tuple[str, ...]) -> Path | None:
    for pattern in patterns:
        for path in sorted(main.glob(pattern)):
            return path
    return None
