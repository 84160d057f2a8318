"""Proves that a fix comes with a test that fails without it."""

from pathlib import PurePosixPath

from porch import markdown
from porch.checks.baseline import Baseline
from porch.checks.commands import Script
from porch.checks.weakening import adds_inline_test, is_test
from porch.errors import PorchError
from porch.evidence.digests import ContentDigests
from porch.status.model import Outcome

EXCEPTION_HEADING = "No Regression Test"
MAX_NAMED_FILES = 5


def prove(content: ContentDigests, baseline: Baseline, script: Script) -> tuple[Outcome, str]:
    """Run the change's tests on the base code, and return the outcome with its reason.

    `script` builds and tests a checkout. The caller has seen it pass with the whole change.
    """
    test_files = _changed_test_files(content)
    claimed_exception = _claimed_exception(content)
    if not test_files:
        if adds_inline_test(content):
            reason = "the new tests are inside source files, so they cannot run without the fix"
            return "not proven", reason
        return _without_proof(content, "no test was added", claimed_exception)

    try:
        with baseline.checkout() as checkout:
            passed_before = baseline.passes(script, checkout)
            baseline.copy_from_change(checkout.root, test_files + _listing(content, test_files))
            status_with_tests = script.run(checkout).status
    except PorchError as error:
        return "not proven", f"the base could not be set up: {error.message.splitlines()[0]}"

    names = ", ".join(test_files[:MAX_NAMED_FILES])
    if len(test_files) > MAX_NAMED_FILES:
        names += " and others"
    if status_with_tests == 0:
        problem = f"the tests in {names} pass without the fix"
        return _without_proof(content, problem, claimed_exception)
    if not passed_before:
        return "not proven", "the tests already fail on the base, without the new ones"
    ending = "hang" if status_with_tests is None else "fail"
    return "passed", f"with {names}, the tests {ending} on the base code and pass with the fix"


def _changed_test_files(content: ContentDigests) -> list[str]:
    paths = []
    for changed in content.files:
        if changed.kind == "D":
            continue
        if content.is_code(changed.path) and is_test(changed.path):
            paths.append(changed.path)
    return paths


def _listing(content: ContentDigests, test_files: list[str]) -> list[str]:
    """Return the changed build files that name one of these tests. CMake runs no other."""
    names = [PurePosixPath(path).stem.encode() for path in test_files]
    found = []
    for changed in content.files:
        if PurePosixPath(changed.path).name != "CMakeLists.txt" or changed.path in test_files:
            continue
        data = content.data(changed.path) or b""
        if any(name in data for name in names):
            found.append(changed.path)
    return found


def _claimed_exception(content: ContentDigests) -> str | None:
    """Return the builder's reason why no test is possible, if a phase's document gives one."""
    for phase in content.protocol.phases:
        section = markdown.section(content.text(phase), EXCEPTION_HEADING)
        if section and section.body:
            return " ".join(section.body.split())[:500]
    return None


def _without_proof(
    content: ContentDigests, problem: str, claimed_exception: str | None
) -> tuple[Outcome, str]:
    """Fail the check, unless the builder claims an exception, which a person then judges."""
    if claimed_exception:
        return "not proven", f"the builder claims an exception: {claimed_exception}"
    advice = "Add a test that fails without the fix"
    documents = list(content.paths.values())
    if documents:
        advice += f"; if none is possible, say why under `## {EXCEPTION_HEADING}` in {documents[0]}"
    return "failed", f"{problem}. {advice}"
