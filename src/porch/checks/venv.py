"""Gives each worktree of a Python project its own virtual environment.

It borrows the packages of the user's environment, and puts the worktree's code ahead of them.
So tests never import an editable install of the main checkout, and what an agent installs stays
in the worktree.
"""

import os
import shlex
import shutil
import sys
from pathlib import Path

from porch import process
from porch.errors import PorchError
from porch.files import write_atomic
from porch.toolchains import python
from porch.toolchains.folder import Folder

# Lists the folders that the worktree's code is imported from, relative to the worktree.
_SOURCE_FOLDERS_FILE = ".venv/porch-paths"
_REDIRECTION = Path(__file__).parent / "startup/sitecustomize.py"

# Prints two lines: an interpreter's package folders, and all the folders that it imports from.
_PROBE = r"""
import site, sys

package_folders = site.getsitepackages()
if site.ENABLE_USER_SITE:
    package_folders.insert(0, site.getusersitepackages())

import_folders = sys.path[1:]
# An editable install by setuptools may map packages to folders that are not on sys.path.
for module_name, module in list(sys.modules.items()):
    if module_name.startswith("__editable__"):
        for package, path in getattr(module, "MAPPING", {}).items():
            import_folders.append(path.rsplit("/", 1 + package.count("."))[0])

print("\t".join(package_folders))
print("\t".join(import_folders))
"""


def variables(root: Path, main: Path, cwd: str = "") -> dict[str, str]:
    """Return the variables that make Python tools, run in `cwd`, use the code of `root`."""
    folder = _project_of(root, cwd)
    env = {"PATH": _search_path(root, main, folder)}
    if root == main:
        return env
    env["POETRY_VIRTUALENVS_IN_PROJECT"] = "true"
    env["PIPENV_VENV_IN_PROJECT"] = "1"
    env["PIPENV_IGNORE_VIRTUALENVS"] = "1"
    venv = root / folder / ".venv"
    if folder or venv.exists() or python.is_project(main):
        env["VIRTUAL_ENV"] = str(venv)
        env["UV_PROJECT_ENVIRONMENT"] = str(venv)
        # Otherwise hatch keeps an environment for each worktree, for good.
        env["HATCH_DATA_DIR"] = str(venv / "hatch")
    # PYTHONPATH also reaches programs that name another interpreter in their first line.
    import_folders = [str(_REDIRECTION.parent), *_source_folders(root, folder)]
    inherited = os.environ.get("PYTHONPATH")
    if inherited:
        import_folders.append(inherited)
    env["PYTHONPATH"] = os.pathsep.join(import_folders)
    env["PORCH_MAIN_CHECKOUT"] = str(main)
    env["PORCH_WORKTREE"] = str(root)
    return env


def _project_of(root: Path, cwd: str) -> str:
    """Return the folder whose environment a command in `cwd` uses."""
    here = Folder(root, root, []).below(cwd)
    for folder in (here, *here.above()):
        if (folder.path / ".venv").exists() or python.has_manager(folder):
            return folder.name
    if python.is_project(root):
        return ""
    # An agent starts at the top, and a repository's one Python project may be in a subfolder.
    for pattern in (f"*/{_SOURCE_FOLDERS_FILE}", f"*/*/{_SOURCE_FOLDERS_FILE}"):
        for listing in sorted(root.glob(pattern)):
            if not listing.parts[len(root.parts)].startswith("."):
                return str(listing.parents[1].relative_to(root))
    return ""


def make_environment(root: Path, main: Path, folder: str = "") -> None:
    """Create a .venv in the worktree's folder, which borrows the packages of the user's Python."""
    users_bin = python.users_bin(main, folder)
    interpreter = _interpreter(users_bin)
    venv = root / folder / ".venv"
    _run_python(interpreter, f"import venv; venv.create({str(venv)!r}, symlinks=True)")

    # A sitecustomize module may print something first.
    probed_lines = _run_python(interpreter, _PROBE).split("\n")
    package_folders = probed_lines[-2].split("\t")
    import_folders = probed_lines[-1].split("\t")
    own_folders = _folders_in_checkout(main, import_folders, package_folders)
    source_folders = write_source_folders(root, folder, own_folders)

    path_lines = [str(root / source) for source in source_folders]
    # While pip builds a package in isolation, the user's setuptools must not hide the one it chose.
    is_isolated = "'pip-build-env' in os.environ.get('PYTHONPATH', '')"
    for borrowed in package_folders:
        path_lines.append(f"import os, site; {is_isolated} or site.addsitedir({borrowed!r})")
    site_packages = next(venv.glob("lib/*/site-packages"))
    # With -I or -E, or when a person starts it, this Python is not given porch's PYTHONPATH.
    write_atomic(site_packages / "porch_redirection.py", _REDIRECTION.read_bytes())
    redirection = f"porch_redirection.Redirection({str(main)!r}, {str(root)!r})"
    path_lines.append(f"import porch_redirection; {redirection}.install()")
    write_atomic(site_packages / "porch.pth", "\n".join(path_lines) + "\n")

    # The user's own scripts would start the user's interpreter, and install into its environment.
    for name, module in (("pip", "pip"), ("pip3", "pip"), ("pytest", "pytest")):
        _write_script(venv / "bin" / name, f"-m {module}")
    for script in _users_scripts(users_bin):
        if not os.path.lexists(venv / "bin" / script.name):
            _write_script(venv / "bin" / script.name, shlex.quote(str(script)))


def write_source_folders(root: Path, project: str, folders: list[str]) -> list[str]:
    """Note and return where a project's code is: in these folders, and at its top or in src/."""
    has_src_layout = python.has_src_layout(root / project)
    default_folder = str(Path(project, "src" if has_src_layout else "."))
    distinct_folders = list(dict.fromkeys([*folders, default_folder]))
    write_atomic(root / project / _SOURCE_FOLDERS_FILE, "\n".join(distinct_folders))
    return distinct_folders


def _write_script(path: Path, arguments: str) -> None:
    write_atomic(path, f'#!/bin/sh\nexec "$(dirname "$0")/python" {arguments} "$@"\n')
    path.chmod(0o755)


def _users_scripts(users_bin: Path | None) -> list[Path]:
    """Return the programs of the user's environment that name its Python as their interpreter."""
    if users_bin is None:
        return []
    interpreter = os.fsencode(users_bin / "python")
    scripts = []
    for path in users_bin.iterdir():
        if not path.is_file() or not os.access(path, os.R_OK | os.X_OK):
            continue
        with path.open("rb") as file:
            first, second = file.readline(4096), file.readline(4096)
        # For a path that is too long for a first line, pip has sh start Python from the second.
        is_started_by_sh = second.startswith(b"'''exec'") and interpreter in second
        if first.startswith(b"#!" + interpreter) or is_started_by_sh:
            scripts.append(path)
    return scripts


def _search_path(root: Path, main: Path, project: str) -> str:
    folders = []
    for folder in (root / project / ".venv/bin", python.users_bin(main, project)):
        if folder and folder.is_dir():
            folders.append(str(folder))
    inherited = os.environ.get("PATH", os.defpath)
    return os.pathsep.join([*dict.fromkeys(folders), inherited])


def _source_folders(root: Path, project: str) -> list[str]:
    """Return the folders that `write_source_folders` noted, as absolute paths."""
    listing = root / project / _SOURCE_FOLDERS_FILE
    if not listing.is_file():
        return []
    # As a link, it would carry any of the user's files into a sandbox.
    if not listing.resolve().is_relative_to(root):
        return []
    return [str(root / folder) for folder in listing.read_text("utf-8").splitlines()]


def _folders_in_checkout(
    main: Path, import_folders: list[str], package_folders: list[str]
) -> list[str]:
    """Return the import folders that hold the main checkout's own code, relative to it."""
    found = []
    for folder in import_folders:
        if not folder or folder.startswith(tuple(package_folders)):
            continue
        path = Path(folder).resolve()
        if path.is_relative_to(main) and ".venv" not in path.parts:
            found.append(str(path.relative_to(main)))
    return found


def _interpreter(users_bin: Path | None) -> str:
    if users_bin:
        return str(users_bin / "python")
    return shutil.which("python3") or sys.executable


def _run_python(interpreter: str, code: str) -> str:
    # In the worktree, the interpreter would import modules that an agent wrote.
    completed = process.run([interpreter, "-c", code], cwd=Path("/"))
    if completed.returncode:
        reason = completed.stderr.decode(errors="replace").strip()
        raise PorchError(
            f"{interpreter} does not work: {reason}", "Repair it, or set worktree.postSpawn."
        )
    return os.fsdecode(completed.stdout).rstrip("\n")
