"""A commit's CI results on GitHub, as one list.

GitHub reports them in three ways. A *status* is the older kind of result. A *check run* is one job,
and belongs to a *check suite*. A *workflow run* is one run of an Actions workflow, and has a check
suite of its own.
"""

import re

from porch.errors import PorchError
from porch.forge.base import CiJob
from porch.forge.rest import FORBIDDEN_OR_MISSING, Api, Json, RequestFailed

REPORT_LINES = 100
REPORT_CHARACTERS = 10_000

_STATES_BEST_FIRST = ("passed", "pending", "failed")
_PASSING_CONCLUSIONS = ("success", "neutral", "skipped")
# The time at the start of each line, and terminal codes.
_LOG_NOISE = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*[A-Za-z]", re.MULTILINE)

WorkflowRuns = dict[int | None, Json]
"""Workflow runs, oldest first, by the id of their check suite."""


def reported_jobs(api: Api, repo: str, commit: str, required: set[str]) -> dict[str, CiJob]:
    """Return the jobs that have reported on a commit, by name. `repo` is the API path."""
    statuses = api.paginate(f"{repo}/commits/{commit}/status", key="statuses")
    jobs = [_job_from_status(status) for status in statuses]
    workflow_runs = _workflow_runs(api, repo, commit)

    suites_with_failed_job = set()
    for check_run in _latest_check_runs(api, repo, commit, workflow_runs):
        job = _job_from_check_run(api, repo, check_run)
        if job.state == "failed":
            suites_with_failed_job.add(_suite_id(check_run))
            job = job._replace(cancelled=_was_cancelled(check_run, workflow_runs))
            if not required:
                job = _as_its_workflow_takes_it(job, workflow_runs.get(_suite_id(check_run)))
        jobs.append(job)

    # Workflows count too. A job has no check run until those that it needs have ended, and an
    # invalid workflow has none at all.
    latest_workflow_runs = {_trigger(run): run for run in workflow_runs.values()}
    for run in latest_workflow_runs.values():
        # A failed job already says why its workflow failed.
        if run.get("check_suite_id") not in suites_with_failed_job:
            jobs.append(_job_from_workflow_run(run))

    # Where separate workflows or apps share a name, the worst result comes last and so stands.
    jobs.sort(key=_severity)
    return {job.name: job for job in jobs}


def _as_its_workflow_takes_it(failed: CiJob, workflow_run: Json | None) -> CiJob:
    """A job with `continue-on-error` is red all the same. Only its workflow's end shows that."""
    if workflow_run is None:
        return failed
    if workflow_run["status"] != "completed":
        return failed._replace(state="pending", needs_person=workflow_run["status"] == "waiting")
    if workflow_run["conclusion"] == "success":
        return failed._replace(weight="optional")
    return failed


def _severity(job: CiJob) -> tuple[bool, int, bool]:
    # A namesake that may fail must not hide one that is still running.
    holds_up = job.state != "passed" and job.weight != "optional"
    # A real failure is worse than a cancellation.
    return holds_up, _STATES_BEST_FIRST.index(job.state), not job.cancelled


def _pending_job(name: str, url: str, run: Json) -> CiJob | None:
    """Return the job of a check run or a workflow run, if that has no result yet."""
    # A run from a fork can wait for a maintainer to allow it, and is "completed" meanwhile.
    needs_person = run["status"] == "waiting" or run["conclusion"] == "action_required"
    if needs_person or run["status"] != "completed":
        return CiJob(name, "pending", url=url, needs_person=needs_person)
    return None


def _suite_id(check_run: Json) -> int | None:
    suite: Json | None = check_run["check_suite"]
    if not suite:
        return None
    return suite.get("id")


def _trigger(workflow_run: Json) -> tuple[int, str]:
    """Return the workflow and the event that started it. Runs that share both are repeats."""
    return workflow_run["workflow_id"], workflow_run["event"]


def _was_cancelled(check_run: Json, workflow_runs: WorkflowRuns) -> bool:
    if check_run["conclusion"] == "cancelled":
        return True
    # A job that sums up the others fails when they are cancelled.
    workflow_run = workflow_runs.get(_suite_id(check_run), {})
    return workflow_run.get("conclusion") == "cancelled"


def _workflow_runs(api: Api, repo: str, commit: str) -> WorkflowRuns:
    runs = api.paginate(
        f"{repo}/actions/runs",
        {"head_sha": commit},
        key="workflow_runs",
        # Not every server has Actions, and not every token may read them.
        absent=FORBIDDEN_OR_MISSING,
    )
    oldest_first = sorted(runs, key=lambda run: run["id"])
    return {run.get("check_suite_id"): run for run in oldest_first}


def _latest_check_runs(api: Api, repo: str, commit: str, workflow_runs: WorkflowRuns) -> list[Json]:
    """Return a commit's check runs, less those that have been run again."""
    try:
        check_runs = list(api.paginate(f"{repo}/commits/{commit}/check-runs", key="check_runs"))
    except RequestFailed as error:
        if "personal access token" not in error.forge_message:
            raise
        raise PorchError(
            error.message,
            "A fine-grained token cannot read CI's check runs. "
            "Use `gh auth login`, or a classic token.",
        ) from None

    latest = {}
    for check_run in sorted(check_runs, key=lambda run: run["id"]):
        suite_id = _suite_id(check_run)
        origin: object = suite_id
        # Each run of a workflow is a new suite. Only its trigger tells a repeat from a namesake.
        if suite_id in workflow_runs:
            origin = _trigger(workflow_runs[suite_id])
        latest[check_run["name"], origin] = check_run
    return list(latest.values())


def _job_from_status(status: Json) -> CiJob:
    name = status["context"]
    url = status["target_url"] or ""
    if status["state"] == "success":
        return CiJob(name, "passed", url=url)
    if status["state"] == "pending":
        return CiJob(name, "pending", url=url)
    return CiJob(name, "failed", status["description"] or "", url)


def _job_from_workflow_run(run: Json) -> CiJob:
    name = f"workflow {run.get('name') or run['path']}"
    url = run["html_url"]
    conclusion = run["conclusion"]
    pending = _pending_job(name, url, run)
    if pending:
        return pending
    if conclusion in _PASSING_CONCLUSIONS:
        return CiJob(name, "passed", url=url)
    report = (
        f"It ended as {conclusion}, although no job failed. See whether {run['path']} is valid."
    )
    return CiJob(name, "failed", report, url, cancelled=conclusion == "cancelled")


def _job_from_check_run(api: Api, repo: str, check_run: Json) -> CiJob:
    name = check_run["name"]
    url = check_run["html_url"] or ""
    pending = _pending_job(name, url, check_run)
    if pending:
        return pending
    if check_run["conclusion"] in _PASSING_CONCLUSIONS:
        return CiJob(name, "passed", url=url)
    return CiJob(name, "failed", _failure_report(api, repo, check_run), url)


def _failure_report(api: Api, repo: str, check_run: Json) -> str:
    """Return what a failed check run said, followed by the end of its log."""
    output = check_run["output"]
    texts = [output["title"], output["summary"], output["text"]]

    log = ""
    # GitHub keeps logs only for its own CI.
    app = check_run["app"]
    if app and app.get("slug") == "github-actions":
        log = _log_tail(api, repo, check_run["id"])
    # Annotations mostly repeat the log, so they serve only in its place.
    if not log and output["annotations_count"]:
        path = f"{repo}/check-runs/{check_run['id']}/annotations"
        for note in api.paginate(path, absent=FORBIDDEN_OR_MISSING):
            texts.append(f"{note['path']}:{note['start_line']}: {note['message']}")

    summary = _join_lines(texts)[:REPORT_CHARACTERS]
    report = _join_lines([summary, log])
    if not report:
        return f"It ended as {check_run['conclusion']}."
    return report


def _log_tail(api: Api, repo: str, job_id: int) -> str:
    """Return the part of a job's log that leads up to its last error. Empty if there is no log."""
    try:
        reply = api.send("GET", f"{repo}/actions/jobs/{job_id}/logs")
    except PorchError:
        # Logs expire, and come from another host. The job has failed with or without one.
        return ""

    lines = _LOG_NOISE.sub("", reply.text).splitlines()
    errors = [index for index, line in enumerate(lines) if line.startswith("##[error]")]
    # What follows the last error is the runner's tidying up.
    if errors:
        lines = lines[: errors[-1] + 1]
    tail = "\n".join(lines[-REPORT_LINES:])
    return tail[-REPORT_CHARACTERS:]


def _join_lines(texts: list[str]) -> str:
    return "\n".join(text for text in texts if text)
