"""Keeps what a live tracker sent for a short while, so that questions asked together share one fetch."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import SecretStr

from config.sources import JiraSettings, TrelloSettings
from connectors.caches.fetched import Record, Store
from connectors.deadline import Deadline

T = TypeVar("T")


class Kept(Record, Generic[T]):
    value: T


def recall(
    cache: Path,
    settings: JiraSettings | TrelloSettings,
    part: str,
    kind: type[Kept[T]],
    fetch: Callable[[], T],
    deadline: Deadline,
) -> tuple[T, datetime]:
    """The value, and when its fetch began. Other settings or credentials never share it."""
    owner = [value.get_secret_value() if isinstance(value, SecretStr) else value for _, value in settings]
    store = Store(cache / "trackers", owner, settings.cache_seconds)
    kept = store.current(part, kind, lambda _: kind(checked_at=time.time(), value=fetch()), deadline)
    return kept.value, datetime.fromtimestamp(kept.checked_at, UTC)
