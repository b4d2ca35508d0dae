"""The trail's record of changes to the settings. Added up, they give the settings that were last recorded."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import Connection, Engine, select

from audit.store.database import transaction
from audit.store.schema import events
from audit.store.values import to_json
from audit.trail.chain import NO_RUN, Key, append, head_to_extend
from audit.trail.events import Event, listed, text


def record_settings(
    engine: Engine, key: Key | None, digest: str, outline: Mapping[str, Collection[str]], secrets: Collection[str]
) -> None:
    """Records how `outline` differs from the last one, so of several workers that see one change, the first does.
    `secrets` names those that were replaced."""
    with transaction(engine, write=True) as connection:
        before = _recorded(connection)
        changes: list[dict[str, Any]] = []
        for name in sorted({*before, *outline}):
            old, new = before[name], set(outline.get(name, ()))
            if old != new or name in secrets:
                changes.append({"setting": name, "added": sorted(new - old), "removed": sorted(old - new)})
        if changes:
            cursor, data = connection.connection.cursor(), to_json({"settings": digest, "changes": changes})
            append(engine, cursor, head_to_extend(cursor, key), key, NO_RUN, [("settings_changed", data)])


def _recorded(connection: Connection) -> defaultdict[str, set[str]]:
    values: defaultdict[str, set[str]] = defaultdict(set)
    query = select(events).where(events.c.run_id == NO_RUN, events.c.type == "settings_changed").order_by(events.c.seq)
    for event in map(Event.of, connection.execute(query)):
        for change in listed(event.data, "changes", dict):
            its = values[text(change, "setting")]
            its.difference_update(listed(change, "removed", str))
            its.update(listed(change, "added", str))
    return values
