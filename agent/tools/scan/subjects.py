"""What a scan looks at: which tables, their metrics, and the columns that divide them into segments."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import islice

from agent.catalog.catalog import WORK_ITEMS, Catalog
from agent.catalog.profiles.likely_metrics import likely_metrics
from agent.catalog.profiles.naming import is_called
from agent.query.dating import date_range, time_of
from agent.query.joins import Joinable
from agent.query.plan import Field
from connectors.tables.model import Table

MAX_TABLES = 12
MAX_OPENED = 60  # tables whose profile is read to find those
MAX_DECLARED, MAX_INFERRED = 12, 4  # metrics of one table
MAX_COLUMNS = 6
MAX_VALUES = 40  # of a column that divides rows into segments
CURRENT = timedelta(400)


@dataclass(frozen=True)
class Subject:
    table: Table
    time: Field
    metrics: tuple[str, ...]  # as a typed query takes them
    filters: Mapping[str, list[str]] = field(default_factory=dict)
    is_named: bool = False  # by the asker


@dataclass(frozen=True)
class Choice:
    subjects: list[Subject]
    undated: list[str]  # tables
    left_over: int  # tables beyond the bounds


def choose(tables: Sequence[Table], catalog: Catalog, named: Mapping[str, Sequence[str]]) -> Choice:
    """`named` holds the tables that were asked for, each with any metrics that were."""
    subjects, undated = list[Subject](), list[str]()
    tables = [it for it in tables if it.name != WORK_ITEMS or it.name in named or _declared(it, catalog)]
    for table in tables[:MAX_OPENED]:
        if len(subjects) == MAX_TABLES:
            break
        if subject := subject_of(table, catalog, named.get(table.name)):
            subjects.append(subject)
        else:
            undated.append(table.name)
    return Choice(subjects, undated, len(tables) - len(subjects) - len(undated))


def main_tables(catalog: Catalog, today: date) -> list[Table]:
    """Those with declared metrics first, then those that are still in use, the largest first."""
    declared = list(dict.fromkeys(it.table for it in catalog.metrics.values() if it.table in catalog.tables))
    others = [catalog.tables[name] for name in catalog.foremost(catalog.tables) if name not in declared]

    def is_stale(table: Table) -> bool:
        ranges = filter(None, (date_range(it) for it in table.columns if it.is_date))
        return not any(it.start <= today and it.end >= today - CURRENT for it in ranges)

    others.sort(key=lambda it: (it.name == WORK_ITEMS, is_stale(it), -it.rows, it.name))
    return [*(catalog.tables[name] for name in declared), *others]


def subject_of(table: Table, catalog: Catalog, metrics: Sequence[str] | None = None) -> Subject | None:
    """None if nothing dates its rows, or it has nothing to measure. `metrics` is given, if empty, for a named table."""
    time = time_of(Joinable(table, catalog))
    if not time or not date_range(time.column):
        return None
    inferred = (it.formula for it in islice(likely_metrics(table, catalog.profile(table)), MAX_INFERRED))
    chosen = tuple(metrics or _declared(table, catalog)[:MAX_DECLARED] or inferred)
    if metrics is not None:
        return Subject(table, time, chosen or (f'count("{table.name}")',), is_named=True)
    return Subject(table, time, chosen) if chosen else None


def dividers(table: Table, catalog: Catalog) -> list[Field]:
    """Its own labels, then the names of the things that its rows point to, then their other labels."""
    reach = Joinable(table, catalog)

    def rank(it: Field) -> tuple[bool, bool, int]:
        is_name = catalog.tables[it.table].is_key(it.column)
        return it.table != table.name, not is_name, len(reach.paths[it.table][0])

    found: dict[frozenset[str], Field] = {}
    for it in sorted(_labels(reach), key=rank):
        found.setdefault(frozenset(it.column.values), it)  # a copy of a column divides the rows the same way
    return list(found.values())[:MAX_COLUMNS]


def _labels(reach: Joinable) -> Iterator[Field]:
    """Not a status: the newest rows are always the ones that are still open."""
    for table in (reach.catalog.tables[name] for name, ways in reach.paths.items() if len(ways) == 1):
        roles = reach.catalog.profile(table).roles
        columns = [it for it in table.columns if 1 < len(it.values) == it.distinct <= MAX_VALUES]
        columns = [it for it in columns if roles[it.name] == "label" and not is_called(it, "state")]
        columns = [it for it in columns if it.blanks < table.rows / 3]
        names = [it for it in columns if table.is_key(it)]
        kept = [it for it in columns if it not in names] + (names[:1] if table is not reach.table else [])
        yield from (Field(table.name, it) for it in kept)


def _declared(table: Table, catalog: Catalog) -> list[str]:
    return [name for name, it in catalog.metrics.items() if it.table == table.name and name not in catalog.out_of_reach]
