"""No forge at all: the pull request is the branch, plus a prepared description."""

from dataclasses import replace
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

    def find(self, branch: str) -> PullRequest | None:
        path = self._description_path(branch)
        if not path.exists():
            return None
        title, _, body = path.read_text("utf-8").partition("\n\n")
        # The file does not say what the base is: the project's record does.
        return self._pull_request(branch, base="", title=title, body=body)

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        return self.update(self._pull_request(branch, base, title, body), title, body)

    def update(self, pull: PullRequest, title: str, body: str) -> PullRequest:
        write_atomic(self._description_path(pull.branch), f"{title}\n\n{body}")
        return replace(pull, title=title, body=body)

    def jobs(self, pull: PullRequest) -> list[CiJob]:
        return []

    def comments(self, pull: PullRequest) -> list[Comment]:
        return []

    def comment(self, pull: PullRequest, text: str) -> None:
        raise PorchError("The local forge has no comments.")

    def merge(self, pull: PullRequest) -> None:
        checkout = self._checkout_of(pull.base)
        base_ref = f"refs/heads/{pull.base}"
        with Git(checkout or self.repo.main).locked() as git:
            local_tip = git.commit_of(base_ref)
            base_commit = local_tip
            # A clone may have the base only as a remote's branch.
            if not base_commit:
                base_commit = git("rev-parse", self.repo.newest_base_ref(pull.base))

            # The merge is made aside, so the base's checkout sees either all of it or none.
            tree = merged_tree(git, base_commit, pull.head)
            if not tree:
                message = f"{pull.branch} conflicts with {pull.base}."
                raise Refused(message, "Run `porch merge` again.")
            subject = f"Merge {pull.branch}: {pull.title}\n"
            merge_commit = commit_tree(git, tree, [base_commit, pull.head], subject)

            if checkout:
                fast_forward(git, merge_commit)
            else:
                # Given the old value, git refuses if the base has moved. Empty means "absent".
                git("update-ref", base_ref, merge_commit, local_tip or "")

    def _checkout_of(self, branch: str) -> Path | None:
        """Return the worktree that has this branch checked out, if any has."""
        for checkout in self.repo.checkouts():
            if checkout.branch == branch:
                return checkout.root
        return None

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
