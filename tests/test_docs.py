"""The manual is true: its examples run, its diagrams are the machine's, and its names exist."""

import json
import re
import subprocess
from pathlib import Path

import click
import pytest

from porch.cli.main import COMMANDS, load_command
from porch.config.hosts import ECOSYSTEMS
from porch.config.ignored_keys import ignored_keys
from porch.config.model import Config
from porch.config.sandbox import SandboxSetting, Sidecar
from porch.harness.providers import BUILT_IN as BUILT_IN_CLIS
from porch.harness.providers import load
from porch.protocol.model import BUILT_IN, Check, Phase, Protocol
from porch.protocol.template import PR_VARIABLES, PROMPT_VARIABLES
from porch.status.model import Status

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "codev/resources/arch.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"<!-- (\w+):? ?(\S*) -->\n```\w*\n(.*?)```", re.DOTALL)
NAMES = [name for names in COMMANDS.values() for name in names]


# These two have tests of their own, in cli/test_first_steps.py.
WITH_EXAMPLES = [
    page
    for page in PAGES
    if EXAMPLE.search(page.read_text()) and page.name not in ("README.md", "tutorial.md")
]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_work(bench, page):
    for kind, name, text in EXAMPLE.findall(page.read_text()):
        if kind == "graph":
            assert bench.porch("protocol", "graph", name).out == text
        elif kind == "settings":
            Config.model_validate_json(text)
            assert ignored_keys(json.loads(text), {}) == []
        elif name == ".codev/config.json":
            bench.configure(json.loads(text))
            bench.start("air")
        elif kind == "file":
            bench.write(name, text)
        else:
            if kind == "project":
                _make_project(bench, name)
            done = subprocess.run(
                ["sh", "-exc", text], cwd=bench.root, env=bench.env, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stdout + done.stderr


def _make_project(bench, state):
    bench.reach("pr", "air")
    if state == "merged":
        bench.approve()
        bench.merge()


def test_the_hosts_are_those_that_porch_allows():
    text = (ROOT / "docs/network.md").read_text()
    groups = ECOSYSTEMS | {name: load(name).capabilities.footprint.hosts for name in BUILT_IN_CLIS}

    assert [name for name in groups if f"`{name}` | {', '.join(groups[name])} |" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_flags_and_links_exist(page):
    text = page.read_text()
    for name, rest in re.findall(
        r"(?:`|^)porch ([a-z]+)([^`\n|&#]*)", "\n".join(_code(text)), re.MULTILINE
    ):
        command = load_command(name)
        commands = (
            [command, *command.commands.values()] if isinstance(command, click.Group) else [command]
        )
        flags = {
            flag for command in commands for parameter in command.params for flag in parameter.opts
        }
        passed_on = name == "container" and rest.startswith(" run")
        assert (
            passed_on
            or set(re.findall(r"(?<![\w-])--[a-z-]+", re.sub(r"[\"'].*[\"']| -- .*", "", rest)))
            <= flags
        ), f"{name}{rest}"
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
        ]


def _code(text):
    return re.findall(r"```sh\n(.*?)```", text, re.DOTALL) + re.findall(r"`porch [^`]*`", text)


def _settings():
    for name, field in Config.model_fields.items():
        inner = getattr(field.annotation, "model_fields", {}) if name != "sandbox" else {}
        yield from (f"{name}.{key.alias}" for key in inner.values()) if inner else [name]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("record.md", Status.model_fields),
        ("checks.md", BUILT_IN),
        ("sandbox.md", [f"sandbox.{key.alias}" for key in SandboxSetting.model_fields.values()]),
        ("sidecars.md", Sidecar.model_fields),
        ("configuration.md", list(_settings())),
        ("protocols.md", [*Protocol.model_fields, *Phase.model_fields, *Check.model_fields]),
        ("protocols.md", [*PROMPT_VARIABLES, *PR_VARIABLES]),
    ],
)
def test_every_key_is_documented(page, names):
    text = (ROOT / "docs" / page).read_text()

    assert [name for name in names if not re.search(rf"`{name}\b", text)] == []


def test_every_command_is_documented():
    text = "".join(page.read_text() for page in PAGES)

    assert [name for name in NAMES if not re.search(rf"(porch|make) {name}\b|`{name}`", text)] == []
