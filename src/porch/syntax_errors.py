"""Says what a person or an agent has typed, where a YAML or JSON parser names only its own rule."""

import re

_FENCE = "a Markdown code fence, which is no part of the data"
_CURLY_QUOTE = "a curly quotation mark, where a straight one is needed"

# By what the text has at the place of the error.
_JSON_CAUSES = {
    r"```|~~~": _FENCE,
    r"//|/\*|#": "a comment, which JSON does not allow",
    r"'": "a single quotation mark, where JSON needs a double one",
    r"[\u201c\u201d\u2018\u2019]": _CURLY_QUOTE,
    r"\t": "a tab inside a string, which must be written as \\t",
    r"\n": "a line break inside a string, which must be written as \\n",
    r"\\": "a backslash, which must be doubled",
    r"True|False|None": "a word of Python's, where JSON has true, false and null",
    r",\s*[]}]": "a trailing comma",
    r"[\u00a0\u200b\ufeff]": "an invisible character, such as a no-break space",
    r"\Z": "the text ends too soon",
}


def json_cause(text: str, position: int) -> str | None:
    """Return the likely cause of a JSON error at this position of the text."""
    rest = text[position:]
    # Some versions of Python point at the comma, and others at the bracket after it.
    if rest.startswith(("]", "}")) and text[:position].rstrip().endswith(","):
        return "a trailing comma"
    for pattern, cause in _JSON_CAUSES.items():
        if re.match(pattern, rest):
            return cause
    return None


def yaml_cause(text: str, line_number: int) -> str | None:
    """Return the likely cause of a YAML error on this line, which is counted from 0."""
    lines = ["", *text.split("\n"), ""][line_number : line_number + 2]
    line = "".join(lines[1:])
    if line.lstrip().startswith(("```", "~~~")):
        return _FENCE
    if re.match(r" *\t|[^'\"#]*[:-] *\t", line):
        return "a tab, where YAML needs spaces"
    # After a key, it makes the line plain text, and the parser stumbles only at the next one.
    if any(re.match(r" *\u00a0|[^'\"#]*:\u00a0", near) for near in lines):
        return "a no-break space, where YAML needs a plain one"
    if re.search(r"[:-] +[`@%*]", line):
        return "a value that starts with a special character, and so needs quotes"
    if re.match(r"[\s-]*[\w-]+: +[^'\"{\[\s].*: ", line):
        return "a colon inside a value, which then needs quotes"
    return None
