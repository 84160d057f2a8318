"""`porch protocol check` proves a protocol, or says where its mistake is."""

import jsonschema
import pytest
from ruamel.yaml import YAML

from porch.actions.protocols import create_protocol
from porch.errors import PorchError, Refused
from porch.files import BUNDLED
from porch.views import protocols
from porch.views.diagram import mermaid
from porch.views.schema import schema_of
from tests.protocol.own import BRANCHING, write_protocol

SHIPPED = ["air", "aspir", "bugfix", "pir", "spir"]
A = "phases:\n- id: a\n  instructions: x\n"
B = "- id: b\n  instructions: x\n"
BOMB = "".join(f"k{n}: &k{n} [{', '.join([f'*k{n - 1}' if n else 'x'] * 9)}]\n" for n in range(9))


def prove(bench, name):
    with bench.inside():
        return protocols.prove(bench.root, name)


def mistakes(bench, text, **prompts):
    """What is wrong with a protocol: why it does not load, or else what its proof finds."""
    write_protocol(bench, text, **prompts)
    try:
        return "\n".join(prove(bench, "own").problems)
    except PorchError as error:
        return str(error)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_protocol_is_sound_and_matches_the_schema(bench, name):
    proof = prove(bench, name)

    assert proof.problems == []
    assert "pr" in proof.gates
    assert set(proof.gates.values()) == {None}
    schema = schema_of("protocol")
    jsonschema.validate(YAML(typ="safe").load(BUNDLED / f"protocols/{name}/protocol.yaml"), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"name": name, "phases": [{"id": "a", "gaet": "b"}]}, schema)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (A + "  gaet: g", ":5: phases.0.gaet: unknown key. Did you mean 'gate'?"),
        (
            A + "  checks:\n    x: {comand: y}",
            ":6: phases.0.checks.x.comand: unknown key. Did you mean 'command'?",
        ),
        (
            A + "  checks:\n    tets:",
            ":6: 'tets' has no command and is not built in. Did you mean 'tests'?",
        ),
        (A + "  checks:\n    plan_exists:", ":6: 'plan_exists' reads the phase's document"),
        (A + "  next: bb\n" + B, ":5: there is no phase 'bb'. Did you mean 'b'?"),
        (
            A + "  document: '{{artifact}}.md'",
            ":5: there is no variable 'artifact'. Did you mean 'artifact_name'?",
        ),
        (A + "  document: ../x.md", ":5: phases.0.document: must be a relative path"),
        (
            A.replace(": x", ": See {{documnet}}"),
            ":4: there is no variable 'documnet'. Did you mean 'document'?",
        ),
        ("phases:\n- id: a\n  prompt: gone.md", ":4: there is no prompt file prompts/gone.md"),
        (A + "- id: a", ":5: the id 'a' is taken"),
        (A + "  next: verified\n" + B, ":6: no path leads to b"),
        (A + B + "  next: a", "agents could go round"),
        (A + B + "  gate: g\n  next: a", "a dead end"),
        (A + "  signals:\n    UP: {when: x, to: c}", ":6: there is no phase 'c'"),
        ("extends: pri", ":2: There is no protocol named 'pri'."),
        ("extends: own", "leads back here"),
        (
            "extends: pir\nphases:\n- id: review\n  gaet: x",
            "own/protocol.yaml:5: phases.2.gaet: unknown key",
        ),
        (A + "  gate: a\n  gate: b", ":6:3: not valid YAML"),
        (BOMB, "aliases included"),
        ("x: &x [*x]", "aliases included"),
        ("x: " + "[" * 5000, "levels"),
        ("# " + "x" * 3_000_000, "larger than the limit"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_mistake_is_reported_with_its_place(bench, text, error):
    assert error in mistakes(bench, text)


@pytest.mark.parametrize(
    ("prompts", "error"),
    [
        (
            {"a": "One.\n{{> part.md}}", "part": "\n\n{{titel}}"},
            "part.md:3: there is no variable 'titel'",
        ),
        ({"a": "One.\n{{> gone.md}}"}, "a.md:2: there is no file gone.md"),
        ({"a": "{{> ../../../../answer.sh}}"}, "there is no file"),
        ({"a": "{{> b.md}}", "b": "{{> a.md}}"}, "b.md:1: a.md includes itself"),
        ({"a": "{{> b.md}}" * 50, "b": "{{> c.md}}" * 50, "c": "x"}, "200 includes"),
    ],
)
def test_a_mistake_in_a_prompt_is_reported_with_its_place(bench, prompts, error):
    assert error in mistakes(bench, "phases: [{id: a}]", **prompts)


def test_a_gate_that_a_signal_avoids_is_reported_with_the_path(bench):
    write_protocol(bench, BRANCHING)

    proof = prove(bench, "own")

    assert proof.problems == []
    assert proof.gates == {"design-approval": "triage (TRIVIAL) → build → verified", "final": None}
    assert "phase0 --> phase2: TRIVIAL, at most 2" in mermaid(proof.protocol)


@pytest.mark.parametrize("parent", [None, "pir"])
def test_a_new_protocol_is_sound_and_runs(bench, parent):
    bench.act(create_protocol, "own", parent)
    with pytest.raises(Refused, match="already has a protocol"):
        bench.act(create_protocol, "own", None)

    assert prove(bench, ".codev/protocols/own/protocol.yaml").problems == []
    with bench.inside():
        listed = list(protocols.list_protocols(bench.root))
    assert [entry.name for entry in listed if not entry.is_shipped] == ["own"]
    bench.reach(None, "own")
