"""Runs a project's checks, for a run or for a planner-mode command."""

import shutil
from contextlib import AbstractContextManager, closing

from porch import process
from porch.checks.detect import detect
from porch.checks.prepare import is_prepared, prepare
from porch.checks.runner import NO_TEST_COMMAND, CheckReport, Runner, command_of
from porch.checks.shell import Shell
from porch.engine import events
from porch.engine.situation import DueCheck
from porch.errors import NotInstalled
from porch.project.project import Project, ProjectState
from porch.project.slots import Slot
from porch.project.workspace import Workspace
from porch.protocol.model import Protocol
from porch.protocol.settings import configured, unused_checks
from porch.repo import snapshot
from porch.repo.check_artifacts import CheckArtifacts
from porch.status.model import Outcome
from porch.status.names import is_record


def require_commands(workspace: Workspace, protocol: Protocol) -> None:
    """Before any agent is paid: there is a way to test, and its tools are here."""
    main = workspace.repo.main
    warn_of_unused(workspace, protocol)
    if sandbox := workspace.sandbox:
        sandbox.require()
    for phase in configured(protocol, workspace.config).phases:
        check = phase.checks.get("tests")
        if not check or check.skip or check.command:
            continue
        if not command_of("tests", check, main, main):
            raise NO_TEST_COMMAND
        for tool in (it.tool for it in detect(main / (check.cwd or "")) if it.tests):
            if tool and not shutil.which(tool) and (not sandbox or sandbox.provider.has_host_tools):
                hint = "Install it, or set porch.checks.tests.command in .codev/config.json."
                raise NotInstalled(
                    f"This repository's tests need {tool}, which is not installed.", hint
                )


def warn_of_unused(workspace: Workspace, protocol: Protocol) -> None:
    for name in unused_checks(protocol, workspace.config):
        workspace.warn(
            f"porch.checks.{name} is not a check of {protocol.name}. To add it, give it a `phase` and a `command`."
        )


def shell(project: Project, now: ProjectState) -> Shell:
    specs = [path for path in now.content.paths.values() if path.startswith("codev/specs/")]
    title = (specs[0] if specs else project.directory).rpartition("/")[2].removesuffix(".md")
    variables = {"PROJECT_ID": project.id, "PROJECT_TITLE": title, "PORCH_PROJECT_ID": project.id}
    sandbox = project.workspace.sandbox
    return Shell(
        project.root, project.repo.main, project.registry, variables, project.heed_stop, sandbox
    )


def make_runnable(project: Project, now: ProjectState) -> bool:
    """Says whether there was anything to do."""
    if not project.has_worktree or is_prepared(project.git):
        return False
    with littering(project):
        prepare(
            project.repo,
            project.config,
            shell(project, now),
            lambda it: project.say("step", f"Setting up: {it}"),
        )
    changes = snapshot.changes(project.git, now.content.snapshot, project.snapshot(now))
    if edited := [it.path for it in changes if not is_record(it.path)]:
        project.store.report(
            f"the worktree's set-up, and not the builder, changed {', '.join(edited[:5])}"
        )
    return True


def run_checks(
    project: Project,
    now: ProjectState,
    checks: list[DueCheck],
    *,
    fresh: bool = False,
    remember: bool = True,
) -> list[CheckReport]:
    slot = Slot(project)

    def starting(due: DueCheck, command: str) -> None:
        slot.take()
        project.say("step", f"{due.name}: {command.strip()}")

    def finished(report: CheckReport) -> None:
        result = report.result
        notes = [result.detail, "reused: the content is the same" if report.reused else None]
        timing = (
            f" in {result.seconds:g} s" if result.seconds is not None and not report.reused else ""
        )
        text = f"{report.due.name} {result.outcome}{timing}" + "".join(
            f" ({it})" for it in notes if it
        )
        fine = result.outcome in ("passed", "not applicable")
        project.say("good" if fine else "bad" if report.failed else "warning", text)
        if report.output:
            project.say("output", report.output)

    if any(due.kind.method != "command" and due.phase.document for due in checks):
        project.workspace.require_local_documents()
    process.end_orphans(project.registry)
    now.content.snapshot  # noqa: B018 - taken before any command can touch the files
    runner = Runner(
        now, now.content, project.config, shell(project, now), project.private,
        lambda: pull_request(project, now), starting, finished, fresh, remember,
    )  # fmt: skip
    with closing(slot), littering(project):
        return runner.run(checks)


def checked(reports: list[CheckReport]) -> events.Checked:
    return events.Checked({report.due.key: report.result for report in reports})


def pull_request(project: Project, now: ProjectState) -> tuple[Outcome, str]:
    setting = project.config.forge
    if project.on_base or not project.branch:
        return "not applicable", "the work is on the base branch"
    if setting.pr_exists:
        extra = {
            f"CODEV_{key.upper().replace('-', '_')}": str(it)
            for key, it in (setting.model_extra or {}).items()
        }
        env = process.environment(CODEV_BRANCH_NAME=project.branch, **extra)
        said = process.run(
            ["/bin/sh", "-c", setting.pr_exists], cwd=project.repo.main, env=env, timeout=60
        )
        answer = said.stdout.decode(errors="replace").strip()
        exists = said.returncode == 0 and (
            answer == "true" or (answer.isdigit() and int(answer) > 0)
        )
        return "passed" if exists else "failed", f"forge.pr-exists says {answer[:50] or 'nothing'}"
    if project.workspace.forge.name == "local":
        return "passed", f"the branch {project.branch}"
    pull = project.workspace.forge.find(project.branch)
    if pull and pull.state != "closed":
        return "passed", f"#{pull.number}"
    return "failed", f"{project.branch} has no pull request; open it with `porch pr {project.id}`"


def littering(project: Project) -> AbstractContextManager[None]:
    return CheckArtifacts(project.git).watching(across_kills=bool(project.store.guard))


def sweep(project: Project) -> None:
    """After a kill, find what the checks had made."""
    CheckArtifacts(project.git).sweep()
