"""A team's names for branches, commits and pull requests, and its hooks' rules for messages."""

import pytest

from porch.errors import PorchError
from porch.project import conventions
from tests.support.bench import FIX, TASK, until

CONVENTIONAL = r"head -1 $1 | grep -Eq '^(feat|fix|docs|chore)(\([a-z]+\))?: [^A-Z].*[^.]$'"
TICKET = "head -1 $1 | grep -Eq '^ABC-[0-9]+ ' || { echo name a ticket; exit 1; }"


def hook(bench, name, text):
    bench.write(f".git/hooks/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)


def agree(bench, **keys):
    bench.configure({"porch": {"conventions": keys}})


def messages(bench, revisions):
    listing = bench.git("log", "--reverse", "-z", "--format=%B", revisions)
    return [message for message in listing.split("\0") if message]


def land(bench):
    """Take an AIR to the base, and return the message of each commit that the base gains."""
    before = bench.git("rev-parse", "main")
    bench.reach(None, "air")
    bench.merge()
    return messages(bench, f"{before}..main")


def test_every_name_follows_the_conventions_through_a_whole_life(bench):
    agree(
        bench,
        branch="{{type}}/ABC-{{id}}-{{slug}}",
        commit="ABC-{{id}} {{subject}}\n\nRefs: {{protocol}}/{{phase}}",
        recordCommit="ABC-{{id}} record: {{subject}}",
        title="ABC-{{id}}: {{subject}}",
    )
    bench.add_remote()

    gained = land(bench)

    assert bench.standing().branch == "feat/ABC-1-answer-42"
    assert bench.worktree() == bench.root / ".builders/air-1"
    assert bench.pull_request().title == "ABC-1: Answer 42"
    assert gained[0].startswith("ABC-1 record: init air\n")
    assert gained[1].startswith("ABC-1 answer 42\n\nRefs: air/implement\nPorch-Project: 1\n")
    assert "ABC-1 record:" not in bench.pull_request().body
    assert (bench.root / "codev/state/air-1_thread.md").exists()
    assert bench.clean_up().outcome == "branch deleted"
    assert bench.audit().gaps == []


def test_another_clone_goes_on_from_a_branch_of_any_name(bench):
    agree(bench, branch="{{slug}}")
    remote = bench.add_remote()
    bench.reach("pr", "air")
    clone = bench.top / "clone"
    bench.git("clone", "-q", remote, clone)

    assert "waiting" in bench.porch("list", cwd=clone).out
    bench.porch("approve", 1, "--a-human-explicitly-approved-this", cwd=clone)

    assert bench.git("branch", "--show-current", cwd=clone / ".builders/air-1") == "answer-42"
    assert "gate-approved" in bench.git("log", "-1", "--format=%s", "answer-42", cwd=remote)


def test_projects_with_one_name_get_two_branches_and_can_build_on_each_other(bench):
    agree(bench, branch="work/{{slug}}")
    bench.reach(None, "air")
    bench.script("implement", "echo more > more.txt")
    bench.run("2", protocol="air", task=TASK, base="work/answer-42")
    bench.go_on(None, "2")

    assert bench.standing("2").branch == "work/answer-42-2"
    with pytest.raises(PorchError, match="builds on project 1"):
        bench.merge("2")
    bench.merge("1")
    bench.merge("2")
    assert (bench.root / "more.txt").exists()


def test_a_hook_that_wants_conventional_commits_gets_them_and_that_is_said_once(bench):
    hook(bench, "commit-msg", CONVENTIONAL)
    bench.script("implement", f"{FIX}; echo 'COMMIT: fix(answer): Give 42.'")

    bench.start_project("air")
    assert bench.told("step").count("Conventional Commits") == 1
    bench.approve_gate()
    bench.merge()

    assert bench.turns() == ["implement", "pr", "reviewer"]
    assert bench.pull_request().title == "fix(answer): answer 42"
    for message in messages(bench, "main")[1:]:
        assert message.startswith(("chore(porch): 1 ", "fix: give 42\n", "docs: ", "fix(answer): "))
    bench.script("implement", "echo more > more.txt")
    bench.run("2", protocol="air", task="More")
    assert "Conventional Commits" not in bench.told("step")


def test_a_convention_without_chore_is_met_and_leaves_nothing_to_save(bench):
    hook(bench, "commit-msg", "head -1 $1 | grep -Eq '^(feat|fix|docs): '")

    assert land(bench)[0].startswith("docs: 1 init air\n")
    assert bench.clean_up().saves == []


def test_a_rule_that_porch_cannot_guess_stops_the_run_before_any_turn(bench):
    hook(bench, "commit-msg", TICKET)
    remote = bench.add_remote()

    standing = bench.start_project("air", ends="blocked")

    assert "porch.conventions.commit" in standing.reason
    assert bench.told("output").count("name a ticket") == 1
    assert (bench.turns(), standing.status.attempts) == ([], 0)
    assert bench.git("branch", "--list", "builder/*", cwd=remote) == ""

    agree(bench, commit="ABC-{{id}} {{subject}}")
    bench.run()
    assert all(subject.startswith("ABC-1 ") for subject in bench.subjects())


def test_a_message_hook_whose_tool_is_missing_is_named(bench):
    hook(bench, "commit-msg", "commitlint --edit $1")

    standing = bench.start_project("air", ends="blocked")

    assert "commit-msg hook cannot run" in standing.reason
    assert bench.turns() == []
    assert bench.clean_up(abandon=True).outcome == "branch kept"


def test_every_commit_is_signed_and_has_the_sign_off_and_the_trailers_of_the_hooks(bench):
    key = bench.make_key("key")
    for name, value in {"gpg.format": "ssh", "user.signingKey": key, "commit.gpgSign": 1}.items():
        bench.git("config", name, value)
    hook(bench, "prepare-commit-msg", 'echo "Branch: $(git branch --show-current)" >> $1')
    hook(bench, "commit-msg", "grep -q '^Signed-off-by: Tester <' $1 && echo 'Change-Id: I1' >> $1")
    bench.reach(None, "air")
    bench.commit({"other.txt": "The base moves on.\n"})
    moved = bench.git("rev-parse", "main")

    bench.merge()

    gained = bench.git("rev-list", f"{moved}..main").split()
    assert len(gained) == 8
    for commit in gained:
        trailers = bench.git("log", "-1", "--format=%(trailers:only)", commit).split("\n")
        assert {"Change-Id: I1", "Branch: builder/air-1"} <= set(trailers)
        assert trailers.count("Signed-off-by: Tester <tester@example.invalid>") == 1
        assert "gpgsig " in bench.git("cat-file", "commit", commit)


def test_a_waiting_run_starts_no_agent_beside_the_hooks_of_an_approval(bench):
    hook(bench, "commit-msg", 'touch "$HOME/in-hook"; sleep 0.3; rm "$HOME/in-hook"')
    bench.script("implement", f'{FIX}; test ! -e "$HOME/in-hook" || touch "$HOME/beside"')
    bench.start_project()
    bench.spawn("run", 1, "--wait")
    until(lambda: "Waiting at plan-approval" in bench.log())

    bench.approve_gate()

    until(lambda: "Waiting at dev-approval" in bench.log())
    assert not (bench.home / "beside").exists()
    assert bench.warnings() == "no agent has reviewed this"


def test_porch_does_not_sign_off_where_it_is_told_not_to(bench):
    agree(bench, signOff=False)
    hook(bench, "commit-msg", "grep -q '^Signed-off-by: ' $1")

    bench.start_project("air", ends="blocked")

    assert bench.turns() == []


def test_a_key_that_stops_signing_is_for_the_person(bench):
    key = bench.make_key("key")
    for name, value in {"gpg.format": "ssh", "user.signingKey": key, "commit.gpgSign": 1}.items():
        bench.git("config", name, value)
    bench.script("implement", f"{FIX}; mv {key} {key}.away")

    standing = bench.start_project("air", ends="blocked")

    assert "Unlock the key" in standing.reason
    assert (bench.turns(), standing.status.attempts) == (["implement"], 0)
    key.with_suffix(".away").rename(key)
    bench.run(ends="waiting")
    assert bench.turns().count("implement") == 1


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"commit": "{{ticket}} {{subject}}"}, "{{ticket}} is not a variable"),
        ({"title": "{id}: x"}, "{id} is not a variable"),
        ({"branch": " "}, "empty"),
        ({"branch": "my work/{{id}}"}, "porch.conventions.branch gives 'my work/1'"),
        ({"branch": "--{{id}}"}, "porch.conventions.branch gives"),
        ({"branch": "main"}, "The branch main exists"),
    ],
)
def test_a_bad_template_is_named_and_starts_nothing(bench, keys, cause):
    agree(bench, **keys)
    before = bench.git_state()

    assert cause in bench.start("air", status=1).err
    assert bench.git_state() == before


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fix: x", "fix: x\n\nA: 1\n"),
        ("fix: x\r\n\r\nWhy.\r\n", "fix: x\n\nWhy.\n\nA: 1\n"),
        ("fix: x\n\nRefs: #2", "fix: x\n\nRefs: #2\nA: 1\n"),
        ("fix: x\n\nA: 1", "fix: x\n\nA: 1\n"),
    ],
)
def test_trailers_end_in_one_paragraph(text, expected):
    assert conventions.with_trailers(text, ["A: 1"]) == expected


def test_the_name_of_a_projects_folder_is_an_id(bench):
    bench.reach("pr", "air")
    turns = bench.turns()

    assert bench.status("1-answer-42")["id"] == "1"
    bench.porch("run", "1-answer-42")

    assert (bench.states(), bench.turns()) == ({"1": "waiting"}, turns)
