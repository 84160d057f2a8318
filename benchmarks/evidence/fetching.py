"""Fetches a project of commits.yaml into the cache: its release, Debian's patches and its tools.

This needs apt, with Debian's archive among its sources, and pip and npm. It changes none of apt's
own lists.
"""

import functools
import shutil
import subprocess
import sys
from pathlib import Path

from workspace import CACHE

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
RELEASE = "*.orig.tar.?z"
PACKAGING = "*.debian.tar.?z"


def folder_of(name: str) -> Path:
    """Return the folder with a project's `release`, `debian`, and `venv` or `node_modules`."""
    return CACHE / "replay" / name


def fetch(name: str, project: dict) -> None:
    folder = folder_of(name)
    finished = folder / "fetched"
    wanted = repr([project.get(key) for key in ("debian", "sdist", "pip", "npm")])
    if finished.exists() and finished.read_text() == wanted:
        return
    print(f"Fetching {name}", flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "release").mkdir(parents=True)
    _fetch_sources(project, folder)
    if "pip" in project:
        _run(folder, sys.executable, "-m", "venv", "--without-pip", "venv")
    if project.get("pip"):
        pip = [sys.executable, "-m", "pip", "--python", "venv/bin/python"]
        _run(folder, *pip, "install", *project["pip"])
    if "npm" in project:
        options = ["--prefix", ".", "--ignore-scripts", "--no-audit", "--no-package-lock"]
        _run(folder, "npm", "install", *options, *project["npm"])
    finished.write_text(wanted)


def _fetch_sources(project: dict, folder: Path) -> None:
    suite, package, version = project["debian"]
    download = ["apt-get", *_apt_options(suite), "source", "--download-only", "--only-source"]
    if "sdist" in project:
        _run(folder, *download, "--diff-only", f"{package}={version}")
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--dest", "sdist"]
        distribution = project["sdist"].partition("==")[0]
        _run(folder, *pip, "--no-binary", distribution, project["sdist"])
        (release,) = folder.glob("sdist/*.tar.gz")
    else:
        _run(folder, *download, f"{package}={version}")
        (release,) = folder.glob(RELEASE)
    (packaging,) = folder.glob(PACKAGING)
    unpack = ["tar", "--extract", "--no-same-owner", "--file"]
    _run(folder / "release", *unpack, str(release), "--strip-components=1")
    _run(folder, *unpack, str(packaging))


@functools.cache
def _apt_options(suite: str) -> list[str]:
    """Return the options that make apt use a private, updated list of the suite's sources."""
    folder = CACHE / "apt" / suite
    (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
    source = f"deb-src [signed-by={KEYRING}] {_debian_archive()} {suite} main\n"
    (folder / "sources.list").write_text(source)
    options = [
        f"-oDir::Etc::SourceList={folder}/sources.list",
        "-oDir::Etc::SourceParts=-",
        f"-oDir::State::Lists={folder}/lists",
        f"-oDir::Cache={folder}",
    ]
    _run(folder, "apt-get", *options, "update")
    return options


def _debian_archive() -> str:
    """Return the address of the Debian mirror that apt is set up to use."""
    listing = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    for address in _run(CACHE, *listing).split():
        if address.endswith("/debian/"):
            return address
    raise SystemExit("apt has no Debian mirror among its sources. Run this on Debian.")


def _run(folder: Path, *argv: str) -> str:
    result = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
    if result.returncode != 0:
        raise SystemExit(f"{' '.join(argv)} failed in {folder}:\n{result.stderr}")
    return result.stdout
