"""What a command comes down to, whichever way its tool is started and its output is shown."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from porch.toolchains.ci import shell_text

CHOOSES_SUITE = r"TOXENV|NOXSESSION|E2E|INTEGRATION|SLOW|SUITE|GEMFILE"
"""Found in the name of an environment variable that decides which tests run."""

# Each starts the command that follows its own options.
_LAUNCHER = r"""(?x)
    (?: sudo | time | env | exec | xargs | xvfb-run | timeout [ ] \d+\w? | npx | bunx | uvx
    | (?:uv|poetry|pdm|pipenv|pipx|rye|coverage) [ ] run
    | (?:bundle|composer|npm|pnpm|yarn) [ ] exec
    | (?:\S*/)? python[\d.]* | (?:ba)?sh | php | nyc | c8 | travis_(?:retry|wait) ) [ ]
"""
_LAUNCHER_OPTIONS_WITH_VALUE = (
    *("--group", "--only-group", "--extra", "--with", "--python", "--from", "--source"),
    *("-p", "-W", "-X", "-n", "-s"),
)
_OTHER_NAMES = {"gradlew": "gradle", "mvnw": "mvn", "py.test": "pytest", "gmake": "make"}
_NODE_RUNNERS = ("npm", "pnpm", "yarn", "bun")
_FOLDER_OPTIONS = {"npm": "--prefix", "pnpm": "--dir|-C", "yarn": "--cwd", "make": "--directory|-C"}
# These change what is printed, how fast, or how packages are fetched, but not what is checked.
_IDLE_OPTION = r"""(?x) (?<!\S) (?:
    -- (?: cov-report | cov-config | junit-?xml | output-format | verbosity | logger | reporters?
        | results-directory | durations | tb | max-?[wW]orkers | timeout | jobs ) [ =] \S+
    | -- (?: cov | colou?rs? | collect | console ) (?: [=:] \S+ | [ ] (?: always | never ) )?
    | -coverprofile [ =] \S+ | -covermode [ =] \S+ | -j [ ]? \d* | -n [ ]? auto
    | -- (?: quiet | silent | verbose | no-colou?r | no-progress | coverage | locked | frozen | ci
        | batch-mode | no-transfer-progress | no-daemon | stacktrace | info | no-restore | no-build
        | no-fix | show-diff-on-failure | all-files | files | output-on-failure | non-interactive
        | no-interaction | if-present | no-fail-fast | skip-pkg-install
        | error-on-missing-interpreters? )
    | -q+ | -v+ | -s | -B | -ntp | -ra | -cover | -- | \./?
) (?!\S)
"""


class Call(NamedTuple):
    folder: str
    tool: str
    """A program, or a script's path. For npm, pnpm, yarn and bun it is always "npm"."""
    arguments: tuple[str, ...]
    suite: tuple[str, ...] = ()
    """The settings of variables that decide which tests run."""


def calls_in(script: str, folder: str) -> Iterator[Call]:
    for pipeline in shell_text.pipelines(script, folder):
        for words in pipeline.stages:
            call = _call(list(map(shell_text.unquoted, words)), pipeline.folder)
            if call:
                yield call


def _call(words: list[str], folder: str) -> Call | None:
    suite = []
    while words:
        launcher = re.match(_LAUNCHER, " ".join(words[:3]))
        if re.match(shell_text.ASSIGNMENT, words[0]):
            if re.search(CHOOSES_SUITE, words[0].partition("=")[0]):
                suite.append(words[0])
            words = words[1:]
        elif launcher:
            words = _after_options(words[launcher[0].count(" ") :])
        else:
            break
    if not words:
        return None

    tool = re.sub(r"^(\./)?(vendor/bin/|node_modules/\.bin/|\.?venv/bin/)?", "", words[0])
    tool = _OTHER_NAMES.get(tool, tool)
    # An argument stays one word while the options are taken out.
    text = " ".join(re.sub(r"\s", "\0", word) for word in words[1:])
    if tool in _FOLDER_OPTIONS:
        option = re.search(rf"(?<!\S)(?:{_FOLDER_OPTIONS[tool]})[ =](\S+)", text)
        if option:
            folder = shell_text.folder_after(folder, option[1].replace("\0", " "))
            text = text.replace(option[0], "")
    text = re.sub(_IDLE_OPTION, "", text).strip()

    # `bun test` is bun's own runner, not the script of that name.
    if tool in _NODE_RUNNERS and not (tool == "bun" and text.startswith("test")):
        tool = "npm"
        text = re.sub(r"^(ci|i)(?!\S)", "install", text)
        text = re.sub(r"^run(-script)? +", "", text)
    elif tool == "tox":
        # Which Python runs them does not make the tests another suite.
        text = re.sub(r"^run\b|-e ?(py[\d.]*|3\.\d+)(?!\S)", "", text)
    elif tool == "ctest" and not re.search(r"(?<!\S)(-[RLI]|--\S*(regex|preset))", text):
        # Its folder and its other options are those of some build, and choose no tests.
        folder, text = "", ""
    elif tool == "cargo":
        text = re.sub(r"--all(?!\S)", "--workspace", text)
        text = text.replace("-D warnings", "-Dwarnings")
    arguments = tuple(word.replace("\0", " ").removesuffix("/") for word in text.split())
    return Call(folder, tool, arguments, tuple(suite))


def _after_options(words: list[str]) -> list[str]:
    start = 0
    while start < len(words) and words[start].startswith("-"):
        if words[start] in _LAUNCHER_OPTIONS_WITH_VALUE:
            start += 1
        start += 1
    return words[start:]
