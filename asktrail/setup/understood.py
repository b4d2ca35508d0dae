"""What was inferred about a table, as the settings that would say the same."""

from collections.abc import Iterator
from typing import Any

from agent.catalog.profiles.naming import is_called
from agent.catalog.profiles.profile import Marked, Profile
from agent.catalog.profiles.profiler import Profiler
from connectors.tables.derived import Derived
from connectors.tables.model import Table

MAX_METRICS = 2  # of each kind, for one table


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


def likely_metrics(table: Table, profile: Profile) -> Iterator[tuple[str, str]]:
    """Names and SQL. None for a figure that plain SQL would get wrong, such as a level."""
    if profile.former or not table.file:
        return
    amounts = [it for it in table.columns if profile.roles[it.name] == "amount" and it.name not in profile.signed]
    money = [it for it in amounts if it.currency or is_called(it, "money", "moved", "whole_amount")]
    prices = [it for it in table.columns if it.is_number and is_called(it, "price")]
    quantities = [it for it in amounts if is_called(it, "counted")]
    if profile.counted and len(profile.counted.key) == 1:
        yield f"{table.name}_count", f"count(distinct {_quoted(profile.counted.key[0])})"
    is_discounted = any(is_called(it, "maybe_rate") for it in table.columns)
    if len(prices) == len(quantities) == 1 and not (table.structure.products or is_discounted):
        yield f"{table.name}_value", f"sum({_quoted(prices[0].name)} * {_quoted(quantities[0].name)})"
    for it in [it for it in money or amounts[: len(amounts) == 1 and len(profile.key) != 1] if it not in prices][
        :MAX_METRICS
    ]:
        yield f"{table.name}_{it.name}", f"sum({_quoted(it.name)})"


def _current(former: Marked) -> dict[str, list[str]]:
    kept = [it for it in former.column.held if it not in former.values]
    return {former.column.name: kept if former.values else []}


def _quoted(name: str) -> str:
    return f'"{name}"'
