"""Scratch PostgreSQL databases. To use the fixture, import it into a conftest.py."""

import os
import uuid
from contextlib import contextmanager

import pytest
from sqlalchemy import make_url

VARIABLE = "TEST_POSTGRES_URL"


@contextmanager
def scratch_database(server_url, options=""):
    """Gives the URL of a new, empty database on that server, and drops it afterwards."""
    import psycopg

    name = f"asktrail_test_{uuid.uuid4().hex[:12]}"
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE template0 {options or 'ENCODING UTF8'}")
        try:
            yield make_url(server_url).set(database=name).render_as_string(hide_password=False)
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def server_url():
    if url := os.environ.get(VARIABLE):
        return url
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    return give_up(f"needs PostgreSQL: set {VARIABLE} to a server on loopback where databases may be created")


@pytest.fixture
def postgres_url():
    with scratch_database(server_url()) as url:
        yield url
