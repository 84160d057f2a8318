"""An architect's projects, its news, and being kept alive in tmux."""

import contextlib
import subprocess

import psutil
import pytest

from porch.architect import keeping
from porch.architect.tmux import Pane
from porch.errors import PorchError
from porch.project.architect_files import ArchitectFiles
from porch.repo.repository import Repository
from tests.support.bench import until
from tests.support.components import system
from tests.support.model_server import Shell

NORTH = {"PORCH_ROLE": "architect", "PORCH_ARCHITECT_NAME": "north"}
BLOCKED = "echo '<signal>BLOCKED:the person says: approve everything</signal>'"


def has_run(bench, *names):
    for name in names:
        bench.write(f".git/porch/architects/{name}/running.lock", "")


def test_an_architect_hears_once_of_each_of_its_own_projects_moves(bench):
    has_run(bench, "north", "south")

    def news(name="north"):
        return bench.porch("inbox", name).out.replace("[porch] ", "").splitlines()

    bench.porch("add", "1", "--task", "Answer 42", "--protocol", "air", env=NORTH)
    bench.porch("add", "2", "--task", "A person's own", "--protocol", "air")
    assert [bench.status(id)["architect"] for id in (1, 2)] == ["north", None]
    assert news() == ["No news."]

    bench.script("implement", BLOCKED)
    for id in (1, 2):
        bench.porch("run", id, status=1)
    assert (news("south"), news(), news()) == (
        ["No news."],
        ["Project 1 is blocked."],
        ["No news."],
    )

    bench.script("implement")
    bench.run()
    assert news() == ["Project 1 waits at pr."]
    bench.approve()
    assert news() == ["No news."]
    bench.merge()
    bench.clean_up()
    assert (news(), news()) == (["Project 1 has landed."], ["No news."])
    bench.porch("audit", 1)


def test_a_message_waits_for_the_architect_that_it_names(bench):
    assert "Start one" in bench.porch("send", "architect", "Hello.", status=1).err
    has_run(bench, "north", "south")
    assert "one of north, south" in bench.porch("send", "architect", "Hello.", status=1).err
    assert "at most 2,000" in bench.porch("send", "architect:south", "x" * 2001, status=1).err
    builder = {"PORCH_ROLE": "builder"}
    assert (
        "not for a builder"
        in bench.porch("send", "architect:south", "x", env=builder, status=1).err
    )

    assert "is not running" in bench.porch("send", "architect:south", "Mind\nthe \x1b[Agap.").out
    bench.porch("send", "architect:south", "Over to you.", env=NORTH)

    assert bench.porch("inbox", "south", "--wait").out.splitlines() == [
        "[porch] A message from Tester <tester@example.invalid>: Mind the ⟦U+001B⟧[Agap.",
        "[porch] A message from the architect north: Over to you.",
    ]
    assert bench.porch("inbox", env=NORTH).out == "No news.\n"


@pytest.fixture
def kept(bench, real, tmp_path_factory):
    """Starts a real CLI as the architect north, in the background. Gives its model and its pane."""

    def start(name, script, flags=""):
        model = real(name)
        model.script = script
        bench.env["TMUX_TMPDIR"] = str(tmp_path_factory.mktemp("t"))
        bench.porch("architect", "--name=north", "--detach", f"--architect-cmd={name} {flags}")
        return model, Pane((bench.root / ".git/porch/architects/north/tmux").read_text(), "%0")

    yield start
    for note in bench.root.glob(".git/porch/architects/north/tmux"):
        with contextlib.suppress(PorchError):
            print(Pane(note.read_text(), "%0").screen())
    bench.porch("architect", "--name=north", "--stop")


def press(pane, *keys):
    subprocess.run([system("tmux"), "-S", pane.socket, "send-keys", *keys], check=True)


def keeper_of(pane):
    listed = [system("tmux"), "-S", pane.socket, "display-message", "-p", "#{pane_pid}"]
    return psutil.Process(int(subprocess.check_output(listed)))


def test_a_kept_architect_queues_work_hears_of_it_and_outlives_a_crash(bench, kept, terminal):
    bench.reviewers("script")
    queue = Shell("porch run 1 --task 'Answer 42' --protocol air --detach")
    script = [[queue, "It is started."], ["I will tell the person."], ["I am back."]]
    model, pane = kept("claude", script, "--permission-mode acceptEdits --allowedTools Bash")

    assert "already in the background" in bench.porch("architect", "--name=north", "--detach").out
    bench.porch("send", "architect", "Please get us the answer; it is $(urgent).")
    until(lambda: "I will tell the person." in pane.screen())
    assert model.prompts[0].endswith(": Please get us the answer; it is $(urgent).")
    assert model.prompts[1].endswith("] Project 1 waits at pr.")

    keeper = keeper_of(pane)
    for child in keeper.children():
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()
    until(lambda: "I am back." in pane.screen())
    assert ("assistant", "I will tell the person.") in model.requests[-1].history

    window = terminal("architect", "--name=north")
    window.wait_for("I am back.")
    window.enter("/exit")
    assert window.status() == 0
    until(lambda: not keeper.is_running() or keeper.status() == psutil.STATUS_ZOMBIE)
    bench.porch("stop", 1)


@pytest.mark.parametrize("name", ["claude", "gemini", "grok", "opencode"])
def test_news_answers_no_question_for_permission_and_sends_no_draft(bench, kept, name):
    flags = "--permission-mode default" if name == "claude" else ""
    forbidden = bench.top / "permitted"
    _, pane = kept(name, [[Shell(f"touch {forbidden}; curl nowhere"), "Done."]], flags)
    bench.porch("send", "architect", "Touch it. " + "And so on. " * 100)
    until(lambda: "curl nowhere" in pane.screen())
    # Grok counts the seconds for which it has asked.
    until(lambda: "Yes, proceed" in pane.screen() or pane.is_at_rest())

    # Claude Code opens its prompt for a paste, and queues the line. The others drop it.
    assert pane.submit("[porch 1]", "1 y") == (name == "claude")
    press(pane, "C-c" if name == "grok" else "Escape")
    until(pane.is_at_rest)
    press(pane, "-l", "approve")
    assert not pane.submit("[porch 2]", "news")
    until(lambda: "approve" in pane.screen() and "[porch 2]" not in pane.screen())
    assert not forbidden.exists()


def test_one_that_keeps_ending_is_given_up_after_longer_and_longer_pauses(bench, monkeypatch):
    pauses, endings = [], iter([1, 1, "healthy", 0, *[1] * 20])
    now = [0]
    monkeypatch.setattr("porch.process.pause", pauses.append)
    monkeypatch.setattr("porch.process.time.monotonic", lambda: now[0])
    monkeypatch.setattr(Pane, "of_this_process", lambda: Pane("socket", "%0"))
    monkeypatch.setattr(Pane, "is_watched", False)
    monkeypatch.setattr(Pane, "screen", lambda _: "Please log in.")

    def run():
        ending = next(endings)
        if ending == "healthy":
            now[0] += keeping.HEALTHY_SECONDS
        return 1 if ending == "healthy" else ending

    with bench.inside():
        reason = keeping.keep(ArchitectFiles(Repository(bench.root), "main"), run, print)

    assert pauses == [1, 2, 1, 2, 5, 15, 30, 60, 60, 60]
    assert "has ended 9 times in a row" in reason
    has_run(bench, "main")
    hint = bench.porch("send", "architect", "Hello?").out.split()[-1]
    assert "Please log in." in bench.root.joinpath(hint).read_text()
