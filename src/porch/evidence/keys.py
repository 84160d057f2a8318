"""Checks a project's signatures against the keys that its base branch lists."""

from collections.abc import Sequence
from functools import cached_property

from porch.engine import policy
from porch.evidence import signatures, signers, statements
from porch.repo.repository import Repository
from porch.status.model import Gate, Result, Status
from porch.status.proofs import Proofs
from porch.status.reviews import Round


class ListedKeys:
    """The part of the engine's `Content` that is about signatures. The list is read once."""

    def __init__(self, repo: Repository, status: Status, base: str | None) -> None:
        self.repo = repo
        self.status = status
        self.base = base
        self._base_branches = repo.base_branches()

    @cached_property
    def allowed_signers(self) -> bytes | None:
        """The base branch's whole list of allowed signers, or None if it has none."""
        return signatures.allowed_signers(self.repo.git, self._base_branches, self.base)

    # Check results, proofs and reviews

    @cached_property
    def evidence_signers(self) -> bytes | None:
        """The lines whose keys sign results, proofs and reviews, or None if those need none."""
        return signers.for_evidence(self.allowed_signers)

    @property
    def signs_evidence(self) -> bool:
        return self.evidence_signers is not None

    def evidence_signer(self, signature: str | None, statement: bytes) -> str | None:
        """Return which of the evidence keys made this signature, or None if none did."""
        if self.evidence_signers is None or not signature:
            return None
        namespace = signers.EVIDENCE_NAMESPACE
        return signatures.signer(self.evidence_signers, signature, statement, namespace)

    def is_result_signed(self, phase: str, check: str, result: Result) -> bool:
        statement = statements.of_result(self.status.id, phase, check, result)
        return self.evidence_signer(result.signature, statement) is not None

    def are_proofs_signed(self, proofs: Proofs) -> bool:
        statement = statements.of_proofs(self.status.id, proofs)
        return self.evidence_signer(proofs.signature, statement) is not None

    def is_review_signed(self, review: Round, earlier: Sequence[Round]) -> bool:
        statement = statements.of_review(self.status.id, review, earlier)
        return self.evidence_signer(review.signature, statement) is not None

    # Approvals

    @cached_property
    def signers(self) -> bytes | None:
        """The lines whose keys sign a person's approval, or None if that needs no signature."""
        return signers.for_approvals(self.allowed_signers, self.evidence_signers)

    @cached_property
    def policy_signers(self) -> bytes | None:
        """The lines whose keys sign a rule's approval, or None if that needs no signature."""
        return signers.for_policy(self.allowed_signers)

    def is_signed(self, name: str, gate: Gate) -> bool:
        """Say whether a gate's approval has the signature that it needs, if it needs one."""
        return self._signers_of(gate) is None or self.signer(name, gate) is not None

    def signer(self, name: str, gate: Gate) -> str | None:
        """Return which of the allowed signers signed a gate's approval, or None if none did."""
        listed = self._signers_of(gate)
        if not listed or not gate.signature or not gate.digest:
            return None
        rule = policy.rule_name(gate.channel)
        namespace = signers.APPROVAL_NAMESPACE
        if rule is not None:
            namespace = signers.POLICY_NAMESPACE
        statement = signatures.statement(self.status.id, name, gate.digest, rule)
        return signatures.signer(listed, gate.signature, statement, namespace)

    def _signers_of(self, gate: Gate) -> bytes | None:
        if policy.rule_name(gate.channel) is None:
            return self.signers
        return self.policy_signers
