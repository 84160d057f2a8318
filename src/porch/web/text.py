"""Untrusted text as HTML."""

import re

from markupsafe import Markup, escape

from porch.visible import visible

_CODE_POINT = re.compile(r"⟦U\+[0-9A-F]{4,6}⟧")


def marked(text: str) -> Markup:
    """For an element's content: escaped, with the code points standing out."""
    return Markup(_CODE_POINT.sub(r'<mark class="unseen">\g<0></mark>', str(escape(visible(text)))))
