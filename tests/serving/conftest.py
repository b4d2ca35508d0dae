import pytest

from tests.fakes.slack import FakeSlack
from tests.postgres import postgres_url  # noqa: F401
from tests.serving.servers import SteadyModel


@pytest.fixture
def slack():
    with FakeSlack() as fake:
        yield fake


@pytest.fixture
def model():
    with SteadyModel() as fake:
        yield fake
        fake.released.set()
