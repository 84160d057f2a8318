"""Signs the evidence in an event on its way into the record, where the base branch asks for that.

`Record` calls this for every event, in porch's own process and so outside any sandbox.
"""

from typing import TypeVar

from porch.engine import events
from porch.evidence import signing_key, statements
from porch.evidence.digests import ContentDigests
from porch.status import masking
from porch.status.model import Batch, Result, Status
from porch.status.proofs import Proofs
from porch.status.reviews import Round

_Entry = TypeVar("_Entry", Batch, Result, Proofs, Round)


def signed(event: events.Event, status: Status, content: ContentDigests) -> events.Event:
    """Return the event with its entries signed. `status` is the record that it will change.

    Secrets are masked first, since to mask one afterwards would break the signature.
    """
    if isinstance(event, events.Reviewed):
        review = masking.masked(event.round)
        statement = statements.of_review(status.id, review, status.reviews)
        return events.Reviewed(_with_signature(content, review, statement))
    if isinstance(event, events.TestedTogether):
        batch = masking.masked(event.batch)
        statement = statements.of_batch(status.id, batch)
        return events.TestedTogether(_with_signature(content, batch, statement))
    if not isinstance(event, events.Checked):
        return event

    results = {}
    for (phase, name), unmasked in event.results.items():
        result = masking.masked(unmasked)
        statement = statements.of_result(status.id, phase, name, result)
        results[phase, name] = _with_signature(content, result, statement)
    proofs = event.proofs
    # Proofs that were only read from the record may be anyone's writing.
    if proofs and proofs != status.proofs:
        proofs = masking.masked(proofs)
        proofs = _with_signature(content, proofs, statements.of_proofs(status.id, proofs))
    return events.Checked(results, proofs)


def require_key(content: ContentDigests) -> None:
    """Raise unless porch can sign the evidence of the work that is about to be done."""
    signing_key.require(content.repo, content.evidence_signers)


def _with_signature(content: ContentDigests, entry: _Entry, statement: bytes) -> _Entry:
    listed = content.evidence_signers
    # A result that is reused from the record has its signature already.
    if listed is None or content.evidence_signer(entry.signature, statement):
        return entry
    signature = signing_key.sign(content.repo, listed, statement)
    return entry.model_copy(update={"signature": signature})
