import pytest

from porch.architect import skills
from porch.files import BUNDLED

SKILL = "skills/arch-init/SKILL.md"
SHIPPED = (BUNDLED / "codev" / SKILL).read_text()


@pytest.fixture
def adopted_earlier(bench, monkeypatch):
    """A committed copy, installed by a porch whose skill was another."""
    bench.write(f"older/codev/{SKILL}", "An older skill.\n", bench.top)
    with monkeypatch.context() as patch:
        patch.setattr(skills, "BUNDLED", bench.top / "older")
        bench.porch("adopt")
    bench.commit()


def drift(bench):
    findings = bench.porch("doctor", "--json").json()["findings"]
    return [
        finding["text"]
        for finding in findings
        if finding["topic"] == "skills" and finding["level"] == "warning"
    ]


def test_it_installs_where_each_cli_looks_and_can_be_repeated(bench):
    (bench.home / ".gitconfig").unlink()
    assert bench.porch("adopt", cwd=bench.root / "tests").out.count("Installed") == 2
    assert [(bench.root / folder / SKILL).read_text() for folder in (".claude", ".agents")] == [
        SHIPPED
    ] * 2
    assert bench.git("status", "--porcelain") == "?? .agents/\n?? .claude/"
    assert bench.porch("adopt").out.count("is current") == 2


def test_an_old_copy_is_upgraded_and_an_edited_one_is_kept(bench, adopted_earlier):
    edited = bench.write(f".claude/{SKILL}", "An older skill.\nAnd our own rule.\n")
    old = bench.write(f".agents/{SKILL}", "An older skill.\r\n")
    assert drift(bench) == [
        f".agents/{SKILL} has drifted: it is from another version of porch",
        f".claude/{SKILL} has drifted: it is edited",
    ]
    for _ in range(2):
        assert f"Kept .claude/{SKILL}" in bench.porch("adopt").out
    assert (old.read_text(), edited.read_text()) == (
        SHIPPED,
        "An older skill.\nAnd our own rule.\n",
    )
    assert drift(bench) == [f".claude/{SKILL} has drifted: it is edited"]


def test_a_skill_of_the_users_own_and_a_link_out_of_the_project_are_left_alone(bench):
    own = bench.write(f".agents/{SKILL}", b"Caf\xe9\n")
    (bench.root / ".claude").symlink_to(bench.home)
    assert "behind a link" in bench.porch("adopt").out
    assert own.read_bytes() == b"Caf\xe9\n"
    assert not (bench.home / "skills").exists()
