"""Finds secrets in a text, and masks them. All that porch takes for a secret is decided here.

The rules are Kingfisher's, whose scanner uses no network and, as it is called here, heeds no
comment or settings file. It is slow to load, so it gets only texts with a random-looking word.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from porch import lazy

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

MASK = "[secret]"

# Kingfisher wants a vendor's exact length and marks, and an AWS key's two halves together. These
# also take a token that was cut short, or is of a newer form.
_VENDOR_TOKENS = r"""(?x) (?<![A-Za-z0-9]) (?:
      (?P<github_token> gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{40,} )
    | (?P<aws_access_key> (?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9+/]) )
    | (?P<anthropic_key> sk-ant-[\w-]{30,} )
    | (?P<openai_key> sk-(?:proj|svcacct|admin)-[\w-]{30,} | sk-[A-Za-z0-9]{40,} )
    | (?P<slack_token> xox[abeprs]-\d[A-Za-z0-9-]{20,} )
    | (?P<stripe_key> [sr]k_live_[A-Za-z0-9]{20,} )
)"""
_PLACEHOLDER = r"(?i)example|x{6}|0{8}|your[_-]|placeholder|redacted"
_MIN_DISTINCT_CHARACTERS = 10

_LINE_OF_A_KEY = r"[A-Za-z0-9+/]{40}"
# Output is often cut off, so the end of a key may be missing.
_KEY_WITHOUT_END = r"PRIVATE KEY-----((?:(?:\\[nr]|[\s>])+[A-Za-z0-9+/=]{40,})+)"

_WORD = r"[A-Za-z0-9+/_-]{16,}"
_HEXADECIMAL = r"[0-9a-f-]+"
_LONG_RUN = r"[A-Za-z0-9]{20}"
_CHANGE_OF_KIND = r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])"
_MIN_CHANGES = 4
_NAME_OF_A_SECRET = r"(?i)key|token|secret|passw|auth|credential"
_NAME_REACH = 40
_URL_PASSWORD = r"://[^\s/:@]{0,200}:([^\s/@]{1,200})@"
_SAMPLE_PASSWORD = r"(?i)pass|secret|change|test|123|[:,{}<>]"
_MIN_PASSWORD_LENGTH = 8
_SSH_SIGNATURE = r"(?s)-----BEGIN SSH SIGNATURE-----.{0,4000}?-----END SSH SIGNATURE-----"

# Guesses, which would stop too much honest work. See `redacted`.
_LIKELY_SECRETS = r"""(?x)
    # The first line of a private key.
      -----BEGIN\ [A-Z ]*PRIVATE\ KEY

    # A vendor's prefix. Some also begin ordinary names, so the rest must look random.
    | \b(?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|xai-|sk-|[sr]k_live_|xox[abeprs]-|pypi-)
      (?=[\w-]*[A-Z0-9])(?=[\w-]*[^\W_]{12}|ant-|proj-|\d{6})[\w-]{16,}

    # A prefix that is evidence enough by itself.
    | \b(?:gh[pousr]_|sk-ant-|sk-proj-)[\w-]{20,}

    # An AWS key id, a Google API key, a JSON web token.
    | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b
    | \bAIza[\w-]{30,}
    | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+

    # The login in a URL, unless its password is a placeholder.
    | (?<=://)[^\s/:@]*:(?![$<{*])[^\s/@]+(?=@)

    # An Authorization header. The digit tells a token from a long word.
    | (?i:\bbearer)\ +(?=[\w.~+/-]*\d)[\w.~+/=-]{16,}

    # A setting whose value has letters and digits, and is not a placeholder, a path or a URL.
    | (?i:password|passwd|secret|token|api[_ -]?key|(?:access|secret|private)[_-]key)
      ["'*`]*\ *[:=][ "'*`]*
      (?![$<{/~]|\w+://)(?=[^\s"'`]*\d)(?=[^\s"'`]*[A-Za-z])[^\s"'`]{8,}

    # The same on a command line.
    | (?i:--[a-z-]{0,20}(?:password|secret|token|api-key))[ =](?![$<{-])(?=\S*\d)\S{8,}
"""
_SECRET_VARIABLE = r"(^|_)(TOKEN|SECRET|PASSWORD|API_KEY|ACCESS_KEY)$"
# A shorter value, such as "true", would also be found in innocent text.
_MIN_SECRET_LENGTH = 12
_GUESSABLE_LENGTH = 20

_remembered: set[str] = set()


class Secret(NamedTuple):
    rule: str
    line: int
    value: str

    def __repr__(self) -> str:
        return f"Secret({self.rule!r}, {self.line})"

    @property
    def fingerprint(self) -> str:
        """Tells this secret from others, and does not give it away."""
        # A short one may be a password, so each guess at it is made slow.
        rounds = 200_000 if len(self.value) < _GUESSABLE_LENGTH else 1
        return _slow_digest("".join(self.value.split()), rounds)

    @property
    def parts(self) -> list[str]:
        """What must not be shown: the value, or each line of a private key."""
        if "PRIVATE KEY" in self.value.upper() or "\n" in self.value:
            # A line's first `+` may be a diff's, and stays.
            return re.findall(r"[A-Za-z0-9/=][A-Za-z0-9+/=]{15,}", self.value.replace("\\n", "\n"))
        return [self.value]


def as_text(data: bytes) -> str:
    """Return a file's content for `find`. Less its NULs, a token in UTF-16 is one in ASCII."""
    return data.replace(b"\0", b"").decode(errors="replace")


def find(text: str) -> list[Secret]:
    """Return the secrets in a text, each once, by line."""
    if not may_hold_secret(text):
        return []
    found: dict[str, Secret] = {}
    for secret in [*_found_by_kingfisher(text), *_found_by_prefix(text)]:
        found.setdefault(secret.value, secret)
    return sorted(found.values(), key=lambda secret: secret.line)


def may_hold_secret(text: str) -> bool:
    """Say whether the text has a word that looks random, or a URL with a password."""
    if any(map(_is_real_password, re.findall(_URL_PASSWORD, text))):
        return True
    # A record is full of signatures and digests.
    text = re.sub(_SSH_SIGNATURE, "", text)
    for match in re.finditer(_WORD, text):
        word = match[0]
        if re.fullmatch(_HEXADECIMAL, word):
            before = text[max(match.start() - _NAME_REACH, 0) : match.start()]
            if re.search(_NAME_OF_A_SECRET, before.rpartition("\n")[2]):
                return True
        elif re.search(_LONG_RUN, word) or len(re.findall(_CHANGE_OF_KIND, word)) >= _MIN_CHANGES:
            return True
    return False


def remember(secret: Secret) -> None:
    """Mask this secret from now on, also where nothing around it shows that it is one."""
    _remembered.update(part for part in secret.parts if len(part) >= _MIN_SECRET_LENGTH)


def masked(text: str) -> str:
    """Return the text with `[secret]` in the place of each secret. No line is added or lost."""
    parts = set(_remembered)
    for secret in find(text):
        parts.update(secret.parts)
    for key in re.findall(_KEY_WITHOUT_END, text):
        parts.update(Secret("private-key", 0, f"\n{key}").parts)
    # One may hold another.
    for part in sorted(parts, key=len, reverse=True):
        text = text.replace(part, MASK)
    return text


def masked_bytes(data: bytes) -> bytes:
    """Do as `masked` does, and leave bytes that are not UTF-8 as they are."""
    return masked(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def redacted(text: str) -> str:
    """Mask whatever might be a secret, for a text in which a false alarm costs little."""
    for name, value in os.environ.items():
        if len(value) >= _MIN_SECRET_LENGTH and re.search(_SECRET_VARIABLE, name):
            text = text.replace(value, MASK)
    return masked(re.sub(_LIKELY_SECRETS, MASK, text))


def line_with_secret(text: str) -> int | None:
    """Return the number, from 1, of the first line that `redacted` would change."""
    for number, line in enumerate(text.split("\n"), start=1):
        if redacted(line) != line:
            return number
    return None


def _is_real_password(password: str) -> bool:
    """Tell a password from those of manuals and local databases, such as `postgres`."""
    if len(password) < _MIN_PASSWORD_LENGTH or re.search(_SAMPLE_PASSWORD, password):
        return False
    return re.search(_CHANGE_OF_KIND, password) is not None


@cache
def _scanner() -> "Scanner":
    return lazy.kingfisher_sdk.Scanner()


def _found_by_kingfisher(text: str) -> Iterator[Secret]:
    data = text.encode(errors="replace")
    findings = _scanner().scan(data)
    if not any(finding.visible for finding in findings):
        return
    for finding in findings:
        # The others are what goes with a secret: a host, a user's name, or a key's other half.
        if not finding.visible and "secret" not in finding.rule_id.removeprefix("veles.secrets"):
            continue
        place = finding.location
        value = finding.secret
        if finding.is_base64_encoded:
            value = data[place["start_offset"] : place["end_offset"]].decode(errors="replace")
        rule = re.split(r"[./]", finding.rule_id)[-1]
        if rule == "generic-credential-uri" and not _is_real_password(value):
            continue
        if rule == "private-key" and not re.search(_LINE_OF_A_KEY, value):
            continue  # Code that reads keys names their first and last lines.
        secret = Secret(rule, data.count(b"\n", 0, place["start_offset"]) + 1, value)
        if len(value) >= _MIN_PASSWORD_LENGTH and secret.parts and MASK not in value:
            yield secret


def _found_by_prefix(text: str) -> Iterator[Secret]:
    for match in re.finditer(_VENDOR_TOKENS, text):
        token = match[0]
        is_random = len(set(token)) >= _MIN_DISTINCT_CHARACTERS and token[4:] != token[4:].lower()
        if is_random and not re.search(_PLACEHOLDER, token):
            rule = str(match.lastgroup).replace("_", "-")
            yield Secret(rule, text.count("\n", 0, match.start()) + 1, token)


@lru_cache(maxsize=1024)
def _slow_digest(value: str, rounds: int) -> str:
    return hashlib.pbkdf2_hmac("sha256", value.encode(errors="replace"), b"porch", rounds).hex()[
        :16
    ]
