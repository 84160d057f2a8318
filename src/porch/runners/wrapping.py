"""Puts helper programs where a test command finds them, and reads what they leave behind."""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from porch.runners import untrusted
from porch.runners.base import Request


def copy_helpers(request: Request, name: str) -> Path:
    """Copy the folder `NAME_helpers` to where the command can read it, and return the copy."""
    copy = request.folder / name
    shutil.copytree(Path(__file__).with_name(f"{name}_helpers"), copy)
    return copy


def may_be_used(
    program: str, marker: str, request: Request, environment: Mapping[str, str]
) -> bool:
    """Whether to wrap a program. A wrapper would fool a script that asks if it is installed."""
    if shutil.which(program, path=_path(environment)):
        return True
    # A container can have a program that this machine lacks.
    return (request.root / request.cwd / marker).exists()


def wrap(helpers: Path, program: str, environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that put the helper `PROGRAM.sh` in the place of the program."""
    wrapper = helpers / "bin" / program
    wrapper.parent.mkdir()
    (helpers / f"{program}.sh").rename(wrapper)
    wrapper.chmod(0o755)
    variables = {"PATH": os.pathsep.join([str(wrapper.parent), _path(environment)])}
    # By this variable, the helpers know that a test of pytest's has started the runner.
    if "PYTEST_CURRENT_TEST" in environment:
        variables["PYTEST_CURRENT_TEST"] = ""
    return variables


def _path(environment: Mapping[str, str]) -> str:
    # A sandbox inherits no PATH. It works its own out from how this one differs from porch's.
    return environment.get("PATH", os.environ.get("PATH", os.defpath))


def read(path: Path, top: Path) -> str:
    """Return the text of a file in `top` that the command could have written, or "" if unfit."""
    if "\0" in str(path):
        return ""
    return (untrusted.read_bytes(path, top) or b"").decode(errors="replace")


def lines_of(path: Path, top: Path) -> Iterator[str]:
    """Like `read`, a line at a time. Only a newline ends a line."""
    yield from read(path, top).split("\n")


def is_in_checkout(path: str) -> bool:
    """Whether a reported path is relative, and stays below the top."""
    return not Path(path).is_absolute() and ".." not in Path(path).parts
