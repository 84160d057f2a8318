import pytest

from tests.support.network import Namespace


@pytest.fixture
def namespace():
    made = Namespace()
    yield made
    made.close()
