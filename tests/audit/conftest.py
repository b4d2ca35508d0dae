import sqlite3
from contextlib import closing

import pytest

from audit.database import open_database
from audit.trail import Trail


@pytest.fixture
def engine(tmp_path):
    engine = open_database(tmp_path)
    yield engine
    engine.dispose()


@pytest.fixture
def trail(engine):
    return Trail(engine)


@pytest.fixture
def raw(tmp_path):
    """The file, as someone with the sqlite3 shell has it."""
    with closing(sqlite3.connect(tmp_path / "audit.db", isolation_level=None)) as connection:
        yield connection
