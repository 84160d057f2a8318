"""Approved projects for a train, and a count of the runs of their test suite."""

from tests.support.bench import NO_PROOFS

SUITE = """\
echo run >> "$HOME/../suite-runs"
if [ -e "$HOME/during-suite" ]; then sh "$HOME/during-suite" || exit 1; fi
for t in tests/*.sh; do sh $t || exit 1; done
"""

# Each project adds a file named after it. `clash` passes alone, and fails with `picky`.
# `rival` and `writer` both add one file, with other text.
WORK = """
id=$PORCH_PROJECT_ID
echo "$id" > "$id.txt"
case $id in
  picky) echo 'test ! -e clash.txt || { echo picky dislikes clash.txt; false; }' > tests/picky.sh;;
  writer|rival) echo "$id" > shared.txt;;
esac
echo "COMMIT: feat: add $id"
"""


def set_up(bench, settings=None):
    bench.write("run-tests.sh", SUITE)
    bench.configure(NO_PROOFS)
    bench.configure({"porch": {"consultation": {"models": "none"}}})
    bench.configure(settings or {})
    bench.script("implement", WORK)


def approve(bench, *ids):
    for id in ids:
        bench.porch("run", id, "--protocol", "air", "--task", f"The task of {id}")
        bench.approve(id=id)


def suite_runs(bench):
    """How often the suite has run since this was last asked."""
    path = bench.top / "suite-runs"
    count = len(path.read_text().split()) if path.exists() else 0
    path.unlink(missing_ok=True)
    return count


def results(train):
    return {outcome.id: outcome.result for outcome in train.outcomes}


def audited(bench, id):
    """The audit's report as JSON. The command fails if there is a gap."""
    [report] = bench.porch("audit", id, "--json").json()["projects"]
    assert report["gaps"] == []
    return report


def times_tested(report):
    return [moment["text"] for moment in report["timeline"] if moment["event"] == "tested-together"]
