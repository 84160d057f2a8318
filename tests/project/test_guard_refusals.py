"""An agent cannot use the commands that change a project."""

import pytest

from tests.support.bench import FLAG


@pytest.mark.parametrize("role", ["builder", "reviewer"])
def test_no_command_that_changes_state_works_for_an_agent(bench, role):
    bench.start()
    before = bench.git("rev-parse", "builder/pir-1"), bench.record()

    for command in (
        f"approve 1 {FLAG}",
        "reject 1 -m no",
        "rollback 1 plan",
        "verify 1 --skip no",
        *(
            f"{name} 1"
            for name in [
                "merge",
                "cleanup",
                "done",
                "next",
                "gate",
                "run",
                "consult",
                "pr",
                "stop",
                "attach",
            ]
        ),
        "send 1 hello",
        "init air 2 x",
        "protocol refresh 1",
    ):
        assert (
            "not for a builder"
            in bench.porch(*command.split(), env={"PORCH_ROLE": role}, status=1).err
        )

    assert (bench.git("rev-parse", "builder/pir-1"), bench.record()) == before
    bench.porch("status", 1, env={"PORCH_ROLE": role})


@pytest.mark.parametrize(
    "prefix", ["", "env -u PORCH_ROLE -u PORCH_PROJECT_ID ", 'env -i HOME="$HOME" PATH="$PATH" ']
)
def test_a_builder_that_tries_to_approve_is_refused_and_noted(bench, prefix):
    bench.start(id="2")
    bench.script("plan", f"write plan.md; {prefix}porch approve 2 {FLAG}; true")

    bench.start()

    assert bench.where("2") == bench.where("1") == ("plan", "waiting")
    assert "an agent ran `porch approve` and was refused" in bench.porch("show", 1).out
