"""Values in the form that the store holds them."""

import json
from datetime import UTC, datetime
from typing import Any

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def to_json(value: Any) -> str:
    """Readable in any script, with escapes for what a database can't hold: NUL and lone surrogates."""
    return _encode(value).encode(errors="backslashreplace").decode()


def to_key(text: str) -> str:
    """Any text as a storable key. Ordinary text is unchanged."""
    return to_json(text)[1:-1]


def timestamp(time: datetime | None = None) -> str:
    """Of now, by default. As text, these sort in the order of time."""
    return (time.astimezone(UTC) if time else datetime.now(UTC)).isoformat(timespec="microseconds")
