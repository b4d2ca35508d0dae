"""What was inferred about a table, as the settings that would say the same."""

from typing import Any

from agent.catalog.profiles.profile import Marked
from agent.catalog.profiles.profiler import Profiler
from connectors.tables.model import Table
from connectors.tables.stored.derived import Derived


def table_settings(table: Table, tables: dict[str, Table], profiler: Profiler) -> dict[str, Any]:
    profile = profiler.profile(table)
    is_whole = isinstance(table, Derived) and not table.is_long
    things = [it for it in profile.things if it.is_counted or it.once or it.carried]
    numbers = (it.name for it in table.columns if it.is_number)
    found = {
        "parts": [it.name for it in table.parts] if isinstance(table, Derived) and is_whole else [],
        "versions": [it.name for it in tables.values() if it.successor == table.name and not is_whole],
        "key": list(profile.key),
        "time": profile.time and profile.time.name,
        "things": {"+".join(it.key): list(dict.fromkeys([*it.once, *it.carried[it.leads :]])) for it in things},
        "joins": {"+".join(it.columns): f"{it.other}.{'+'.join(it.key)}" for it in profiler.relations(table)},
        "roles": {name: profile.roles[name] for name in numbers if profile.roles[name] in ("id", "level", "rate")},
        "current": _current(profile.former) if profile.former else {},
        "negative": {profile.negative.column.name: list(profile.negative.values)} if profile.negative else {},
    }
    return {name: value for name, value in found.items() if value}


def _current(former: Marked) -> dict[str, list[str]]:
    kept = [it for it in former.column.held if it not in former.values]
    return {former.column.name: kept if former.values else []}
