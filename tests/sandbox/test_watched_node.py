"""Node's tests are watched in a sandbox, where the checkout and the PATH can be others."""

import shutil

import pytest

from porch.config.sandbox import SandboxSetting
from porch.sandbox.sandbox import Sandbox
from tests.sandbox.conftest import BASE
from tests.support.components import system
from tests.support.runners import outcomes, watch

pytestmark = pytest.mark.component


def test_tests_and_lines_are_reported_from_inside(request, bench, kind):
    settings = {"kind": kind, "offlineChecks": True}
    if kind == "container":
        podman = request.getfixturevalue("podman")
        context, image = bench.top / "with-node", "localhost/porch-test-node:1"
        bench.write("Dockerfile", f"FROM {BASE}\nCOPY node /usr/local/bin/\n", context)
        shutil.copy(system("node"), context)
        podman("build", "--pull-never", "--network=none", "--tag", image, context)
        settings |= {"engine": "podman", "image": image}
        bench.env |= podman.env
    for name in ["podman", "runc"] if kind == "container" else ["bwrap", "node"]:
        (bench.top / "bin" / name).symlink_to(system(name))
    bench.write("app/package.json", "{}")
    bench.write("app/a.js", "exports.unused = () => {\n  return 1;\n};\n")
    bench.write("app/a.test.js", "require('node:test')('loads', () => { require('./a'); });")

    sandbox = Sandbox(SandboxSetting.model_validate(settings), bench.root, None)
    result, seen = watch(bench, "node --test", "app", sandbox, lines={"app/a.js": [1, 2]})
    assert result.status == 0, result.output
    assert outcomes(seen) == {"app/a.test.js::loads": "passed"}
    assert seen.lines == {"app/a.js": {1: True, 2: False}}
