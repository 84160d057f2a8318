"""Sets up markdown-it to find the blocks of a text, in time linear in its length.

`as_typed` reads what the writer meant, and `as_rendered` what a forge will show.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from porch import lazy

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

# markdown-it drops the rest of a text at 20 levels of nesting, and each list takes two.
_MAX_LIST_LEVEL = 16
_MAX_LOOKS_PER_LINE = 5


def as_typed(text: str) -> list[Token]:
    """Return the block tokens of a reply or a document, forgiving what people often type.

    Unlike in CommonMark, indentation makes no code block, a heading needs no space after its
    hashes, `---` underlines nothing, and no line continues the paragraph or quote above it.
    Each line of plain text is a token of the type `line`.
    """
    parser = _parser(["fence", "blockquote", "hr", "list", "heading"])
    rules = parser.block.ruler
    rules.at("fence", _fence_at_any_indent)
    rules.after("heading", "unspaced_heading", _unspaced_heading)
    rules.after("heading", "comment", _comment)
    parser.options["html"] = True  # Only the rule for comments reads this.
    # Naming `blockquote` lets this rule end a quote, so a verdict just below one is not in it.
    rules.at("paragraph", _single_line, {"alt": ["blockquote"]})
    return _parse(parser, text)


def as_rendered(text: str) -> list[Token]:
    """Return the block tokens that CommonMark finds in a text that holds no HTML."""
    parser = _parser(["code", "fence", "blockquote", "hr", "list", "heading", "lheading"])
    parser.block.ruler.push("quote_limit", _quote_limit, {"alt": ["blockquote"]})
    return _parse(parser, text)


def is_closed(fence: Token) -> bool:
    """Return whether a fence's token ends with a closing line."""
    assert fence.map
    start, end = fence.map
    return end - start == fence.content.count("\n") + 2


def _parser(block_rules: list[str]) -> MarkdownIt:
    # A parser is cheap to make, and is not safe to share among the reviewers' threads.
    parser = lazy.markdown_it.MarkdownIt("zero").enable(block_rules).disable("inline")
    parser.block.ruler.at("list", _shallow_list, {"alt": ["paragraph", "blockquote"]})
    return parser


def _parse(parser: MarkdownIt, text: str) -> list[Token]:
    # Callers number lines by "\n" alone, but markdown-it would also count a lone "\r".
    return parser.parse(text.replace("\r", " ") + "\n")


# Each rule below says whether its kind of block begins at the line `start`. Unless `silent` is
# set, it also adds the block's tokens and moves `state.line` past it.


def _shallow_list(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read a list, unless it is nested so deep that markdown-it would give up on the text."""
    if state.level >= _MAX_LIST_LEVEL:
        return False
    return lazy.markdown_it.rules_block.list_block(state, start, end, silent)


def _fence_at_any_indent(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read a fence down to its closing line, even if its code is indented less than its list."""
    if not _content(state, start).startswith(("```", "~~~")):
        return False
    margin = state.src[state.bMarks[start] : state.bMarks[start] + state.tShift[start]]
    if margin.strip():
        return _fence_after_list_marker(state, start, end, silent)
    list_indent = state.blkIndent
    state.blkIndent = 0
    found = lazy.markdown_it.rules_block.fence(state, start, end, silent)
    state.blkIndent = list_indent
    return found


def _fence_after_list_marker(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read a fence only if its list item closes it. Otherwise the item just mentions fences."""
    if not lazy.markdown_it.rules_block.fence(state, start, end, silent):
        return False
    if silent or is_closed(state.tokens[-1]):
        return True
    state.tokens.pop()
    state.line = start
    return False


def _unspaced_heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read `##Title` and `#Title`, but not `#42` or `#include`."""
    content = _content(state, start)
    title = content.lstrip("#")
    level = len(content) - len(title)
    if not 1 <= level <= 6 or not title:
        return False
    if level == 1 and not ("A" <= title[0] <= "Z" or title[0].isspace()):
        return False
    if not silent:
        state.line = start + 1
        state.push("heading_open", f"h{level}", 1).map = [start, start + 1]
        state.push("inline", "", 0).content = title.rstrip("# \t").strip()
        state.push("heading_close", f"h{level}", -1)
    return True


def _comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read an HTML comment, which no reader sees. Any other HTML is plain text here."""
    if not _content(state, start).startswith("<!--"):
        return False
    if "last_comment_end" not in state.env:
        state.env["last_comment_end"] = state.src.rfind("-->")
    # One that is never closed must not hide the rest of the text.
    if state.env["last_comment_end"] < state.bMarks[start]:
        return False
    return lazy.markdown_it.rules_block.html_block(state, start, end, silent)


def _single_line(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read any one line as a block of its own."""
    if not silent:
        state.line = start + 1
        token = state.push("line", "", 0)
        token.map = [start, start + 1]
        token.content = _content(state, start)
    return True


def _quote_limit(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """End quotes at their last `>` once a text has made the parser look ahead too often.

    Each quote looks through all the unmarked lines below it, which can take quadratic time.
    """
    if not silent:
        return False
    looks: int = state.env.get("looks", 0) + 1
    state.env["looks"] = looks
    return looks > _MAX_LOOKS_PER_LINE * len(state.bMarks)


def _content(state: StateBlock, line: int) -> str:
    """Return a line without its indentation and the markers of the lists that it is in."""
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
