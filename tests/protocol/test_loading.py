"""Which version of a protocol a project uses, and how its files are read."""

from porch.actions.protocols import refresh_protocol


def test_a_project_keeps_its_protocol_until_a_person_refreshes_it(bench):
    bench.start_project()
    bench.start_project(id="2")
    stricter = (
        "name: pir\nextends: pir\nphases:\n- id: implement\n  checks: {lint: touch $HOME/linted}\n"
    )
    bench.commit({".codev/protocols/pir/protocol.yaml": stricter})

    bench.go_on(None, id="1")
    assert not (bench.home / "linted").exists()
    bench.act(refresh_protocol, "2")
    bench.go_on(None, id="2")

    assert (bench.home / "linted").exists()
    report = bench.audit()
    assert report.gaps == []
    assert any("has changed on main" in note for note in report.notes)
    assert bench.audit("2").gaps == []


def test_files_with_a_bom_crlf_accents_and_loose_headings_work(bench):
    text = (
        "\ufeffname: own\r\nphases:\r\n- id: a\r\n  document: doc.md\r\n"
        "  checks: {h: {headings: [Résumé Final]}}\r\n"
    )
    bench.commit(
        {
            ".codev/protocols/own/protocol.yaml": text,
            ".codev/protocols/own/prompts/a.md": "\ufeffÉcris.\r\n",
        }
    )
    bench.write("doc.md", "\ufeff##  2. re\u0301sume\u0301   FINAL: \r\nOui.\r\n", bench.agent)
    bench.script("a", "write doc.md")

    bench.porch(
        "run",
        1,
        "-p",
        "own",
        "--task-file",
        bench.write("task.txt", "\ufeffCafé\r\nau lait\r\n", bench.top),
    )

    assert "Café\nau lait" in bench.prompt("a")
    assert "\n\nÉcris.\n\n" in bench.prompt("a")
    assert bench.record()["title"] == "cafe"
