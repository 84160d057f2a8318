"""Decisions and porch's commits bear the person's identity, never one that an agent set."""

import pytest

from porch.errors import PorchError
from porch.repo.identity import read_identity
from porch.repo.trusted_identity import TrustedIdentity
from tests.support.bench import FIX

PERSON = "Tester <tester@example.invalid>"
INCLUDED = "[user]\nname = Agent\nemail = agent@example.invalid\n"


class Turn:
    """The time in which some project's agent runs."""

    def __init__(self, checkout, name="1"):
        self.identity = TrustedIdentity(checkout.root / ".git")
        self.name = name
        self.guard = checkout.write(f".git/guard-{name}", "")

    def __enter__(self):
        self.identity.begin_untrusted(self.name, self.guard)
        return self

    def __exit__(self, *error):
        self.identity.end_untrusted(self.name)


def commit_by_porch(checkout):
    checkout.git("commit", "-q", "--allow-empty", "-m", "By porch")
    return set(checkout.run("log", "-1", "--format=%an <%ae>%n%cn <%ce>").splitlines())


@pytest.mark.parametrize(
    "change",
    [
        ["user.name", "Agent"],
        ["--global", "user.email", "agent@example.invalid"],
        ["--global", "--remove-section", "user"],
        ["author.name", "Agent"],
        ["committer.email", "agent@example.invalid"],
        ["include.path", "included"],
        ["--worktree", "user.name", "Agent"],
    ],
)
def test_a_change_during_a_turn_counts_neither_then_nor_later(checkout, change):
    checkout.write(".git/included", INCLUDED)
    checkout.run("config", "extensions.worktreeConfig", "true")
    worktree = checkout.add_worktree("work")

    with Turn(checkout):
        worktree.run("config", *change)
        assert read_identity(checkout.git) == PERSON
    with Turn(checkout):
        pass

    assert read_identity(checkout.git) == PERSON
    assert commit_by_porch(worktree) == commit_by_porch(checkout) == {PERSON}


def test_an_included_file_that_appears_during_a_turn_does_not_count(checkout):
    checkout.run("config", "include.path", "included")

    with Turn(checkout):
        checkout.write(".git/included", INCLUDED)

    assert read_identity(checkout.git) == PERSON


def test_a_turn_that_begins_during_another_does_not_adopt_its_change(checkout):
    with Turn(checkout, "1"):
        checkout.run("config", "user.name", "Agent")
        second = Turn(checkout, "2").__enter__()
    second.__exit__()

    assert read_identity(checkout.git) == PERSON


def test_a_persons_change_between_turns_counts_even_under_an_agents(checkout):
    with Turn(checkout):
        checkout.run("config", "user.name", "Agent")

    checkout.run("config", "--global", "user.name", "Married Name")
    with Turn(checkout):
        assert read_identity(checkout.git) == "Married Name <tester@example.invalid>"

    checkout.run("config", "user.name", "Work Name")
    assert commit_by_porch(checkout) == {"Work Name <tester@example.invalid>"}


def test_after_a_kill_changes_count_again_once_the_guard_is_down(checkout):
    killed = Turn(checkout).__enter__()
    checkout.run("config", "user.name", "Agent")
    killed.guard.unlink()
    assert read_identity(checkout.git) == PERSON

    checkout.run("config", "user.name", "Work Name")
    assert read_identity(checkout.git).startswith("Work Name ")


def test_the_environment_and_another_home_are_the_callers_own(checkout, monkeypatch):
    with Turn(checkout):
        other = checkout.write("../other/.gitconfig", INCLUDED.replace("Agent", "Colleague"))
        monkeypatch.setenv("HOME", str(other.parent))
        assert read_identity(checkout.git).startswith("Colleague ")

        checkout.run("config", "user.name", "Agent")
        monkeypatch.setenv("GIT_AUTHOR_NAME", "Named")
        assert read_identity(checkout.git).startswith("Named ")


def test_an_agents_identity_does_not_stand_in_for_a_missing_one(checkout):
    checkout.run("config", "--global", "--remove-section", "user")
    with Turn(checkout):
        checkout.write("../.gitconfig", INCLUDED)

    with pytest.raises(PorchError, match="does not know who you are"):
        read_identity(checkout.git)


def test_a_whole_project_is_recorded_and_committed_as_the_person(bench):
    bench.script("implement", f"{FIX}; git config user.name Agent")
    bench.checks(tests={"command": "git config --global user.email check@example.invalid"})
    bench.reach("pr", "air")

    bench.approve_gate()
    assert f"goes on recording you as {PERSON}" in bench.told("warning")
    bench.merge()

    assert bench.record()["gates"]["pr"]["approved_by"] == PERSON
    assert set(bench.git("log", "--format=%an <%ae>%n%cn <%ce>", "main").splitlines()) == {PERSON}

    assert bench.audit().gaps == []

    (bench.root / ".git/porch/identity.json").unlink()
    assert bench.view(lambda workspace: workspace.repo.identity()).startswith("Agent ")
