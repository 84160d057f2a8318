"""Who the user is, as git would write them in a commit had no agent changed its settings."""

import os
from collections.abc import Mapping

from porch.errors import PorchError
from porch.repo.git import Git
from porch.repo.trusted_identity import KEYS, TrustedIdentity


def read_identity(git: Git) -> str:
    """Return the author as `Name <email>`. Raises PorchError unless git could make a commit."""
    settings = TrustedIdentity(git.common_directory).values()
    if settings != _present(git):
        return _ask_git(git, git.identity_options())
    name = settings.get("user.name", "")
    email = settings.get("user.email", "")
    # Every command that changes state asks this, and asking git takes two more calls.
    if _is_kept_as_written(name) and _is_kept_as_written(email) and not _is_overridden(settings):
        return f"{name} <{email}>"
    return _ask_git(git, [])


def has_trusted_identity(git: Git) -> bool:
    """Say whether the settings of a checkout name the person whom porch records."""
    return TrustedIdentity(git.common_directory).values() == _present(git)


def _present(git: Git) -> dict[str, str]:
    return {key: value for key, value in git.settings().items() if key in KEYS}


def _is_kept_as_written(text: str) -> bool:
    """git trims punctuation from both ends of a name or address, and drops angle brackets."""
    if not text or not text.isprintable():
        return False
    if "<" in text or ">" in text:
        return False
    return text[0].isalnum() and text[-1].isalnum()


def _is_overridden(settings: Mapping[str, str]) -> bool:
    """Say whether anything may take the place of `user.name` or `user.email`."""
    if any(key.startswith(("author.", "committer.")) for key in settings):
        return True
    return any(name.startswith(("GIT_AUTHOR_", "GIT_COMMITTER_")) for name in os.environ)


def _ask_git(git: Git, options: list[str]) -> str:
    # Left to itself, git makes up an address from the names of the user and the machine.
    if "EMAIL" not in os.environ:
        options = [*options, "-c", "user.useConfigOnly=true"]
    author = git.attempt(*options, "var", "GIT_AUTHOR_IDENT")
    committer = git.attempt(*options, "var", "GIT_COMMITTER_IDENT")
    # Where only an agent has given an address, the person has none.
    has_no_address = "user.email=" in options and "<>" in f"{author}{committer}"
    if not author or not committer or has_no_address:
        raise PorchError(
            f"git does not know who you are in {git.root}, so porch cannot commit.",
            'Run `git config --global user.name "Your Name"`, and the same for user.email.',
        )
    name_and_email, _time, _zone = author.rsplit(" ", 2)
    return name_and_email
