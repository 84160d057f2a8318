"""Has the work reviewed by agents that porch launches."""

import hashlib
import shutil

from porch import process
from porch.agents import launch as agents
from porch.agents import prompts
from porch.agents.review_files import panel_of
from porch.engine import events
from porch.engine.steps import Need, next_step
from porch.errors import PorchError, Refused
from porch.harness import launcher, registry
from porch.harness.base import Agent
from porch.project import guard
from porch.project.project import Project, ProjectState
from porch.repo import snapshot
from porch.repo.git import literal
from porch.review import wording
from porch.review.brief import brief
from porch.review.panel import make_round, review_file
from porch.review.verdict import did_not_run, read_opinion
from porch.status.model import LogEvent, Opinion, Round, Usage
from porch.status.names import is_record


def on_demand(project: Project) -> tuple[Round, bool]:
    """Says whether the round was due, and so recorded."""
    guard.wait_until_idle(project)
    with guard.exclusively(project):
        now = project.now()
        if reason := agents.over_budget(project, now.status):
            raise Refused(f"No review: {reason}.")
        due = next_step(now) is Need.REVIEW
        try:
            if due:
                round = review(project, now, agents.Choice())
            else:
                round, _, usage = consult(project, now, agents.Choice())
                shutil.rmtree(project.private / "reviews", ignore_errors=True)
                if usage.turns and not (now.status.finished or now.status.abandoned):
                    project.apply(events.Spent(usage))
        finally:
            guard.release(project)
    project.save(None if due else "consulted")
    return round, due


def review(project: Project, now: ProjectState, choice: agents.Choice) -> Round:
    """The round that is due, recorded."""
    round, replies, usage = consult(project, now, choice)
    with project.store.lock():
        for opinion in round.opinions:
            if opinion.verdict != "DID_NOT_RUN":
                opinion.file = f"{project.directory}/{review_file(now, opinion.model)}"
                project.store.write(opinion.file, f"{replies[opinion.model]}\n".encode())
    project.apply(events.Reviewed(round, usage if usage.turns else None), seen=now)
    shutil.rmtree(project.private / "reviews", ignore_errors=True)
    return round


def consult(
    project: Project, now: ProjectState, choice: agents.Choice
) -> tuple[Round, dict[str, str], Usage]:
    """Every reviewer at once, each in a fresh conversation."""
    who = panel_of(project, now)
    builder = None
    try:
        builder = agents.builder(project, now, choice)
    except PorchError:
        if who.mode == "agents" and not who.names and not registry.installed(project.config):
            raise
    last = now.status.latest(LogEvent.TURN)
    own = last.by if last else builder.name if builder else None
    names = who.choose(registry.installed(project.config), own) if who.mode == "agents" else []
    if not names:
        return make_round(now, who, []), {}, Usage()
    guard.protect(project, now)
    project.say("step", f"Review by {', '.join(names)}")
    prompt = brief(
        now, now.content, prompts.context(project, now), project.private / "reviews/change.diff"
    )
    results = process.in_parallel(lambda name: _one(project, now, name, builder, prompt), names)
    guard.settle(project)
    opinions = [opinion for opinion, _, _ in results]
    if _undo_edits(project, now):
        opinions = [
            did_not_run(name, "files changed during the review, so it does not count")
            for name in names
        ]
    round = make_round(now, who, opinions)
    for opinion in round.opinions:
        fine = opinion.verdict in ("APPROVE", "COMMENT")
        summary = f": {opinion.summary}" if opinion.summary else ""
        project.say(
            "good" if fine else "warning", f"{opinion.model} {wording.verdict(opinion)}{summary}"
        )
    return (
        round,
        {it.model: text for it, text, _ in results},
        sum((usage for _, _, usage in results), Usage()),
    )


def _one(
    project: Project, now: ProjectState, name: str, builder: Agent | None, prompt: str
) -> tuple[Opinion, str, Usage]:
    try:
        agent = (
            builder if builder and builder.name == name else registry.named(name, project.config)
        )
        registry.require(agent, project.root)
    except PorchError as error:
        return did_not_run(name, error.message), "", Usage()
    # The same question has the same folder, where a reply outlives a killed porch.
    key = hashlib.sha256(f"{name}\0{now.version}\0{now.judged_digest()}".encode()).hexdigest()[:16]
    job = agents.job(project, now, "reviewer", project.private / "reviews" / key)
    reply = launcher.finished(agent, job)
    usage = agents.usage_of(reply) if reply else Usage()
    for delay in (0, *agents.RETRY_SECONDS[:2]):
        if reply is None or (reply.fault and reply.fault.kind == "passing"):
            agents.wait(project, delay)
            reply, spent = agents.run(project, agent, job, prompt)
            usage += spent
    assert reply
    if reply.fault:
        remedy = f" {agent.harness.login_remedy}" if reply.fault.kind == "login" else ""
        return did_not_run(name, reply.fault.message[:200] + remedy), "", usage
    return read_opinion(name, reply.text), reply.text, usage


def _undo_edits(project: Project, now: ProjectState) -> bool:
    """Not every harness can be made read-only. What was written is kept aside, under a ref."""
    after = project.snapshot(now)
    edits = [
        it
        for it in snapshot.changes(project.git, now.content.snapshot, after)
        if not is_record(it.path)
    ]
    if not edits:
        return False
    names = ", ".join(it.path for it in edits[:5])
    if project.has_worktree:
        ref = f"refs/porch/{project.private.name}/during-review"
        project.git("update-ref", ref, after)
        with project.git.changing() as git:
            sources = [literal(it.path) for it in edits]
            git("update-index", "--add", "--remove", "--", *(it.path for it in edits))
            git(
                "restore",
                "--staged",
                "--worktree",
                f"--source={now.content.snapshot}",
                "--",
                *sources,
            )
        project.store.report(
            f"edits made during the review were undone, and kept in {ref}: {names}"
        )
    else:
        project.store.report(f"files changed during the review: {names}")
    guard.settle(project)
    return True
