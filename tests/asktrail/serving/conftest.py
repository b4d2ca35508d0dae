import pytest

from tests.asktrail.serving.servers import SteadyModel
from tests.fakes.slack import FakeSlack
from tests.postgres import postgres_url  # noqa: F401


@pytest.fixture
def slack():
    with FakeSlack() as fake:
        yield fake


@pytest.fixture
def model():
    with SteadyModel() as fake:
        yield fake
        fake.released.set()
