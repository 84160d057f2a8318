"""`porch protocol check` proves a protocol, or says where its mistake is."""

import jsonschema
import pytest
from ruamel.yaml import YAML

from porch.files import BUNDLED
from tests.protocol.own import BRANCHING, check

SHIPPED = ["air", "aspir", "bugfix", "pir", "spir"]
A = "phases:\n- id: a\n  instructions: x\n"
B = "- id: b\n  instructions: x\n"
BOMB = "".join(f"k{n}: &k{n} [{', '.join([f'*k{n - 1}' if n else 'x'] * 9)}]\n" for n in range(9))


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_protocol_is_sound_and_matches_the_schema(bench, name):
    proof = bench.porch("protocol", "check", name).out

    assert "pr lies on every path" in proof
    assert "can be avoided" not in proof
    schema = bench.porch("protocol", "schema").json()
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
    ids=lambda it: it[-30:],
)
def test_a_mistake_is_reported_with_its_place(bench, text, error):
    assert error in check(bench, text)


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
    assert error in check(bench, "phases: [{id: a}]", **prompts)


def test_a_gate_that_a_signal_avoids_is_reported_with_the_path(bench):
    proof = check(bench, BRANCHING, status=0)

    assert "design-approval can be avoided: triage (TRIVIAL) → build → verified" in proof
    assert "final lies on every path" in proof
    assert "phase0 --> phase2: TRIVIAL, at most 2" in bench.porch("protocol", "graph", "own").out


@pytest.mark.parametrize("more", [[], ["--extends", "pir"]])
def test_a_new_protocol_is_sound_and_runs(bench, more):
    bench.porch("protocol", "new", "own", *more)
    bench.porch("protocol", "new", "own", status=1)

    bench.porch("protocol", "check", ".codev/protocols/own/protocol.yaml")
    assert "own " in bench.porch("protocol", "list").out
    bench.reach(None, "own")
