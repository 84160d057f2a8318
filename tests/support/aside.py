"""Projects whose record is kept aside."""

PULL = "builder/air-1"
WORK = "builder/air-1-porch"
CHANGE = ["answer.sh", "tests/test_answer.sh"]
FOLDER = "codev/projects/1-answer-42"


def set_aside(bench, method=None):
    bench.configure({"porch": {"record": "aside"}, "forge": {"mergeMethod": method}})
    bench.git("tag", "before")


def waiting_without_a_remote(bench):
    set_aside(bench)
    bench.reach("pr", "air")


def _approved(bench):
    bench.prepare(waiting_without_a_remote)
    bench.approve_gate()


def at_the_gate(bench):
    bench.prepare(waiting_without_a_remote)
    bench.add_remote()


def approved(bench):
    bench.prepare(_approved)
    bench.add_remote()


def merge_by(bench, method, id="1"):
    bench.write(".git/info/exclude", (bench.root / ".git/info/exclude").read_text() + "*.local.*\n")
    bench.write(".codev/config.local.json", f'{{"forge": {{"mergeMethod": "{method}"}}}}')
    return bench.merge(id)


def touched(bench, revisions, cwd=None):
    """Every file that any of these commits touches."""
    return sorted(set(bench.git("log", "--name-only", "--format=", revisions, cwd=cwd).split()))


def clone(bench, name="clone"):
    bench.git("clone", "-q", bench.top / "remote.git", bench.top / name)
    return bench.top / name


def colleague_pushes(bench, files):
    other = clone(bench, "colleague")
    bench.git("checkout", "-q", PULL, cwd=other)
    bench.commit(files, other)
    bench.git("push", "-q", cwd=other)
    return bench.git("rev-parse", "HEAD", cwd=other)


def squash_by_hand(bench, message="Squashed", also=None):
    bench.git("merge", "--squash", PULL)
    bench.commit(also, message=message)
