import sqlite3
from contextlib import closing

import pytest

from audit.store.database import open_database
from audit.trail.writer import Trail
from tests.audit.trails import KEY
from tests.postgres import scratch_database, server_url


@pytest.fixture(scope="session")
def shared_database():
    """It sorts text as people do, and not by bytes, which a query for a prefix or a range must not depend on."""
    with scratch_database(server_url(), "ENCODING UTF8 LOCALE_PROVIDER icu ICU_LOCALE 'en-u-ka-shifted'") as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    if request.param == "sqlite":
        return None
    address = request.getfixturevalue("shared_database")
    import psycopg

    with psycopg.connect(address) as database:
        database.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return address


@pytest.fixture
def engine(tmp_path, url):
    engine = open_database(tmp_path, url)
    yield engine
    engine.dispose()


@pytest.fixture
def trail(engine):
    return Trail(engine)


@pytest.fixture
def signed(engine):
    return Trail(engine, KEY)


@pytest.fixture
def raw(tmp_path):
    """The file, as someone with the sqlite3 shell has it."""
    with closing(sqlite3.connect(tmp_path / "audit.db", isolation_level=None)) as connection:
        yield connection
