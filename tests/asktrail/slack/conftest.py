import pytest

from config.settings import ModelSettings
from tests.asktrail.slack.harness import ANALYST, open_office
from tests.fakes.model import FakeModel


@pytest.fixture(scope="module")
def shared_office(tmp_path_factory):
    with open_office(
        tmp_path_factory.mktemp("demo"), "http", server={"public_url": "https://a.example.com/"}
    ) as office:
        yield office


@pytest.fixture
def office(shared_office):
    yield shared_office
    shared_office.reset()


@pytest.fixture
def slack(office):
    return office.slack


@pytest.fixture
def user(slack):
    """New each time, so that no test uses up another's questions."""
    return slack.add_user(ANALYST)


@pytest.fixture
def model(office, monkeypatch):
    with FakeModel() as fake:
        office.change_settings(monkeypatch, model=ModelSettings(name="scripted", base_url=f"{fake.url}/v1", api="chat"))
        yield fake
