import subprocess
import sys
from pathlib import Path

import pytest

from tests.forge.user import User
from tests.support.network import Namespace


@pytest.fixture(scope="package")
def namespace():
    """Shared, so that one child process serves every test of the fake."""
    made = Namespace()
    yield made
    made.close()


@pytest.fixture(scope="package")
def child_in(tmp_path_factory):
    children = {}

    def find(namespace):
        if namespace not in children:
            children[namespace] = subprocess.Popen(
                [*namespace.prefix, sys.executable, Path(__file__).with_name("child.py")],
                cwd=tmp_path_factory.mktemp("child"),
                env={},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        return children[namespace]

    yield find
    for child in children.values():
        child.communicate()


@pytest.fixture
def user(site, child_in, tmp_path):
    """Each test module says what `site` is."""
    made = User(site, child_in(site.namespace), tmp_path)
    # The real server needs real time to check a pull request.
    made.patience = 1 if site.setting.get("provider") == "gitea" else 0
    return made
