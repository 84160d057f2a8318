"""The runs of the checks on a batch, in private files, so that none is repeated after a kill."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from porch.engine.position import DueCheck
from porch.files import write_atomic
from porch.repo import snapshot
from porch.repo.repository import Repository
from porch.status.model import Result

_PASSES_KEPT = 100


class Failure(BaseModel):
    check: str | None
    """None if the checks could not be started."""
    reason: str
    output: str = ""


class Run(BaseModel):
    results: dict[str, Result] = {}
    """By `key_of` the check."""
    failure: Failure | None = None
    is_retry: bool = False


def key_of(due: DueCheck) -> str:
    """Tell apart the checks of two protocols that have one name."""
    return f"{due.name} {due.check.rule}"


def train_folder(repo: Repository) -> Path:
    return repo.private / "train"


class Runs:
    """Each is known by the digest of the files that it tested."""

    def __init__(self, repo: Repository) -> None:
        self._passes = train_folder(repo) / "passed"
        self._failures = train_folder(repo) / "failed"

    def find(self, digest: str, checks: list[DueCheck], *, is_retry: bool) -> Run | None:
        failed = _read(self._failure_file(digest, checks, is_retry))
        if failed:
            return failed
        # Once part of a batch has landed, the rest may need fewer checks than were run.
        passed = _read(self._passes / _file_name(digest))
        if passed and all(key_of(due) in passed.results for due in checks):
            return passed
        return None

    def keep(self, digest: str, checks: list[DueCheck], run: Run) -> None:
        file = self._passes / _file_name(digest)
        if run.failure:
            file = self._failure_file(digest, checks, run.is_retry)
        write_atomic(file, run.model_dump_json())

    def forget_failures(self) -> None:
        """A failure may be the machine's, so a train that has ended leaves none for the next."""
        passes = sorted(self._passes.glob("*.json"), key=lambda file: file.stat().st_mtime)
        for file in [*self._failures.glob("*.json"), *passes[:-_PASSES_KEPT]]:
            file.unlink(missing_ok=True)

    def _failure_file(self, digest: str, checks: list[DueCheck], is_retry: bool) -> Path:
        facts = repr((digest, sorted(map(key_of, checks)), is_retry))
        return self._failures / _file_name(snapshot.digest([facts.encode()]))


def _file_name(digest: str) -> str:
    return f"{digest.removeprefix('sha256:')}.json"


def _read(file: Path) -> Run | None:
    with suppress(FileNotFoundError, ValidationError):
        return Run.model_validate_json(file.read_bytes())
    return None
