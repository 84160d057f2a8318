"""A project for the tests that call the guard directly."""

OTHER = "codev/projects/7-other/status.yaml"
OTHER_RECORD = "id: '7'\ntitle: other\nprotocol: pir\nphase: verified\n"


def at_first_gate(bench):
    """A PIR whose plan waits, in a repository that has another project's record."""
    bench.commit({OTHER: OTHER_RECORD})
    bench.start()


def forge_approval(project):
    file = project.location.root / project.record.store.status_path
    file.write_text(file.read_text().replace("status: pending", "status: approved"))


def is_forged(project):
    file = project.location.root / project.record.store.status_path
    return "status: approved" in file.read_text()
