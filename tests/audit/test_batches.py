"""What a record says of its batch is held against the history of the base."""

from types import SimpleNamespace

import pytest

from porch.audit import batches
from porch.audit.report import AuditReport
from porch.evidence.batches import files_digest
from porch.repo.git import Git
from porch.status.model import Batch, BatchMember

OTHER = "sha256:" + "0" * 64
PART = "its batch landed only in part: it was tested with {}, which did not follow it into main"


class Train:
    """The projects a, b and c, which have landed in that order."""

    def __init__(self, bench):
        self.bench = bench
        self.git = Git(bench.root)
        self.commits = {"base": bench.git("rev-parse", "HEAD")}
        members = []
        for id in "abc":
            bench.commit({f"{id}.txt": "Half.\n"})
            bench.commit({f"{id}.txt": "Whole.\n"})
            self.commits[id] = bench.git("rev-parse", "HEAD")
            members.append(BatchMember(id=id, digest=files_digest(self.git, "HEAD")))
        self.batch = Batch(base=self.commits["base"], members=members, digest=members[-1].digest)

    def audit(self, id, arrival=None, tips=("main",), **forged):
        status = SimpleNamespace(id=id, batch=self.batch.model_copy(update=forged))
        tips = {tip: self.commits.get(tip, tip) for tip in tips}
        content = SimpleNamespace(git=self.git, base="main", base_tips=tips)
        state = SimpleNamespace(status=status, content=content)
        report = AuditReport(status)
        holds = batches.verify_landing(state, self.commits[arrival or id], report)
        return holds, report.gaps, report.notes


@pytest.fixture
def train(bench):
    return Train(bench)


def test_each_member_of_an_honest_batch_holds(train):
    for id in "abc":
        assert train.audit(id) == (True, [], [])

    flaky = "its batch failed once, and passed when the same files were tested again"
    assert train.audit("a", flaky=True) == (True, [], [flaky])


def test_a_forged_batch_is_a_gap(train):
    def fault(*arguments, **forged):
        holds, [gap], notes = train.audit(*arguments, **forged)
        assert (holds, notes) == (False, [])
        return gap.removeprefix("the record says that it was tested in a batch, but ")

    commit = f"the commit {train.commits['b'][:10]}"
    assert fault("d", "b") == "does not list it among the members"
    assert fault("b", digest=OTHER) == (
        "the files that it says were tested are not those of the whole batch"
    )
    for base in (train.commits["c"], "main~6"):
        assert fault("b", base=base) == f"{commit} does not build on the commit that it names"
    assert fault("a", "b") == f"{commit} has other files than its part of that batch"


def test_members_that_did_not_follow_as_tested_are_noted(train):
    def notes(**options):
        holds, gaps, notes = train.audit("a", **options)
        assert (holds, gaps) == (True, [])
        return [note.removesuffix(" as tested") for note in notes]

    assert notes(tips=["b"]) == [PART.format("c")]
    assert notes(tips=[]) == [PART.format("b, c")]
    assert notes(tips=["a", "c"]) == []
    a, b, c = train.batch.members
    assert notes(members=[a, c, b], digest=b.digest) == [PART.format("b")]
