"""A commit's CI results on GitHub: statuses and check runs, as one list."""

import re
from contextlib import suppress

from porch.errors import PorchError
from porch.forge.base import Job
from porch.forge.rest import Api, Json

REPORT_LINES = 100
REPORT_CHARACTERS = 10_000

_SEVERITY = ("passed", "pending", "failed")
_LOG_NOISE = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*[A-Za-z]", re.MULTILINE)


def reported(api: Api, repo: str, commit: str) -> dict[str, Job]:
    """By name. Where separate workflows or apps share a name, the worst result stands."""
    statuses = api.each(f"{repo}/commits/{commit}/status", key="statuses")
    jobs = [*map(_status, statuses), *(_check_run(api, repo, run) for run in _latest_runs(api, repo, commit))]
    return {job.name: job for job in sorted(jobs, key=lambda job: _SEVERITY.index(job.state))}


def _status(data: Json) -> Job:
    name, url = data["context"], data["target_url"] or ""
    if data["state"] in ("success", "pending"):
        return Job(name, "passed" if data["state"] == "success" else "pending", url=url)
    return Job(name, "failed", data["description"] or "", url)


def _latest_runs(api: Api, repo: str, commit: str) -> list[Json]:
    runs = list(api.each(f"{repo}/commits/{commit}/check-runs", key="check_runs"))
    # Each run of a workflow is a new suite. Only its workflow tells a repeat from a namesake.
    workflows = {}
    if len({run["name"] for run in runs}) < len(runs):
        listed = api.each(f"{repo}/actions/runs", {"head_sha": commit}, key="workflow_runs", absent=(403, 404))
        workflows = {each.get("check_suite_id"): (each["workflow_id"], each["event"]) for each in listed}
    latest = {}
    for run in sorted(runs, key=lambda run: run["id"]):
        suite = (run["check_suite"] or {}).get("id")
        latest[run["name"], workflows.get(suite, suite)] = run
    return list(latest.values())


def _check_run(api: Api, repo: str, run: Json) -> Job:
    name, url = run["name"], run["html_url"] or ""
    if run["status"] != "completed":
        return Job(name, "pending", url=url)
    if run["conclusion"] in ("success", "neutral", "skipped"):
        return Job(name, "passed", url=url)
    said = [run["output"][key] for key in ("title", "summary", "text")]
    log = _log(api, repo, run["id"]) if (run["app"] or {}).get("slug") == "github-actions" else ""
    if not log and run["output"]["annotations_count"]:
        notes = api.each(f"{repo}/check-runs/{run['id']}/annotations", absent=(403, 404))
        said += [f"{note['path']}:{note['start_line']}: {note['message']}" for note in notes]
    report = "\n".join(filter(None, ["\n".join(filter(None, said))[:REPORT_CHARACTERS], log]))
    return Job(name, "failed", report or f"It ended as {run['conclusion']}.", url)


def _log(api: Api, repo: str, job: int) -> str:
    """The lines up to the last error; what follows is the runner's tidying up."""
    # Logs expire, and come from another host. The job has failed with or without one.
    with suppress(PorchError):
        lines = _LOG_NOISE.sub("", api.send("GET", f"{repo}/actions/jobs/{job}/logs").text).splitlines()
        ends = [index + 1 for index, line in enumerate(lines) if line.startswith("##[error]")]
        return "\n".join(lines[: max(ends, default=None)][-REPORT_LINES:])[-REPORT_CHARACTERS:]
    return ""
