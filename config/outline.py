"""The settings in a form that may be kept for ever and shown to auditors."""

import hashlib
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, SecretStr

from config.settings import Settings

Place = tuple[str, ...]

# The settings that decide who gets what, by their place less the name of the group, source, table or schedule.
_SPELLED_OUT = {
    ("groups",),
    ("auditors",),
    ("stewards",),
    *(("sources", key) for key in ("type", "readers", "public", "send_to_model", "asker_permissions", "writes")),
    *(("tables", key) for key in ("readers", "column_readers")),
    *(("schedules", key) for key in ("as", "cron", "when", "to")),
}


def outline(settings: Settings) -> dict[str, list[str]]:
    """Each setting's values. Any other than those of access may hold a secret by mistake, so it is a fingerprint."""
    return {".".join(place): _shown(place, value) for place, value in _leaves((), settings)}


def changed_secrets(before: Settings, now: Settings) -> list[str]:
    """An outline can't tell, since even a fingerprint would confirm a guess at a password."""
    old = dict(_leaves((), before))
    secrets = ((place, value) for place, value in _leaves((), now) if isinstance(value, SecretStr))
    return [".".join(place) for place, value in secrets if old.get(place, value) != value]


def _leaves(place: Place, value: Any) -> Iterator[tuple[Place, Any]]:
    """Defaults are left out, so that a release with a new setting changes nothing."""
    if isinstance(value, BaseModel):
        for name, field in type(value).model_fields.items():
            if getattr(value, name) != field.default:
                yield from _leaves((*place, field.alias or name), getattr(value, name))
    elif isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _leaves((*place, key), item)
    else:
        yield place, value


def _shown(place: Place, value: Any) -> list[str]:
    if isinstance(value, SecretStr):
        return ["(secret)"]
    if (place[0], *place[2:3]) in _SPELLED_OUT:
        return sorted(set(map(_text, value if isinstance(value, list) else [value]))) or ["(nobody)"]
    return [f"#{hashlib.sha256(ascii(value).encode()).hexdigest()[:8]}"]


def _text(value: object) -> str:
    if isinstance(value, BaseModel):
        return ", ".join(f"{key}: {item}" for key, item in value if item)
    return str(value).lower() if isinstance(value, bool) else str(value)
