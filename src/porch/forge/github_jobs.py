"""A commit's CI results on GitHub: statuses, check runs and workflow runs, as one list."""

import re
from contextlib import suppress
from dataclasses import replace

from porch.errors import PorchError
from porch.forge.base import CiJob
from porch.forge.rest import Api, Json

REPORT_LINES = 100
REPORT_CHARACTERS = 10_000

_SEVERITY = ("passed", "pending", "failed")
_PASSES = ("success", "neutral", "skipped")
_LOG_NOISE = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*[A-Za-z]", re.MULTILINE)


def reported(api: Api, repo: str, commit: str) -> dict[str, CiJob]:
    """By name. Where separate workflows or apps share a name, the worst result stands."""
    jobs = list(map(_status, api.each(f"{repo}/commits/{commit}/status", key="statuses")))
    listed = api.each(
        f"{repo}/actions/runs", {"head_sha": commit}, key="workflow_runs", absent=(403, 404)
    )
    workflows = {
        run.get("check_suite_id"): run for run in sorted(listed, key=lambda run: run["id"])
    }
    explained = set()
    for run in _latest_runs(api, repo, commit, workflows):
        job = _check_run(api, repo, run)
        if job.state == "failed":
            explained.add(_suite(run))
            # A job that sums up the others fails when they are cancelled.
            conclusions = (run["conclusion"], workflows.get(_suite(run), {}).get("conclusion"))
            job = replace(job, cancelled="cancelled" in conclusions)
        jobs.append(job)
    latest = {_cause(run): run for run in workflows.values()}
    jobs += [
        _workflow(run) for run in latest.values() if run.get("check_suite_id") not in explained
    ]
    return {
        job.name: job
        for job in sorted(jobs, key=lambda job: (_SEVERITY.index(job.state), not job.cancelled))
    }


def _status(data: Json) -> CiJob:
    name, url = data["context"], data["target_url"] or ""
    if data["state"] in ("success", "pending"):
        return CiJob(name, "passed" if data["state"] == "success" else "pending", url=url)
    return CiJob(name, "failed", data["description"] or "", url)


def _suite(run: Json) -> int | None:
    return (run["check_suite"] or {}).get("id")


def _cause(workflow: Json) -> tuple[int, str]:
    return workflow["workflow_id"], workflow["event"]


def _latest_runs(api: Api, repo: str, commit: str, workflows: dict[int | None, Json]) -> list[Json]:
    try:
        runs = list(api.each(f"{repo}/commits/{commit}/check-runs", key="check_runs"))
    except PorchError as error:
        if "personal access token" not in error.message:
            raise
        hint = "A fine-grained token cannot read CI's check runs. Use `gh auth login`, or a classic token."
        raise PorchError(error.message, hint) from None
    latest = {}
    for run in sorted(runs, key=lambda run: run["id"]):
        # Each run of a workflow is a new suite. Only its workflow tells a repeat from a namesake.
        suite = _suite(run)
        latest[run["name"], _cause(workflows[suite]) if suite in workflows else suite] = run
    return list(latest.values())


def _workflow(run: Json) -> CiJob:
    """A job has no check run until those that it needs have ended, and an invalid workflow has none at all."""
    name, url, conclusion = (
        f"workflow {run.get('name') or run['path']}",
        run["html_url"],
        run["conclusion"],
    )
    if run["status"] != "completed" or conclusion == "action_required":
        return CiJob(name, "pending", url=url)
    if conclusion in _PASSES:
        return CiJob(name, "passed", url=url)
    report = (
        f"It ended as {conclusion}, although no job failed. See whether {run['path']} is valid."
    )
    return CiJob(name, "failed", report, url, cancelled=conclusion == "cancelled")


def _check_run(api: Api, repo: str, run: Json) -> CiJob:
    name, url = run["name"], run["html_url"] or ""
    if run["status"] != "completed":
        return CiJob(name, "pending", url=url)
    if run["conclusion"] in _PASSES:
        return CiJob(name, "passed", url=url)
    said = [run["output"][key] for key in ("title", "summary", "text")]
    log = _log(api, repo, run["id"]) if (run["app"] or {}).get("slug") == "github-actions" else ""
    if not log and run["output"]["annotations_count"]:
        notes = api.each(f"{repo}/check-runs/{run['id']}/annotations", absent=(403, 404))
        said += [f"{note['path']}:{note['start_line']}: {note['message']}" for note in notes]
    report = "\n".join(filter(None, ["\n".join(filter(None, said))[:REPORT_CHARACTERS], log]))
    return CiJob(name, "failed", report or f"It ended as {run['conclusion']}.", url)


def _log(api: Api, repo: str, job: int) -> str:
    """The lines up to the last error; what follows is the runner's tidying up."""
    # Logs expire, and come from another host. The job has failed with or without one.
    with suppress(PorchError):
        lines = _LOG_NOISE.sub(
            "", api.send("GET", f"{repo}/actions/jobs/{job}/logs").text
        ).splitlines()
        ends = [index + 1 for index, line in enumerate(lines) if line.startswith("##[error]")]
        return "\n".join(lines[: max(ends, default=None)][-REPORT_LINES:])[-REPORT_CHARACTERS:]
    return ""
