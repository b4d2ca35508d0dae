"""The figures that a table is likely to be watched by, where the settings declare none."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from agent.catalog.profiles.naming import is_called
from agent.catalog.profiles.profile import Profile
from connectors.tables.model import Column, Table

MAX_AMOUNTS = 2  # that are worth declaring, for one table
MAX_CODES = 20


@dataclass(frozen=True)
class Likely:
    table: str
    function: Literal["count", "sum", "avg"]
    columns: tuple[str, ...]  # multiplied together; for a count, the key of what is counted
    is_declarable: bool = False  # it is a safe guess, and plain SQL gets it right with no help from the profile

    @property
    def name(self) -> str:
        ending = "count" if self.function == "count" else "value" if len(self.columns) > 1 else self.columns[0]
        return f"{self.table}_{ending}"

    @property
    def sql(self) -> str:
        product = " * ".join(f'"{it}"' for it in self.columns)
        return f"count(distinct {product})" if self.function == "count" else f"{self.function}({product})"

    @property
    def formula(self) -> str:
        """As a typed query takes it."""
        product = " * ".join(f'"{self.table}"."{it}"' for it in self.columns)
        return f'count("{self.table}")' if self.function == "count" else f"{self.function}({product})"


def likely_metrics(table: Table, profile: Profile) -> Iterator[Likely]:
    """The likeliest first."""
    if profile.former or not table.file:
        return
    figures = [it for it in table.columns if profile.roles[it.name] in ("amount", "level", "rate") and it.is_number]
    amounts = [it for it in figures if profile.roles[it.name] == "amount" and it.name not in profile.signed]
    money = [it for it in amounts if it.currency or is_called(it, "money", "moved", "whole_amount")]
    prices = [it for it in table.columns if it.is_number and is_called(it, "price")]
    quantities = [it for it in amounts if is_called(it, "counted")]
    is_discounted = any(is_called(it, "maybe_rate") for it in table.columns)
    if len(prices) == len(quantities) == 1 and not table.structure.products:
        yield Likely(table.name, "sum", (prices[0].name, quantities[0].name), is_declarable=not is_discounted)
    lone = amounts if len(amounts) == 1 and len(profile.key) != 1 else []
    main = [it for it in money or lone if it not in prices][:MAX_AMOUNTS]
    yield from (Likely(table.name, "sum", (it.name,), is_declarable=True) for it in main)
    yield from (measure_of(it, table, profile) for it in figures if it.name in profile.signed)
    if not profile.has_readings:  # which has as many rows on every date
        key = profile.counted.key if profile.counted else ()
        yield Likely(table.name, "count", key, is_declarable=len(key) == 1)
    rest = [it for it in figures if it not in main and it.name not in profile.signed]
    yield from (measure_of(it, table, profile) for it in rest if profile.has_readings or _is_measured(it, profile))


def _is_measured(column: Column, profile: Profile) -> bool:
    """A few small whole numbers under a name that says nothing are as likely to be codes."""
    is_telling = column.unit or column.currency or is_called(column, "money", "counted", "duration", "level")
    return profile.roles[column.name] == "amount" and bool(is_telling or column.distinct > MAX_CODES)


def measure_of(column: Column, table: Table, profile: Profile) -> Likely:
    """Prices, scores and the time that each case took are averaged."""
    role = profile.roles[column.name]
    is_each = is_called(column, "price", "level") or (is_called(column, "duration") and not profile.has_readings)
    return Likely(table.name, "avg" if role == "rate" or (role == "amount" and is_each) else "sum", (column.name,))
