"""A query as types. Every name in it has been found in the asker's catalog, and every value in its column."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal

from agent.catalog.profiles.profile import Marked, Relation, Thing
from agent.language.calendars import Period
from agent.language.figures import Style
from connectors.tables.model import Column

GRAINS = ("day", "week", "month", "quarter", "year")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
Order = Literal["highest", "lowest"]
Kind = Literal["count", "total", "average", "distinct", "extreme", "ratio", "other"]
Role = Literal["label", "field", "figure", "previous", "change", "share", "rank", "running_total"]


@dataclass(frozen=True)
class Field:
    table: str
    column: Column


@dataclass(frozen=True)
class Constant:
    value: str | int | float | bool | date


@dataclass(frozen=True)
class DatePart:
    """Its year, quarter, month, day or hour as a number, or its weekday's name."""

    part: str
    of: Field


@dataclass(frozen=True)
class Grain:
    """The day, week, month, quarter or year that a row is dated in, as a label."""

    unit: str


@dataclass(frozen=True)
class Arithmetic:
    operator: str
    left: "Value"
    right: "Value"


@dataclass(frozen=True)
class Test:
    subject: "Value"
    operator: Literal["in", "<", "<=", ">", ">=", "contains", "starts", "ends", "blank"]
    operands: tuple["Value", ...] = ()
    negated: bool = False  # then it holds for a blank too


@dataclass(frozen=True)
class Either:
    options: tuple[tuple["Condition", ...], ...]
    negated: bool = False


@dataclass(frozen=True)
class Aggregate:
    function: str
    table: str  # whose rows it runs over
    of: "Value | None" = None
    where: tuple["Condition", ...] = ()
    counts_things: bool = False  # those that the table is named for, however many rows each takes


@dataclass(frozen=True)
class Declared:
    """A metric of the settings."""

    name: str
    table: str
    sql: str


@dataclass(frozen=True)
class RowSql:
    """What stands inside one of a declared metric's aggregates."""

    sql: str


@dataclass(frozen=True)
class Earlier:
    """In the period that the query compares with."""

    of: "Value"
    like_for_like: bool = False  # only as far into it as the later period has data


@dataclass(frozen=True)
class Across:
    """Worked out over the groups."""

    function: Literal["share", "rank", "running_total"]
    of: "Value"


@dataclass(frozen=True)
class Growth:
    """The change as a fraction of the earlier figure's size."""

    now: "Value"
    before: "Value"


Value = Field | Constant | DatePart | Grain | Arithmetic | Aggregate | Declared | RowSql | Earlier | Across | Growth
Condition = Test | Either


@dataclass(frozen=True)
class Measure:
    name: str
    formula: Value
    kind: Kind
    style: Style
    role: Role = "figure"


@dataclass(frozen=True)
class Join:
    """From many rows to at most one, so that it can't repeat a row."""

    many: tuple[Field, ...]
    one: tuple[Field, ...]
    relation: Relation


@dataclass(frozen=True)
class Handling:
    """How an aggregate is worked out, where going over the rows one by one would be wrong."""

    asked: Aggregate | Declared
    plain: Aggregate
    once: Thing | None = None  # for each of these
    negative: Test | None = None  # such rows are taken away
    closing: bool = False  # only on the last date
    single: bool = False  # it can be read off one row, but means nothing over several


@dataclass(frozen=True)
class Source:
    """One table's rows, which are aggregated before they meet another's."""

    table: str
    groups: tuple[Value, ...]
    where: tuple[Condition, ...]
    joins: tuple[Join, ...] = ()
    time: Field | None = None
    covers: Period | None = None  # the dates of its data, whatever the period
    handlings: tuple[Handling, ...] = ()
    things: tuple[Thing, ...] = ()  # that the query needs to tell apart
    former: Marked | None = None  # rows that are no longer current, if the query has no word on them
    current: Test | None = None  # leaves those out
    columns: tuple[str, ...] = ()  # those of its own that are read


@dataclass(frozen=True)
class Comparison:
    period: Period | None  # none if each day, month and so on is compared with the one before
    months: int  # how far back; in one of the two
    days: int
    data_ends: date | None = None  # if the later period is unfinished
    like_for_like: Period | None = None


@dataclass(frozen=True)
class Query:
    """With no measures it lists rows, and its groups are the columns listed."""

    by: tuple[str, ...]
    sources: tuple[Source, ...]
    measures: tuple[Measure, ...] = ()
    period: Period | None = None
    compare: Comparison | None = None
    having: tuple[Condition, ...] = ()
    sort: int | None = None  # the place of a column; with none, groups come in order and rows as in the file
    order: Order = "highest"
    limit: int | None = None  # ties with the last are kept
    within: tuple[int, ...] = ()  # the groups inside which limit, rank and share apply
    with_empty: bool = False  # whether a group with no rows is given too, with a count of 0
    defaults: tuple[int, ...] = ()  # the memories whose conditions or dates it holds

    @property
    def names(self) -> tuple[str, ...]:
        return *self.by, *(it.name for it in self.measures)

    @property
    def grains(self) -> list[str]:
        return [it.unit for it in self.sources[0].groups if isinstance(it, Grain)]

    @property
    def lowest_first(self) -> bool:
        """Of its figures. A sort by label says nothing about them."""
        return self.order == "lowest" and self.sort is not None and self.sort >= len(self.by)

    @property
    def conditions(self) -> list[Test]:
        """All that it tests, wherever."""
        parts: list[Value | Condition] = [it for source in self.sources for it in source.where]
        parts += [*self.having, *(it.formula for it in self.measures)]
        return [it for it in walk(*parts) if isinstance(it, Test)]

    def listed(self, *, negated: bool = False) -> dict[str, list[str]]:
        """The values that its rows are limited to, or that they leave out, by column."""
        tests = (it for it in self.sources[0].where if isinstance(it, Test) and it.negated == negated)
        return {
            it.subject.column.name: [str(each.value) for each in it.operands if isinstance(each, Constant)]
            for it in tests
            if it.operator == "in" and isinstance(it.subject, Field)
        }


def walk(*nodes: Value | Condition | None) -> Iterator[Value | Condition]:
    for node in filter(None, nodes):
        yield node
        match node:
            case Arithmetic(_, left, right) | Growth(left, right):
                yield from walk(left, right)
            case Test(subject, _, operands):
                yield from walk(subject, *operands)
            case Either(options):
                yield from walk(*(it for option in options for it in option))
            case Aggregate(_, _, of, where):
                yield from walk(of, *where)
            case DatePart(_, of) | Earlier(of) | Across(_, of):
                yield from walk(of)


def fields_in(*nodes: Value | Condition | None) -> list[Field]:
    return [it for it in walk(*nodes) if isinstance(it, Field)]


def is_day(value: Value | None) -> bool:
    match value:
        case Field(_, column):
            return column.is_date
        case Constant(it):
            return isinstance(it, date)
        case Aggregate("min" | "max" | "median" | "avg", _, of):
            return is_day(of)
        case Arithmetic("+" | "-", left, right):
            return is_day(left) != is_day(right)
    return False
