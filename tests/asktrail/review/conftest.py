import pytest

from tests.asktrail.review.sites import Sites
from tests.fakes.model import FakeModel


@pytest.fixture
def sites(tmp_path):
    with Sites(tmp_path) as made:
        yield made


@pytest.fixture
def model(monkeypatch):
    with FakeModel() as fake:
        monkeypatch.setenv("ASKTRAIL_MODEL__NAME", "scripted")
        monkeypatch.setenv("ASKTRAIL_MODEL__BASE_URL", f"{fake.url}/v1")
        yield fake
