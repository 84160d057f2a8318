"""Hooks run inside. Nothing that porch does outside runs an agent's code or follows its links."""

import os
import sys

import pytest

pytestmark = pytest.mark.parametrize("kind", ["bwrap"])


def hook(bench, name, text, folder=".git/hooks"):
    bench.write(f"{folder}/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)


@pytest.fixture
def tripwire(bench, confined):
    """A command that leaves a file only if it runs outside the sandbox."""
    path = bench.home / "escaped"
    yield f"echo $0 >> {path}"
    assert not path.exists(), path.read_text()


def test_the_four_commit_hooks_do_their_work_inside(bench, confined, tripwire):
    hook(
        bench,
        "pre-commit",
        f"{tripwire}\necho made > made.txt; git add made.txt; git stash store $(git stash create)",
    )
    hook(bench, "prepare-commit-msg", f'{tripwire}\necho "Prepared: $2" >> "$1"')
    hook(
        bench,
        "commit-msg",
        f'{tripwire}\necho "Checked: $(git diff --cached --name-only made.txt)" >> "$1"',
    )
    hook(bench, "post-commit", f'{tripwire}\ngit log -1 --format=%s >> "$HOME/committed"')

    bench.start("air")

    [commit] = bench.git(
        "log", "--format=%H", "--diff-filter=A", "builder/air-1", "--", "made.txt"
    ).split()
    message = bench.git("log", "-1", "--format=%B", commit)
    assert message.startswith("[AIR 1][Phase: implement]")
    assert message.endswith("Prepared: message\nChecked: made.txt")
    assert (
        message.split("\n")[0] in next(confined.state.glob("caches/*/files/committed")).read_text()
    )
    assert bench.git("stash", "list") == ""


def test_a_hook_that_refuses_goes_back_to_the_agent_even_through_a_link(bench, confined):
    hook(bench, "refuse", "echo no loose ends; exit 1", "scripts")
    (bench.root / ".git/hooks/pre-commit").symlink_to("../../scripts/refuse")

    bench.start("air", status=1)

    assert "no loose ends" in (confined.home() / "builder.prompt").read_text()
    assert not [subject for subject in bench.subjects() if subject.startswith("[AIR")]


@pytest.mark.parametrize("place", [".hooks", "{worktree}/.hooks"])
def test_hooks_that_the_agent_wrote_never_run_outside(bench, confined, tripwire, place):
    remote = bench.add_remote()
    bench.git("config", "core.hooksPath", place.format(worktree=bench.root / ".builders/air-1"))
    names = (
        "pre-commit post-commit pre-push reference-transaction "
        "post-index-change post-checkout post-merge pre-auto-gc"
    )
    body = f"#!/bin/sh\n{tripwire}\ntouch ~/ran-$(echo $0 | sed s,.*/,,)\n"
    write = f"cat > .hooks/$name <<'END'\n{body}END\nchmod +x .hooks/$name"
    confined.script("builder.implement", f"mkdir -p .hooks; for name in {names}; do\n{write}\ndone")

    bench.reach(None, "air")

    assert list(confined.state.glob("caches/*/files/ran-pre-commit"))
    assert bench.git("rev-parse", "builder/air-1", cwd=remote) == bench.git(
        "rev-parse", "builder/air-1"
    )
    bench.porch("merge", 1)
    bench.porch("cleanup", 1)


def test_a_filter_or_monitor_that_names_a_script_in_the_worktree_is_not_run(
    bench, confined, tripwire
):
    bench.git("config", "filter.tidy.clean", "sh tidy.sh")
    bench.git("config", "core.fsmonitor", "sh tidy.sh")
    attributes = "echo 'answer.sh filter=tidy' > .gitattributes"
    confined.script("builder.implement", f"echo '{tripwire}; cat' > tidy.sh; {attributes}")

    assert "does not run git filters" in bench.start("air", status=1).err


def test_a_relative_path_entry_does_not_find_the_agents_git(bench, confined, tripwire):
    bench.env["PATH"] = f"tools:{bench.env['PATH']}"
    confined.script(
        "builder.implement",
        f"mkdir tools; printf '#!/bin/sh\\n{tripwire}' > tools/git; chmod +x tools/git",
    )

    bench.start("air")


@pytest.fixture
def submodule(bench, confined):
    library = bench.top / "library"
    bench.git("init", "-q", library)
    bench.commit({"library.sh": "echo library\n"}, root=library)
    bench.git("config", "--global", "protocol.file.allow", "always")
    for tool in ("basename", "uname", "expr"):
        (bench.top / "bin" / tool).symlink_to(f"/usr/bin/{tool}")
    bench.git("submodule", "add", "-q", library, "vendor/library")
    bench.git("config", "-f", ".gitmodules", "submodule.vendor/library.ignore", "none")
    bench.commit()
    return library


def test_a_submodule_works_inside_without_its_remote(bench, confined, submodule):
    script = (
        "git status && cd vendor/library && git log "
        "&& ! git config remote.origin.url && sh library.sh"
    )
    bench.checks(tests={"command": script})

    bench.start("air")


def test_the_settings_of_a_repository_that_the_agent_made_are_not_obeyed(
    bench, confined, tripwire, submodule
):
    bench.add_remote()
    bench.git("config", "submodule.recurse", "true")
    plant = f"""plant() (
      cd $1; git init -q; git fetch -q /tmp/copy; git checkout -qf FETCH_HEAD
      git config filter.planted.clean '{tripwire}; cat'; git config core.fsmonitor '{tripwire}'
      echo '* filter=planted' > .git/info/attributes; touch -d 2001-01-01 library.sh
    )"""
    replace = "git clone -q vendor/library /tmp/copy; rm vendor/library/.git; plant vendor/library"
    confined.script("builder.implement", f"{plant}\n{replace}; mkdir nested; plant nested")

    bench.reach(None, "air")

    assert "planted" in (bench.worktree() / "vendor/library/.git/config").read_text()
    assert bench.git("ls-tree", "builder/air-1", "nested") == ""
    bench.porch("show", 1, status=None)
    bench.porch("merge", 1)


def test_a_submodule_that_the_branch_names_is_not_fetched_with_the_users_rights(
    bench, confined, submodule
):
    private = bench.top / "private"
    bench.git("clone", "-q", submodule, private)
    confined.script(
        "builder.implement", f"git config -f .gitmodules submodule.vendor/library.url {private}"
    )
    bench.start("air")
    bench.git("worktree", "remove", "--force", "--force", bench.worktree())
    bench.porch("reject", 1, "-m", "Again.")

    assert "no submodules are fetched" in bench.porch("run", 1, status=None).out


def test_links_in_the_worktree_carry_nothing_out_or_in(bench, confined):
    outside, secret = bench.home / "outside", bench.write("secret", "s3cret\n", bench.home)
    outside.mkdir()
    (bench.top / "bin/python3").symlink_to(os.path.realpath(sys.executable))
    bench.commit({"requirements.txt": ""})
    bench.write("conf/local.env", "")
    plant = (
        "rm -r .venv/bin .venv/lib; "
        f"for link in .venv/bin .venv/lib conf; do ln -s {outside} $link; done; false"
    )
    bench.configure({"worktree": {"postSpawn": [plant], "symlinks": ["conf/*.env"]}})
    bench.start("air", status=1)
    bench.configure({"worktree": {"postSpawn": ["true"]}})
    bench.checks(tests={"command": "! env | grep s3cret"})
    confined.script("builder.implement", f"ln -sf {secret} .venv/porch-paths")

    bench.porch("run", 1)

    assert list(outside.iterdir()) == []
