"""Several projects merged at once, with no forge."""

import sys

import pytest
from ruamel.yaml import YAML

from porch.actions.train import land
from porch.locks import locked
from tests.support import crashing
from tests.support.evidence_key import sign_evidence
from tests.train.projects import approve, audited, results, set_up, suite_runs, times_tested


def five_approved(bench):
    set_up(bench)
    approve(bench, "picky", "writer", "clash", "rival", "plain")


@pytest.fixture
def five(bench):
    bench.prepare(five_approved)
    return bench


def train(bench, *ids, **options):
    return bench.act(land, list(ids), 0, **options)


def test_what_passes_lands_and_the_rest_goes_to_its_builders(five):
    bench = five

    ran = bench.porch("merge", "--all", status=1)

    assert "clash   sent back" in ran.out
    assert "rival   sent back" in ran.out
    assert "3 of 5 landed." in ran.out
    # The batch twice, its half, the culprit twice, and the rest.
    assert suite_runs(bench) == 6
    merges = bench.git("log", "--first-parent", "--merges", "--reverse", "--format=%s").splitlines()
    assert [subject.split()[-1] for subject in merges] == ["picky", "writer", "plain"]
    assert sorted(path.name for path in bench.root.glob(".builders/*")) == [
        "air-clash",
        "air-rival",
    ]
    assert bench.git("status", "--porcelain") == ""
    assert audited(bench, "picky")["notes"] == []
    report = audited(bench, "writer")
    assert report["notes"] == []
    assert [text.partition(", ")[2] for text in times_tested(report)] == ["with picky"]

    assert (bench.worktree("clash") / "tests/picky.sh").exists()
    bench.script("pr", "test -e plain.txt && mv -f clash.txt calm.txt; echo both > shared.txt")
    bench.run("clash")
    prompt = bench.prompt("pr", 2, id="clash")
    assert "picky dislikes clash.txt" in prompt
    assert "picky: The task of picky" in prompt
    assert "resolve a conflict" not in prompt
    assert [item["topic"] for item in bench.record("rival")["feedback"]] == ["conflict"]
    bench.approve_gate(id="clash")
    assert results(train(bench, "clash", "picky")) == {"clash": "landed", "picky": "landed"}
    audited(bench, "clash")


def test_a_flaky_batch_is_rebased_and_its_entry_is_held_against_the_base(five):
    bench = five
    bench.configure({"forge": {"mergeMethod": "rebase"}})
    # It fails once, and leaves a file that would fail the next run too.
    flake = 'test ! -e left || exit 1; touch left; mkdir "$HOME/once" 2>/dev/null && exit 1; true'
    bench.write("during-suite", flake, bench.home)
    moves = len(bench.git("reflog", "main").splitlines())

    assert set(results(train(bench, "writer", "plain")).values()) == {"landed"}

    assert suite_runs(bench) == 2
    assert len(bench.git("reflog", "main").splitlines()) == moves + 1
    assert bench.git("rev-list", "--merges", "main") == ""
    for id in ("writer", "plain"):
        [note] = audited(bench, id)["notes"]
        assert "its batch failed once" in note

    path = bench.record_path("plain")
    true = path.read_text()
    other = "sha256:" + "0" * 64
    forgeries = {
        "has other files than its part": lambda batch: (
            batch.update(digest=other) or batch["members"][-1].update(digest=other)
        ),
        "not those of the whole batch": lambda batch: batch.update(digest=other),
        "does not build on the commit": lambda batch: batch.update(base="0" * 40),
        "tests of implement never ran": lambda batch: batch["checks"].pop("tests"),
    }
    for gap, forge in forgeries.items():
        bench.edit_record(lambda record, forge=forge: forge(record["batch"]), id="plain")
        assert gap in "\n".join(bench.audit("plain").gaps)
        path.write_text(true)


def test_a_red_base_blames_no_one_and_one_projects_trouble_stops_no_other(five):
    bench = five
    bench.commit({"tests/red.sh": "false\n"})
    before = bench.git("for-each-ref")

    red = train(bench, "writer", "plain")

    assert results(red) == {"writer": "waiting", "plain": "waiting"}
    assert red.red_base.startswith("main fails by itself: the check tests")
    assert bench.git("for-each-ref") == before

    bench.commit({"tests/red.sh": "true\n"})
    bench.record_path("clash").write_text("id: [")
    # The base moves during the first run, and a test edits the record of another member.
    record = bench.record_path("plain")
    meddle = f"""
        mkdir "$HOME/once" 2>/dev/null || exit 0
        echo 'blocked: by a test' >> {record}
        cd {bench.root} && echo late > late.txt && git add late.txt && git commit -qm Late
    """
    bench.write("during-suite", meddle, bench.home)
    suite_runs(bench)
    with locked(bench.root / ".git/porch/projects/rival/run.lock"):
        mended = train(bench, "clash", "nobody", "writer", "rival", "plain", "writer")

    assert list(results(mended).items()) == [
        ("clash", "refused"),
        ("nobody", "refused"),
        ("writer", "landed"),
        ("rival", "waiting"),
        ("plain", "landed"),
    ]
    assert mended.red_base is None
    assert suite_runs(bench) == 2
    assert "blocked" not in bench.record("plain")
    assert bench.git("log", "-1", "--format=%s", bench.record("plain")["batch"]["base"]) == "Late"
    assert any("incident" in note for note in audited(bench, "plain")["notes"])


def test_signed_records_are_kept_aside_from_squashes(bench):
    only_two = {"command": 'echo >> "$HOME/only-two"', "phase": "implement", "paths": ["two.txt"]}
    settings = {"record": "aside", "checks": {"only_two": only_two}}
    set_up(bench, {"porch": settings, "forge": {"mergeMethod": "squash"}})
    sign_evidence(bench)
    approve(bench, "one", "two")
    start = bench.git("rev-parse", "main")
    suite_runs(bench)
    (bench.home / "only-two").unlink()

    bench.porch("merge", "one", "two")

    assert suite_runs(bench) == 1
    assert (bench.home / "only-two").read_text() == "\n"
    changed = bench.git("log", "--reverse", "--format=", "--name-only", f"{start}..main")
    assert changed.split() == ["one.txt", "two.txt"]
    for id in ("one", "two"):
        report = audited(bench, id)
        assert (report["notes"], len(times_tested(report))) == ([], 1)
    [path] = bench.git("grep", "-l", "^batch:", "porch/records", "--", "*/one-*").split()
    assert YAML(typ="safe").load(bench.git("show", path))["batch"]["signature"]


@pytest.mark.slow
def test_a_train_that_is_killed_again_and_again_lands_each_project_once(bench):
    set_up(bench, {"forge": {"mergeMethod": "squash"}})
    approve(bench, "one", "two")
    start = bench.git("rev-parse", "main")
    passes = bench.root / ".git/porch/train/passed"
    bench.write("during-suite", f'test ! -e {passes} || touch "$HOME/ran-again"', bench.home)

    program = [sys.executable, "-P", crashing.__file__, bench.top / "killed", "train"]
    killer = bench.spawn_program(program)
    output = killer.communicate()[0]

    assert killer.returncode == 0, output
    assert int(output.split()[-1]) > 15
    assert len(list(passes.iterdir())) == 1
    assert not (bench.home / "ran-again").exists()
    assert len(bench.git("rev-list", f"{start}..main").split()) == 2
    bench.porch("cleanup", "--merged")
    assert len(bench.git("worktree", "list").splitlines()) == 1
    for id in ("one", "two"):
        report = audited(bench, id)
        assert (report["notes"], len(times_tested(report))) == ([], 1)


def test_a_stack_and_a_protocol_that_verifies_are_merged_alone(bench):
    bench.reach(None, "spir")
    set_up(bench)
    approve(bench, "low")
    bench.porch("run", "high", "-p", "air", "--task", "On top", "--base", "builder/air-low")
    bench.approve(id="high")

    done = train(bench, "high", "1", "low")

    assert results(done) == {"high": "landed", "1": "landed", "low": "landed"}
    assert "yet to be verified" in done.outcomes[1].reason
    assert {path.name for path in bench.root.glob("*.txt")} == {"high.txt", "low.txt"}
    assert "echo 42" in (bench.root / "answer.sh").read_text()
    assert [path.name for path in bench.root.glob(".builders/*")] == ["spir-1"]


def test_several_projects_are_cleaned_up_despite_one_that_is_refused(five):
    bench = five
    for id in ("picky", "writer", "plain"):
        bench.merge(id)

    ran = bench.porch("cleanup", "rival", "picky", status=1)

    assert "rival has work that is not in main" in ran.err
    assert "builder/air-picky is merged and deleted" in ran.out
    assert bench.porch("cleanup", "--merged").out.count("Removed") == 2
    assert bench.porch("cleanup", "--merged").out == "No merged project has a worktree.\n"
    assert sorted(path.name for path in bench.root.glob(".builders/*")) == [
        "air-clash",
        "air-rival",
    ]
    for words in (["cleanup"], ["cleanup", "--merged", "--abandon"], ["merge", "--all", "rival"]):
        bench.porch(*words, status=2)
