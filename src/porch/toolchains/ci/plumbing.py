"""Tells the commands of a CI job that check something from those that only prepare or report."""

import re

from porch.toolchains.ci.calls import Call
from porch.toolchains.ci.steps import words_in

_PROGRAMS = """
    . 7z alias apk apt apt-add-repository add-apt-repository apt-get awk aws az base64 basename brew
    break case cat ccache cd chmod choco chown cibuildwheel codecov command conda continue corepack
    coverage coveralls cp createdb curl cut date declare df diff dirname dnf dpkg du echo eval exit
    export false find for free function gcloud gem genhtml gh git gpg grep gunzip gzip head install
    jq kill kubectl lcov ln local ls mamba man micromamba mkdir mktemp mv mysql nproc nvm openssl
    pacman pip pip3 pipx printenv printf psql pwd pyenv pyp read return rm rmdir rsync rustup
    sccache scp sed service set sha256sum shift shopt sleep snap sort source ssh swapoff sysctl
    systemctl tail tar tee test tmux touch tr trap tree true twine ulimit umask uname uniq unset
    unzip venv virtualenv wait wc wget which xcode-select yq yum zip
    docker-php-ext-enable docker-php-ext-install goveralls lscpu site ssh-keyscan useradd wheel
"""
_CHECKING_TOOLS = """
    black ctest eslint flake8 golangci-lint jest mocha mypy nox phpstan phpunit pre-commit prettier
    psalm pylint pyright pytest rspec rubocop ruff shellcheck tox tsc vitest
"""
# The words below are looked for in the name of a script, a target or a subcommand.
_CHECKS = r"test|spec|lint|check|e2e|verify|validate|fmt|format|type|style|clippy|vet\b|unit"
_CHORES = """
    add bootstrap cache clean codecov config configure coveralls download env export fetch get info
    init link list lock login ls metadata migrate notify pack prepare profile pull push rebuild
    release remove report require restore results rm seed serve set show start submit sync tidy
    trigger uninstall up upgrade venv version
"""
# These make it a chore even beside a word of `_CHECKS`, as in `install-test-tools` or `lint:fix`.
_SURE_CHORES = {"install", "setup", "deps", "update", "upload", "publish", "deploy", "fix"}
_RUNNERS_OF_TARGETS = ("make", "mvn", "gradle", "just", "task", "rake")


def checks(call: Call) -> bool:
    """Say whether a command may check something. One that porch does not know may."""
    if call.tool == "test" and call.arguments[:1] == ("-z",):
        return "fmt " in call.arguments[-1]  # As in `test -z "$(gofmt -l .)"`.
    if call.tool in _PROGRAMS.split() or not re.match(r"[A-Za-z_$./@~]", call.tool):
        return False
    asks_about_tool = {"--version", "-version", "-Vv", "--help", "--notest", "freeze"} & set(
        call.arguments
    )
    if asks_about_tool or (call.arguments == ("-V",) and call.tool != "ctest"):
        return False
    if re.fullmatch(r"\$\{\{.*\}\}|\$\{?\w+\}?", call.tool) and not call.arguments:
        return is_named_as_check(call)
    if call.tool in ("$@", "ruby", "node", "pandoc", "perl") and not call.arguments:
        return False  # As in `ruby -v`, whose option has been taken out.
    if call.tool == "cmake":
        return "--build" in call.arguments
    is_inline_code = " " in call.tool and not call.tool.startswith("${{")
    if is_inline_code:
        return is_named_as_check(call)

    # Options and paths do not say what a command is for. `deps.get` is a task of Elixir's mix.
    names = [word for word in call.arguments if re.fullmatch(r"(deps\.)?\w[\w:-]*", word)]
    if call.tool in _CHECKING_TOOLS.split():
        return names[:1] not in (["install"], ["install-hooks"], ["exec"])
    if call.tool in ("docker", "docker-compose", "podman"):
        starts_command = {"run", "exec"} & set(names) and "-d" not in call.arguments
        return bool(starts_command) and is_named_as_check(call)
    has_only_options = all(word.startswith("-") for word in call.arguments)
    if call.tool in ("npm", "bundle", "composer") and has_only_options:
        return False  # Alone, yarn and bundle install.
    if call.tool in _RUNNERS_OF_TARGETS and len(names) > 1:
        return any(checks(call._replace(arguments=(name,))) for name in names)
    if call.tool == "mvn" and names == ["install"]:
        return "-DskipTests" not in call.arguments  # It runs the tests on its way.
    return _names_show_check(call, names)


def is_named_as_check(call: Call) -> bool:
    """Say whether the command's own words show that it tests or lints."""
    text = " ".join([call.tool, *call.arguments])
    return bool(words_in(text) & set(_CHECKING_TOOLS.split()) or re.search(_CHECKS, text))


def _names_show_check(call: Call, names: list[str]) -> bool:
    if any(word.startswith(("--check", "--dry-run")) for word in call.arguments):
        return "publish" not in names
    if names and re.match(r"(test|check)s?\b", names[0]) and "fix" not in words_in(names[0]):
        return True
    if names and names[0] in _CHORES.split():
        return False
    name = " ".join([call.tool.rpartition("/")[2], *names[:3]])
    if words_in(name) & _SURE_CHORES:
        return False
    return not words_in(name) & set(_CHORES.split()) or re.search(_CHECKS, name) is not None
