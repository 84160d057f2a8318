"""Enters a line at an agent CLI's prompt, and nowhere else.

Enter would also answer a question for permission, run a shell command, or send a person's
unfinished words. So a label is pasted first, and must show alone at the prompt.
"""

import re
import time
from typing import NamedTuple

from porch import process
from porch.architect.tmux import Pane

_QUIET_SECONDS = 1.5
_SHOWING_SECONDS = 3
_DRAWING_SECONDS = 0.5
# OpenCode shows a longer paste only as a placeholder.
_PASTE_LENGTH = 100

# The parentheses make the line a syntax error, should a shell ever get it.
_LABEL = "[porch (%H:%M:%S)]"
_ANY_LABEL = r"\[porch \([\d:]+\)\]"
# After a last word such as `@name`, `$` or a backslash, Enter would complete it or break the line.
_END = "[end]"
_FRAME = r"[\s\u2500-\u259f]"
_SIGN = r"\w*[\u276f\u203a>*]"


class Prompt(NamedTuple):
    pane: Pane
    has_sign: bool
    """Whether the CLI marks its prompt's first line with a sign such as `>`."""

    def is_at_rest(self) -> bool:
        """Whether no person is at it, and nothing moves, as a spinner does during a turn."""
        before = self.pane.screen()
        process.pause(_QUIET_SECONDS)
        return self.pane.screen() == before and not self.pane.is_in_use

    def submit(self, text: str) -> bool:
        """Enter a line of text, and say whether it could be."""
        pane = self.pane
        label = time.strftime(_LABEL)
        pane.paste(f"{label} ")
        in_time = process.countdown(_SHOWING_SECONDS)
        while label not in pane.screen():
            if not in_time():
                return False
            process.pause(0.1)
        if not self._is_alone(label):
            pane.press("BSpace", len(label) + 1)
            process.pause(_DRAWING_SECONDS)
            return False

        text = f"{text} {_END}"
        for start in range(0, len(text), _PASTE_LENGTH):
            pane.paste(text[start : start + _PASTE_LENGTH])
        shown = self._letters_once_drawn()
        # A long text may have pushed the label out of sight, and its lines may be broken anywhere.
        if _letters(label) not in shown and _letters(text)[-12:] not in shown:
            return False
        pane.press("Enter")
        if self.has_sign:
            process.pause(_QUIET_SECONDS)
            # A Gemini that is behind with the pastes takes Enter for a line break.
            if self._letters_once_drawn() == shown:
                pane.press("Enter")
        return True

    def _letters_once_drawn(self) -> str:
        in_time = process.countdown(_SHOWING_SECONDS)
        shown = None
        while True:
            before, shown = shown, _letters(self.pane.screen())
            if shown == before or not in_time():
                return shown
            process.pause(_DRAWING_SECONDS)

    def _is_alone(self, label: str) -> bool:
        before, _, after = self.pane.screen().partition(label)
        # An earlier label may have shown too late to be used.
        before = re.sub(_ANY_LABEL, "", before.rpartition("\n")[2])
        sign = _SIGN if self.has_sign else f"({_SIGN})?"
        if not re.fullmatch(f"{_FRAME}*{sign}{_FRAME}*", before):
            return False
        # Further along the line, OpenCode has a side bar.
        return not re.sub(_FRAME, "", after.partition("\n")[0][:8])


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text)
