"""The audit judges the work as it was delivered, under the settings that the base had then."""

import pytest

from porch.audit.delivered import find_delivered, was_made_on_base
from porch.errors import PorchError
from porch.repo.git import Git
from porch.repo.history import History
from porch.status.model import PullRecord, Status
from tests.audit.projects import finished_on_the_base, finished_pir, rewrite, setting
from tests.support.evidence_key import SIGNERS

CHECKOUT = "HEAD"


@pytest.fixture
def on_branch(bench, saved, open_project):
    saved.copy(finished_pir, bench)
    return open_project()


@pytest.fixture
def on_base(bench, saved, open_project):
    saved.copy(finished_on_the_base, bench)
    return open_project()


def delivered(project):
    with History(project.location.root) as history:
        return find_delivered(project, history, project.record.load(), "main")


def judged(project):
    """Return the commit that is judged, and the one that brought it into the base."""
    found = delivered(project)
    return found.state.content.tip, found.arrival


def required_tests(project):
    return delivered(project).state.protocol.phase("implement").checks["tests"].command


def head(bench):
    return bench.git("rev-parse", "HEAD")


def touch_record(bench, project):
    """Commit a harmless edit of the record on main, and return the commit."""
    path = project.record.store.status_path
    bench.commit({path: (bench.root / path).read_text() + "# Later\n"})
    return head(bench)


def test_unmerged_work_is_judged_in_its_checkout_by_the_committed_settings(bench, on_branch):
    bench.checks(tests={"command": "make test"})
    bench.write(".codev/config.json", "{}")
    bench.commit({".codev/config.json": "{}"}, on_branch.location.root)

    assert judged(on_branch) == (CHECKOUT, None)
    assert required_tests(on_branch) == "make test"


def test_a_base_without_settings_requires_no_particular_command(bench, on_branch):
    bench.git("rm", ".codev/config.json")
    bench.commit()

    assert required_tests(on_branch) is None


def test_broken_settings_on_the_base_are_named_with_their_branch(bench, on_branch):
    bench.commit({".codev/config.json": "{"})

    with pytest.raises(PorchError, match=r"^main:\.codev/config\.json"):
        delivered(on_branch)


def test_merged_work_is_judged_as_it_arrived_whatever_came_later(bench, on_branch):
    bench.git("merge", "--no-ff", "--no-edit", "builder/pir-1")
    merge = head(bench)
    bench.checks(tests={"command": "make test"})
    touch_record(bench, on_branch)

    assert judged(on_branch) == (bench.git("rev-parse", "builder/pir-1"), merge)
    assert required_tests(on_branch) == "sh run-tests.sh"


def test_if_no_arrival_is_what_was_handed_in_the_latest_is_judged(bench, on_branch):
    bench.git("merge", "--squash", "builder/pir-1")
    bench.commit({"smuggled.txt": "x\n"})
    latest = touch_record(bench, on_branch)

    assert judged(on_branch) == (latest, latest)


def test_work_on_the_base_is_judged_in_the_checkout_until_it_is_committed(bench, on_base):
    assert judged(on_base) == (CHECKOUT, None)

    bench.commit()
    work = head(bench)
    bench.commit({"later.txt": "x\n"})

    assert judged(on_base) == (work, None)


def test_work_on_the_base_may_arrive_in_a_merge(bench, on_base):
    side = bench.git("commit-tree", "-p", "HEAD", "-m", "Side", "HEAD^{tree}")
    bench.git("merge", "--no-ff", "--no-commit", side)
    bench.commit()

    assert judged(on_base) == (head(bench), None)


def test_work_on_the_base_is_not_looked_for_before_the_last_change_of_its_record(bench, on_base):
    bench.commit()
    bench.commit({"answer.sh": "echo 666\n"})
    latest = touch_record(bench, on_base)

    assert judged(on_base) == (latest, None)


def test_unfinished_work_on_the_base_is_judged_in_the_checkout(bench, on_base):
    rewrite(on_base, setting(phase="work"))
    bench.commit()

    assert judged(on_base) == (CHECKOUT, None)


def test_a_branch_cannot_hide_later_work_by_claiming_to_be_on_the_base(bench, on_base):
    bench.git("checkout", "-qb", "other")
    bench.commit()
    bench.commit({"answer.sh": "echo 666\n"})

    assert judged(on_base) == (CHECKOUT, None)


def list_keys(bench, *names, root=None):
    lines = [f'{name} namespaces="porch-evidence" ssh-ed25519 AAAA\n' for name in names]
    bench.commit({SIGNERS: "".join(lines)}, root)


def keys(project):
    listed = delivered(project).state.content.evidence_signers
    return listed and {line.split()[0] for line in listed.decode().splitlines() if line}


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
@pytest.mark.parametrize(("before", "expected"), [([], None), (["old"], {"old", "new"})])
def test_landed_work_has_the_keys_of_its_time_and_later_ones(
    bench, on_branch, how, before, expected
):
    list_keys(bench, *before)
    bench.git("merge", "--no-commit", how, "builder/pir-1")
    bench.commit()
    list_keys(bench, "new")

    assert keys(on_branch) == expected


def test_a_key_that_is_listed_after_work_on_the_base_asks_nothing_of_it(bench, on_base):
    bench.commit()
    list_keys(bench, "new")

    assert keys(on_base) is None


def test_a_key_that_the_branch_removes_still_counts_after_a_fast_forward(bench, on_branch):
    list_keys(bench, "old")
    root = on_branch.location.root
    bench.git("rebase", "-q", "main", cwd=root)
    list_keys(bench, root=root)
    touch = on_branch.record.store.status_path
    bench.commit({touch: (root / touch).read_text() + "# Later\n"}, root)
    bench.git("merge", "--ff-only", "builder/pir-1")

    assert keys(on_branch) == {"old"}


@pytest.mark.parametrize(
    ("message", "expected"),
    [("Answer (#12)", True), ("Answer (#123)", False), ("Answer\n\nSee #12", False)],
)
def test_a_forge_names_the_pull_request_in_its_subject(bench, message, expected):
    bench.commit({"a.txt": "a\n"}, message=message)
    status = Status(id="1", protocol="pir", phase="plan", pr_history=[PullRecord(pr_number=12)])

    assert was_made_on_base(Git(bench.root), status, "HEAD") == expected


def test_if_the_record_came_first_the_merge_of_the_work_is_the_arrival(bench, on_branch):
    bench.git("checkout", "builder/pir-1", "--", on_branch.location.directory)
    bench.commit()
    bench.commit({"other.txt": "x\n"})
    bench.git("merge", "--no-ff", "--no-edit", "builder/pir-1")
    merge = head(bench)
    bench.commit({"later.txt": "x\n"})

    assert judged(on_branch) == (bench.git("rev-parse", "builder/pir-1"), merge)


def squashed_from_aside(bench):
    bench.configure({"porch": {"record": "aside"}})
    bench.reach(None, "air")
    bench.git("merge", "--squash", "builder/air-1")
    bench.commit()


def test_work_that_landed_without_its_record_has_the_settings_of_that_time(
    bench, saved, open_project
):
    saved.copy(squashed_from_aside, bench)
    before = bench.git("rev-parse", "HEAD^")
    bench.checks(tests={"command": "make test"})

    assert delivered(open_project()).settings_from == before
    assert required_tests(open_project()) == "sh run-tests.sh"
