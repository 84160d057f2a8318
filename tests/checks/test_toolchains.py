"""Making a worktree runnable with the repository's own tools."""

import json
import venv
from pathlib import Path

import pytest

from porch.errors import PorchError
from tests.support.components import system


@pytest.mark.parametrize("folder", ["src", "lib"])
def test_tests_import_the_worktree_and_not_an_editable_install_of_the_main_checkout(bench, folder):
    test = (
        "import unittest, dependency, app\nclass T(unittest.TestCase):\n"
        "  def test(self): assert app.ANSWER == {}\n"
    )
    bench.checks(tests=None)
    bench.commit(
        {
            f"{folder}/app.py": "ANSWER = 41\n",
            "tests/test_app.py": test.format(41),
            ".gitignore": ".venv\n",
        }
    )
    venv.create(bench.root / ".venv", symlinks=True)
    site = next(bench.root.glob(".venv/lib/*/site-packages"))
    (site / "dependency.py").touch()
    (site / "__editable__.app.pth").write_text(f"{bench.root / folder}\n")
    where = (
        "python -c 'import sysconfig; print(sysconfig.get_path(\"purelib\"))' > $HOME/installs-into"
    )
    bench.script(
        "fix",
        f"echo 'ANSWER = 42' > {folder}/app.py; echo '{test.format(42)}' > tests/test_app.py; "
        f"{where}",
    )

    bench.reach("pr", "bugfix")

    assert bench.turns().count("fix") == 1
    assert bench.record()["checks"]["fix"]["regression_test"]["outcome"] == "passed"
    assert Path((bench.home / "installs-into").read_text()).is_relative_to(bench.worktree())
    assert "__pycache__" not in bench.git("ls-tree", "-r", "builder/bugfix-1")


@pytest.mark.component
def test_a_node_worktree_gets_its_packages(bench):
    for tool in ("node", "npm"):
        (bench.top / "bin" / tool).symlink_to(system(tool))
    bench.env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
    bench.checks(tests=None)
    package = {
        "dependencies": {"helper": "file:vendor"},
        "scripts": {"test": "node -e \"require('helper')\""},
    }
    vendored = {
        "vendor/package.json": '{"name": "helper", "version": "1.0.0"}',
        "vendor/index.js": "",
    }
    bench.commit({"package.json": json.dumps(package), **vendored})

    bench.reach("pr", "air")

    assert bench.record()["checks"]["implement"]["tests"]["command"] == "npm test"
    assert "node_modules" not in bench.git("ls-tree", "builder/air-1")


def test_a_detected_tool_that_is_missing_stops_the_run_before_any_agent(bench):
    bench.checks(tests=None)
    bench.commit({"go.mod": ""})

    with pytest.raises(PorchError, match="need go, which is not installed"):
        bench.start_project()
    assert bench.turns() == []


def test_a_failed_set_up_is_an_error_and_is_tried_again(bench):
    bench.configure({"worktree": {"postSpawn": ["test -e $HOME/online"]}})

    with pytest.raises(PorchError, match=r"worktree\.postSpawn"):
        bench.start_project()
    (bench.home / "online").touch()
    bench.run()

    assert bench.turns() == ["plan"]


def test_a_tracked_file_that_the_set_up_edits_is_pointed_out(bench):
    bench.commit({"packages.lock": "old"})
    bench.configure({"worktree": {"postSpawn": ["echo new > packages.lock; touch cache"]}})

    bench.start_project("air")

    ending = "set-up, and not the builder, changed packages.lock"
    assert any(warning.endswith(ending) for warning in bench.show().warnings)
