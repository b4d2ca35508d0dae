import pytest

from tests.asktrail.stewards.shop import shop_in
from tests.postgres import postgres_url  # noqa: F401


@pytest.fixture
def shop(tmp_path):
    with shop_in(tmp_path) as made:
        yield made
