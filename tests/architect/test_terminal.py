"""`porch architect`, `attach` and `dev` in a real terminal, with the real CLIs."""

import shutil

import pytest

from tests.support import agents
from tests.support.bench import FIX, FLAG, alive, until
from tests.support.model_server import Hang, Shell

LOST = "cannot resume this conversation"


def remember(bench, name="main"):
    bench.porch(
        "memory", "save", name, "--log", "Chose the owl.", stdin="Waiting for the lighthouse plan."
    )


def leave_claude(window):
    window.enter("/exit")
    return window.status()


@pytest.mark.parametrize("name", agents.NAMES)
def test_each_cli_starts_with_the_role_the_context_the_skill_and_the_memory(
    bench, real, terminal, name
):
    model = real(name)
    bench.porch("adopt")
    bench.commit({"AGENTS.md": "The project's mascot is a heron.\n"})
    remember(bench, "north")
    model.script = [["Reporting for duty."]]

    window = terminal("architect", "--name", "north", "--architect-cmd", name)
    window.wait_for("Reporting for duty.")
    window.status(pressing="C-c")

    seen = model.requests[0].text
    assert "Builders write the code; the person decides." in seen
    assert "mascot is a heron" in seen
    assert "arch-init" in seen
    assert "Waiting for the lighthouse plan." in model.prompts[0]
    assert bench.git("status", "--porcelain") == ""


def test_an_architect_resumes_and_a_lost_conversation_starts_afresh_once(bench, real, terminal):
    model = real("claude")
    remember(bench)
    model.script = [["First words."], ["Second words."], ["Starting over."]]
    window = terminal("architect")
    window.wait_for("First words.")
    assert leave_claude(window) == 0

    window = terminal("architect")
    window.wait_for("First words.")
    window.enter("And then?")
    window.wait_for("Second words.")
    assert ("assistant", "First words.") in model.requests[-1].history
    assert leave_claude(window) == 0

    shutil.rmtree(bench.home / ".claude/projects")
    window = terminal("architect")
    window.wait_for("Starting over.")
    assert leave_claude(window) == 0
    assert window.screen().count(LOST) == 1
    assert len(model.prompts) == 3
    assert "Waiting for the lighthouse plan." in model.prompts[2]
    assert "First words." not in model.requests[-1].text


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "grok"])
def test_the_conversation_begun_by_clear_resumes_even_after_a_kill(bench, real, terminal, name):
    model = real(name)
    remember(bench)
    model.script = [["Old words."], ["New words."], ["Going on."], ["Newest words."], ["Again."]]

    def talk(window, text, answer):
        window.enter(text)
        window.wait_for(answer)

    def clear(window, gone):
        window.enter("/clear")
        until(lambda: gone not in window.tmux("capture-pane", "-p"))

    window = terminal("architect", "--architect-cmd", name)
    window.wait_for("Old words.")
    clear(window, "Old words.")
    talk(window, "A new topic.", "New words.")
    window.status(pressing="C-c")

    window = terminal("architect", "--architect-cmd", name)
    window.wait_for("New words.")
    talk(window, "Carry on.", "Going on.")
    assert "Old words." not in model.requests[-1].text
    clear(window, "Going on.")
    talk(window, "A third topic.", "Newest words.")
    window.kill_porch()

    window = terminal("architect", "--architect-cmd", name)
    window.wait_for("Newest words.")
    talk(window, "Once more.", "Again.")
    assert "New words." not in model.requests[-1].text


def test_the_architects_own_shell_knows_its_name_and_relays_an_approval(bench, real, terminal):
    bench.start()
    model = real("claude")
    remember(bench, "north")
    model.script = [[Shell(f"porch whoami --json; porch approve 1 {FLAG}"), "It is approved."]]
    window = terminal(
        "architect",
        "--name",
        "north",
        "--architect-cmd",
        "claude --permission-mode acceptEdits --allowedTools Bash",
    )
    window.wait_for("It is approved.")
    assert leave_claude(window) == 0
    assert '{"type":"architect","name":"north"}' in model.requests[-1].results[0]
    assert bench.record()["gates"]["plan-approval"]["channel"] == "relayed by architect north"


def test_attach_shows_the_builders_history_and_a_lost_one_starts_afresh_once(bench, real, terminal):
    model = real("claude")
    bench.configure({"shell": {"builderHarness": "claude"}})
    model.script = [
        [Shell(FIX), "The fence is half painted. <signal>BLOCKED:which colour?</signal>"],
        ["Green it is."],
        ["I have the task."],
    ]
    bench.start("air", status=1)

    window = terminal("attach", "1")
    window.wait_for("The fence is half painted.")
    assert "already being run" in bench.porch("run", "1", status=1).err
    window.enter("Use green.")
    window.wait_for("Green it is.")
    assert leave_claude(window) == 0
    assert "Back in porch" in window.screen()
    assert "half painted" in model.requests[-1].text

    shutil.rmtree(bench.home / ".claude/projects")
    window = terminal("attach", "1")
    window.wait_for("I have the task.")
    assert leave_claude(window) == 0
    assert window.screen().count(LOST) == 1
    assert len(model.prompts) == 3
    assert "Answer 42" in model.prompts[2]


@pytest.mark.parametrize("earlier", [[["No plan yet."]], []], ids=["later", "first"])
def test_attach_takes_over_in_mid_turn_and_the_run_goes_on(bench, real, terminal, earlier):
    model = real("claude")
    bench.configure({"shell": {"builderHarness": "claude"}})
    model.script = [
        *earlier,
        [Shell("echo half a plan"), Hang()],
        ["<signal>BLOCKED:which colour?</signal>"],
    ]
    running = bench.spawn("run", "1", "--task", "Answer 42")
    until(model.hanging.is_set)

    window = terminal("attach", "1")
    window.wait_for("Answer 42")
    running.wait()
    window.enter("/exit")
    window.wait_for("Answer the builder")
    window.tmux("send-keys", "Enter")
    assert window.status() == 1
    assert "half a plan" in "".join(model.requests[-1].results)


def test_dev_has_the_terminal_in_the_worktree_until_ctrl_c(bench, terminal):
    serve = "echo serving $PWD; read line; echo heard $line; exec sleep 600"
    server = f"""sh -c 'echo $$ > "{bench.top}/pid"; {serve}'"""
    bench.configure({"worktree": {"devCommand": f"test -t 0 && {server}; true"}})
    bench.start()
    window = terminal("dev", "1")
    window.wait_for(f"serving {bench.worktree()}")
    window.enter("reload")
    window.wait_for("heard reload")
    window.tmux("send-keys", "C-c")
    assert window.status() == 130
    until(lambda: not alive((bench.top / "pid").read_text()))
    assert bench.porch("pending", "--json").json()[0]["gate"] == "plan-approval"
