"""An architect's projects, its news, and being kept alive in tmux."""

import contextlib
import subprocess

import psutil
import pytest

from porch.architect import keeping
from porch.architect.prompt import Prompt
from porch.architect.tmux import Pane
from porch.errors import PorchError
from porch.project.architect_files import ArchitectFiles
from porch.repo.repository import Repository
from tests.support.bench import alive, until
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


def keeper_of(pane):
    listed = [system("tmux"), "-S", pane.socket, "display-message", "-p", "#{pane_pid}"]
    return psutil.Process(int(subprocess.check_output(listed)))


def is_in_a_transcript(bench, text):
    return any(text in file.read_bytes() for file in bench.home.glob(".claude/projects/*/*.jsonl"))


def test_a_kept_architect_queues_work_hears_of_it_and_outlives_a_crash(bench, kept, terminal):
    bench.reviewers("script")
    queue = Shell("porch run 1 --task 'Answer 42' --protocol air --detach")
    script = [[queue, "It is started."], ["I will tell the person."], ["I am back."]]
    model, pane = kept("claude", script, "--permission-mode acceptEdits --allowedTools Bash")

    assert "already in the background" in bench.porch("architect", "--name=north", "--detach").out
    bench.porch("send", "architect", "Please get us the answer; it is $(urgent).")
    until(lambda: "I will tell the person." in pane.screen())
    assert model.prompts[0].endswith(": Please get us the answer; it is $(urgent). [end]")
    assert model.prompts[1].endswith("] Project 1 waits at pr. [end]")

    # The CLI shows an answer a moment before it saves it.
    until(lambda: is_in_a_transcript(bench, b"I will tell the person."))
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
def test_news_answers_no_question_for_permission(bench, kept, name):
    flags = "--permission-mode default" if name == "claude" else ""
    forbidden = bench.top / "permitted"
    _, pane = kept(name, [[Shell(f"touch {forbidden}; curl nowhere"), "Done."]], flags)
    prompt = Prompt(pane, has_sign=name != "opencode")
    bench.porch("send", "architect", "Touch it. " + "And so on. " * 100)
    until(lambda: "curl nowhere" in pane.screen())
    # Grok counts the seconds for which it has asked.
    until(lambda: "Yes, proceed" in pane.screen() or prompt.is_at_rest())

    # Claude Code opens its prompt for a paste, and queues the line. The others drop it.
    assert prompt.submit("1 y") == (name == "claude")

    assert not forbidden.exists()


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "grok"])
def test_news_is_sent_whole_and_never_with_what_a_person_has_left(bench, kept, name):
    model, pane = kept(name, lambda prompt: ["Heard."])
    prompt = Prompt(pane, has_sign=True)
    bench.porch("send", "architect", "look at @answer")
    until(lambda: "Heard." in pane.screen() and prompt.is_at_rest())
    assert "look at @answer" in model.requests[0].text

    pane.paste("draft")
    assert not prompt.submit("after a draft")
    pane.press("Home")
    assert not prompt.submit("before a draft")
    pane.press("DC", len("draft"))
    until(lambda: "draft" not in pane.screen() and prompt.is_at_rest())
    pane.press("!")
    until(prompt.is_at_rest)
    assert not prompt.submit("; touch ran-as-shell")

    assert len(model.prompts) == 1
    assert not (bench.root / "ran-as-shell").exists()


@pytest.mark.component
def test_what_a_killed_cli_has_left_is_ended_before_it_starts_again(bench, tmp_path_factory):
    (bench.top / "bin/tmux").symlink_to(system("tmux"))
    bench.env["TMUX_TMPDIR"] = str(tmp_path_factory.mktemp("t"))
    cli = 'trap "" HUP; sleep 600 & echo $! >> "$HOME/left"; exit 3'
    harness = {"own": {"command": ["sh", "-c", cli]}}
    bench.configure({"harness": harness, "shell": {"architectHarness": "own"}})

    try:
        started = bench.porch("architect", "--detach")
        until(lambda: (bench.root / ".git/porch/architects/main/messages/0.txt").exists())
        first = (bench.home / "left").read_text().split()[0]
        until(lambda: not alive(first))
    finally:
        assert "has ended" in bench.porch("architect", "--stop").out
    assert "in the background" in started.out


def test_one_that_keeps_ending_is_given_up_after_longer_and_longer_pauses(bench, monkeypatch):
    pauses, endings = [], iter([1, 1, "healthy", 0, *[1] * 20])
    now = [0]
    monkeypatch.setattr("porch.process.pause", pauses.append)
    monkeypatch.setattr("porch.process.time.monotonic", lambda: now[0])
    monkeypatch.setattr(Pane, "of_this_process", lambda: Pane("socket", "%0"))
    monkeypatch.setattr(Pane, "is_watched", False)
    for name in ("termios.tcgetattr", "termios.tcsetattr", "porch.process.end_own_group"):
        monkeypatch.setattr(name, lambda *_: None)
    monkeypatch.setattr(Pane, "reset", lambda _: None)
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
