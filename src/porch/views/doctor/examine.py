"""The doctor's examination, in order: git, the repository, the forge, the agents, the checks."""

import re
from collections.abc import Iterator
from pathlib import Path

from porch import process, secret_scan
from porch.architect import skills
from porch.config.layers import read_layers
from porch.config.model import Config
from porch.errors import PorchError
from porch.project.workspace import Workspace
from porch.protocol.model import Protocol
from porch.repo.repository import Repository
from porch.run.options import DEFAULT_PROTOCOL
from porch.views.doctor import (
    agents,
    checks,
    conventions,
    evidence_key,
    fallback,
    policy,
    sandbox,
    worktrees,
)
from porch.views.doctor.findings import Diagnosis, Level, attempt, failure

OLDEST_GIT = (2, 38)

_SKILL_FINDINGS: dict[skills.State, tuple[Level, str, str]] = {
    "absent": ("note", "is not installed", "Run `porch adopt`."),
    "current": ("ok", "is current", ""),
    "outdated": (
        "warning",
        "has drifted: it is from another version of porch",
        "Run `porch adopt`.",
    ),
    "edited": (
        "warning",
        "has drifted: it is edited",
        "To get porch's, delete it and run `porch adopt`.",
    ),
    "linked": ("note", "is behind a link, so porch leaves it alone", ""),
}


def examine(directory: Path) -> list[Diagnosis]:
    findings = list(attempt("git", "error", _git()))
    workspace = None
    if findings[0].level == "ok":
        workspace = _open_workspace(directory, findings)
    if workspace is None:
        findings += agents.harnesses(Config(), directory)
    else:
        findings += attempt("configuration", "error", _configuration(workspace))
        findings += attempt("worktrees", "error", worktrees.places_of_worktrees(workspace))
        findings += attempt("forge", "error", _forge(workspace))
        findings += agents.harnesses(workspace.config, workspace.repo.main)
        findings += _work(workspace)
    return [_redacted(finding) for finding in findings]


def _redacted(finding: Diagnosis) -> Diagnosis:
    """People paste this report into bug reports."""
    return finding._replace(
        text=secret_scan.redacted(finding.text), hint=secret_scan.redacted(finding.hint)
    )


def _open_workspace(directory: Path, findings: list[Diagnosis]) -> Workspace | None:
    """Add what is found on the way to `findings`."""
    try:
        repo = Repository(directory)
    except (PorchError, OSError) as error:
        findings.append(failure("repository", "error", error))
        return None
    findings += attempt("repository", "error", _repository(repo))
    findings += attempt("identity", "error", _identity(repo))
    try:
        return Workspace(directory)
    except (PorchError, OSError) as error:
        findings.append(failure("configuration", "error", error))
        return None


def _git() -> Iterator[Diagnosis]:
    said = process.run(["git", "--version"], timeout=30).stdout.decode(errors="replace").strip()
    version = re.search(r"(\d+)\.(\d+)\S*", said)
    if version is None or (int(version[1]), int(version[2])) < OLDEST_GIT:
        oldest = ".".join(map(str, OLDEST_GIT))
        message = f"porch needs git {oldest} or later, and this is {said or 'unknown'}."
        raise PorchError(message, "Upgrade git.")
    yield Diagnosis("git", "ok", version[0])


def _repository(repo: Repository) -> Iterator[Diagnosis]:
    repo.require_commits()
    yield Diagnosis("repository", "ok", str(repo.main))


def _identity(repo: Repository) -> Iterator[Diagnosis]:
    yield Diagnosis("identity", "ok", repo.identity())


def _configuration(workspace: Workspace) -> Iterator[Diagnosis]:
    files = list(read_layers(workspace.repo.main))
    yield Diagnosis("configuration", "ok", ", ".join(files) or "no files, so the defaults")
    for warning in workspace.ignored_settings():
        yield Diagnosis("configuration", "warning", warning)
    workspace.require_local_documents()


def _forge(workspace: Workspace) -> Iterator[Diagnosis]:
    warning = workspace.unrecognised_host()
    if warning:
        yield Diagnosis("forge", "warning", warning)
        return
    if not workspace.has_hosted_forge:
        text = "local: the branch is the pull request, and no login is needed"
        yield Diagnosis("forge", "ok", text)
        return
    forge = workspace.forge
    forge.find(workspace.repo.default_base() or "main")
    text = f"{forge.name}: the login can read this repository's pull requests"
    yield Diagnosis("forge", "ok", text)


def _work(workspace: Workspace) -> Iterator[Diagnosis]:
    protocols: dict[str, Protocol] = {}
    broken = []
    for name in workspace.library.names():
        try:
            protocols[name] = workspace.library.load(name)
        except (PorchError, OSError) as error:
            level: Level = "error" if name == DEFAULT_PROTOCOL else "warning"
            broken.append(failure(f"protocol {name}", level, error))
    default = protocols.get(DEFAULT_PROTOCOL)
    yield from attempt("builder", "error", agents.builder(workspace, default))
    if default:
        yield from attempt("reviewers", "error", agents.reviewers(workspace, default))
    yield from attempt(sandbox.TOPIC, "error", sandbox.findings(workspace))
    yield from attempt("fallback", "error", fallback.fallbacks(workspace))
    yield from attempt("usage limit", "warning", fallback.noted_limits(workspace))
    yield from attempt("architect", "warning", agents.architect(workspace))
    if default:
        yield from attempt("checks", "error", checks.commands(workspace, default))
        in_force = conventions.conventions_in_force(workspace, default)
        yield from attempt("conventions", "error", in_force)
    yield from attempt("signing", "error", conventions.signing(workspace))
    yield from attempt(evidence_key.TOPIC, "error", evidence_key.findings(workspace))
    yield from attempt(policy.TOPIC, "warning", policy.findings(workspace))
    yield from attempt("hooks", "warning", conventions.other_hooks(workspace))
    yield Diagnosis("protocols", "ok", ", ".join(protocols))
    yield from broken
    yield from attempt("skills", "warning", _skills(workspace))


def _skills(workspace: Workspace) -> Iterator[Diagnosis]:
    main = workspace.repo.main
    for copy in skills.copies(main, workspace.config):
        level, text, hint = _SKILL_FINDINGS[copy.state]
        yield Diagnosis("skills", level, f"{copy.path.relative_to(main)} {text}", hint)
