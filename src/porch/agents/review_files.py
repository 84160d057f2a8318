"""Reviews that are saved beside the record, under Codev's names."""

from porch.project.project import Project, ProjectState
from porch.protocol.model import Review
from porch.review.panel import Panel, file_prefix, make_round, panel, review_file
from porch.review.verdict import read_opinion
from porch.status.model import LogEvent, Round


def panel_of(project: Project, now: ProjectState) -> Panel:
    return panel(project.config, now.protocol.name, now.phase.review or Review.model_validate({}))


def saved(project: Project, now: ProjectState) -> tuple[Round | None, list[str]]:
    """The round in the review files under Codev's names; or the reviewers whose files are missing."""
    who = panel_of(project, now)
    if who.mode != "agents":
        return make_round(now, who, []), []
    prefix = f"{project.directory}/{file_prefix(now)}"
    paths = [
        path for path in project.store.files() if path.startswith(prefix) and path.endswith(".txt")
    ]
    found = {path.removeprefix(prefix).removesuffix(".txt"): path for path in paths}
    expected = who.names or who.preferred
    missing = [
        name for name in expected if f"{project.directory}/{review_file(now, name)}" not in paths
    ]
    if missing or len(found) < (1 if expected else who.quorum):
        return None, missing
    opinions = [
        read_opinion(name, project.file(path.rpartition("/")[2]) or "").model_copy(
            update={"file": path}
        )
        for name, path in found.items()
    ]
    return make_round(now, who, opinions), []


def discard(project: Project, now: ProjectState) -> None:
    """Before new content is reviewed: files from earlier content must not pass for reviews of it.

    They stay in git's history and in the private directory.
    """
    status = now.status
    builds = [
        it
        for it in status.log
        if it.event in ("built", "rolled-back", "adopted") and it.phase == status.phase
    ]
    if not now.phase.review or not (builds or status.latest(LogEvent.ROLLED_BACK)):
        return
    answering = now.review_round and now.review_round.objections and not now.review_round.answered
    first = status.iteration + 1 if answering else status.iteration
    stem = f"{project.directory}/{status.id}-{status.step_name}-iter"
    with project.store.lock():
        for path in project.store.files():
            number = path.removeprefix(stem).partition("-")[0]
            if (
                path.startswith(stem)
                and number.isdigit()
                and int(number) >= first
                and not now.review_holds
            ):
                kept = project.private / "discarded" / path.rpartition("/")[2]
                kept.parent.mkdir(exist_ok=True)
                kept.write_bytes(project.store.read(path) or b"")
                project.store.remove(path)
