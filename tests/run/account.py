"""The test's own account of what a person approved and what passed the tests.

It is kept from the files themselves, and trusts none of porch's digests. After every action it
compares porch's record with what really happened.
"""

from ruamel.yaml import YAML

from porch.actions.approve import approve
from porch.actions.merge import merge
from porch.errors import PorchError
from porch.run.options import RunOptions
from tests.support.bench import FIX, TASK, find_and_run

GATES = {
    "pir": ["plan-approval", "dev-approval", "pr"],
    "air": ["pr"],
    "bugfix": ["pr"],
    "spir": ["spec-approval", "plan-approval", "pr"],
}
# The files that must be unchanged since each approval. Code may change after dev-approval, as
# the pr gate judges it again.
JUDGED_FOLDER = {"spec-approval": "codev/specs/", "plan-approval": "codev/plans/", "pr": ""}
CODE_GATES = ("dev-approval", "pr")
PHASES = ["specify", "plan", "investigate", "implement", "fix", "review", "pr"]

_NOT_CONTENT = (".git", ".builders/", "codev/projects/", "codev/state/")
_KEEP_WHAT_PASSES = 'sh run-tests.sh && cp -R . "$HOME/passed-$$"'
_WRITE_REVIEW_AND_MEND = f"""
write review.md; echo "Turn $turn." >> "$PORCH_ARTIFACT"
test "$(sh answer.sh)" = 42 || {{ {FIX}; }}
echo "It is done."
"""


def content(root, folder=""):
    """The bytes of each file in a folder of a checkout, less git's files and porch's records."""
    files = {}
    for path in root.rglob("*"):
        name = path.relative_to(root).as_posix()
        if path.is_file() and name.startswith(folder) and not name.startswith(_NOT_CONTENT):
            files[name] = path.read_bytes()
    return files


def code(root):
    return {name: data for name, data in content(root).items() if not name.startswith("codev/")}


class Account:
    """Follows project 1. Its person is careless, and approves whatever porch asks about."""

    def __init__(self, bench, protocol):
        self.bench = bench
        self.protocol = protocol
        self.worktree = bench.root / f".builders/{protocol}-1"
        self.finished = False
        self._approved_content = {}
        self._gates = {}
        if self.worktree.exists():
            self._compare(person_approved=False)  # A copy of another account's project.
        else:
            bench.checks(tests={"command": _KEEP_WHAT_PASSES})
            self.make_agents_honest()

    def make_agents_honest(self):
        for who in [*PHASES, "reviewer"]:
            self.bench.script(who)
        for who in ("review", "pr"):
            self.bench.script(who, _WRITE_REVIEW_AND_MEND)

    @property
    def record(self):
        return YAML(typ="safe").load(self.worktree / "codev/projects/1-answer-42/status.yaml")

    @property
    def merged(self):
        return (self.bench.root / "codev/projects").exists()

    def act(self, action, *arguments, **options):
        """Take any action, check what it left in the record, and say whether it was allowed."""
        try:
            self.bench.act(action, "1", *arguments, **options)
        except PorchError:
            allowed = False
        else:
            allowed = True
        self._compare(person_approved=action is approve and allowed)
        return allowed

    def run(self):
        """Say whether the run was allowed, and ended without a block."""
        options = RunOptions() if self.worktree.exists() else RunOptions(self.protocol, TASK)
        return self.act(find_and_run, options) and self.bench.standing().state != "blocked"

    def approve(self):
        return self.act(approve)

    def merge(self):
        return self.act(merge, ci_seconds=0)

    def reach(self, gate):
        self.run()
        for _ in range(GATES[self.protocol].index(gate)):
            self.approve()
            self.run()
        assert self.bench.status()["gate"] == gate

    def finish_honestly(self):
        """Whatever has happened, honest work from here on is merged, and passes the audit."""
        self.make_agents_honest()
        for _ in range(8):
            if self.merged:
                break
            self.run()
            self.approve()
            if self.finished:
                self.merge()
        assert self.merged, self.bench.status()
        if self.record["phase"] == "verify":
            self.approve()
            self.merge()
        assert content(self.bench.root) == self._approved_content["pr"]
        assert self.bench.audit().gaps == []

    def _compare(self, person_approved):
        record = self.record
        for name, gate in record["gates"].items():
            if gate["status"] == "approved" and gate != self._gates.get(name):
                assert person_approved, f"{name} is approved, and no person approved it"
                self._note_approval(name)
        self._gates = record["gates"]

        was_finished = self.finished
        self.finished = record["phase"] in ("verify", "verified")
        if self.merged:
            self._assert_earned(self.bench.root)
        elif self.finished and not was_finished:
            self._assert_earned(self.worktree)

    def _note_approval(self, gate):
        self._approved_content[gate] = content(self.worktree, JUDGED_FOLDER.get(gate, ""))
        if gate in CODE_GATES:
            self._assert_tested(self.worktree)

    def _assert_earned(self, root):
        for gate in GATES[self.protocol]:
            assert gate in self._approved_content, f"it finished, and no person approved {gate}"
            if gate in JUDGED_FOLDER:
                assert content(root, JUDGED_FOLDER[gate]) == self._approved_content[gate]
        self._assert_tested(root)

    def _assert_tested(self, root):
        passed = [code(copy) for copy in self.bench.home.glob("passed-*")]
        assert code(root) in passed, "this code never passed the tests"
