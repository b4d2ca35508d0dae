import pytest

from tests.asktrail.actions.desk import TRACKERS, desk_in


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("connectors.sources.http.PAUSES", (0, 0))


@pytest.fixture
def desk(tmp_path):
    with desk_in(tmp_path) as it:
        yield it


@pytest.fixture(params=TRACKERS)
def any_desk(tmp_path, request):
    with desk_in(tmp_path, request.param) as it:
        yield it
