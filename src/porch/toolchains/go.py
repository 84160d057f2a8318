"""Go. Each module is a project of its own, since `./...` stops at another go.mod."""

import re

from porch.toolchains import scripts
from porch.toolchains.base import Command, Ecosystem, Part
from porch.toolchains.folder import Folder

_TEST_FILES = r"_test\.go$"


def detect(folder: Folder) -> Part | None:
    if not folder.first("go.mod"):
        return None
    if not folder.is_top and not folder.find(_TEST_FILES):
        return None
    commands = [
        Command("lint", "go vet ./...", "go.mod", probe="command -v go"),
        Command("build", "go build ./...", "go.mod"),
        Command("tests", f"go test{_tags(folder)} ./...", "go.mod"),
    ]
    return Part(commands, "go")


def _tags(folder: Folder) -> str:
    """Return the option for the build tags that CI always gives. Some tests need them."""
    given = []
    for line in re.findall(r"\bgo test\b.*", scripts.expand(folder.top, folder.ci_text())):
        tags = re.search(r"""-tags[ =]['"]?([\w,]+)(?![\w,]|\$)""", line)
        given.append(set(tags[1].split(",")) if tags else set())
    if not given:
        return ""
    always = set.intersection(*given) - {"integration", "e2e", ""}
    if not always:
        return ""
    return f" -tags {','.join(sorted(always))}"


ECOSYSTEM = Ecosystem(
    "Go",
    detect,
    markers=("go.mod",),
    test_files=_TEST_FILES,
    runners=r"(?i)\bgo\W{0,2} test\b|gotestsum|ginkgo",
    found_no_tests=r"\[no test files\]|no packages to test",
    found_tests=r"(?m)^(ok|FAIL|--- \w+:)\s",
)
