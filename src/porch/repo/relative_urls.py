"""Makes a remote whose URL is a relative path lead to the same place from every worktree."""

from pathlib import Path

from porch.repo import layout
from porch.repo.settings import Setting


def rewrites(
    root: Path, common: Path, settings: list[Setting], remotes: list[str]
) -> dict[str, str]:
    """Return the settings with which git, run in `root`, reads such URLs as the main checkout."""
    keys = {f"remote.{remote}.{name}" for remote in remotes for name in ("url", "pushurl")}
    found = {}
    for _, key, url in settings:
        if key not in keys or not _is_relative_path(url):
            continue
        main = layout.main_checkout(root, common)
        # git tries both. If neither is there, the URL may be short for another, by `insteadOf`.
        if (main / url).exists() or (main / f"{url}.git").exists():
            found[f"url.{main}/{url}.insteadOf"] = url
    return found


def _is_relative_path(url: str) -> bool:
    if not url or url.startswith(("/", "~")):
        return False
    # To git, a colon before the first slash ends a scheme or the name of a host.
    return ":" not in url.partition("/")[0]
