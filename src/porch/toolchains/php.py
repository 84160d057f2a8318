"""PHP, with Composer."""

import posixpath
import re
from typing import Any

from porch.toolchains import scripts
from porch.toolchains.base import Command, Ecosystem, Part, Purpose, shell_path
from porch.toolchains.folder import Folder, strings, table

_MANIFEST = "composer.json"
_TEST_FILES = r"(Test|Cest)\.php$|\.phpt$"
_TEST_SCRIPTS = ("test", "tests", "phpunit", "test:unit")
_PHPUNIT_SETTINGS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
# Most of PHP's formatters rewrite files unless they are told not to.
_REWRITES_FILES = r"""(?x)
    \b (php-cs-fixer(\.phar)?\ fix | pint | rector | composer\ normalize) \b
        (?! [^\n&;|]* --(dry-run|test|bail) )
    | \bphpcbf\b | --(fix|write|alter)\b
"""


def detect(folder: Folder) -> Part | None:
    if not folder.first(_MANIFEST):
        return None
    manifest = folder.json(_MANIFEST)
    tests = _tests(folder, manifest)
    # With no code, the manifest only publishes another language's files on Packagist.
    has_code = folder.find(r"\.php$")
    if not has_code or not (tests or folder.is_top):
        return None
    commands = _set_up(folder, manifest) + _linters(folder, manifest)
    if tests:
        commands.append(tests)
    return Part(commands, "composer", _members(folder))


def _set_up(folder: Folder, manifest: dict[str, Any]) -> list[Command]:
    # Where the packages are committed, an install would rewrite some of their files.
    if f"{_vendor_folder(manifest)}/autoload.php" in folder.files:
        return []
    # `install` would keep to the ignored lock file of an earlier set-up, and miss a new package.
    action = "install" if "composer.lock" in folder.files else "update"
    return [Command("setup", f"composer {action} --no-interaction --no-progress", _MANIFEST)]


def _tests(folder: Folder, manifest: dict[str, Any]) -> Command | None:
    # `test` often adds linters and analysers, which CI may run in another way, or not at all.
    in_ci = re.findall(r"\bcomposer (?:run(?:-script)? )?([\w:-]+)", folder.ci_text())
    names = sorted(_TEST_SCRIPTS, key=lambda name: name not in in_ci)
    script = _script(manifest, "tests", tuple(names))
    calls_phpunit = "bin/phpunit" in folder.ci_text() and folder.first(*_PHPUNIT_SETTINGS)
    if script and (names[0] in in_ci or not calls_phpunit):
        return script
    test_files = folder.find(_TEST_FILES)
    if not test_files:
        return None
    packages = _packages(manifest)
    if folder.first("artisan") and "nunomaduro/collision" in packages:
        return Command("tests", "php artisan test", "artisan")
    if "pestphp/pest" in packages:
        return Command("tests", _program(manifest, "pest"), _MANIFEST)
    codeception = folder.first("codeception.yml", "codeception.dist.yml")
    if codeception:
        return Command("tests", f"{_program(manifest, 'codecept')} run", codeception)

    settings = folder.first(*_PHPUNIT_SETTINGS)
    phpunit = _program(manifest, "phpunit")
    if "symfony/phpunit-bridge" in packages and "phpunit/phpunit" not in packages:
        phpunit = _program(manifest, "simple-phpunit")
    if settings:
        return Command("tests", phpunit, settings)
    if "phpunit/phpunit" not in packages:
        return None
    in_ci = re.findall(r"phpunit.* (?:-c|--configuration)[ =](\w[\w./-]*\.xml)", folder.ci_text())
    in_ci.sort(key=lambda path: ("unit" not in path, "sqlite" not in path))  # It needs no server.
    settings = folder.first(*(f"tests/{name}" for name in _PHPUNIT_SETTINGS), *in_ci)
    if settings:
        return Command("tests", f"{phpunit} --configuration {settings}", settings)
    place = posixpath.commonpath([posixpath.dirname(path) for path in test_files])
    return Command("tests", f"{phpunit} {shell_path(place or '.')}", _MANIFEST)


def _linters(folder: Folder, manifest: dict[str, Any]) -> list[Command]:
    commands = []
    script = _script(manifest, "lint", ("lint", "test:lint"))
    if script:
        commands.append(script._replace(probe="command -v composer"))
    analysers = (
        ("phpstan", " analyse", ("phpstan.neon", "phpstan.neon.dist", "phpstan.dist.neon")),
        ("psalm", "", ("psalm.xml", "psalm.xml.dist")),
    )
    # The probe decides, since an analyser often comes with a plug-in or a shared set of tools.
    for name, action, files in analysers:
        settings = folder.first(*files)
        if settings:
            program = _program(manifest, name)
            text = f"{program}{action} --no-progress"
            commands.append(Command("types", text, settings, probe=f"test -x {program}"))
    return commands


def _script(manifest: dict[str, Any], purpose: Purpose, names: tuple[str, ...]) -> Command | None:
    """Return the first of these scripts that the project has, and that leaves files as they are."""
    bodies = {}
    for name, steps in table(manifest, "scripts").items():
        bodies[f"@{name}"] = "\n".join(strings(steps)).replace("@composer ", "composer ")
    for name in names:
        text = "\n".join(scripts.reached_from(bodies, f"@{name}"))
        # `@pint` calls a script of that name, whose own text says whether it rewrites.
        if text and not re.search(_REWRITES_FILES, re.sub(r"@[\w:-]+", "", text)):
            # Composer would otherwise end it after five minutes.
            return Command(purpose, f"composer run-script --timeout=0 {name}", _MANIFEST)
    return None


def _packages(manifest: dict[str, Any]) -> set[str]:
    return {*table(manifest, "require"), *table(manifest, "require-dev")}


def _vendor_folder(manifest: dict[str, Any]) -> str:
    return posixpath.normpath(str(table(manifest, "config").get("vendor-dir") or "vendor"))


def _program(manifest: dict[str, Any], name: str) -> str:
    # Composer links the programs of the packages that it installs, and not the project's own.
    for own in strings(manifest.get("bin")):
        if posixpath.basename(own) == name:
            return f"php {shell_path(own)}"
    place = str(table(manifest, "config").get("bin-dir") or "{$vendor-dir}/bin")
    place = place.replace("{$vendor-dir}", _vendor_folder(manifest))
    return shell_path(posixpath.join(place, name))


def _members(folder: Folder) -> list[str]:
    """Return the folders that hold a test suite of PHPUnit's settings, or lie in one."""
    suites = re.findall(r"(?s)<testsuite\b.*?</testsuite>", folder.text(*_PHPUNIT_SETTINGS))
    patterns = []
    for directory in re.findall(r"<directory[^>]*>\s*([^<\s]+)", "".join(suites)):
        path = posixpath.normpath(directory).strip("/")
        patterns.append(f"{path}/**")
        while path:
            patterns.append(path)
            path = posixpath.dirname(path)
    return patterns


ECOSYSTEM = Ecosystem(
    "PHP",
    detect,
    markers=(_MANIFEST,),
    manifests=(_MANIFEST, "composer.lock"),
    test_files=_TEST_FILES,
    runners=r"\b(phpunit|pest|paratest|codecept|artisan test)\b|\bcomposer\b.* tests?\b",
    found_no_tests=r"No tests (executed|found)",
    found_tests=r"OK \([1-9]|Tests: +[1-9]",
)
