"""Keeps Python from running an earlier version of a file that the work has changed.

Python trusts a compiled file while its source has the same size, and was written in the same
second. A quick edit of one character keeps both, and the tests would then judge the old code.
"""

import glob
from collections.abc import Collection
from pathlib import Path


def forget_compiled(root: Path, changed: Collection[str]) -> None:
    """Remove the compiled forms of these files, unless those are part of the change too."""
    root = root.resolve()
    for path in changed:
        source = root / path
        cache = source.parent / "__pycache__"
        # An agent could make the folder a link to one outside the checkout.
        if source.suffix != ".py" or not cache.is_dir() or cache.resolve() != cache:
            continue
        for compiled in cache.glob(f"{glob.escape(source.stem)}.*.pyc"):
            if compiled.is_file() and str(compiled.relative_to(root)) not in changed:
                compiled.unlink(missing_ok=True)
