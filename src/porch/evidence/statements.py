"""The texts that are signed for check results, proofs, reviews and batches.

None names a commit of the project's, so a signature survives a rebase. A field at its default is
left out, so it also survives a release that adds fields. A release must not change a default or a
field's name.
"""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from porch.status.model import Batch, Result
from porch.status.names import canonical
from porch.status.proofs import Proofs
from porch.status.reviews import Round

# These are filled in after the review, by the builder's answers or by a rollback.
_LATER_IN_A_ROUND: dict[str, Any] = {
    "signature": True,
    "answered": True,
    "void": True,
    "opinions": {"__all__": {"findings": {"__all__": {"disposition", "answer"}}}},
}


def of_result(project: str, phase: str, check: str, result: Result) -> bytes:
    claims = result.model_dump(mode="json", exclude_defaults=True, exclude={"signature"})
    return _statement(project, kind="check", phase=phase, check=check, claims=claims)


def of_proofs(project: str, proofs: Proofs) -> bytes:
    claims = proofs.model_dump(mode="json", exclude_defaults=True, exclude={"signature"})
    return _statement(project, kind="proofs", claims=claims)


def of_batch(project: str, batch: Batch) -> bytes:
    claims = batch.model_dump(mode="json", exclude_defaults=True, exclude={"signature"})
    return _statement(project, kind="batch", claims=claims)


def of_review(project: str, review: Round, earlier: Sequence[Round]) -> bytes:
    """It covers the `earlier` rounds too, so that none can be dropped, added, moved or edited."""
    history = [[_claims_of(before), before.signature] for before in earlier]
    follows = hashlib.sha256(_as_json(history)).hexdigest()
    return _statement(project, kind="review", claims=_claims_of(review), follows=follows)


def _claims_of(review: Round) -> dict[str, Any]:
    return review.model_dump(mode="json", exclude_defaults=True, exclude=_LATER_IN_A_ROUND)


def _statement(project: str, **facts: object) -> bytes:
    return _as_json({"project": canonical(project), **facts})


def _as_json(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()
