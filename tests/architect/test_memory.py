import re
from datetime import date

import pytest

BY_HAND = """\
# North architect

> You look after the café's billing. On resume, read the open loops.

## Current state (2025-03-09)

Waiting for plan 12.

## Open loops

- Ask about refunds.

## Standing rules

No release on a Friday.

## 2025-03-09 — plan requested

Started builder 12.

## 2025-03-01 — set-up

Chose the queue.
"""


def save(
    bench, state="Waiting for the plan.", log="Started 12.", name="north", status=0, **options
):
    return bench.porch("memory", "save", name, "--log", log, stdin=state, status=status, **options)


def show(bench):
    return bench.porch("memory", "show", "north").out


def read(bench, name="north.md"):
    return (bench.root / "codev/state" / name).read_text()


def test_a_save_replaces_the_state_and_adds_one_entry(bench):
    save(bench, "First state.", "First entry.")
    save(bench, "Second state.", "Second\nentry.")
    head = "# Architect north\n\n## Current state\n\nSecond state.\n\n## Log\n\n"
    first, second = (f"- {date.today()}: {word} entry.\n" for word in ("First", "Second"))
    assert read(bench) == head + first + second
    assert show(bench) == head + second
    assert "First state." in read(bench, "north.archive.md")


def test_an_architect_needs_no_name_and_no_git_identity_and_writes_to_the_main_checkout(bench):
    bench.start()
    (bench.home / ".gitconfig").unlink()
    options = {
        "env": {"PORCH_ROLE": "architect", "PORCH_ARCHITECT_NAME": "north"},
        "cwd": bench.worktree(),
    }
    bench.porch("memory", "save", "--log", "Began.", stdin="Reading.", **options)
    assert "Reading." in read(bench)
    assert "Reading." in bench.porch("memory", "show", **options).out


def test_git_ignores_memories_and_not_threads_which_are_no_architects(bench):
    save(bench, "One.")
    save(bench, "Two.")
    save(bench, name="south")
    bench.write("codev/state/pir-1_thread.md", "A turn.\n")
    assert bench.git("status", "--porcelain", "-uall") == "?? codev/state/pir-1_thread.md"
    assert "with a memory: north, south." in bench.porch("memory", "show", "main", status=1).err


def test_many_saves_stay_on_one_screen_and_lose_nothing(bench):
    for number in range(70):
        save(bench, f"State {number}.\n" + "A line.\n" * 20, f"Entry {number}.")
    kept, archive = read(bench), read(bench, "north.archive.md")
    assert len(kept.splitlines()) == 60
    assert re.findall(r"Entry (\d+)", archive + kept) == re.findall(r"State (\d+)", archive + kept)
    assert re.findall(r"Entry (\d+)", archive + kept) == [str(number) for number in range(70)]


@pytest.mark.parametrize(
    "written",
    [
        BY_HAND,
        "\ufeff" + BY_HAND.replace("\n", "\r\n"),
        BY_HAND.replace("## Current state", "##  CURRENT   STATE:").replace(
            "## Open loops", "##Open Loops "
        ),
        BY_HAND.replace("## Current state", "## **Current\u00a0State** / focus"),
        BY_HAND.replace("2025-03-0", "2025/3/"),
    ],
    ids=["clean", "windows", "case-and-spacing", "emphasis", "slashes"],
)
def test_a_file_written_by_hand(bench, written):
    bench.write("codev/state/north.md", written)
    shown = show(bench)
    assert shown.startswith("# North architect\n")
    for text in (
        "café's billing",
        "Waiting for plan 12.",
        "refunds",
        "Friday",
        "Started builder 12.",
    ):
        assert text in shown
    assert "Chose the queue." not in shown

    save(bench, "Plan 12 is approved.", "Approved 12.")
    kept, shown = read(bench), show(bench)
    assert re.search(
        r"café.*## Current state\n\nPlan 12 is approved.\n\n## Standing rules.*queue",
        kept,
        re.DOTALL,
    )
    assert "Approved 12." in shown
    assert "Started builder 12." not in shown
    for text in ("Waiting for plan 12.", "refunds"):
        assert text not in kept
        assert text in read(bench, "north.archive.md")


@pytest.mark.parametrize(
    "log",
    [
        "## History\n- **2025-03-01** older\n- **2025-03-09** newer\n  and more",
        "## Log\n* 2025-03-09: newer\n  and more\n* 2025-03-09: older\n* 2025-03-01: older",
        "## Session log\n### 2025-03-01\nolder\n### Session 2025-03-09 14:00\nnewer\n"
        "- 2025-01-01: and more",
        "# 2025-03-01\nolder\n# 2999-01-01\nnewer\n### Current state\nand more",
    ],
)
@pytest.mark.parametrize("top", ["# Billing architect\n", "# Current state\nStale.\n"])
def test_logs_in_other_forms(bench, top, log):
    bench.write("codev/state/north.md", f"{top}{log}\n")
    assert re.findall("older|newer|and more", show(bench)) == ["newer", "and more"]
    save(bench, "Fresh.", "latest")
    assert re.findall("Stale|Fresh|older|newer|latest", show(bench)) == ["Fresh", "latest"]
    assert all(line in read(bench) for line in log.split("\n"))


def test_free_text_is_shown_whole_and_kept(bench):
    text = (
        "# north architect, state (v3, 2025-03-09)\n# 1. MONITORS: none\n"
        "# 2. QUEUED: 12, then 13\nBe brief.\n"
    )
    bench.write("codev/state/north.md", text)
    assert show(bench) == text
    save(bench)
    assert read(bench).startswith(text)


def test_headings_and_dates_in_a_state_stay_inside_it(bench):
    bench.write("codev/state/north.md", "# North\n## How to resume\nThe old way.\n")
    state = (
        "## Current state\nBusy.\n# How to resume\nThe new way.\n## Log\n- 2025-01-01: due\n"
        "```sh\n# a comment\n```"
    )
    save(bench, state)
    assert re.findall("Current state|old way|new way|due|\n# a comment", show(bench)) == [
        *("Current state", "new way", "due", "\n# a comment")
    ]
    save(bench, "Idle.")
    assert re.findall("Busy|way|due|Idle", read(bench)) == ["Idle"]


@pytest.mark.parametrize(
    "secret",
    [
        "ghp_" + "a1B2" * 9,
        "github_pat_" + "11AB" * 8,
        "sk-ant-api03-" + "x" * 30,
        "sk-" + "Ab3d" * 10,
        "AKIA" + "ABCD" * 4,
        "xoxb-" + "1234567890-abcdefghij",
        "-----BEGIN OPENSSH " + "PRIVATE KEY-----",
        "postgres://app:" + "letmein@db.example.invalid/app",
        "DB_PASSWORD=" + "correct4horse",
        '"api_key": "' + 'abcd1234efgh"',
        "Authorization: Bearer " + "abcd1234" * 3,
        "a-plain-looking-value",
    ],
)
def test_a_secret_is_refused_and_not_repeated(bench, secret):
    bench.write("codev/state/north.md", BY_HAND)
    for arguments in ({"state": f"Fine.\nUse {secret} here."}, {"log": f"Got {secret}"}):
        ran = save(bench, **arguments, status=1, env={"ACME_TOKEN": "a-plain-looking-value"})
        assert "seems to hold a secret" in ran.err
        assert secret not in ran.text
    assert read(bench) == BY_HAND


def test_talk_about_secrets_is_no_secret(bench):
    state = (
        "The token: expired. Set GH_TOKEN=$TOKEN; password: see the vault; api_key=<yours>.\n"
        "Branch builder/task-1234-risk-assessment-for-sk-learn-models-v2 at "
        "3f2a9c1d5e7b3f2a9c1d5e7b3f2a9c1d5e7b3f2a.\n"
        "https://example.invalid:8443/a@b, ssh://git@example.invalid/x, max tokens: 200000, "
        "npm_config_offline"
    )
    save(bench, state)
    assert state in read(bench)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"state": "A line.\n" * 81}, "81 lines"),
        ({"state": "x" * 8001}, "8,001 characters"),
        ({"state": "x" * 3_000_000}, "larger than the limit"),
        ({"log": "word " * 300}, "log entry is too long"),
        ({"state": " \n"}, "state is empty"),
        ({"log": ""}, "log entry is empty"),
        ({"state": "```\nopen"}, "never closed"),
        ({"log": "caf\udce9"}, "not UTF-8"),
    ],
)
def test_unfit_input_leaves_the_file_whole(bench, arguments, reason):
    bench.write("codev/state/north.md", BY_HAND)
    assert reason in save(bench, **arguments, status=1).err
    assert read(bench) == BY_HAND


def test_nothing_is_pruned_unless_it_is_archived(bench):
    bench.write("codev/state/north.md", BY_HAND)
    (bench.root / "codev/state/north.archive.md").mkdir()
    assert "north.archive.md" in save(bench, status=1).err
    assert read(bench) == BY_HAND


def test_a_memory_cannot_drive_the_terminal(bench):
    bench.write("codev/state/north.md", "Before \x1b]0;title\x07 after\n")
    assert show(bench) == "Before ⟦U+001B⟧]0;title⟦U+0007⟧ after\n"
