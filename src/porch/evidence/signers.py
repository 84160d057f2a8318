"""Reads `.codev/allowed_signers`: which keys sign evidence, and which may approve.

The format is ssh-keygen's, and only ssh-keygen decides whether a line accepts a signature.
"""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

APPROVAL_NAMESPACE = "porch-approval"
EVIDENCE_NAMESPACE = "porch-evidence"
POLICY_NAMESPACE = "porch-policy"

# Blanks separate the fields, except inside double quotes.
_FIELD = re.compile(rb'(?:"[^"]*"|\S)+')
_KEY_TYPE = re.compile(rb"(ssh|ecdsa|sk|rsa|webauthn)-[\w@.-]+")
_NAMESPACES = re.compile(rb'(?:^|[ ,])namespaces=("[^"]*"|\S*)', re.IGNORECASE)
# Quotes of any kind are passed over, so that a mistyped line gets an error and is not ignored.
_NAMESPACE = re.compile(r"[\w*?!@.-]+", re.ASCII)


class _Line(NamedTuple):
    text: bytes
    key: bytes | None
    namespaces: list[str] | None
    """None if the line is not limited to any."""

    @property
    def is_for_evidence(self) -> bool:
        """A line without namespaces allows them all, but only naming this one asks for it."""
        return EVIDENCE_NAMESPACE in (self.namespaces or [])

    @property
    def is_for_policy(self) -> bool:
        return POLICY_NAMESPACE in (self.namespaces or [])

    @property
    def is_for_approvals(self) -> bool:
        if self.namespaces is None:
            return True
        return any(fnmatchcase(APPROVAL_NAMESPACE, pattern) for pattern in self.namespaces)


def normalized(file: bytes) -> bytes:
    """Return the file without the byte order mark and line ends that ssh-keygen cannot read."""
    lines = file.removeprefix("\ufeff".encode()).splitlines()
    return b"".join(line + b"\n" for line in lines)


def for_evidence(file: bytes | None) -> bytes | None:
    """Return the lines that list a key for evidence, or None if evidence needs no signature."""
    lines = [line for line in _lines(file or b"") if line.is_for_evidence]
    return _joined(lines) or None


def for_approvals(file: bytes | None, evidence_signers: bytes | None) -> bytes | None:
    """Return the lines whose keys may approve, or None if approvals need no signature.

    porch uses evidence and policy keys with no person present, so no line lets one approve.
    """
    if file is None:
        return None
    lines = _lines(file)
    lists_porchs_key = any(line.is_for_evidence or line.is_for_policy for line in lines)
    if lists_porchs_key and not any(line.is_for_approvals for line in lines):
        return None
    barred = {line.key for line in _lines(evidence_signers or b"") if line.key}
    barred |= {line.key for line in lines if line.is_for_policy and line.key}
    return _joined([line for line in lines if line.key not in barred])


def for_policy(file: bytes | None) -> bytes | None:
    """Return the lines that list a key for a rule's approvals, or None if those need no signature.

    They need one wherever a person's do. With no such line, no rule can then approve.
    """
    lines = [line for line in _lines(file or b"") if line.is_for_policy]
    if not lines and for_approvals(file, None) is None:
        return None
    return _joined(lines)


def _lines(file: bytes) -> list[_Line]:
    lines = []
    for text in file.split(b"\n"):
        fields = _FIELD.findall(text)
        if fields and not fields[0].startswith(b"#"):
            lines.append(_parse(text, fields))
    return lines


def _parse(text: bytes, fields: list[bytes]) -> _Line:
    """The fields are the names, any options, the key's type, the key and any comment."""
    options = fields
    key = None
    for position in range(1, len(fields) - 1):
        if _KEY_TYPE.fullmatch(fields[position]):
            options = fields[:position]
            key = fields[position + 1]
            break
    option = _NAMESPACES.search(b" ".join(options))
    if option is None:
        return _Line(text, key, None)
    return _Line(text, key, _NAMESPACE.findall(option[1].decode(errors="replace")))


def _joined(lines: list[_Line]) -> bytes:
    return b"".join(line.text + b"\n" for line in lines)
