"""The linters and type checkers that a Python project has settings for."""

import re
from collections.abc import Iterator

from porch.toolchains.base import Command, shell_path
from porch.toolchains.folder import Folder, table
from porch.toolchains.python_needs import section

FILES = ("ruff.toml", ".ruff.toml", "mypy.ini", ".mypy.ini", "pyrightconfig.json")


def configured(folder: Folder) -> Iterator[Command]:
    """Yield their commands, each of which starts with the name of its package."""
    pyproject = folder.toml("pyproject.toml")
    tool = table(pyproject, "tool")

    def source_of(name: str, *files: str) -> str | None:
        in_pyproject = "pyproject.toml" if name in tool else None
        return folder.first(*files) or in_pyproject

    source = source_of("ruff", "ruff.toml", ".ruff.toml")
    if source:
        # The settings may say `fix = true`.
        yield Command("lint", "ruff check --no-fix", source)
        if re.search(r"ruff[ -]format", folder.ci_text() + folder.text(".pre-commit-config.yaml")):
            yield Command("lint", "ruff format --check", source)

    source = source_of("mypy", "mypy.ini", ".mypy.ini")
    if source is None and "[mypy]" in folder.text("setup.cfg"):
        source = "setup.cfg"
    if source:
        settings = section(folder, source, "mypy") or table(tool, "mypy")
        text = "mypy"
        if not settings.keys() & {"files", "packages", "modules"}:
            name = str(table(pyproject, "project").get("name") or folder.path.name)
            text += f" {_code_folder(folder, name)}"
        yield Command("types", text, source)

    source = source_of("pyright", "pyrightconfig.json")
    if source:
        yield Command("types", "pyright", source)


def _code_folder(folder: Folder, project_name: str) -> str:
    """Return where the project's code is, without its tests, which many leave untyped."""
    if folder.find(r"^src/.*\.py$"):
        return "src"
    package = project_name.lower().replace("-", "_")
    if f"{package}/__init__.py" in folder.files:
        return shell_path(package)
    packages = [path.partition("/")[0] for path in folder.find(r"^(?!test)\w+/__init__\.py$")]
    return " ".join(packages) or "."
