"""Whatever a document or a patch holds, the reader gets all of it, as text, at its own line."""

import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from porch.status.usage import Usage
from porch.views.wording import spending
from porch.visible import visible
from porch.web import diff
from porch.web.markdown import render
from porch.web.text import message
from tests.web.site import words


@pytest.mark.parametrize(
    "source",
    [
        "<!-- hidden -->",
        "<div hidden>\n\n</div>",
        "[//]: # (hidden)",
        "[hidden]: /path",
        "[text](/path 'hidden')",
        "[](hidden)",
        "![](hidden)",
        "![hidden](/path)",
        "```python hidden\ncode\n```",
        "| a |\n|---|\n| b | hidden |",
        "> " * 40 + "hidden",
        "- " * 40 + "hidden",
    ],
)
def test_the_usual_hiding_places_show(source):
    assert "hidden" in words(render(source))


_SYNTAX = [
    "\n",
    "\n\n",
    " ",
    "    ",
    "- ",
    "1. ",
    "> ",
    "# ",
    "```",
    "`",
    "*",
    "**",
    "~~",
    "|",
    "\n|-|\n",
    "\n---\n",
]
_SYNTAX += [
    "[",
    "]",
    "](",
    ")",
    "]: ",
    "![",
    "<",
    ">",
    "<!--",
    "-->",
    "<script>",
    '"',
    "'",
    "\\",
    "&#60;",
    "http://",
]
_TAGS = (
    "div h3 h4 h5 h6 ul ol li blockquote hr br table thead tbody tr th td em strong s code a span "
    "mark button"
)


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*_SYNTAX, *["WORD"] * 6]), max_size=40))
def test_every_word_shows_and_only_our_own_markup_is_made(parts):
    source = "".join(f"w{number}x" if part == "WORD" else part for number, part in enumerate(parts))
    text = []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag in _TAGS.split()
            for name, value in attributes:
                assert re.fullmatch(
                    "class|type|tabindex|value|target|rel|href|aria-label|data-(new|lines)", name
                )
                assert name != "href" or value.startswith("http://")

        def handle_data(self, data):
            text.append(data)

    Reader().feed(render(source))

    assert re.findall(r"w\d+x", "".join(text)) == re.findall(r"w\d+x", source)


def test_each_part_carries_its_source_lines():
    source = "Title\n=====\n\none\ntwo\n\n3. three\n   - four\n\n| a |\n|---|\n| b |\n\n"
    source += "```sh\nfive\n\nsix\n```\n\n    seven\n"

    parts = re.findall(
        r'data-lines="([\d-]+)".*?</button>(.*?)</(?:div|t[dh]|h\d)>', render(source), re.S
    )

    assert [(lines, words(html)) for lines, html in parts] == [
        ("1-2", "Title"),
        ("4-5", "one two"),
        ("7", "three"),
        ("8", "four"),
        ("10", "a"),
        ("12", "b"),
        ("15", "five"),
        ("16", ""),
        ("17", "six"),
        ("20", "seven"),
    ]
    assert '<li value="3">' in render(source)


@pytest.mark.parametrize(
    "character", "\x00\x1b\x1c\x7f\x85\xad\u200b\u202e\u2028\u2066\u3164\ufe0f\ufeff\U000e0041"
)
def test_a_character_that_draws_nothing_is_named(character):
    for source in ("a{}b", "a{}", "`a{}`", "```py\n{}a\n```", "[a](/b{})"):
        assert f'<mark class="unseen">⟦U+{ord(character):04X}⟧</mark>' in render(
            source.format(character)
        )


def test_ordinary_writing_is_left_alone():
    text = "Grüße,\t日本語 שלום ⚠️ 🎉\n"

    assert visible(text) == text


def test_a_patch_from_git_is_read_by_file(bench):
    numbers = "".join(f"{number}\n" for number in range(1, 21))
    bench.commit({"old.txt": "moved\n", "gone.txt": "-- gone\n", "a b/n.py": numbers})
    bench.git("mv", "old.txt", "new.txt")
    bench.git("rm", "gone.txt")
    (bench.root / "answer.sh").chmod(0o755)
    (bench.root / "link").symlink_to("answer.sh")
    disguised = "++ b/other\ndiff --git a/x b/x\n@@ -1 +1 @@\none\rtwo\x0c\nend\r\n"
    bench.commit(
        {
            "a b/n.py": numbers.replace("15\n", "'<b>'\n"),
            "data": b"\0",
            "é.txt": disguised,
            'q"': "",
        }
    )
    bench.git("config", "core.quotePath", "false")
    bench.git("diff-tree", "-r", "-M", "-p", f"--output={bench.top}/patch", "HEAD~", "HEAD")

    files = {file.path: file for file in diff.parse((bench.top / "patch").read_bytes().decode())}

    assert {
        path: (file.notes, file.count("added"), file.count("removed"))
        for path, file in files.items()
    } == {
        "a b/n.py": ([], 1, 1),
        "answer.sh": (["now executable"], 0, 0),
        "data": (["new file", "binary, not shown"], 0, 0),
        "gone.txt": (["deleted file"], 0, 1),
        "link": (["new symbolic link"], 1, 0),
        "new.txt": (["moved from old.txt"], 0, 0),
        '"q\\""': (["new file"], 0, 0),
        "é.txt": (["new file"], 5, 0),
    }
    changed = files["a b/n.py"].hunks[0].lines[2:6]
    assert [(line.old, line.new, words(line.html)) for line in changed] == [
        (14, 14, "14"),
        (15, None, "15"),
        (None, 15, "'<b>'"),
        (16, 16, "16"),
    ]
    assert [words(line.html) for line in files["é.txt"].hunks[0].lines[3:]] == [
        "one⟦U+000D⟧two⟦U+000C⟧",
        "end␍",
    ]


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("It is at pr. Go on with `porch run 4`.", "It is at pr."),
        ("Read it with `porch show 4`, then approve that.", "Read it here, then approve that."),
        ("Wait for it, or end it with `porch stop 4`.", "Wait for it, or end it with “Stop”."),
        (
            "Merge it, or use --abandon, which ends it.",
            "Merge it, or use “Abandon”, which ends it.",
        ),
        ("Run `git fetch <b>`.", "Run <code>git fetch &lt;b&gt;</code>."),
        ("See `porch log` and delete it all.", "See <code>porch log</code> and delete it all."),
    ],
)
def test_a_message_names_buttons_where_it_named_commands(said, shown):
    assert message(said) == shown


@pytest.mark.parametrize(("tokens", "shown"), [(999_949, "999.9k+"), (2_400_000, "2.4M+")])
def test_many_tokens_are_counted_in_millions(tokens, shown):
    assert spending(Usage(tokens=tokens, turns_without_tokens=1)) == f"{shown} tokens"
