"""No forge at all: the pull request is the branch, plus a prepared description."""

from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from porch.errors import PorchError, Refused
from porch.files import write_atomic
from porch.forge.base import CiJob, Comment, Issue, PullRequest
from porch.repo.branches import merged_tree
from porch.repo.commits import commit_tree
from porch.repo.forward import fast_forward
from porch.repo.git import Git
from porch.repo.repository import Repository


@dataclass(frozen=True)
class Local:
    repo: Repository
    name: str = "local"
    body_limit: int = 1_000_000

    def issue(self, number: int) -> Issue:
        raise PorchError(
            f"There is no project {number}, and no forge to read issue {number} from.",
            f'Give the task yourself: porch run {number} --task "...". Or set forge.provider.',
        )

    def issues(self, label: str) -> list[int]:
        raise PorchError("This repository has no forge to read issues from.", "Set forge.provider.")

    def find(self, branch: str) -> PullRequest | None:
        path = self._path(branch)
        if not path.exists():
            return None
        title, _, body = path.read_text("utf-8").partition("\n\n")
        head = self.repo.git.commit_of(f"refs/heads/{branch}") or ""
        return PullRequest(None, str(path), title, body, branch, "", head, "open")

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        head = self.repo.git.commit_of(f"refs/heads/{branch}") or ""
        return self.update(
            PullRequest(None, str(self._path(branch)), "", "", branch, base, head, "open"),
            title,
            body,
        )

    def update(self, pull: PullRequest, title: str, body: str) -> PullRequest:
        write_atomic(self._path(pull.branch), f"{title}\n\n{body}")
        return replace(pull, title=title, body=body)

    def jobs(self, pull: PullRequest) -> list[CiJob]:
        return []

    def comments(self, pull: PullRequest) -> list[Comment]:
        return []

    def comment(self, pull: PullRequest, text: str) -> None:
        raise PorchError("The local forge has no comments.")

    def merge(self, pull: PullRequest) -> None:
        """The merge is made aside, so the base's checkout sees either all of it or none."""
        holder = next((it.root for it in self.repo.checkouts() if it.branch == pull.base), None)
        with Git(holder or self.repo.main).changing() as git:
            local = git.commit_of(f"refs/heads/{pull.base}")
            base = local or git("rev-parse", self.repo.newest(pull.base))
            if not (tree := merged_tree(git, base, pull.head)):
                raise Refused(
                    f"{pull.branch} conflicts with {pull.base}.", "Run `porch merge` again."
                )
            merge = commit_tree(
                git, tree, [base, pull.head], f"Merge {pull.branch}: {pull.title}\n"
            )
            if holder:
                fast_forward(git, merge)
            else:
                git("update-ref", f"refs/heads/{pull.base}", merge, local or "")

    def _path(self, branch: str) -> Path:
        return self.repo.private / "pulls" / f"{quote(branch, safe='')}.md"
