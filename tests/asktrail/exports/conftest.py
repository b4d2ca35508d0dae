import pytest

from tests.agent.conftest import model  # noqa: F401
from tests.asktrail.review.sites import Sites


@pytest.fixture
def sites(tmp_path):
    with Sites(tmp_path) as made:
        yield made
