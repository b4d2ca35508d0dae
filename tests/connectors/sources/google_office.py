"""A workspace with one Google source, read afresh each time as a new question would."""

import time
from pathlib import Path

import pyarrow as pa
import pytest

from config.access import identify
from config.settings import Settings
from connectors.connect import Site, connect
from connectors.deadline import Deadline
from connectors.documents.search.library import Library
from connectors.tables.stored.cache import TableCache
from connectors.text import Glossary
from tests.fakes.google import FakeGoogle


class Office(FakeGoogle):
    folder: Path

    def use(self, type, **settings):
        self.declared = self.source(type, self.folder, **settings)

    def connection(self, asker=None):
        settings = Settings(sources={"google": self.declared})
        home = self.folder / ".state"
        return connect("google", Site(settings, self.folder, home, home, identify(settings, asker)))

    def load(self, asker=None, seconds=20):
        """Tables by name, and gaps."""
        cache = TableCache(self.folder / ".state/tables")
        tables, gaps = cache.load("google", self.connection(asker).tables, {}, Deadline(seconds))
        return {table.name: table for table in tables}, gaps

    def library(self, asker=None):
        return Library(self.folder / ".state/index", {"google": self.connection(asker).documents}, Glossary({}))

    def search(self, query, asker=None):
        return self.library(asker).search(query, 10, Deadline(20))


@pytest.fixture
def google(tmp_path):
    with Office() as office:
        office.folder = tmp_path
        yield office


@pytest.fixture
def wait(monkeypatch):
    """Moves the wall clock on."""

    def move(seconds):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + seconds)

    return move


def columns(table):
    return pa.ipc.open_file(table.data).read_all().to_pydict()


def outcomes(gaps):
    return [gap.outcome for gap in gaps]
