"""Maven. It fetches what it needs as it builds, so there is no set-up."""

import posixpath
import re

from porch.toolchains import ci_job, jvm
from porch.toolchains.base import Command, Ecosystem, Part
from porch.toolchains.folder import Folder

_RUNNERS = r"\bmvn[wd]?\b(?!.*skipTests).* (test|verify|package|install)\b"
_PROFILE = r"(?s)<profile>.*?</profile>"


def detect(folder: Folder) -> Part | None:
    if jvm.builder(folder) != "mvn" or not jvm.is_project(folder):
        return None
    if _needs_a_profile(folder):
        return None
    launcher, tool = jvm.launcher(folder, "mvn", "mvnw")
    maven = f"{launcher} --batch-mode"
    profiles = _profiles_in_ci(folder)
    if profiles:
        maven += f" -P {','.join(profiles)}"
    modules = _modules(folder, with_all_profiles=False)
    poms = folder.text("pom.xml", *(f"{module}/pom.xml" for module in modules))

    build = "compile"
    tests = "test"
    # Integration tests run only in `verify`, which is also where jars are signed.
    has_later_tests = re.search(r"maven-(failsafe|invoker)-plugin", poms)
    if (modules or has_later_tests) and not _ci_stops_at_test(folder):
        tests = "verify"
        if "maven-gpg-plugin" in poms:
            tests += " -Dgpg.skip"
        if "maven.javadoc.skip" in ci_job.testing(folder, _RUNNERS):
            tests += " -Dmaven.javadoc.skip"
    # A module may need another's jars, some of which only `verify` makes.
    if modules:
        build = f"{tests} -DskipTests"
    commands = [
        Command("build", f"{maven} {build}", "pom.xml"),
        Command("tests", f"{maven} {tests}", "pom.xml"),
    ]
    return Part(commands, tool, modules)


def _ci_stops_at_test(folder: Folder) -> bool:
    """The later phases may make installers, or fetch what they bundle."""
    runs = " ".join(re.findall(r"\bmvnw?\b.*", ci_job.testing(folder, _RUNNERS)))
    return bool(runs) and not re.search(r" (package|verify|install|deploy)\b", runs)


def _profiles_in_ci(folder: Folder) -> list[str]:
    """Return those that choose modules or tests, and that CI's job gives to each run of them."""
    deciding = []
    for profile in re.findall(_PROFILE, folder.text("pom.xml")):
        if re.search(r"<module>|maven-(surefire|failsafe|invoker)-plugin", profile):
            deciding.append(_id_of(profile))
    if not deciding:
        return []
    job = ci_job.testing(folder, _RUNNERS)
    given = []
    for line in filter(re.compile(_RUNNERS).search, job.split("\n")):
        given.append(",".join(re.findall(r" -P *([\w,.-]+)", line)).split(","))
    return [id for id in deciding if id and given and all(id in ids for ids in given)]


def _id_of(profile: str) -> str:
    found = re.search(r"<id>\s*([\w.-]+)\s*</id>", profile)
    return found[1] if found else ""


def _modules(folder: Folder, *, with_all_profiles: bool) -> list[str]:
    """Return the folders of the pom's modules, and of their modules in turn."""
    found = ["."]
    chosen = _profiles_in_ci(folder)
    for parent in found:  # The list grows as the loop finds more.
        pom = re.sub(r"(?s)<!--.*?-->", "", folder.text(f"{parent}/pom.xml"))
        if not with_all_profiles:
            pom = _less_optional_profiles(pom, chosen)
        for name in re.findall(r"<(?:module|subproject)>\s*([^<]+?)\s*</", pom):
            module = posixpath.normpath(posixpath.join(parent, name.removesuffix("/pom.xml")))
            is_in_checkout = not folder.below(module).name.startswith(("..", "/"))
            if is_in_checkout and module not in found:
                found.append(module)
    return found[1:]


def _less_optional_profiles(pom: str, chosen: list[str]) -> str:
    profiles = re.findall(_PROFILE, pom)
    is_active = r"<jdk>|<name>!"
    # To choose one of a pom's profiles turns its default ones off.
    if not any(_id_of(profile) in chosen for profile in profiles):
        is_active += r"|<activeByDefault>\s*true"
    for profile in profiles:
        if _id_of(profile) not in chosen and not re.search(is_active, profile):
            pom = pom.replace(profile, "")
    return pom


def _needs_a_profile(folder: Folder) -> bool:
    """Such a module cannot be built alone, since the modules beside it are not installed."""
    for above in folder.above():
        if not above.first("pom.xml"):
            continue
        optional = set(_modules(above, with_all_profiles=True))
        optional -= set(_modules(above, with_all_profiles=False))
        if any(folder == above.below(module) for module in optional):
            return True
    return False


ECOSYSTEM = Ecosystem(
    "Maven",
    detect,
    markers=("pom.xml",),
    lists_its_modules=True,
    test_files=jvm.TEST_FILES,
    runners=_RUNNERS,
    found_no_tests=r"No tests to run|Tests run: 0,",
    found_tests=r"Tests run: [1-9]",
)
