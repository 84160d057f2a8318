"""`porch report`."""

import pytest

from porch.status.usage import Usage
from porch.views import report_text
from porch.views.needs import Need
from porch.views.report import Landed, Report, Waiting
from porch.views.service import ServiceState

LONG = "A title that goes on and on, as the first line of an issue sometimes does, to no end " * 2


def night(needs, landed, queued, reasons):
    found = Report("2027-01-04T22:00:00.000Z", ServiceState(False), [], [], [], [], {})
    ids = iter(map(str, range(1001, 1051)))
    for number, id in zip(range(needs), ids, strict=False):
        reason = f"pr: reason {number % reasons} {LONG}"
        found.needs.append(Need(id, LONG, "gate", "high", reason, f"porch show {id}"))
    for _, id in zip(range(landed), ids, strict=False):
        found.landed.append(Landed(id, LONG, "policy small", {"pr": "policy small"}))
    for _, id in zip(range(queued), ids, strict=False):
        found.queued.append(Waiting(id, LONG, "behind 1001", ["1001"]))
    found.usage["claude"] = Usage(turns=150, tokens=9_000_000, usd=41.5, seconds=30_000)
    return found


@pytest.mark.parametrize(
    "counts", [(6, 40, 4, 6), (25, 20, 5, 25), (50, 0, 0, 5), (0, 50, 0, 1), (0, 0, 50, 1)]
)
def test_a_night_of_fifty_fits_on_two_screens_and_names_every_project(counts):
    lines = [line.text for line in report_text.lines(night(*counts), width=80)]

    assert len(lines) <= 48
    assert max(map(len, lines)) <= 80
    words = " ".join(lines).split()
    assert [id for id in range(1001, 1051) if str(id) not in words] == []
    assert lines[-1] == "  claude: 150 turns, 8 h, 9.0M tokens, $41.50"


def test_what_landed_is_told_by_when_it_did_and_by_who_approved_it(bench):
    bench.reach(None, "air")
    [need] = bench.porch("report", "--json").json()["needs_you"]
    assert (need["kind"], need["command"]) == ("merge", "porch merge 1")
    bench.edit_record(lambda record: record.update(updated_at="2020-01-01T00:00:00.000Z"))
    bench.commit(root=bench.worktree())
    bench.merge()
    bench.clean_up()

    today = bench.porch("report", "--since", "1h").out
    later = bench.porch("report", "--since", "2100-01-01", "--json").json()

    assert "approved by Tester <tester@example.invalid>:\n    1  Answer 42\n" in today
    assert "script: 3 turns" in today
    assert (later["landed"], later["usage"], later["needs_you"]) == ([], {}, [])
    for since in ("22:00", "3 D", "2027-01-04T22:00+01:00"):
        bench.porch("report", "--since", since)
    for since in ("soon", "25:00", "9999999999d", ""):
        assert "Give an age" in bench.porch("report", "--since", since, status=2).err
