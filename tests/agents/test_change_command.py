"""The command that shows a builder its change, and the file that shows it to a reviewer."""

import re
import subprocess
from pathlib import Path

from porch.agents import launch
from porch.project.project import find_project
from tests.support.bench import FIX

# Runs the command that the prompt gives, as an agent would.
SHOW = r"""sh -c "$(grep -o '`sh [^`]*change[^`]*`' "$calls/$who.$turn.prompt" | tr -d '`')" """


def files_in(diff):
    return re.findall(r"(?m)^diff --git a/(.*) b/", diff)


def test_it_shows_uncommitted_and_new_files_and_no_record_whatever_the_base_is(bench):
    base = "it's-$(touch${IFS}hit)"
    bench.git("branch", base)
    bench.add_remote()
    bench.commit({"theirs.txt": "Theirs.\n"})
    bench.git("push", "-q", "origin", f"main:refs/heads/{base}")  # The local one is now behind.
    bench.git("fetch", "-q", "origin")
    edits = "echo '# later' >> answer.sh; echo New. > 'a new file'; write review.md"
    bench.script("pr", f'{edits}; {SHOW} > "$here/shown"')

    bench.run(protocol="air", task="Answer 42", base=base)

    diff = (bench.agent / "shown").read_text()
    assert files_in(diff) == ["answer.sh", "tests/test_answer.sh", "a new file"]
    assert "+# later" in diff
    assert base not in bench.prompt("pr")


def test_it_works_in_planner_mode_on_the_base_and_from_any_folder(bench):
    bench.init("air")
    [command] = re.findall(r"`(sh [^`]*change[^`]*)`", bench.next()["tasks"][0]["description"])
    bench.commit({"answer.sh": "echo 42\n"})
    bench.write("new.txt", "New.\n")

    ran = subprocess.run(
        ["sh", "-c", command], cwd=bench.home, env=bench.env, capture_output=True, text=True
    )

    assert (ran.returncode, ran.stderr) == (0, "")
    assert files_in(ran.stdout) == ["answer.sh", "new.txt"]


def test_a_prompt_that_was_pinned_with_git_diff_gets_the_command_too(bench):
    bench.commit({".codev/protocols/air/prompts/pr.md": "Read `git diff {{base}}...` first."})
    bench.script("pr", f'write review.md; {SHOW} > "$here/shown"')
    bench.script("implement", FIX)

    bench.reach("pr", "air")

    assert "git diff main" not in bench.prompt("pr")
    assert files_in((bench.agent / "shown").read_text()) == ["answer.sh", "tests/test_answer.sh"]


def test_a_large_diff_lies_in_a_folder_that_a_reviewers_file_tools_are_given(bench):
    bench.script("implement", f"{FIX}; seq 30000 > numbers.txt")
    bench.reach("pr", "air")

    def folders_given(workspace):
        project = find_project(workspace, "1")
        job = launch.job_for(project, project.state(), "reviewer", bench.top)
        return [path for path in job.reads if path.is_dir()]

    [name] = re.findall(r"Read all of it from `(.*)`", bench.prompt("reviewer"))
    assert Path(name).parent in bench.view(folders_given)
    assert files_in(Path(name).read_text()) == ["answer.sh", "numbers.txt", "tests/test_answer.sh"]
