"""Writing protocols, and proving them."""

import jsonschema
import pytest
from ruamel.yaml import YAML

from porch.files import BUNDLED
from tests.support.bench import FIX

SHIPPED = ["air", "aspir", "bugfix", "pir", "spir"]


def check(bench, text, status=1, **prompts):
    for name, prompt in prompts.items():
        bench.write(f".codev/protocols/own/prompts/{name}.md", prompt)
    bench.write(".codev/protocols/own/protocol.yaml", f"name: own\n{text}\n")
    return bench.porch("protocol", "check", "own", status=status).text


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_protocol_is_sound_and_matches_the_schema(bench, name):
    proof = bench.porch("protocol", "check", name).out

    assert "pr lies on every path" in proof
    assert "can be avoided" not in proof
    schema = bench.porch("protocol", "schema").json()
    jsonschema.validate(YAML(typ="safe").load(BUNDLED / f"protocols/{name}/protocol.yaml"), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"name": name, "phases": [{"id": "a", "gaet": "b"}]}, schema)


A = "phases:\n- id: a\n  instructions: x\n"
B = "- id: b\n  instructions: x\n"
BOMB = "".join(f"k{n}: &k{n} [{', '.join([f'*k{n - 1}' if n else 'x'] * 9)}]\n" for n in range(9))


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


BRANCHING = """\
phases:
- id: triage
  instructions: x
  signals:
    TRIVIAL: {when: it is trivial, to: build}
- id: design
  instructions: x
  checks: {drawn: test -e design.txt}
  gate: design-approval
- id: build
  instructions: x
  signals:
    REDESIGN: {when: the design fails, to: design, limit: 1}
  gate: final
"""


def test_a_gate_that_a_signal_avoids_is_reported_with_the_path(bench):
    proof = check(bench, BRANCHING, status=0)

    assert "design-approval can be avoided: triage (TRIVIAL) → build → verified" in proof
    assert "final lies on every path" in proof
    assert "phase0 --> phase2: TRIVIAL, at most 2" in bench.porch("protocol", "graph", "own").out


def test_signals_branch_and_their_loops_are_bounded(bench):
    check(bench, BRANCHING, status=0)
    bench.commit()
    bench.script("triage", "echo '<signal>TRIVIAL</signal>'")
    bench.script("build", *["echo '<signal>REDESIGN:it leaks</signal>'"] * 2, FIX)
    bench.script("design", "touch design.txt")

    bench.reach("design-approval", "own")
    assert "it leaks" in bench.prompt("design")
    bench.approve()
    assert "more than 1 times" in bench.porch("run", 1, status=1).err
    bench.go_on(None)

    assert bench.turns() == ["triage", "build", "design", "build", "build"]
    bench.porch("audit", 1)


def test_a_phase_that_a_signal_passes_over_is_not_asked_for(bench):
    check(bench, BRANCHING, status=0)
    bench.commit()
    bench.script("triage", "echo '<signal>TRIVIAL</signal>'")

    bench.reach(None, "own")

    assert bench.turns() == ["triage", "build"]
    bench.porch("audit", 1)


@pytest.mark.parametrize("more", [[], ["--extends", "pir"]])
def test_a_new_protocol_is_sound_and_runs(bench, more):
    bench.porch("protocol", "new", "own", *more)
    bench.porch("protocol", "new", "own", status=1)

    bench.porch("protocol", "check", ".codev/protocols/own/protocol.yaml")
    assert "own " in bench.porch("protocol", "list").out
    bench.reach(None, "own")


def test_a_project_keeps_its_protocol_until_a_person_refreshes_it(bench):
    bench.start(id="1")
    bench.start(id="2")
    stricter = (
        "name: pir\nextends: pir\nphases:\n- id: implement\n  checks: {lint: touch $HOME/linted}\n"
    )
    bench.commit({".codev/protocols/pir/protocol.yaml": stricter})

    bench.go_on(None, id="1")
    assert not (bench.home / "linted").exists()
    bench.porch("protocol", "refresh", 2)
    bench.go_on(None, id="2")

    assert (bench.home / "linted").exists()
    assert "has changed on main" in bench.porch("audit", 1).out
    bench.porch("audit", 2)


def test_files_with_a_bom_crlf_accents_and_loose_headings_work(bench):
    text = "\ufeffname: own\r\nphases:\r\n- id: a\r\n  document: doc.md\r\n  checks: {h: {headings: [Résumé Final]}}\r\n"
    bench.commit(
        {
            ".codev/protocols/own/protocol.yaml": text,
            ".codev/protocols/own/prompts/a.md": "\ufeffÉcris.\r\n",
        }
    )
    bench.write("doc.md", "\ufeff##  2. re\u0301sume\u0301   FINAL: \r\nOui.\r\n", bench.agent)
    bench.script("a", "write doc.md")

    bench.porch(
        "run",
        1,
        "-p",
        "own",
        "--task-file",
        bench.write("task.txt", "\ufeffCafé\r\nau lait\r\n", bench.top),
    )

    assert "Café\nau lait" in bench.prompt("a")
    assert "\n\nÉcris.\n\n" in bench.prompt("a")
    assert bench.record()["title"] == "cafe"
