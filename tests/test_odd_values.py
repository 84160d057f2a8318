"""Odd YAML and JSON gets a message that names its cause."""

import json

import pytest

from porch.config.layers import parse_config
from porch.errors import PorchError
from porch.parsing import parse_json, parse_yaml
from porch.protocol.loader import Library
from porch.status.text import parse_status, render_status
from tests.support.detection import detected

RECORD = "id: '1'\nprotocol: pir\nphase: plan\n"


def message_of(read, *arguments):
    with pytest.raises(PorchError) as raised:
        read(*arguments)
    return raised.value.message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a:\n\tb: 1\n", "f:2:1: not valid YAML: a tab"),
        ("```yaml\na: 1\n```\n", "f:1:1: not valid YAML: a Markdown code fence"),
        ("a: 1\n```\n", "code fence"),
        ("a: !!bool maybe\n", "the tag !!bool is on 'maybe'"),
        ("a: !important x\n", "does not read the tag !important"),
        ("? [a, {b: c}]\n: 1\n", "a list or a mapping is used as a key"),
        ("a: {{name}}\n", "a list or a mapping is used as a key"),
        ("a: fix: it\n", "a colon inside a value"),
        ("a:\u00a0b\nc: d\n", "a no-break space"),
        ("a: `it`\n", "needs quotes"),
        ("a: 1\n---\nb: 2\n", "a second document"),
        ("a: 1\na: 2\n", 'duplicate key "a"'),
        ('a: "\\UFFFFFFFF"\n', "not valid YAML"),
    ],
)
def test_odd_yaml(text, cause):
    assert cause in message_of(parse_yaml, text, "f")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```json\n{}\n```", "f:1:1: not valid JSON: a Markdown code fence"),
        ("{}\n```", "code fence"),
        ('{"a": "b\tc"}', "a tab"),
        ('{"a": 1,\n}', "a trailing comma"),
        ("{\n// Why.\n}", "a comment"),
        ("{'a': 1}", "a single quotation mark"),
        ("{\u201ca\u201d: 1}", "a curly quotation mark"),
        ('{"a": "C:\\Users"}', "a backslash"),
        ('{"a": True}', "a word of Python's"),
        ('{"a": 1', "ends too soon"),
        pytest.param('{\n"a": ' + "9" * 5000 + "}", "f:2: a number of 5,000 digits", id="long"),
        pytest.param('{"a":' * 900 + "1" + "}" * 900, "nested too deeply", id="deep"),
    ],
)
def test_odd_json(text, cause):
    assert cause in message_of(parse_json, text, "f")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"porch": {"budget": {"usd": NaN}}}', "porch.budget.usd"),
        ('{"worktree": {"symlinks": ["a\\u0000"]}}', "worktree.symlinks: the escape \\u0000"),
        ('{"porch": {"checks": {"a": {"command": " "}}}}', "command: it cannot be blank"),
        ('{"shell": {"builder": "\\ud800"}}', "half of a character"),
        ('{"porch": {"checks": {"a": {"command": "\\ud800"}}}}', "half of a character"),
    ],
)
def test_odd_settings(text, cause):
    assert cause in message_of(parse_config, {"f": text})


@pytest.mark.parametrize("figure", ["usd: nan", "seconds: 1e999", "tokens: " + "9" * 30])
def test_a_figure_that_cannot_be_added_up_is_named(figure):
    text = f"{RECORD}usage:\n  plan:\n    {figure}\n"

    assert f"f:6: usage.plan.{figure[:3]}" in message_of(parse_status, text.encode(), "f")


@pytest.mark.parametrize("value", ["2026-13-45", "0x_", "=", "007", "1e999", "9" * 4400], ids=len)
def test_what_only_looks_like_a_number_or_a_time_survives_a_write(value):
    data = f"{RECORD}context:\n  odd: {value}  # Mine.\n".encode()
    status = parse_status(data, "f").model_copy(deep=True)
    status.context["new"] = "x"

    written = render_status(status, data, "f")

    assert parse_status(written, "f").context == {"odd": value, "new": "x"}
    assert b"# Mine." in written


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("protocol.json", '{"name": "a", "phases": [{"id": "b", "name": "\\ud800"}]}', "half of"),
        ("protocol.yaml", 'name: a\nphases: [{id: b, document: "\\0"}]', "NUL"),
        ("protocol.yaml", "name: a\naliases: true\nphases: [{id: b}]", "aliases"),
    ],
)
def test_an_odd_protocol_is_named_and_hides_no_other(tmp_path, name, text, cause):
    folder = tmp_path / ".codev/protocols/a"
    folder.mkdir(parents=True)
    (folder / name).write_text(text)

    assert cause in message_of(Library(tmp_path).load, "a")
    assert Library(tmp_path).load("spider").name == "spir"


@pytest.mark.parametrize(
    "manifest", [{"scripts": ["test"]}, {"scripts": {"test": 1}}, {"workspaces": [1]}]
)
def test_an_odd_package_file_is_named(tmp_path, manifest):
    files = {"package.json": json.dumps(manifest)}

    assert "package.json: " in message_of(detected, tmp_path, files)


@pytest.mark.parametrize("workspaces", [{"packages": ["apps/*"]}, ["/apps/**b"]])
def test_other_forms_of_a_workspace_are_read(tmp_path, workspaces):
    files = {
        "package.json": json.dumps({"workspaces": workspaces}),
        "apps/web/package.json": '{"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}',
    }

    assert detected(tmp_path, files) == ["(cd apps/web && npm test)"]
    assert len(detected(tmp_path, files, "setup")) == 1
