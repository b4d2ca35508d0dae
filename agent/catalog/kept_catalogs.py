"""Keeps a workspace's catalogs between runs, each under everything that it was made from."""

import pickle
import threading
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from cachetools import TTLCache

from agent.catalog.catalog import Catalog
from config.settings import Settings
from connectors.caches.checksums import intact_bytes, is_intact, replacing
from connectors.caches.folder import CacheFolder, code_digest, entry_name
from connectors.outcomes import SourceError, will_last

MOST = 16
SECONDS = 60  # then it is loaded again, which tells the table cache that its files are still in use


class StoredCatalog:
    """The catalog of a large folder is kept on disk as well, since each command would take seconds to make it."""

    def __init__(self, folder: CacheFolder, view: object, key: Hashable, settings: Settings) -> None:
        """`view` is the same for askers who may read the same, whatever the state of the files."""
        made_from = key, settings.model_dump_json(), folder.path, code_digest(Path(__file__).parents[1])
        self._folder, self._entry = folder, entry_name(("catalog", view), made_from)
        self._path = folder.path / f"{self._entry}.pickle"

    def get(self) -> Catalog | None:
        with suppress(pickle.UnpicklingError, AttributeError, ImportError, TypeError):  # after a library's upgrade
            if data := intact_bytes(self._path):
                return _confirmed(pickle.loads(data))
        return None

    def put(self, catalog: Catalog) -> None:
        if _will_last(catalog):
            catalog.profiler.index_keys()
            self._folder.sweep_slot(self._entry)
            with suppress(SourceError), replacing(self._path) as scratch:
                scratch.write_bytes(pickle.dumps(catalog))


class KeptCatalogs:
    def __init__(self) -> None:
        self._kept: TTLCache[Hashable, Catalog, float] = TTLCache(MOST, SECONDS)
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Catalog | None:
        with self._lock:
            catalog = self._kept.get(key)
        return catalog and _confirmed(catalog)

    def put(self, key: Hashable, catalog: Catalog) -> None:
        if _will_last(catalog):
            with self._lock:
                self._kept[key] = catalog


def _confirmed(catalog: Catalog) -> Catalog | None:
    """None if a table's copy is gone or damaged."""
    if not all(is_intact(it.data) for it in catalog.tables.values()):
        return None
    now = datetime.now(UTC)  # the key has just been read from the files
    return replace(catalog, tables={name: replace(it, retrieved_at=now) for name, it in catalog.tables.items()})


def _will_last(catalog: Catalog) -> bool:
    """Not if something in it failed in a way that may pass."""
    return will_last(catalog.gaps) and not any(getattr(gap, "fault", None) for gap in catalog.gaps)
