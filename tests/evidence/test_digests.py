"""A digest is kept in records, so its value for the same content must never change."""

import pytest

from porch.evidence.digests import ContentDigests
from porch.protocol.loader import Library
from porch.repo import snapshot
from porch.repo.repository import Repository
from porch.status.model import Gate, Status
from tests.repo.conftest import checkout, make_checkout  # noqa: F401

DIRECTORY = "codev/projects/7-shout"


@pytest.fixture
def work(checkout):  # noqa: F811
    """A branch with a record, a plan, and committed and uncommitted changes."""
    checkout.commit({"src/a.txt": "one\ntwo\nthree\n", "gone.txt": "gone\n"})
    checkout.run("checkout", "-q", "-b", "work")
    checkout.commit({f"{DIRECTORY}/status.yaml": "id: '7'\n", "src/a.txt": "one\n2\nthree\n"})
    checkout.write("codev/plans/007-other-name.md", "\ufeff# Plan\r\n")
    checkout.write("codev/resources/arch.md", "# Architecture\n")
    checkout.write("é.bin", b"\0\xff")
    (checkout.root / "gone.txt").unlink()
    return checkout


def measure(work, repo=None, **record):
    repo = repo or Repository(work.root)
    protocol = Library(work.root).load("pir")
    status = Status(id="7", title="shout", protocol="pir", phase="plan", **record)
    return ContentDigests(
        repo,
        work.git,
        protocol,
        status,
        DIRECTORY,
        "main",
        "HEAD",
        lambda: snapshot.snapshot(work.git),
    )


def test_digests_have_their_released_values(work):
    released = "sha256:9eb497e56071c762ccce66d287821ef1a44705602946791ed489b7419a395ba4"
    # With a binary file, the change has this value only for a record that holds it.
    content = measure(work, gates={"pr": Gate(status="approved", digest=released)})

    assert content.paths["plan"] == "codev/plans/007-other-name.md"
    assert content.tree == "sha256:1888d5589b5ead0d54da5b82fed19fde948d9c5a0c30e1c8569b91ba7f823ce0"
    assert content.code == "sha256:cadbc0fe185c7ded13597455160a278dde5a6f13a29eb84f09c83f1359c2068f"
    assert content.change == released
    assert content.documents == {
        "plan": "sha256:c3964bb3b70a957ec9b233c7dd3653f6ba17701ab00facf88ae1393dc6155577",
        "review": "",
    }


@pytest.mark.parametrize("start", [None, "main"])
def test_the_change_is_measured_afresh_when_the_base_or_the_files_move(work, start):
    repo = Repository(work.root)
    first = measure(work, repo, start=start).change

    work.run("branch", "-f", "main", "HEAD")
    after_the_base_moved = measure(work, repo, start=start).change
    work.write("src/a.txt", "edited\n")
    after_an_edit = measure(work, repo, start=start).change

    assert len({first, after_the_base_moved, after_an_edit}) == 3


def test_a_list_of_signers_counts_as_soon_as_it_is_on_the_base(work):
    repo = Repository(work.root)
    assert measure(work, repo).signers is None

    work.commit({".codev/allowed_signers": "me ssh-ed25519 AAAA\r\n"})
    assert measure(work, repo).signers is None

    work.run("branch", "-f", "main", "HEAD")
    assert measure(work, repo).signers == b"me ssh-ed25519 AAAA\n"
