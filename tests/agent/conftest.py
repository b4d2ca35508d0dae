import pytest

from tests.fakes.model import FakeModel
from tests.workspaces import library


@pytest.fixture
def folder(tmp_path):
    return library(tmp_path)


@pytest.fixture
def model(monkeypatch):
    with FakeModel() as fake:
        monkeypatch.setenv("ASKTRAIL_MODEL__NAME", "scripted")
        monkeypatch.setenv("ASKTRAIL_MODEL__BASE_URL", f"{fake.url}/v1")
        monkeypatch.setattr("agent.planners.model.endpoint.PAUSES", (0.01, 0.01))
        yield fake


@pytest.fixture(params=["chat", "responses"])
def api(request, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_MODEL__API", request.param)
    return request.param
