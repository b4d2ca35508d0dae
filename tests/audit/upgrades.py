"""Stores of earlier formats, for the tests of each table that came later."""

from pathlib import Path

import pytest

from audit.store.database import open_database
from audit.trail.writer import Trail

each_released_store = pytest.mark.parametrize(
    "store", sorted((Path(__file__).parent / "stores").glob("*.db")), ids=lambda it: it.stem
)


def upgraded_from(version, folder, url):
    """A store that was written in that format, and has kept its trail on being opened."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("audit.store.database.VERSION", version)
        old = open_database(folder, url)
        event = Trail(old).record("run", "run_started", {"asker": "ann@example.com"})
        old.dispose()
    engine = open_database(folder, url)
    assert Trail(engine).events("run") == [event]
    return engine
