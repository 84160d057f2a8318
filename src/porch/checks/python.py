"""Python projects: their test runner, and a virtual environment for each worktree.

The worktree's environment borrows the packages of the user's own, and puts the worktree's code ahead
of them. So tests never import an editable install of the main checkout, and what an agent installs
stays in the worktree.
"""

import os
import shlex
import shutil
import sys
import tomllib
from itertools import islice
from pathlib import Path
from typing import Any

from porch import process
from porch.errors import PorchError
from porch.files import read_text, write_atomic

_TEST_GROUPS = ("test", "tests", "testing", "dev")
_TEST_FILES = (
    "tests/**/test*.py",
    "test/**/test*.py",
    "test_*.py",
    "*_test.py",
    "tests/*_test.py",
    "[!._]*/tests/test*.py",
    "src/*/tests/test*.py",
)
_REQUIREMENTS = (
    "requirements-{}.txt",
    "requirements_{}.txt",
    "requirements/{}.txt",
    "{}-requirements.txt",
)
_PATHS_FILE = ".venv/porch-paths"
_PROBE = """
import site, sys
mapped = [m.MAPPING for n, m in list(sys.modules.items()) if n.startswith("__editable__") and hasattr(m, "MAPPING")]
parents = [path.rsplit("/", 1 + name.count("."))[0] for found in mapped for name, path in found.items()]
user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
print("\\t".join(user + site.getsitepackages()))
print("\\t".join(sys.path[1:] + parents))
"""


def is_project(root: Path) -> bool:
    markers = (
        "pyproject.toml",
        "setup.py",
        "setup.cfg",
        "requirements.txt",
        "pytest.ini",
        "tox.ini",
    )
    return any((root / name).is_file() for name in markers) or bool(_test_files(root))


def uses_poetry(root: Path) -> bool:
    poetry = _pyproject(root).get("tool", {}).get("poetry", {})
    return (root / "poetry.lock").is_file() or "dependencies" in poetry


def test_extras(root: Path) -> list[str]:
    return _test_groups(_pyproject(root).get("project", {}).get("optional-dependencies", {}))


def test_runner(root: Path) -> str | None:
    tests = _test_files(root)
    named = ("pyproject.toml", "setup.cfg", "tox.ini")
    settings = [
        path
        for path in (*map(root.joinpath, named), *root.glob("requirements*.txt"))
        if path.is_file()
    ]
    texts = [path.read_bytes() for path in tests]
    if (
        any((root / name).is_file() for name in ("pytest.ini", "conftest.py", "tests/conftest.py"))
        or any(b"pytest" in path.read_bytes() for path in settings)
        or any(b"pytest" in text or b"unittest" not in text for text in texts)
    ):
        return "python -m pytest"
    if not tests:
        return None
    folder = tests[0].relative_to(root).parts[0]
    is_package = (root / folder / "__init__.py").is_file() or (root / folder).is_file()
    return "python -m unittest discover" + ("" if is_package else f" -s {shlex.quote(folder)}")


def variables(root: Path, main: Path) -> dict[str, str]:
    bins = [
        str(path)
        for path in dict.fromkeys((root / ".venv/bin", _users_bin(main)))
        if path and path.is_dir()
    ]
    env = {"PATH": os.pathsep.join([*bins, os.environ.get("PATH", os.defpath)])}
    if root != main:
        env["POETRY_VIRTUALENVS_IN_PROJECT"] = "true"
        if is_project(main):
            env["VIRTUAL_ENV"] = env["UV_PROJECT_ENVIRONMENT"] = str(root / ".venv")
        # Also reaches programs that name another interpreter in their first line.
        noted = (
            root / _PATHS_FILE
        )  # As a link, it would carry any of the user's files into a sandbox.
        own = (
            noted.read_text("utf-8").splitlines()
            if noted.is_file() and noted.resolve().is_relative_to(root)
            else []
        )
        if paths := [
            *(str(root / it) for it in own),
            *filter(None, [os.environ.get("PYTHONPATH")]),
        ]:
            env["PYTHONPATH"] = os.pathsep.join(paths)
    return env


def _note_source_paths(root: Path, main: Path) -> list[str]:
    """Note the worktree's twins of the folders that the user's Python imports from the main checkout.

    Returns that Python's package folders.
    """
    sites, imports = (line.split("\t") for line in _ask(interpreter(main), _PROBE).split("\n")[-2:])
    inside = [Path(it).resolve() for it in imports if it and not it.startswith(tuple(sites))]
    twins = [
        str(it.relative_to(main))
        for it in inside
        if it.is_relative_to(main) and ".venv" not in it.parts
    ]
    note_paths(root, twins)
    return sites


def note_paths(root: Path, twins: list[str]) -> None:
    layout = (
        "src"
        if any((root / "src").glob("**/*.py")) and not (root / "src/__init__.py").exists()
        else "."
    )
    write_atomic(root / _PATHS_FILE, "\n".join(dict.fromkeys([*twins, layout])))


def make_environment(root: Path, main: Path) -> None:
    python = interpreter(main)
    _ask(python, f"import venv; venv.create({str(root / '.venv')!r}, symlinks=True)")
    sites = _note_source_paths(root, main)
    own = [str(root / it) for it in (root / _PATHS_FILE).read_text("utf-8").splitlines()]
    borrowed = [f"import site; site.addsitedir({site!r})" for site in sites]
    write_atomic(
        next(root.glob(".venv/lib/*/site-packages")) / "porch.pth", "\n".join([*own, *borrowed, ""])
    )
    for script, module in (("pip", "pip"), ("pip3", "pip"), ("pytest", "pytest")):
        path = root / ".venv/bin" / script
        write_atomic(path, f'#!/bin/sh\nexec "$(dirname "$0")/python" -m {module} "$@"\n')
        path.chmod(0o755)


def install_command(root: Path, main: Path, *, borrows: bool = True) -> str | None:
    """What a worktree needs beyond what it borrows: everything, if the user has no environment."""
    project = _pyproject(root)
    wanted: list[str] = []
    if not (borrows and _users_bin(main)):
        extras, groups = test_extras(root), project.get("dependency-groups", {})
        table = project.get("project", {})
        needs = table.get("dependencies") or table.get("dynamic") or table.get("scripts") or extras
        if needs or (root / "setup.py").is_file():
            wanted += ["-e", f".[{','.join(extras)}]" if extras else "."]
        wanted += [it for name in _test_groups(groups) for it in _group(groups, name)]
        for file in (
            "requirements.txt",
            *(it.format(name) for name in _TEST_GROUPS for it in _REQUIREMENTS),
        ):
            wanted += ["-r", file] if (root / file).is_file() else []
    pip = "{ python -m pip --version || python -m ensurepip; } >/dev/null 2>&1; python -m pip install -q"
    steps = [f"{pip} {shlex.join(wanted)}"] if wanted else []
    if test_runner(root) == "python -m pytest":
        steps.append(f"python -c 'import pytest' 2>/dev/null || {{ {pip} pytest; }}")
    return "\n".join(steps) or None


def interpreter(main: Path) -> str:
    own = _users_bin(main)
    return str(own / "python") if own else shutil.which("python3") or sys.executable


def _users_bin(main: Path) -> Path | None:
    active = [Path(it) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if (it := os.environ.get(name))]
    return next(
        (
            it / "bin"
            for it in (main / ".venv", main / "venv", *active)
            if (it / "bin/python").exists()
        ),
        None,
    )


def _ask(python: str, code: str) -> str:
    done = process.run([python, "-c", code], cwd=Path("/"))
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise PorchError(f"{python} does not work: {said}", "Repair it, or set worktree.postSpawn.")
    return os.fsdecode(done.stdout).rstrip("\n")


def _pyproject(root: Path) -> dict[str, Any]:
    path = root / "pyproject.toml"
    try:
        return tomllib.loads(read_text(path)) if path.is_file() else {}
    except tomllib.TOMLDecodeError as error:
        raise PorchError(f"{path}: not valid TOML: {error}.", "Correct it and try again.") from None


def _test_groups(groups: dict[str, Any]) -> list[str]:
    return [name for name in _TEST_GROUPS if name in groups][:1]


def _group(groups: dict[str, Any], name: str) -> list[str]:
    rest = {key: value for key, value in groups.items() if key != name}
    return [
        requirement
        for item in groups.get(name, [])
        for requirement in (
            [item] if isinstance(item, str) else _group(rest, item["include-group"])
        )
    ]


def _test_files(root: Path) -> list[Path]:
    return sorted(islice((path for pattern in _TEST_FILES for path in root.glob(pattern)), 50))
