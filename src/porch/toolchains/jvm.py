"""What Maven and Gradle have in common."""

import os
import posixpath

from porch.toolchains.folder import Folder

SOURCE_FILES = r"\.(java|kt|scala|groovy|clj)$"
# Android's instrumented tests need a device, so they are not among these.
TEST_FILES = (
    r"(^|/)(src/(test|(?!android(Instrumented)?Test)\w+Test)|tests?)/.*"
    r"(?<!ExampleUnitTest)\.(java|kt|scala|groovy|clj)$"
)
GRADLE_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")


def is_project(folder: Folder) -> bool:
    """A build with no code only publishes another language's files, as a WebJar does."""
    if folder.is_top:
        return bool(folder.find(SOURCE_FILES))
    return bool(folder.find(TEST_FILES))


def builder(folder: Folder) -> str | None:
    """Return the tool that builds this folder. Where it has files for both, one is enough."""
    has_gradle = folder.first(*GRADLE_FILES) is not None
    if not folder.first("pom.xml"):
        return "gradle" if has_gradle else None
    if has_gradle and _wrapper(folder, "gradlew") and not _wrapper(folder, "mvnw"):
        return "gradle"
    return "mvn"


def launcher(folder: Folder, tool: str, wrapper_name: str) -> tuple[str, str | None]:
    """Return the words that start the tool, and the program that they need on the PATH."""
    wrapper = _wrapper(folder, wrapper_name)
    if wrapper is None:
        return tool, tool
    # A wrapper looks in JAVA_HOME before it looks on the PATH.
    needed = None if os.environ.get("JAVA_HOME") else "java"
    if os.access(folder.path / wrapper, os.X_OK):
        return wrapper, needed
    # One that was committed on Windows has no execute bit.
    first_line = folder.text(wrapper).partition("\n")[0]
    shell = "bash" if "bash" in first_line else "sh"
    return f"{shell} {wrapper}", needed


def _wrapper(folder: Folder, name: str) -> str | None:
    """Return the path from the folder to the nearest wrapper of this name."""
    for place in (folder, *folder.above()):
        if place.first(name):
            return posixpath.join(os.path.relpath(place.path, folder.path), name)
    return None
