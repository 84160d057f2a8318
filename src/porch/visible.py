"""Untrusted text, with nothing in it that a reader cannot see or that a terminal would obey."""

import re
import unicodedata

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_UNUSUAL = re.compile(r"[^\t\n -~]")
# Letters and marks by category, which all the same draw nothing. One selector after a symbol is an emoji's.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\uffa0\ufe00-\ufe0e\U000e0000-\U000e0fff]"
    "|(?<![\u203c-\u2bff\U0001f000-\U0001faff])\ufe0f"
)


def visible(text: str) -> str:
    """Control, bidirectional and zero-width characters become their code points."""

    def name(found: re.Match[str]) -> str:
        hidden = unicodedata.category(found[0]) in ("Cc", "Cf", "Cs", "Zl", "Zp") or _BLANK.match(
            text, found.start()
        )
        return f"⟦U+{ord(found[0]):04X}⟧" if hidden else found[0]

    return _UNUSUAL.sub(name, text)


def uncoloured(output: str) -> str:
    return _COLOUR.sub("", output).replace("\r\n", "\n")
