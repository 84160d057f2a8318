"""Secrets and large files reach no commit that leaves the machine, and no record or log."""

import subprocess

import pytest

from porch.actions.allow import allow
from porch.actions.caller import Caller
from porch.errors import Refused
from porch.project import leaks
from porch.project.project import find_project
from tests.support.bench import FIX, FLAG, REVIEW, TASK
from tests.support.tokens import Tokens

COMMIT = "git add -A; git commit -qm"
LARGE = "head -c 3000 /dev/zero > dump.bin"
SMALL_LIMIT = {"porch": {"leaks": {"maxFileMegabytes": 0.002}}}


@pytest.fixture
def tokens(request):
    """Each test has its own, since a process masks a secret that it has once found."""
    return Tokens(request.node.name)


@pytest.fixture
def token(tokens):
    return tokens.github()


def all_objects(repository):
    command = ["git", "-C", repository, "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode("latin-1")


def history(bench, ref="HEAD"):
    return bench.git("log", "-p", "--text", ref, cwd=bench.worktree())


def concerns(bench):
    def view(workspace):
        project = find_project(workspace, "1")
        return [leak[:2] + leak[3:] for leak in leaks.concerns(project, project.state())]

    return bench.view(view)


def private_texts(bench):
    files = (bench.root / ".git/porch").rglob("*")
    return "".join(file.read_text("latin-1") for file in files if file.is_file())


def test_the_builder_takes_a_secret_out_and_nothing_keeps_it(bench, token):
    remote = bench.add_remote()
    add = f"{FIX}; printf '\\nTOKEN={token}\\n' > settings.env"
    say = f"echo 'I use {token}.'; echo 'COMMIT: feat: use {token}'"
    bench.script("implement", f"{add}; {say}", "rm settings.env")

    bench.start_project("air")

    assert "a secret (github-pat) in settings.env:2" in bench.prompt("implement", 2)
    assert token not in bench.prompt("implement", 2) + repr(bench.notices)
    assert token not in all_objects(remote) + history(bench) + private_texts(bench)
    assert "I use [secret]." in all_objects(remote)
    assert bench.where() == ("pr", "waiting")
    assert concerns(bench) == []


@pytest.mark.parametrize("record", ["base", "aside"])
def test_what_an_agent_committed_and_removed_is_dropped(bench, token, record):
    bench.configure({"porch": {"record": record, **SMALL_LIMIT["porch"]}})
    remote = bench.add_remote()
    bench.script(
        "implement",
        f"{FIX}; echo '# {token}' >> answer.sh; {LARGE}; {COMMIT} 'Add {token}'; "
        f"{FIX}; rm dump.bin; {COMMIT} Tidy",
    )

    bench.reach(None, "air")
    subjects = bench.subjects()
    bench.merge()

    assert subjects[1:3] == ["Add [secret]", "Tidy"]
    assert token not in all_objects(remote) + history(bench, "main")
    assert "dump.bin" not in bench.git("rev-list", "--objects", "main", "--remotes")
    assert bench.git("show", "main:answer.sh") == "echo 42"
    assert token in bench.git("log", "-p", "--glob=refs/porch-salvage/*")
    assert bench.audit().gaps == []
    assert {(kind, state) for kind, _, state in concerns(bench)} == {
        ("secret", "dropped"),
        ("large-file", "dropped"),
    }


def test_a_secret_that_stays_blocks_the_project_until_a_person_allows_it(bench, tokens):
    token = tokens.github()
    remote = bench.add_remote()
    bench.script("implement", f"{FIX}; echo {token} > 'a sample'; {COMMIT} Add; true")

    standing = bench.start_project("air", ends="blocked")

    assert "porch allow 1 'a sample'" in standing.reason
    assert token not in all_objects(remote)
    assert "3 attempts failed" in all_objects(remote)
    assert concerns(bench) == [("secret", "a sample", "present")]
    diff = bench.view(lambda workspace: find_project(workspace, "1").state().content.diff())
    assert "+[secret]" in diff

    with pytest.raises(Refused, match="not for a builder"):
        bench.act(allow, "1", ["a sample"], caller=Caller("agent", "flag"))
    assert "not a terminal" in bench.porch("allow", "1", "a sample", status=1).text
    assert "a sample" in bench.porch("allow", "1", "answer.sh", FLAG, status=1).text
    assert bench.act(allow, "1", ["a sample"], confirm=lambda shown: False).allowed == []
    bench.porch("allow", "1", "./a sample", FLAG)
    bench.run()

    assert bench.turns().count("implement") == 3
    assert bench.where() == ("pr", "waiting")
    assert token in all_objects(remote)
    assert token not in bench.record_path().read_text()
    assert bench.record()["leaks"][0]["by"] == "Tester <tester@example.invalid>"
    assert concerns(bench) == [("secret", "a sample", "allowed")]

    bench.write("a sample", tokens.github(), bench.worktree())
    assert ("secret", "a sample", "present") in concerns(bench)


def test_a_secret_that_only_its_file_shows_is_masked_in_the_reply(bench, tokens):
    key = tokens.text(40)
    credentials = f"aws_access_key_id = {tokens.aws_id()}\\naws_secret_access_key = {key}\\n"
    turn = f"{FIX}; printf '{credentials}' > credentials; echo 'I wrote {key} down.'"
    bench.script("implement", turn, "rm credentials")

    bench.start_project("air")

    assert key not in history(bench) + private_texts(bench)
    assert "I wrote [secret] down." in bench.log()


def test_words_of_people_checks_and_reviewers_are_masked(bench, token):
    remote = bench.add_remote()
    printing = f"echo 'echo {token[:9]}\"\"{token[9:]}; exit 1' > tests/test_loud.sh"
    bench.script("implement", f"{FIX}; {printing}", "rm tests/test_loud.sh")
    finding = f"echo '- [minor] answer.sh:1 Not {token}.'; echo 'VERDICT: COMMENT'"
    bench.script("reviewer", finding)

    bench.run(protocol="air", task=f"{TASK} with {token}")
    bench.send(f"Try {token}")

    assert "[secret]" in bench.prompt("implement", 2)
    assert token not in all_objects(remote) + bench.log() + repr(bench.pull_request())
    record = bench.record()
    assert record["reviews"][0]["opinions"][0]["findings"][0]["text"] == "Not [secret]."
    assert record["subject"] == f"{TASK} with [secret]"


def test_what_the_base_has_or_the_settings_allow_is_no_find(bench, tokens):
    bench.configure({"porch": {"leaks": {"maxFileMegabytes": 0.002, "allowPaths": "samples/**"}}})
    bench.commit({"old.env": f"{tokens.github()}\n", "big": "1" * 3000, "moved": "2" * 3000})
    bench.add_remote()
    bench.script(
        "implement",
        f"{FIX}; echo more >> old.env; cp old.env copy.env; echo more >> big; mv moved elsewhere; "
        f"mkdir samples; echo {tokens.github()} > samples/token",
    )

    bench.start_project("air")

    assert bench.turns().count("implement") == 1
    assert "leaks" not in bench.record()


def test_a_secret_that_was_pushed_must_be_revoked_before_the_merge(bench, token):
    bench.add_remote()
    bench.reach("pr", "air")
    worktree = bench.worktree()
    bench.commit({"settings.env": token}, worktree)
    (worktree / "settings.env").unlink()
    bench.commit({}, worktree)
    bench.git("push", "-q", "origin", "HEAD", cwd=worktree)

    bench.approve_gate()

    assert "must be revoked" in bench.told("warning")
    assert concerns(bench) == [("secret", "settings.env", "present")]
    with pytest.raises(Refused, match="must be revoked"):
        bench.merge()
    assert token not in history(bench, "main")

    bench.act(allow, "1", ["settings.env"])
    bench.merge()
    assert bench.git("show", "main:answer.sh").startswith("echo 42")


def test_a_local_merge_drops_what_was_committed_after_the_approval(bench, token):
    bench.reach(None, "air")
    worktree = bench.worktree()
    bench.commit({"settings.env": token}, worktree)
    (worktree / "settings.env").unlink()
    bench.commit({}, worktree)

    bench.merge()

    assert token not in history(bench, "main")
    assert bench.audit().gaps == []


def test_a_persons_own_commits_are_refused_and_not_rewritten(bench, token):
    remote = bench.add_remote()
    bench.git("switch", "-qc", "mine")
    bench.init("air")
    bench.commit({"answer.sh": "echo 42\n", "settings.env": token})

    with pytest.raises(Refused, match=r"The work holds a secret .* settings\.env:1"):
        bench.done()

    (bench.root / "settings.env").unlink()
    bench.commit()
    head = bench.git("rev-parse", "HEAD")
    with pytest.raises(Refused, match="porch does not rewrite them"):
        bench.done()
    bench.send("Go on")

    assert "mine is not pushed" in bench.told("warning")
    assert token not in all_objects(remote)
    assert bench.git("rev-parse", "HEAD^") == head


def test_a_planner_on_the_base_is_refused_and_its_notes_are_masked(bench, token):
    bench.init("air")
    bench.write("answer.sh", f"echo 42 # {token}\n")
    thread = bench.write("codev/state/air-1_thread.md", f"I use {token}.\n")

    with pytest.raises(Refused, match=r"answer\.sh:1"):
        bench.done()
    bench.write("answer.sh", "echo 42\n")
    bench.done()

    assert "I use [secret]." in thread.read_text()
    assert token not in history(bench)


def test_a_document_is_scanned_like_code(bench, token):
    remote = bench.add_remote()
    write = 'write review.md; echo {} >> "$PORCH_ARTIFACT"'
    bench.script("pr", write.format(token), write.format("Clean."))

    bench.start_project("air")

    assert "a secret (github-pat) in codev/reviews/" in bench.prompt("pr", 2)
    assert bench.document("reviews").read_text() == f"{REVIEW}Clean.\n"
    assert token not in all_objects(remote)


def test_a_secret_in_the_name_of_a_file_is_not_pushed(bench, token):
    remote = bench.add_remote()
    add = f"{FIX}; touch cache-{token}.txt; {COMMIT} 'Add a cache'"
    bench.script("implement", add, "rm cache-*")

    bench.start_project("air")

    assert "(github-pat) in the name of cache-[secret].txt" in bench.prompt("implement", 2)
    assert token not in all_objects(remote)
    assert bench.where() == ("pr", "waiting")
