"""The files that a task names reach the agents, or porch says that they do not."""

import os
import re
import shutil
from pathlib import Path

import pytest

from porch.actions import run
from porch.actions.amend import amend
from porch.project import task_files, task_links
from porch.run.options import RunOptions


def start(bench, task):
    """Start a project, and return what its agent is told of each name."""
    bench.act(run.find_or_start, "1", RunOptions("air", task))
    said = bench.told("warning")
    prompt = bench.next()["tasks"][0]["description"]
    return told_in(prompt), said


def told_in(prompt):
    return dict(re.findall(r"(?m)^(.+) -> (.+)$", prompt))


@pytest.mark.parametrize(
    ("text", "path", "is_link"),
    [
        ("![shot](img/a%20b.png 'title')", "img/a b.png", True),
        ("[notes](<my notes.md#top>)", "my notes.md", True),
        ("See [it][1].\n\n[1]: ../repro.sh", "../repro.sh", True),
        ('<img width=9 src="a&amp;b.png">', "a&b.png", True),
        ("<![x]> In <IMG SRC='é.png'/> it fails", "é.png", True),
        ("[log](file:///tmp/a.log)", "/tmp/a.log", True),
        ("![](my shot.png)", "my shot.png", False),
        ("Run `sh repro.sh`.", "repro.sh", False),
        ("It fails (see logs/out.txt:12:3).", "logs/out.txt", False),
        ('Look at "My Files/a b.png", please', "My Files/a b.png", False),
        ("/tmp/Shot\\ at\\ 9.41\u202fAM.png shows it", "/tmp/Shot at 9.41\u202fAM.png", False),
        ("```\n![](quoted.png)\n```", "quoted.png", False),
    ],
)
def test_the_ways_of_naming_a_file(text, path, is_link):
    assert (path, is_link) in task_links.find(text).mentions


def test_addresses_and_anchors_are_no_paths():
    text = "![](https://a.example/x.png), https://b.example/y.log. [up](#top) [me](mailto:me)"

    links = task_links.find(text)

    assert links.addresses == ["https://a.example/x.png", "https://b.example/y.log"]
    assert [mention for mention in links.mentions if mention.is_link or "." in mention.path] == []


def test_what_git_lacks_reaches_the_builder_and_the_reviewer_and_no_commit(bench):
    bench.commit({".gitignore": "*.log\n", "docs/kept.md": "Committed.", "edited.txt": "Old."})
    files = {
        "shot.png": bench.write("docs/shot.png", b"\x89PNG\r\n\0"),
        "out.log": bench.write("out.log", "Ignored."),
        "../edited.txt": bench.write("edited.txt", "New."),
        "~/repro.sh": bench.write("repro.sh", "exit 1", bench.home),
    }
    files["~/repro.sh"].chmod(0o755)
    task = (
        "Answer 42\n\n![](shot.png), [e](../edited.txt), [k](kept.md). ~/repro.sh writes out.log."
    )
    bench.write("docs/task.md", f"{task} Mend answer.sh.")

    ran = bench.porch("run", 1, "-p", "air", "--task-file", "docs/task.md")

    assert "The agents get a copy" in ran.out
    for who in ("implement", "reviewer"):
        told = told_in(bench.prompt(who))
        assert told.pop("kept.md") == "docs/kept.md"
        copies = {name: Path(path).read_bytes() for name, path in told.items()}
        assert copies == {name: file.read_bytes() for name, file in files.items()}
    assert os.access(told["~/repro.sh"], os.X_OK)
    changed = bench.git("log", "--format=", "--name-only", "main..builder/air-1").split()
    assert {path for path in changed if not path.startswith("codev/")} == {
        "answer.sh",
        "tests/test_answer.sh",
    }


def test_what_does_not_reach_them_is_said_to_both(bench):
    bench.write(".env", "TOKEN=1")
    bench.write("cases/one.txt", "1")
    bench.write("huge.bin", bytes(task_files.MAX_FILE_BYTES + 1))
    os.mkfifo(bench.top / "pipe")
    reasons = {
        "gone.txt": "no such file",
        "lost.png": "no such file",
        ".env": "hidden file",
        "cases/": "folder",
        "huge.bin": "10 MiB",
        "../pipe": "not an ordinary file",
        "/dev/zero": "not an ordinary file",
        "https://example.invalid/a.png": "fetches no address",
    }
    task = (
        "[a](gone.txt), lost.png, cases/, huge.bin, [b](../pipe), [c](/dev/zero) and "
        "![](https://example.invalid/a.png). Leave .env alone. Add new.sh, with `tests`, e.g. "
        f"in /tmp and/or with #!/bin/sh >/dev/null, in ~5 lines. {'x' * 300}.sh"
    )

    told, said = start(bench, task)

    assert told.keys() == reasons.keys()
    for name, reason in reasons.items():
        assert reason in told[name]
        assert name in said


def test_there_is_a_limit_on_the_number_and_links_come_first(bench):
    names = [f"{number}.txt" for number in range(task_files.MAX_FILES)]
    for name in (*names, ".linked"):
        bench.write(name, name)

    told, said = start(bench, f"Read {' '.join(names)} and [this](.linked).")

    assert Path(told[".linked"]).read_text() == ".linked"
    assert told[names[-1]] == "the limit is 20 files"
    assert names[-1] in said


def test_the_same_command_makes_copies_that_are_lost(bench):
    bench.write("shot.png", "A picture.")
    start(bench, "![](shot.png)")
    shutil.rmtree(bench.root / ".git/porch/projects/1/task-files")
    assert "no copy on this machine" in bench.next()["tasks"][0]["description"]

    told, _ = start(bench, "![](shot.png)")

    assert Path(told["shot.png"]).read_text() == "A picture."


def test_a_new_version_of_a_file_is_a_new_task_and_the_builders_own_edit_is_not(bench):
    task = "Make answer.sh agree with ![](shot.png)"
    bench.write("shot.png", "First.")
    bench.run(protocol="air", task=task)
    assert bench.act(amend, "1", words=task).changed == "nothing"

    bench.write("shot.png", "Second.")
    assert bench.act(amend, "1", words=task).changed == "task"

    [copy] = told_in(bench.next()["tasks"][0]["description"]).values()
    assert Path(copy).read_text() == "Second."
    bench.clean_up(abandon=True)
    assert not Path(copy).exists()


def test_a_planner_hears_at_the_start_of_an_issues_attachment(bench, github):
    bench.use_forge(github)
    github.create_issue("Answer 42", '<img src="https://github.example/assets/1f">')

    said = bench.porch("init", "air", 1, "x").text

    assert "The agents do not get https://github.example/assets/1f" in said
