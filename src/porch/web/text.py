"""Untrusted text as HTML."""

import re

from markupsafe import Markup, escape

from porch.visible import visible

# What `visible` writes in the place of a hidden character.
_CODE_POINT = re.compile(r"⟦U\+[0-9A-F]{4,6}⟧")
# A sentence that only says where to look, or how to go on. The page shows both by itself.
_POINTER = (
    r"(?:See|See why with|Go on with|Look at|To go on:)"
    r" `?porch (?:run|status|show|log|list|report)(?: [\w-]{1,40})?(?:`\.|$)"
    r'|See `porch list`, or start it with `porch run ID --task "\.\.\."`\.'
)
_READING = r" with `porch (?:status|show|log) [^`\s]+(?: -f)?`"
_COMMAND = r"`porch (\w+) [^`\s]+`"
_BUTTONS = {"run": "Launch the builder", "stop": "Stop", "merge": "Merge", "cleanup": "Clean up"}


def marked(text: str) -> Markup:
    """Escape text for an element's content, and make its hidden characters stand out."""
    escaped = str(escape(visible(text)))
    return Markup(_CODE_POINT.sub(r'<mark class="unseen">\g<0></mark>', escaped))


def message(text: str) -> Markup:
    """Render one of porch's own messages for a reader who has buttons, and no terminal."""
    text = re.sub(_POINTER, "", text)
    text = re.sub(_READING, " here", text)
    text = re.sub(_COMMAND, _as_button, text)
    text = text.replace(" --abandon", " “Abandon”")
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(marked(text.strip()))))


def _as_button(command: re.Match[str]) -> str:
    button = _BUTTONS.get(command[1])
    return f"“{button}”" if button else command[0]
