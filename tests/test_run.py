"""The main job: a task goes to a merged change."""

import json

import pytest

import porch
from tests.support.bench import BREAK, FIX, FLAG


def test_an_undisturbed_pir_tests_once_and_makes_five_record_commits(bench):
    bench.reach(None)

    subjects = bench.subjects()
    assert bench.test_runs == 1
    assert bench.turns() == ["plan", "implement", "review", "reviewer"]
    assert [it for it in subjects if it.startswith("chore(porch)")] == [
        "chore(porch): 1 init pir",
        "chore(porch): 1 plan-approval gate-approved",
        "chore(porch): 1 dev-approval gate-approved",
        "chore(porch): 1 pr gate-requested",
        "chore(porch): 1 pr gate-approved",
    ]
    assert "[PIR 1][Phase: implement] feat: answer 42" in subjects
    trailers = bench.git("log", "-1", "--grep=feat:", "--format=%(trailers)", "builder/pir-1")
    assert trailers.splitlines() == [
        "Porch-Project: 1",
        "Porch-Phase: implement",
        "Porch-Harness: script",
    ]
    assert (
        bench.git("status", "--porcelain")
        == bench.git("status", "--porcelain", cwd=bench.worktree())
        == ""
    )


@pytest.mark.parametrize("protocol", ["pir", "air", "bugfix"])
def test_the_finished_record_reaches_the_base_with_the_work(bench, protocol):
    bench.reach(None, protocol)
    worktree = bench.worktree()

    bench.porch("merge", 1)
    assert "already" in bench.porch("merge", 1).out
    bench.porch("cleanup", 1)

    assert (bench.root / "answer.sh").read_text().startswith("echo 42")
    assert bench.record()["phase"] == "verified"
    assert bench.where() == ("verified", "finished")
    assert not worktree.exists()
    assert bench.git("branch", "--list", "builder/*") == bench.git("status", "--porcelain") == ""
    assert "finished" in bench.porch("run", 1).out
    bench.commit({"answer.sh": "echo later work\n"})
    bench.porch("audit", 1)


def test_a_failing_test_goes_back_to_the_agent(bench):
    bench.script("implement", BREAK, FIX)

    ran = bench.start("air")

    assert "wanted 42" in ran.out
    assert "wanted 42" in bench.prompt("implement", 2)
    assert "wanted 42" not in bench.record_path().read_text()
    assert bench.where() == ("pr", "waiting")


def test_a_rejected_plan_is_reworked_and_the_difference_is_shown(bench):
    bench.start()

    bench.porch("reject", 1, "-m", "Mention the towel.")
    bench.porch("run", 1)

    assert "Mention the towel." in bench.prompt("plan", 2)
    assert bench.where() == ("plan", "waiting")
    shown = bench.porch("show", 1).out
    assert "Changed since plan-approval was rejected" in shown
    assert "-Turn 1.\n+Turn 2." in shown


def test_a_later_phase_is_told_the_task_the_plan_and_the_checks(bench):
    bench.reach("dev-approval")

    prompt = bench.prompt("implement")
    assert all(
        part in prompt for part in ("# Builder", "Answer 42", '"phase_1"', "`sh run-tests.sh`")
    )
    assert "{{" not in prompt


def test_three_failures_block_and_another_run_grants_three_more(bench):
    bench.script("implement", BREAK)

    assert "3 attempts failed" in bench.start("air", status=1).err
    assert bench.where() == ("implement", "blocked")
    bench.porch("run", 1, status=1)

    assert bench.turns() == ["implement"] * 6


@pytest.mark.parametrize(
    ("protocol", "phase"), [("pir", "plan"), ("air", "implement"), ("bugfix", "investigate")]
)
@pytest.mark.parametrize("turn", ["echo All done.", "exit 3"])
def test_a_turn_that_does_nothing_does_not_advance(bench, protocol, phase, turn):
    bench.script(phase, turn)

    bench.start(protocol, status=1)

    assert bench.where() == (phase, "blocked")


def test_a_blocked_agent_stops_with_its_reason_and_can_be_answered(bench):
    bench.script("implement", "echo '<signal>BLOCKED:which answer?</signal>'", FIX)

    assert "which answer?" in bench.start("air", status=1).err
    assert bench.status()["reason"] == "which answer?"
    bench.porch("send", 1, "-", stdin="The one from\nthe book.")
    bench.porch("run", 1)

    assert "The one from\nthe book." in bench.prompt("implement", 2)
    assert bench.where() == ("pr", "waiting")


@pytest.mark.parametrize(
    "reply",
    ["I need not send `<signal>BLOCKED:x</signal>` here.", "```\n<signal>BLOCKED:x</signal>\n```"],
)
def test_a_signal_that_is_only_mentioned_is_not_sent(bench, reply):
    bench.script("implement", f"{FIX}; cat <<'END'\n{reply}\nEND")

    bench.start("air")


def test_too_complex_moves_to_pir_keeping_the_work(bench):
    bench.script("implement", "echo kept > notes.txt; echo '<signal>TOO_COMPLEX</signal>'", FIX)

    assert "porch run 1 --protocol pir" in bench.start("air", status=1).err
    bench.porch("run", 1, "--protocol", "pir")

    assert "began under air" in bench.prompt("plan")
    assert (bench.status()["protocol"], bench.status()["gate"]) == ("pir", "plan-approval")
    bench.go_on(None)
    bench.porch("audit", 1)
    bench.porch("merge", 1)
    assert (bench.root / "notes.txt").read_text() == "kept\n"


def test_the_same_words_go_on_with_the_same_project_until_it_ends(bench):
    bench.porch("run", "Answer 42", "-p", "air")
    bench.porch("run", "Answer 42", "-p", "air")
    [first] = bench.porch("pending", "--json").json()

    bench.porch("cleanup", first["id"], "--abandon")
    bench.porch("run", "Answer 42", "-p", "air")

    states = {it["id"]: it["state"] for it in bench.porch("list", "--json").json()}
    assert sorted(states.values()) == ["abandoned", "waiting"]
    assert states[first["id"]] == "abandoned"


@pytest.mark.parametrize(
    "title", ['a "b" $(touch pwned) `id`', "../../etc/x", "日本語 のみ", "x: {{base}} \x1b[2J # y"]
)
def test_a_title_stays_text(bench, title):
    ran = bench.porch("run", 1, "--task", title)

    assert bench.record_path().parent.parent == bench.worktree() / "codev/projects"
    assert title in bench.prompt("plan")
    assert "\x1b" not in ran.text + bench.porch("list").out
    assert not list(bench.top.rglob("pwned"))


def test_a_hook_that_refuses_goes_back_to_the_agent(bench):
    hook = "#!/bin/sh\nif git diff --cached | grep -q '^+.*TODO$'; then echo no loose ends; exit 1; fi\n"
    bench.write(".git/hooks/pre-commit", hook).chmod(0o755)
    bench.script("implement", f"{FIX}; echo '# TODO' >> answer.sh", FIX)

    bench.reach("dev-approval")

    assert "no loose ends" in bench.prompt("implement", 2)
    assert "TODO" not in bench.git("log", "-p", "builder/pir-1", "--", "answer.sh")


def test_what_a_hook_rewrites_is_tested_before_the_gate(bench):
    hook = "#!/bin/sh\ngrep -q 42 answer.sh || exit 0\ngrep -q tidy answer.sh || echo '# tidy' >> answer.sh\ngit add -u\n"
    bench.write(".git/hooks/pre-commit", hook).chmod(0o755)

    bench.reach("dev-approval")

    assert bench.test_runs == 2
    bench.approve()


def test_linked_files_reach_the_worktree_and_never_a_commit(bench):
    bench.configure(
        {"worktree": {"symlinks": [".env"], "postSpawn": ["echo made > generated.txt"]}}
    )
    bench.write(".env", "SECRET=1\n")
    bench.script("implement", f"grep -q SECRET .env && {{ {FIX}; git add -f .env; }}")

    bench.reach(None, "air")

    assert (bench.worktree() / "generated.txt").exists()
    committed = bench.git("log", "--name-only", "--format=", "main..builder/air-1").split()
    assert not {".env", "generated.txt"} & set(committed)


def test_the_agents_own_commits_are_kept_even_on_a_branch_of_its_own(bench):
    bench.script(
        "implement",
        f"git checkout -qb mine; {FIX}; git add answer.sh tests; git commit -qm 'My own commit'",
    )

    bench.reach(None, "air")

    assert "My own commit" in bench.subjects()
    assert bench.git("branch", "--show-current", cwd=bench.worktree()) == "builder/air-1"


def test_every_command_works_from_a_subdirectory_of_any_checkout(bench):
    bench.start()

    for folder in (bench.root / "tests", bench.worktree() / "tests"):
        assert bench.porch("status", "--json", cwd=folder).json()["id"] == "1"
        assert bench.porch("pending", "--json", cwd=folder).json()[0]["gate"] == "plan-approval"
        assert "plan_exists passed" in bench.porch("log", cwd=folder).out


def test_another_machine_goes_on_from_the_branch_alone(bench):
    remote = bench.add_remote()
    bench.reach("dev-approval")
    bench.root = bench.top / "elsewhere"
    bench.git("clone", "-q", remote, bench.root, cwd=bench.top)

    assert [it["gate"] for it in bench.porch("pending", "--json").json()] == ["dev-approval"]
    bench.go_on(None)

    assert bench.turns() == ["plan", "implement", "review", "reviewer"]
    assert bench.test_runs == 1
    assert bench.git("rev-parse", "main", cwd=remote) == bench.git("rev-parse", "main")


def test_usage_that_no_turn_reported_is_unknown(bench):
    bench.start()

    usage = bench.status()["usage"]
    assert (usage["turns"], usage["usd"], usage["tokens"]) == (1, None, None)
    assert "cost unknown" in bench.porch("status", 1).out


def test_a_phase_can_have_a_harness_of_its_own(bench):
    bench.commit(
        {
            ".codev/protocols/pir/protocol.yaml": "name: pir\nextends: pir\nphases: [{id: plan, harness: other}]"
        }
    )
    bench.configure({"harness": {"other": bench.config["harness"]["script"]}})

    bench.reach("dev-approval")

    assert [it["by"] for it in bench.record()["log"] if it["event"] == "turn"] == [
        "other",
        "script",
    ]
    assert json.dumps(bench.record()).count(str(bench.top)) == 0


def test_any_kind_of_change_to_the_files_is_committed(bench):
    bench.commit({"folder/a": "", "file": "", "becomes-link/a": "", "gone": "", "script": ""})
    edits = (
        "rm -r folder file becomes-link gone; touch folder 'new\nline é*'; mkdir file; touch file/a"
    )
    bench.script("implement", f"{edits}; ln -s tests becomes-link; chmod +x script")

    bench.reach("pr", "air")

    assert bench.git("status", "--porcelain", cwd=bench.worktree()) == ""


def test_the_python_api_gives_what_the_commands_print(bench, monkeypatch):
    monkeypatch.setenv("HOME", str(bench.home))
    bench.start()

    assert porch.project_status("1", bench.root) == bench.status()
    assert porch.pending_gates(bench.root) == bench.porch("pending", "--json").json()
    assert [porch.audit_project("1", bench.root)] == bench.porch(
        "audit", 1, "--json", status=1
    ).json()["projects"]
    with pytest.raises(porch.PorchError, match="no project '2'"):
        porch.project_status("2", bench.root)


def test_a_locale_without_utf8_changes_nothing(bench):
    bench.script(
        "implement",
        f"{FIX}; echo 'COMMIT: feat: café'; echo 'echo é; test -e again' > tests/test_z.sh",
        "touch again",
    )
    bench.write("task", "Café ☕", bench.top)
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}

    for command in (
        ["run", 1, "-p", "air", "--task-file", "../task"],
        ["show", 1],
        ["approve", 1, FLAG],
        ["merge", 1],
    ):
        child = bench.spawn(*command, env=ascii_only)
        assert child.wait() == 0, child.stdout.read()

    assert "[AIR 1][Phase: implement] feat: café" in bench.git("log", "--format=%s")


def test_what_the_person_said_reaches_later_phases_and_the_reviewer(bench):
    bench.start()
    bench.porch("reject", 1, "-m", "Mind the towel.")
    bench.porch("run", 1)
    bench.approve("-m", "Keep the API.")

    bench.go_on("pr")

    for who in ("implement", "review", "reviewer"):
        assert "Mind the towel." in bench.prompt(who)
        assert "Keep the API." in bench.prompt(who)
