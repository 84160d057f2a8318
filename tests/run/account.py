"""The test's own account of what a person approved and what passed the tests.

It is kept from the files themselves, and trusts none of porch's digests. After every command it
compares porch's record with what really happened.
"""

from ruamel.yaml import YAML

from tests.support.bench import FIX, FLAG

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

    def porch(self, *arguments):
        """Run any command, which may be refused, and check what it left in the record."""
        ran = self.bench.porch(*arguments, status=None)
        self._compare(person_approved=arguments[0] == "approve" and ran.status == 0)
        return ran

    def run(self):
        if self.worktree.exists():
            return self.porch("run", 1)
        return self.porch("run", 1, "--protocol", self.protocol, "--task", "Answer 42")

    def approve(self):
        return self.porch("approve", 1, FLAG)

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
                self.porch("merge", 1)
        assert self.merged, self.bench.porch("status", 1).text
        if self.record["phase"] == "verify":
            self.approve()
            self.porch("merge", 1)
        assert content(self.bench.root) == self._approved_content["pr"]
        self.bench.porch("audit", 1)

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
