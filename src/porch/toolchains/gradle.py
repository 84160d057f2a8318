"""Gradle. It fetches what it needs as it builds, so there is no set-up."""

import posixpath
import re

from porch.toolchains import jvm
from porch.toolchains.base import Command, Ecosystem, Part
from porch.toolchains.folder import Folder

_SETTINGS = ("settings.gradle", "settings.gradle.kts")


def detect(folder: Folder) -> Part | None:
    if jvm.builder(folder) != "gradle" or not jvm.is_project(folder):
        return None
    if _is_built_by_a_framework(folder):
        return None
    launcher, tool = jvm.launcher(folder, "gradle", "gradlew")
    # A daemon would outlive the check, and serve other worktrees from this one's environment.
    gradle = f"{launcher} --no-daemon"

    build = "classes"
    tests = "test"
    if folder.find(r"(^|/)src/commonMain/"):
        # Kotlin Multiplatform has tasks for each target, and none named `classes` or `test`.
        build = "assemble"
        tests = "check"
    elif folder.find(r"(^|/)src/main/AndroidManifest\.xml$") and _is_android(folder):
        build = "assembleDebug"  # A release needs the keys that sign it.
    source = str(folder.first(*jvm.GRADLE_FILES))
    commands = [
        Command("build", f"{gradle} {build}", source),
        Command("tests", f"{gradle} {tests}", source),
    ]
    return Part(commands, tool, _members(folder))


def _is_android(folder: Folder) -> bool:
    scripts = folder.find(r"(^|/)(build\.gradle(\.kts)?|libs\.versions\.toml)$")
    return re.search(r"com\.android\.|\bandroid\s*\{", folder.text(*scripts)) is not None


def _is_built_by_a_framework(folder: Folder) -> bool:
    """Flutter and React Native build their android/ with files that only they generate."""
    if posixpath.basename(folder.name) != "android":
        return False
    app = folder.below("..")
    return bool(app.first("pubspec.yaml")) or '"react-native"' in app.text("package.json")


def _members(folder: Folder) -> list[str]:
    """Settings are a program, so they cannot be read. A folder with its own is another build.

    That holds for an included build too: `gradle test` compiles it, and does not test it.
    """
    if not folder.first(*_SETTINGS):
        return ["buildSrc"]
    patterns = ["**"]
    for name in folder.projects(_SETTINGS):
        patterns += [f"!{name}", f"!{name}/**"]
    return patterns


ECOSYSTEM = Ecosystem(
    "Gradle",
    detect,
    markers=jvm.GRADLE_FILES,
    lists_its_modules=True,
    test_files=jvm.TEST_FILES,
    runners=r"\bgradlew?\b(?!.*-x test).*[ :](test\w*|\w+Tests?|check|build)\b",
    found_no_tests=r"(?m)^> Task \S*:(test|\w+Test) NO-SOURCE",
    found_tests=r"(?m)^> Task \S*:(test|\w+Test)( (FAILED|UP-TO-DATE|FROM-CACHE))?$",
)
