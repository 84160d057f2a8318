"""porch at a real terminal."""

from tests.support.bench import FIX


def test_a_run_asks_at_each_gate_and_goes_on(bench, terminal):
    terminal.type("porch run 1 --task 'Answer 42'; echo exit=$?")
    terminal.sees("plan-approval: [a]pprove")
    terminal.type("r")
    terminal.type("Mention the towel.")
    terminal.sees("plan-approval: [a]pprove", 2)
    bench.write("codev/plans/1-answer-42.md", "Slipped in.", bench.worktree())
    terminal.type("a")
    terminal.sees("plan-approval: [a]pprove", 3)
    terminal.sees("Slipped in.")
    terminal.type("a")
    terminal.sees("dev-approval: [a]pprove")
    bench.approve()
    terminal.sees("pr: [a]pprove")
    terminal.type("q")
    terminal.sees("exit=0")

    assert "Mention the towel." in bench.prompt("plan", 2)
    assert [gate.get("channel") for gate in bench.record()["gates"].values()] == [
        "terminal",
        "flag",
        None,
    ]


def test_approve_shows_the_content_as_text_and_asks(bench, terminal):
    bench.script(
        "plan",
        r"write plan.md; printf 'Seen \033[8mhidden\033[0m \033]0;title\007' >> $PORCH_ARTIFACT",
    )
    bench.start()

    terminal.type("porch approve 1; echo exit=$?")
    terminal.sees("Seen hidden ⟦U+001B⟧]0;title")
    terminal.type("n")
    terminal.sees("exit=1")
    assert bench.where() == ("plan", "waiting")
    bench.write("codev/plans/1-answer-42.md", "Slipped in.", bench.worktree())
    terminal.type("porch approve 1")
    terminal.sees("Changed since the gate was asked")
    terminal.sees("Approve plan-approval?", 2)
    terminal.type("y")
    terminal.sees("Approved plan-approval.")


def test_too_complex_offers_the_move_to_pir(bench, terminal):
    bench.script("implement", "echo '<signal>TOO_COMPLEX:needs a design</signal>'", FIX)

    terminal.type("porch run 1 --task 'Answer 42' -p air")
    terminal.sees("Move the project to pir")
    terminal.type("y")

    terminal.sees("plan-approval: [a]pprove")


def test_the_demo_pauses_at_its_gates(terminal):
    terminal.type("porch demo")

    for gate in ("plan-approval", "dev-approval", "pr"):
        terminal.sees(f"{gate}: [a]pprove")
        terminal.type("a")

    terminal.sees("the record holds")


def test_the_shell_completes_commands_ids_and_gates(bench, terminal):
    bench.start(id="4711")
    terminal.type('eval "$(_PORCH_COMPLETE=bash_source porch)"')

    for typed, completed in (
        ("porch appr", "approve"),
        ("47", "approve 4711"),
        ("p", "approve 4711 plan-approval"),
    ):
        terminal.type(typed, "Tab")
        terminal.sees(f"porch {completed}")
