"""No forge at all: the pull request is the branch, plus a prepared description."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from porch.errors import PorchError
from porch.files import write_atomic
from porch.forge.base import Blocker, CiJob, Comment, Endangered, Issue, Look, PullRequest
from porch.repo.base_move import move_base
from porch.repo.repository import Repository


class LocalForge:
    """A `base.Forge` that keeps each description in a private file, and merges with git."""

    name = "local"
    body_limit = 1_000_000

    def __init__(self, repo: Repository) -> None:
        self.repo = repo

    def issue(self, number: int) -> Issue:
        raise PorchError(
            f"There is no project {number}, and no forge to read issue {number} from.",
            f'Give the task yourself: porch run {number} --task "...". Or set forge.provider.',
        )

    def issues(self, label: str) -> list[int]:
        raise PorchError("This repository has no forge to read issues from.", "Set forge.provider.")

    def discussion(self, number: int) -> list[Comment]:
        return []

    def comment_on_issue(self, number: int, text: str) -> None:
        raise PorchError("The local forge has no issues.")

    def own_login(self) -> str | None:
        return None

    def was_labelled_by_writer(self, number: int, label: str) -> bool:
        return False

    def dependencies(self, number: int) -> list[Blocker]:
        return []

    def open_issue(self, title: str, body: str) -> Issue:
        raise PorchError("The local forge has no issues.")

    def issue_with(self, text: str, since: datetime, author: str) -> Issue | None:
        return None

    def find(self, branch: str, likely: int | None = None) -> PullRequest | None:
        path = self._description_path(branch)
        if not path.exists():
            return None
        title, _, body = path.read_text("utf-8").partition("\n\n")
        # The file does not say what the base is: the project's record does.
        return self._pull_request(branch, base="", title=title, body=body)

    def look(self, branch: str, commits: Sequence[str]) -> Look | None:
        return None

    def fingerprints(self, watched: Mapping[int, Sequence[str]]) -> dict[int, str]:
        return {}

    def pull(self, number: int, branch: str) -> PullRequest:
        raise PorchError("The local forge does not number its pull requests.")

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        return self.update(self._pull_request(branch, base, title, body), title, body)

    def update(self, pull: PullRequest, title: str, body: str) -> PullRequest:
        write_atomic(self._description_path(pull.branch), f"{title}\n\n{body}")
        return replace(pull, title=title, body=body)

    def retarget(self, pull: PullRequest, base: str) -> PullRequest:
        return replace(pull, base=base)

    def jobs(self, pull: PullRequest) -> list[CiJob]:
        return []

    def comments(self, pull: PullRequest) -> list[Comment]:
        return []

    def comment(self, pull: PullRequest, text: str) -> None:
        raise PorchError("The local forge has no comments.")

    def last_force_push(self, pull: PullRequest) -> datetime | None:
        return None

    def push_voids_approvals(self, base: str) -> bool | None:
        return False

    def endangered_approvals(self, pull: PullRequest) -> Endangered | None:
        return None

    def merge(self, pull: PullRequest) -> Literal["merged", "queued"]:
        move_base(self.repo, pull.base, pull.tested_with, pull.head, pull.new_base)
        return "merged"

    def has_queue(self, pull: PullRequest) -> bool:
        return False

    def is_queued(self, pull: PullRequest) -> bool:
        return False

    def _pull_request(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        return PullRequest(
            number=None,
            url=str(self._description_path(branch)),
            title=title,
            body=body,
            branch=branch,
            base=base,
            # The description outlives a deleted branch.
            head=self.repo.git.commit_of(f"refs/heads/{branch}") or "",
            state="open",
        )

    def _description_path(self, branch: str) -> Path:
        return self.repo.private / "pulls" / f"{quote(branch, safe='')}.md"
