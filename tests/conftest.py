import pytest
from hypothesis import settings

from tests.support.bench import Bench
from tests.support.gitea import gitea, gitea_server  # noqa: F401
from tests.support.github import github  # noqa: F401
from tests.support.network import Namespace

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def namespace():
    made = Namespace()
    yield made
    made.close()


@pytest.fixture
def bench(tmp_path):
    made = Bench(tmp_path)
    yield made
    made.close()
