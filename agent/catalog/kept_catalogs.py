"""Keeps a workspace's catalogs between runs, each under everything that it was made from."""

import threading
from collections.abc import Hashable
from dataclasses import replace
from datetime import UTC, datetime

from cachetools import TTLCache

from agent.catalog.catalog import Catalog
from connectors.caches.checksums import is_intact
from connectors.outcomes import will_last

MOST = 16
SECONDS = 60  # then it is loaded again, which tells the table cache that its files are still in use


class KeptCatalogs:
    def __init__(self) -> None:
        self._kept: TTLCache[Hashable, Catalog, float] = TTLCache(MOST, SECONDS)
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Catalog | None:
        with self._lock:
            catalog = self._kept.get(key)
        if not catalog or not all(is_intact(it.data) for it in catalog.tables.values()):
            return None
        now = datetime.now(UTC)  # the key has just been read from the files
        return replace(catalog, tables={name: replace(it, retrieved_at=now) for name, it in catalog.tables.items()})

    def put(self, key: Hashable, catalog: Catalog) -> None:
        """Unless something in it failed in a way that may pass."""
        if will_last(catalog.gaps) and not any(getattr(gap, "fault", None) for gap in catalog.gaps):
            with self._lock:
                self._kept[key] = catalog
