"""What the engine needs to know about a project's files."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from porch.config.model import PolicyRule
from porch.status.model import Gate, PlanPhase, Result
from porch.status.proofs import Proofs
from porch.status.reviews import Round


class Footprint(Protocol):
    """What a change touches, less porch's records and the project's own phase documents."""

    @property
    def paths(self) -> Sequence[str]:
        """With those that it deletes. A rename is a deletion and an addition."""

    @property
    def lines(self) -> int:
        """Those added and those removed."""

    @property
    def uncounted(self) -> Sequence[str]:
        """The binary files, links and submodules among the paths."""

    def outside(self, patterns: Sequence[str]) -> list[str]:
        """The paths that none of these globs clearly matches."""

    def within(self, patterns: Sequence[str]) -> list[str]:
        """The paths that any of these globs may match."""


class Content(Protocol):
    """A project's files at one moment, as digests.

    Each answer may cost git calls, so the engine asks only for those that it needs.
    """

    @property
    def tree(self) -> str:
        """The digest of everything but porch's records."""

    @property
    def code(self) -> str:
        """The digest of the tree, less phase documents and `codev/resources`."""

    @property
    def change(self) -> str:
        """The digest of the diff from the merge base."""

    @property
    def documents(self) -> Mapping[str, str]:
        """The digest of each phase's document. One that is not written counts as empty."""

    @property
    def plan(self) -> Sequence[PlanPhase]:
        """The phases that the plan lists. There is always at least one."""

    @property
    def preapproved(self) -> Collection[str]:
        """The phases whose document is on the base branch, marked as approved there."""

    @property
    def policy_rules(self) -> Mapping[str, Sequence[PolicyRule]]:
        """The base branch's rules by name, each in the versions that the base's copies have."""

    @property
    def footprint(self) -> Footprint:
        """What the change touches."""

    def footprint_of(self, change: str) -> Footprint:
        """What the change touched when it had this digest. If no commit shows that, as it is."""

    def is_signed(self, name: str, gate: Gate) -> bool:
        """Whether the approval has a valid signature, or the repository requires none."""

    @property
    def signs_evidence(self) -> bool:
        """Whether results, proofs and reviews count only if they are signed."""

    def is_result_signed(self, phase: str, check: str, result: Result) -> bool:
        """Whether an evidence key has signed this as the result of that check."""

    def are_proofs_signed(self, proofs: Proofs) -> bool:
        """Whether an evidence key has signed these proofs."""

    def is_review_signed(self, review: Round, earlier: Sequence[Round]) -> bool:
        """Whether an evidence key has signed this round, as the one after the `earlier` ones."""
