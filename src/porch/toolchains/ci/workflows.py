"""Reads the commands that check something out of a repository's CI workflows. It runs nothing."""

import re
import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from porch.errors import PorchError
from porch.files import MAX_BYTES, decode
from porch.parsing import parse_yaml
from porch.toolchains.ci import calls, circle, github, gitlab, plumbing, shell_text, travis
from porch.toolchains.ci.shell_text import ASSIGNMENT, TOP
from porch.toolchains.ci.steps import Step
from porch.toolchains.folder import Folder

MAX_SCRIPT_LENGTH = 20_000
"""Reading a much longer one would hold the doctor up."""

_OF_OTHER_SERVICES = r"""(?x) ^ (
    Jenkinsfile | \.? (azure-pipelines|bitbucket-pipelines|cirrus|drone|woodpecker) \.ya?ml
    | \.buildkite/pipeline\.ya?ml | \.semaphore/semaphore\.yml | \.taskcluster\.yml
) $
"""
_EXPRESSION = r"\$\{\{.{0,300}?\}\}|<< *(?:parameters|pipeline)\.[\w.-]+ *>>"
# The first two alternatives pass over text in which the shell expands nothing.
_VARIABLE = r"""(?<![^\s=])'[^']*'|\\.|\$\{([A-Za-z_]\w*)\}|\$([A-Za-z_]\w*)|\$\{\w+[#%/][^}]*\}"""
_SET_EVERYWHERE = ("HOME", "PATH", "PWD", "USER", "CI")
_ONLY_FOR_CI = r"""(?x) COLOR | VERSION | CACHE | TOKEN | UNBUFFERED | TELEMETRY | NOLOGO | FRONTEND
    | ^(CI|TERM|PATH)$ | ^(PIP|UV|GH|GIT|GITHUB|CARGO|RUSTUP|COMPOSER|HOMEBREW)_ | BACKTRACE
"""


class CiCommand(NamedTuple):
    text: str
    """With the variables that the workflow sets for it."""
    summary: str
    """With only those that decide which tests run."""
    folder: str
    file: str
    job: str
    call: calls.Call
    """What the text comes down to."""

    @property
    def unknowns(self) -> list[str]:
        """The expressions and variables in it whose values only CI knows."""
        text = f"{self.text} {self.folder}"
        found = re.findall(_EXPRESSION, text)
        for variable in re.finditer(_VARIABLE, text):
            name = variable[1] or variable[2]
            if variable[0].startswith("$") and name not in _SET_EVERYWHERE:
                found.append(variable[0])
        return list(dict.fromkeys(found))


class Workflows(NamedTuple):
    commands: list[CiCommand]
    problems: list[str]
    """For each file that cannot be read in full, its name and the cause."""


def read(top: Folder) -> Workflows:
    parsed = {}
    unread = filter(re.compile(_OF_OTHER_SERVICES).search, top.files)
    problems = [f"{file}: porch does not read this service's files." for file in unread]
    for file in top.ci_files():
        try:
            parsed[file] = _parse(top, file)
        except PorchError as error:
            problems.append(error.message)
        except OSError as error:
            problems.append(f"{file}: {error.strerror}.")

    if "import" in parsed.get(travis.FILE, {}):
        problems.append(f"{travis.FILE}: it imports other files.")

    steps = {
        gitlab.FILE: gitlab.steps(parsed.pop(gitlab.FILE, {})),
        circle.FILE: circle.steps(parsed.pop(circle.FILE, {})),
        travis.FILE: travis.steps(parsed.pop(travis.FILE, {})),
    }
    for file in github.files_for_changes(parsed):
        steps[file] = github.steps(parsed[file])
        for called in github.called_elsewhere(parsed[file]):
            problems.append(f"{file}: it calls {called}, which is in another repository.")

    commands: list[CiCommand] = []
    for file, steps_of_file in steps.items():
        for step in steps_of_file:
            if len(step.script) <= MAX_SCRIPT_LENGTH:
                commands += _commands(file, step)
                continue
            limit = f"{MAX_SCRIPT_LENGTH:,} characters"
            problems.append(f"{file}: a script of job {step.job} is longer than {limit}.")
    return Workflows(commands, problems)


def _parse(top: Folder, file: str) -> dict[str, Any]:
    # `Folder.yaml` takes a list or a missing file for an empty mapping, and nobody would be told.
    with (top.path / file).open("rb") as stream:
        text = decode(stream.read(MAX_BYTES + 1), file)
    if file == gitlab.FILE:
        text = gitlab.without_tags(text)
    data = parse_yaml(text, file)
    if data is None:
        return {}
    if not isinstance(data, dict):
        raise PorchError(f"{file}: it is not a mapping of keys to values.")
    if "/workflows/" in file and not isinstance(data.get("jobs"), dict):
        raise PorchError(f"{file}: it has no mapping of `jobs`.")
    return data


def _commands(file: str, step: Step) -> Iterator[CiCommand]:
    known = dict(step.variables)
    exported = set(known)
    start = shell_text.folder_after("", _filled(_with_one_top(step.folder), known))
    for stages, folder in shell_text.pipelines(_with_one_top(step.script), start):
        assignments = [word for word in stages[0] if word != "export"]
        if all(re.match(ASSIGNMENT, word) for word in assignments):
            for word in assignments:
                name, _, value = word.partition("=")
                known[name] = shell_text.unquoted(_filled(value, known))
                if stages[0][0] == "export":
                    exported.add(name)
            continue

        folder = shell_text.folder_after("", _filled(folder, known))
        top = "$PWD" + "/.." * len(PurePosixPath(folder).parts)
        texts = [_filled(" ".join(words), known).replace(TOP, top) for words in stages]
        variables = {name: known[name] for name in sorted(exported)}
        for index, text in enumerate(texts):
            with_variables = " ".join([*_settings(variables), text])
            call = next(calls.calls_in(with_variables, folder), None)
            if call and plumbing.checks(call) and not _acts_outside(text, call):
                # The rest is cut off, since a pipeline has the status of its last command.
                whole = " | ".join([*texts[:index], with_variables])
                chosen = [setting for setting in call.suite if setting not in text]
                summary = " ".join([*chosen, " | ".join(texts[: index + 1])])
                yield CiCommand(whole, summary, folder, file, step.job, call)
                break


def _acts_outside(text: str, call: calls.Call) -> bool:
    """With root or a credential, what is not plainly a check changes the machine or a service."""
    has_power = re.search(r"^sudo |secrets\.|\$\{?\w*(TOKEN|WEBHOOK)", text)
    return has_power is not None and not plumbing.is_named_as_check(call)


def _with_one_top(text: str) -> str:
    """Give each service's name for the top of the checkout the same spelling."""
    names = r"\$\{\{ *github\.workspace *\}\}|\$\{?(CI_PROJECT_DIR\b|GITHUB_WORKSPACE\b)\}?"
    return re.sub(names, TOP, text)


def _filled(text: str, variables: dict[str, str]) -> str:
    """Put in the values of variables, where that cannot change how the shell reads the text."""

    def value_of(found: re.Match[str]) -> str:
        name = "".join(found.groups(default=""))
        value = variables.get(name)
        if value is None or not re.fullmatch(r"[\w @%+=:,./-]{0,200}", value):
            return found[0]
        return value

    text = re.sub(r"\$\{\{ *env\.(\w+) *\}\}", value_of, text)
    return re.sub(_VARIABLE, value_of, text)


def _settings(variables: dict[str, str]) -> list[str]:
    """Return `NAME=value` for each variable that a command may need outside CI too."""
    settings = []
    for name, value in variables.items():
        is_plain = "$" not in value and "\n" not in value and not re.search(_EXPRESSION, value)
        if is_plain and not re.search(_ONLY_FOR_CI, name):
            settings.append(f"{name}={shlex.quote(value)}")
        elif re.search(calls.CHOOSES_SUITE, name):
            settings.append(f'{name}="{value}"')
    return settings
