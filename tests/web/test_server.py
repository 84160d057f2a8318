"""`porch serve` over plain HTTP: who gets in, and what a request can change."""

import socket
import subprocess
import sys

import psutil
import pytest

from porch.web.app import TABS
from tests.support.bench import FIX
from tests.support.components import system
from tests.web.site import Site, words


def files(top):
    return {
        path: path.read_bytes()
        for path in top.rglob("*")
        if path.is_file() and not path.is_symlink()
    }


def test_only_the_right_secret_host_and_origin_get_in(bench, site):
    bench.start()
    before, port = bench.record(), site.origin.rpartition(":")[2]
    form, own = site.form() | {"action": "approve"}, {"Origin": site.origin}

    listening = [
        connection.laddr
        for connection in psutil.Process(site.server.pid).net_connections()
        if connection.status == "LISTEN"
    ]
    assert listening == [("127.0.0.1", int(port))]
    assert Site(bench).secret != site.secret
    for prefix in ("", "/", f"/{site.secret[:-1]}", f"/{site.secret}x", "/é"):
        for path in ("/", "/project?id=1", "/live?id=1", "/static/page.css"):
            assert site.request("GET", site.origin + prefix + path).status_code == 403
        assert (
            site.request(
                "POST", f"{site.origin}{prefix}/project?id=1", data=form, headers=own
            ).status_code
            == 403
        )
    rebound = {"Host": f"rebound.invalid:{port}", "Origin": f"http://rebound.invalid:{port}"}
    for headers in (
        {},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": f"{site.origin}0"},
        rebound,
    ):
        assert site.request("POST", site.project(), data=form, headers=headers).status_code == 403
    assert site.request("GET", site.project(), headers={"Host": rebound["Host"]}).status_code == 403
    assert bench.record() == before

    assert site.request("POST", site.project(), data=form, headers=own).status_code == 303


def test_the_page_shows_what_the_branch_carries_beside_its_change(bench, site):
    bench.reach("pr", "air")
    bench.commit({"codev/projects/9-old/task.md": "<b>Rewritten</b>\n"}, root=bench.worktree())

    page = site.request("GET", site.project()).text

    assert "Also carried: changes to other projects" in page
    assert "Rewritten" in page
    assert "<b>Rewritten" not in page


def test_the_page_shows_the_builders_notes_as_text(bench, site):
    bench.script("plan", "write plan.md; echo 'I chose <b>tabs</b>.'")
    bench.start_project()

    page = site.request("GET", site.project()).text

    notes = page.partition('<section id="notes">')[2].partition("</section>")[0]
    assert "I chose &lt;b&gt;tabs&lt;/b&gt;." in notes


def test_no_get_changes_anything(bench, site):
    def state():
        # Measuring content leaves unreferenced objects in git's store, as `porch show` does.
        return {
            path: data
            for path, data in files(bench.root).items()
            if "/.git/objects/" not in str(path)
        }

    bench.start()
    bench.start(id="2")
    bench.git("worktree", "remove", "--force", bench.worktree("2"))
    bench.document("plans").write_text("Edited.\n")
    decision = (
        "&".join(f"{name}={value}" for name, value in site.form().items())
        + "&action=approve-edited"
    )
    before = state()

    for path in (
        "",
        "project?id=1",
        "live?id=1",
        "project?id=2",
        "live?id=2",
        "log?id=1",
        "report",
        *(f"project?id={id}&tab={tab}" for id in (1, 2) for tab in TABS),
        f"project?id=1&{decision}",
    ):
        assert site.get(path).status_code == 200

    assert state() == before


def test_changed_code_is_checked_again_by_a_process_that_cannot_see_the_secret(bench, site):
    bench.script("implement", f"{FIX}; echo 'env > {bench.top}/seen' > tests/test_env.sh")
    bench.reach("dev-approval")
    stale = site.form()
    bench.write("answer.sh", "echo 42 # by hand\n", bench.worktree())
    (bench.top / "seen").unlink()

    refused = site.press("approve", stale)
    assert refused.status_code == 409
    for text in (
        "nothing is decided",
        "by hand",
        "tests has not run on this content",
        "Run the checks",
    ):
        assert text in words(refused)
    checked = site.press("recheck", text="Kept.")
    assert "tests passed" in words(checked)
    assert ">Kept.</textarea>" in checked.text
    assert bench.where() == ("implement", "waiting")
    approved = site.press("approve")
    assert bench.record()["gates"]["dev-approval"]["status"] == "approved"

    server = psutil.Process(site.server.pid)
    told = [
        server.cmdline(),
        server.environ(),
        checked.text,
        approved.headers,
        approved.text,
        files(bench.top),
    ]
    assert "HOME=" in (bench.top / "seen").read_text()
    assert site.secret not in repr(told)
    server.terminate()
    assert site.secret not in site.server.stdout.read()


def test_bad_input_decides_nothing_and_loses_nothing(bench, site):
    bench.start()
    before, form = bench.record(), site.form()

    assert "The message is empty" in words(site.press("reject", form, text=" "))
    long = site.press("reject", form, text="é" * 200_000)
    assert "over the limit" in words(long)
    assert "é" * 200_000 in long.text
    for action, change, said in [
        ("reject", {"digest": ""}, "does not say what the page showed"),
        ("approve", {"gate": ""}, "does not say what the page showed"),
        ("approve", {"gate": "pr"}, "pr is not waiting"),
        ("send", {}, "nothing is sent"),
        ("merge", {}, "no action"),
        ("approve", {"place": "a:1", "quote": "", "comment": "No."}, "not carry line comments"),
        ("reject", {"comment": "No place."}, "needs a place"),
    ]:
        page = words(site.press(action, form | change, text="Mine."))
        assert said in page
        assert "Mine." in page
    for id in ("9", "", "../../x", "%00"):
        assert site.get(f"project?id={id}").status_code == 404

    bench.write(".codev/config.json", "{")
    page = words(site.press("reject", form, text="Mine."))
    assert "config.json" in page
    assert "Mine." in page
    bench.git("checkout", ".codev")
    assert bench.record() == before
    bench.write("codev/projects/7-broken/status.yaml", "id: [")
    inbox = words(site.get(""))
    assert "7-broken/status.yaml" in inbox
    assert "Answer 42" in inbox


def test_an_answer_to_an_earlier_question_is_refused(bench, site):
    bench.script(
        "plan",
        *(f"echo '<signal>BLOCKED:{question}</signal>'" for question in ("Keep it?", "Delete it?")),
    )
    bench.start(status=1)
    first = site.form()
    bench.porch("run", 1, status=1)

    page = words(site.press("send", first, text="Yes."))

    assert "nothing is sent" in page
    assert bench.status()["reason"] == "Delete it?"
    assert "Delete it?" in words(site.get("")).partition("Needs you")[2]


def test_approvals_are_signed(bench, site):
    for name in ("listed", "other"):
        subprocess.run(
            [system("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", bench.top / name],
            check=True,
        )
    bench.commit({".codev/allowed_signers": f"tester {(bench.top / 'listed.pub').read_text()}"})
    with_key = Site(bench, "--key", "../listed")
    bench.start()

    assert "must be signed" in words(site.press("approve"))
    bench.git("config", "gpg.format", "ssh")
    bench.git("config", "user.signingKey", bench.top / "other")
    assert "not listed" in words(site.press("approve"))
    assert with_key.press("approve").status_code == 303
    bench.git("config", "user.signingKey", bench.top / "listed")
    for _ in range(2):
        bench.porch("run", 1)
        assert site.press("approve").status_code == 303

    assert all("SSH SIGNATURE" in gate["signature"] for gate in bench.record()["gates"].values())
    bench.porch("audit", 1)


def test_time_and_cost_are_by_phase(bench, site):
    def rewrite(record):
        moments = [("00:00", "started", "plan"), ("10:00", "asked", "plan")]
        # So many that the clock moves on while they are added up, which must not show in the sum.
        moments += [
            (f"{minute}:{second:02}", "sent", "plan")
            for minute in range(20, 40)
            for second in range(60)
        ]
        moments += [("40:00", "approved", "plan"), ("40:00", "entered", "implement")]
        moments += [("45:00", "abandoned", "implement")]
        record["log"] = [
            {"at": f"2020-01-01T00:{at}Z", "event": e, "phase": phase} for at, e, phase in moments
        ]
        record["usage"] = {
            "plan": {"turns": 1, "tokens": 2000, "usd": 0.5, "seconds": 480},
            "implement": {
                "turns": 1,
                "seconds": 240,
                "turns_without_tokens": 1,
                "turns_without_cost": 1,
            },
        }
        record["abandoned"] = True

    bench.start()
    bench.edit_record(rewrite)

    assert (
        "Plan 40 min 8 min 30 min 2.0k tokens, $0.50 Implement 5 min 4 min \N{EN DASH} cost "
        "unknown "
        "Total 45 min 12 min 30 min 2.0k+ tokens, $0.50+"
    ) in words(site.get())


def test_a_project_in_planner_mode_goes_on_with_next(bench, site):
    bench.porch("init", "pir", 1, "answer")
    bench.write("codev/plans/1-answer.md", "# By hand\n")
    bench.porch("done", 1)

    assert site.press("approve").status_code == 303

    assert "To go on: porch next 1" in words(site.get())


def test_the_verification_after_a_merge_can_only_be_approved(bench, site):
    phases = (
        "  - {id: work, instructions: Do it., gate: pr}\n"
        "  - {id: verify, after_merge: true, gate: live, "
    )
    protocol = f"name: own\nphases:\n{phases}instructions: Try it **live**.}}\n"
    bench.commit({".codev/protocols/own/protocol.yaml": protocol})
    bench.start("own")

    site.press("approve")
    assert "It is approved, and not merged yet" in words(site.get())
    bench.porch("merge", 1)
    bench.porch("run", 1)

    page = words(site.get())
    assert "Try it live." in page
    assert "Request changes" not in page
    site.press("approve")
    assert bench.status()["state"] == "finished"


def test_a_page_that_an_architect_starts_records_decisions_as_relayed(bench):
    site = Site(bench, env={"PORCH_ROLE": "architect", "PORCH_ARCHITECT_NAME": "ui"})
    bench.start()

    site.press("approve")

    assert bench.record()["gates"]["plan-approval"]["channel"] == "relayed by architect ui"


@pytest.mark.parametrize("role", ["builder", "reviewer"])
def test_an_agent_cannot_start_it(bench, role):
    server = bench.spawn("serve", env={"PORCH_ROLE": role})

    assert "not for a builder" in server.stdout.readline()
    assert server.wait(60) == 1


def test_a_port_in_use_is_an_error(bench):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "Cannot listen on port"
            in bench.porch("serve", "--port", taken.getsockname()[1], status=1).err
        )


def test_without_the_extra_it_says_how_to_install_it(bench):
    without = "import sys; sys.modules['flask'] = None; from porch.__main__ import main; main()"

    done = subprocess.run(
        [sys.executable, "-c", without, "serve"],
        cwd=bench.root,
        env=bench.env,
        capture_output=True,
        timeout=60,
    )

    assert done.returncode == 1
    assert b"needs flask" in done.stderr
    assert b"[web]" in done.stderr
