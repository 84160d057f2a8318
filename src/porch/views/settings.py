"""What is wrong with the settings, for a command that needs no repository."""

from contextlib import suppress
from pathlib import Path

from porch.config.layers import load_config
from porch.errors import PorchError
from porch.project import ignored_settings
from porch.repo.repository import Repository


def ignored_in(directory: Path) -> list[str]:
    """Return a warning for each setting that applies in this directory and has no effect."""
    main = directory
    with suppress(PorchError):
        main = Repository(directory).main
    return ignored_settings.warnings(main, load_config(main))
