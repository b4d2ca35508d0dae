"""What one table means. Every part is inferred unless the table's settings give it."""

from collections.abc import Mapping
from dataclasses import dataclass

from config.settings import Role
from connectors.tables.model import Column


@dataclass(frozen=True)
class Thing:
    """Something that takes up several rows, as an order does its lines."""

    key: tuple[str, ...]
    once: tuple[str, ...] = ()  # its own figures, which count once however many rows show them
    carried: tuple[str, ...] = ()  # columns that are filled only on its first row, and hold for the rest
    unsure: tuple[str, ...] = ()  # amounts that may be its own or each row's
    is_counted: bool = False  # the table is named for it, so a count of the table counts these
    has_lines: bool = False  # so a count of rows may be mistaken for a count of these

    @property
    def leads(self) -> bool:
        """Whether even its key stands only on its first row."""
        return self.key[0] in self.carried


@dataclass(frozen=True)
class Marked:
    """The rows that have one of some values in a column."""

    column: Column
    values: tuple[str, ...]  # with none, the rows that have any


@dataclass(frozen=True)
class Relation:
    """Each row of one table points to at most one row of another."""

    table: str
    columns: tuple[str, ...]
    other: str
    key: tuple[str, ...]
    is_declared: bool = False
    is_one_to_one: bool = False
    stray_rows: int = 0  # that point to no row; counted only if it was inferred


@dataclass(frozen=True)
class Profile:
    roles: Mapping[str, Role]
    key: tuple[str, ...]
    things: tuple[Thing, ...]
    time: Column | None
    is_time_declared: bool
    period: Column | None  # with no dates, a column of periods such as Jan and Feb
    has_readings: bool  # the same things are recorded on each date, so a level has a closing value
    former: Marked | None  # rows that are no longer current
    about_leaving: tuple[str, ...]  # a query that uses one of these columns is about former rows too
    negative: Marked | None  # rows whose amounts are taken away
    signed: tuple[str, ...]  # those amounts

    @property
    def counted(self) -> Thing | None:
        return next((it for it in self.things if it.is_counted), None)

    def owner(self, column: str) -> Thing | None:
        """The thing for which a figure counts once."""
        return next((it for it in self.things if column in it.once), None)
