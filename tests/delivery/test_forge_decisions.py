"""A writer decides the last gate on the forge."""

import time

import pytest

from tests.support.bench import until


def start(bench, site, **porch):
    bench.use_forge(site)
    bench.configure({"forge": {"approvals": True}, "porch": porch})
    bench.git("push", "-q", "origin", "main")
    site.create_issue("Answer 42")
    bench.porch("run", 1, "-p", "air")


def is_approved(bench):
    return bench.record()["gates"]["pr"]["status"] == "approved"


def pass_a_second(site):
    """Gitea's clock counts seconds, and no person decides within one."""
    if site.setting:
        time.sleep(1)


@pytest.mark.parametrize(("name", "record"), [("gitea", "base"), ("github", "aside")])
def test_rejected_and_then_approved_there_and_a_stale_approval_is_refused(
    bench, request, name, record
):
    site = request.getfixturevalue(name)
    bench.script("pr", "write review.md", "echo '# From the book.' >> answer.sh; echo 'Explained.'")
    start(bench, site, record=record)
    first_head = site.pull(2)["head"]["sha"]
    assert f"waits for a decision on {first_head}" in site.conversation(2)[0]

    pass_a_second(site)
    site.review(2, "Explain it.", state="REQUEST_CHANGES", lines=[("answer.sh", 1, "Why 42?")])
    bench.porch("run", 1)

    assert "Explain it.\n\nwriter on answer.sh:1:\nWhy 42?" in bench.prompt("pr", 2)
    [rejection] = [moment for moment in bench.record()["log"] if moment["event"] == "rejected"]
    assert (rejection["by"], rejection["channel"]) == ("writer", "forge")
    assert "Explained." in site.conversation(2)[1]

    pass_a_second(site)
    site.review(2, "From a page left open.", state="APPROVED", commit=first_head)
    site.comment(2, "/porch approve", by="outsider")
    assert "writer's decision does not count" in bench.porch("run", 1).out
    assert "is not approved" in bench.porch("merge", 1, status=1).err
    assert sum("@writer, your decision of" in text for text in site.conversation(2)) == 1

    site.comment(2, "/Porch approve I ran it on my phone.")
    bench.porch("merge", 1)

    gate = bench.record()["gates"]["pr"]
    assert (gate["approved_by"], gate["channel"]) == ("writer", "forge")
    assert gate["comment"] == "I ran it on my phone."
    assert site.pull(2)["merged_at"]
    assert "approval of writer is recorded" in site.conversation(2)[-1]
    assert bench.turns().count("pr") == 2
    assert "writer" in bench.porch("audit", 1).out


def test_a_comment_counts_only_for_the_content_that_it_was_written_about(bench, github):
    start(bench, github)
    other = bench.top / "other"
    bench.git("clone", "-q", "-b", "builder/air-1", github.url, other)

    def show_other_content_to_a_writer():
        bench.git("pull", "-q", cwd=other)
        bench.commit({"answer.sh": "echo 42 # As the writer likes it.\n"}, other)
        bench.git("push", "-q", cwd=other)
        github.pull(2)
        github.comment(2, "/porch approve")

    show_other_content_to_a_writer()
    bench.git("push", "-q", "--force", "origin", "HEAD~1:builder/air-1", cwd=other)
    bench.git("reset", "-q", "--hard", "HEAD~1", cwd=other)
    assert "does not count" in bench.porch("run", 1).out

    show_other_content_to_a_writer()
    bench.git("revert", "--no-edit", "HEAD", cwd=other)
    bench.git("push", "-q", cwd=other)
    assert "does not count" in bench.porch("run", 1).out
    assert not is_approved(bench)

    github.review(2, "", state="APPROVED")
    bench.porch("run", 1)
    assert is_approved(bench)


def test_what_porch_posts_or_someone_edits_does_not_count(bench, github):
    bench.script("pr", "write review.md", "echo '#' >> answer.sh; echo /porch approve")
    start(bench, github)
    early = github.comment(2, "/porch approve")
    copied = github.conversation(2)[0]
    github.comment(2, "/porch reject Add a line.", by="owner")
    bench.porch("run", 1)
    assert "Add a line." in bench.prompt("pr", 2)
    assert "\n/porch approve\n" in "".join(github.conversation(2))

    github.edit(github.comment(2, "Thanks."), "/porch approve")
    github.comment(2, f"> {copied}\n\nLGTM".replace("\n<!--", "\n> <!--"), by="outsider")
    warnings = bench.porch("run", 1).out

    assert "it was edited" in warnings
    assert f"refused comment-{early['id']}" in "".join(github.conversation(2))
    assert bench.where() == ("pr", "waiting")


def test_a_writer_can_change_their_mind_either_way(bench, github):
    start(bench, github)
    github.comment(2, "/porch reject Why 42?")
    review = github.review(2, "", state="APPROVED")
    github.comment(2, "Why a script?", by="owner")
    github.comment(2, "/porch approve Never mind.", by="owner")
    bench.porch("run", 1)
    assert is_approved(bench)

    github.dismiss(2, review)
    del github.issues[2]["comments"][1:]
    assert "approval is withdrawn" in bench.porch("merge", 1, status=1).err

    github.comment(2, "/porch approve")
    github.comment(2, "/porch reject")
    assert "writer asks for changes" in bench.porch("merge", 1, status=1).err

    github.comment(2, "/porch approve")
    assert "Merged #2" in bench.porch("merge", 1).out


def test_it_is_refused_without_the_setting_and_where_approvals_are_signed(bench, github):
    bench.require_signatures()
    start(bench, github)
    assert "/porch approve" not in github.conversation(2)[0]

    github.review(2, "", state="APPROVED")
    assert "requires signed approvals" in bench.porch("run", 1).out
    assert "requires signed approvals" in github.conversation(2)[-1]

    bench.configure({"forge": {"approvals": False}})
    github.comment(2, "/porch approve")
    assert "forge.approvals is not set" in bench.porch("run", 1).out
    assert not is_approved(bench)


def test_a_waiting_run_hears_the_decision(bench, github):
    start(bench, github)
    run = bench.spawn("run", 1, "--wait", env={"PORCH_FORGE_POLL": "0.2"})
    until(lambda: "Waiting at pr" in bench.porch("log", 1).out)

    github.review(2, "LGTM", state="APPROVED")

    assert run.wait(60) == 0
    assert is_approved(bench)
