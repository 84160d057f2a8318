"""porch works when installed away from its checkout. These tests download its dependencies."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.component


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_passes_when_installed(bench, source):
    copy, target = bench.top / "source", bench.top / "venv"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "tests", "__pycache__"))
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "-o", bench.top / "dist", copy], check=True)
        [requirement] = (bench.top / "dist").glob("*.whl")
    else:
        bench.git("init", "-q", cwd=copy)
        bench.commit(root=copy)
        requirement = f"git+{copy.as_uri()}"
    venv.create(target, symlinks=True)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        target / "bin/python",
        "install",
        "-q",
        "--no-compile",
    ]
    subprocess.run([*pip, requirement], check=True)
    shutil.rmtree(copy)

    argv = [target / "bin/porch", "demo", "--yes"]
    done = subprocess.run(
        argv, cwd="/", env=bench.env | {"TMPDIR": str(bench.top)}, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert "the record holds" in done.stdout
