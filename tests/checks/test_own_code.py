"""A check runs on the worktree's code and packages, and never on the main checkout's."""

import json
import os
import subprocess
import venv

import pytest

from porch.checks import crossing
from porch.checks import venv as worktree_venv
from tests.support.bench import FIX, NO_PROOFS
from tests.support.components import system

# What setuptools and the `editables` library install, cut down to how they find a module.
FINDER = """
import importlib.util, os, sys
{table} = {mapping!r}
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        for suffix in ("/__init__.py", ".py"):
            if name in {table} and os.path.exists({table}[name] + suffix):
                return importlib.util.spec_from_file_location(name, {table}[name] + suffix)
sys.meta_path.append(Finder)
"""


class Checkouts:
    """A main checkout with an environment, and a worktree that has lost the module `gone`."""

    def __init__(self, top):
        self.main, self.root = top / "main", top / "tree"
        for checkout in (self.main, self.root):
            (checkout / "lib/app").mkdir(parents=True)
            (checkout / "lib/app/__init__.py").touch()
            (checkout / "pyproject.toml").touch()
        (self.main / "lib/gone.py").touch()
        (self.main / "lib/app/gone.py").touch()
        venv.create(self.main / ".venv", symlinks=True)
        self.site = next(self.main.glob(".venv/lib/*/site-packages"))
        (self.site / "dependency.py").touch()

    def install(self, how, monkeypatch):
        lib = self.main / "lib"
        if how == "pth":
            (self.site / "easy-install.pth").write_text(f"{lib}\n")
        elif how == "PYTHONPATH":
            monkeypatch.setenv("PYTHONPATH", str(lib))
        else:
            table = "MAPPING" if how.startswith("__editable__") else "redirections"
            mapping = {name: str(lib / name) for name in ("app", "gone")}
            (self.site / f"{how}.py").write_text(FINDER.format(table=table, mapping=mapping))
            (self.site / "app.pth").write_text(f"import {how}\n")

    def run(self, python, code):
        env = os.environ | worktree_venv.variables(self.root, self.main)
        command = ["sh", "-c", f'{python} -c "$0"', code]
        return subprocess.run(command, cwd=self.root, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("how", ["pth", "PYTHONPATH", "__editable___app_finder", "other_finder"])
def test_no_python_imports_the_main_checkout(tmp_path, monkeypatch, how):
    checkouts = Checkouts(tmp_path.resolve())
    checkouts.install(how, monkeypatch)
    code = (
        "import app, dependency; from importlib.util import find_spec\n"
        "print(app.__file__, find_spec('gone'), find_spec('app.gone'))"
    )
    expected = f"{checkouts.root}/lib/app/__init__.py None None\n"

    # With no environment of its own, the worktree gets the user's Python.
    assert checkouts.run("python", code).stdout == expected
    worktree_venv.make_environment(checkouts.root, checkouts.main)
    for python in ("python", "python -I", checkouts.main / ".venv/bin/python"):
        assert checkouts.run(python, code).stdout == expected


def test_a_script_of_the_users_environment_runs_on_the_worktrees_python(tmp_path, monkeypatch):
    checkouts = Checkouts(tmp_path.resolve())
    checkouts.install("pth", monkeypatch)
    script = checkouts.main / ".venv/bin/tool"
    script.write_text(f"#!{script.parent}/python\nimport app; print(app.__file__)\n")
    script.chmod(0o755)

    worktree_venv.make_environment(checkouts.root, checkouts.main)

    assert checkouts.run("PYTHONPATH= tool", "").stdout == f"{checkouts.root}/lib/app/__init__.py\n"


def test_the_users_own_sitecustomize_still_runs(tmp_path, monkeypatch):
    checkouts = Checkouts(tmp_path.resolve())
    (tmp_path / "sitecustomize.py").write_text("print('mine')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    ran = checkouts.run("python", "")

    assert (ran.stdout, ran.stderr) == ("mine\n", "")


def test_search_paths_lead_to_the_worktree_and_keep_installed_tools(tmp_path):
    main, root = tmp_path.resolve() / "main", tmp_path.resolve() / "tree"
    for folder in (root / "scripts", root / ".venv/bin", main / ".venv/bin"):
        folder.mkdir(parents=True)
    (main / ".venv/pyvenv.cfg").touch()
    kept = f"{main}/.venv/bin:{main}/.tools:/usr/bin"
    variables = {
        "PATH": f"{main}/node_modules/.bin:{main}/scripts:{kept}",
        "NODE_PATH": f"{main}/node_modules",
        "GOWORK": "off",
    }

    assert crossing.redirected(variables, root, main) == {
        "PATH": f"{root}/node_modules/.bin:{root}/scripts:{kept}",
        "NODE_PATH": f"{root}/node_modules",
    }


def test_the_set_up_runs_again_only_when_what_it_made_is_lost(bench):
    bench.commit({".gitignore": "deps\n.env\n"})
    bench.write(".env", "KEY=1")
    install = "mkdir -p deps; touch deps/a; echo run >> $HOME/set-ups"
    bench.configure({"worktree": {"postSpawn": [install], "symlinks": [".env"]}})
    bench.checks(tests={"command": "test -e deps/a && test -e .env"})
    bench.configure(NO_PROOFS)
    bench.script("implement", f"git clean -qfdx; {FIX}")

    bench.reach("pr", "air")
    assert bench.turns().count("implement") == 1
    assert (bench.home / "set-ups").read_text().count("run") == 2

    (bench.worktree() / "deps/a").unlink()
    bench.porch("check", 1, "--fresh")
    assert (bench.home / "set-ups").read_text().count("run") == 3


def test_a_worktree_inside_the_main_checkout_says_what_is_in_reach(bench):
    bench.start_project("air")
    assert bench.worktree().is_relative_to(bench.root)
    bench.write("node_modules/left-pad/index.js", "")
    bench.write("conftest.py", "")
    bench.write("more.txt", "", bench.worktree())

    bench.run()

    assert "(conftest.py, node_modules/left-pad), so a pass may be false" in bench.warnings()
    assert "air-1 is inside the main checkout" in bench.porch("doctor", status=None).out


def use_npm_workspace(bench):
    for tool in ("node", "npm"):
        (bench.top / "bin" / tool).symlink_to(system(tool))
    bench.env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
    bench.checks(tests=None)
    package = {"workspaces": ["util"], "scripts": {"test": "node -e \"require('old')\""}}
    files = {"util/package.json": '{"name": "old", "version": "1.0.0"}', "util/index.js": ""}
    bench.write("package.json", json.dumps(package))
    for path, text in {**files, ".gitignore": "node_modules\n"}.items():
        bench.write(path, text)
    assert bench.spawn_program([system("npm"), "install"]).wait() == 0
    bench.commit()


@pytest.mark.component
def test_a_renamed_node_package_is_not_found_under_its_old_name(bench):
    use_npm_workspace(bench)
    bench.env["NODE_PATH"] = str(bench.root / "node_modules")
    rename = """echo '{"name": "new", "version": "1.0.0"}' > util/package.json"""
    bench.script("implement", rename, "npm install", "echo '<signal>BLOCKED:stuck</signal>'")

    bench.start_project("air", ends="blocked")

    assert "cannot be installed" in bench.prompt("implement", 2)
    assert "Cannot find module 'old'" in bench.prompt("implement", 3)


def test_a_file_that_a_check_made_from_earlier_code_cannot_make_a_check_pass(bench):
    bench.commit({"generate.sh": "echo ok > made.txt\n"})
    bench.checks(tests={"command": "sh generate.sh; grep -q ok made.txt && test -f set-up.txt"})
    bench.configure({"worktree": {"postSpawn": ["touch set-up.txt"]}})
    bench.reach("dev-approval")
    tree = bench.worktree()
    bench.porch("check", 1, "--fresh")
    assert "made.txt" not in bench.porch("salvage").out

    bench.write("generate.sh", "true\n", tree)

    assert "made.txt" in bench.porch("check", 1, status=1).text
    assert "made.txt" in bench.porch("salvage").out
    assert "set-up.txt" not in bench.porch("salvage").out
