"""Signals that choose the next phase."""

from tests.protocol.own import BRANCHING, write_protocol
from tests.support.bench import FIX


def test_signals_branch_and_their_loops_are_bounded(bench):
    write_protocol(bench, BRANCHING)
    bench.commit()
    bench.script("triage", "echo '<signal>TRIVIAL</signal>'")
    bench.script("build", *["echo '<signal>REDESIGN:it leaks</signal>'"] * 2, FIX)
    bench.script("design", "touch design.txt")

    bench.reach("design-approval", "own")
    assert "it leaks" in bench.prompt("design")
    bench.approve_gate()
    assert "more than 1 times" in bench.run(ends="blocked").reason
    bench.go_on(None)

    assert bench.turns() == ["triage", "build", "design", "build", "build"]
    assert bench.audit().gaps == []


def test_a_phase_that_a_signal_passes_over_is_not_asked_for(bench):
    write_protocol(bench, BRANCHING)
    bench.commit()
    bench.script("triage", "echo '<signal>TRIVIAL</signal>'")

    bench.reach(None, "own")

    assert bench.turns() == ["triage", "build"]
    assert bench.audit().gaps == []
