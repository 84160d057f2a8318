"""Whether a project has landed, and whether it is over, at each point of its life."""

import pytest

from porch.project.landing import Landing, is_over, landing_of
from porch.project.project import find_project
from tests.support import points

# The point, how it has landed, and whether it is over.
TABLE = [
    (points.not_yet_run, Landing.NOT_YET, False),
    (points.blocked, Landing.NOT_YET, False),
    (points.at_the_gate, Landing.NOT_YET, False),
    (points.rejected, Landing.NOT_YET, False),
    (points.abandoned, Landing.NOT_YET, True),
    (points.merged_by_hand_at_the_gate, Landing.LANDED, True),
    (points.approved, Landing.NOT_YET, False),
    (points.merged_by_porch, Landing.LANDED, True),
    (points.merged_by_hand, Landing.LANDED, True),
    (points.squashed, Landing.LANDED, True),
    (points.cleaned_up, Landing.LANDED, True),
    (points.approved_with_a_verification_ahead, Landing.NOT_YET, False),
    (points.verifying, Landing.VERIFYING, False),
    (points.verifying_after_a_squash, Landing.VERIFYING, False),
    (points.verified, Landing.VERIFIED, True),
    (points.verified_and_merged, Landing.LANDED, True),
    (points.planner_started, Landing.NOT_YET, False),
    (points.planner_at_the_gate, Landing.NOT_YET, False),
    (points.finished_in_place, Landing.IN_PLACE, True),
    (points.planner_finished_on_a_branch, Landing.NOT_YET, False),
    (points.planner_merged, Landing.LANDED, True),
]


def landing_and_over(workspace):
    project = find_project(workspace, "1")
    position = project.record.position()
    return landing_of(project, position), is_over(project, position)


@pytest.mark.parametrize(("point", "landing", "over"), TABLE)
def test_how_a_project_has_landed_and_whether_it_is_over(bench, point, landing, over):
    bench.prepare(point)

    assert bench.view(landing_and_over) == (landing, over)


def test_a_rework_has_not_landed_when_only_the_rejected_work_was_merged(bench):
    bench.prepare(points.rejected)
    bench.git("merge", "--no-ff", "--no-edit", "builder/air-1")
    bench.script("pr", "echo '# Reworked.' >> answer.sh")

    bench.run(ends="waiting")

    assert bench.view(landing_and_over) == (Landing.NOT_YET, False)


def test_only_merged_work_with_no_phase_left_is_final():
    final = {landing for landing in Landing if landing.is_final}

    assert final == {Landing.VERIFIED, Landing.LANDED}
