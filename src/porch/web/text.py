"""Untrusted text as HTML."""

import re

from markupsafe import Markup, escape

from porch.visible import visible

# What `visible` writes in the place of a hidden character.
_CODE_POINT = re.compile(r"⟦U\+[0-9A-F]{4,6}⟧")


def marked(text: str) -> Markup:
    """Escape text for an element's content, and make its hidden characters stand out."""
    escaped = str(escape(visible(text)))
    return Markup(_CODE_POINT.sub(r'<mark class="unseen">\g<0></mark>', escaped))
