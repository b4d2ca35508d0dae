"""Gives a table with a column for each month or year a second form, with a row for each."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import pairwise

from agent.catalog.profiles.naming import is_called, is_named_for, subject_of, subjects
from agent.catalog.profiles.roles import is_year, role_of
from agent.catalog.profiles.stamps import Stamp, in_year, read_stamp, read_stamps
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from connectors.tables.derived import Derived, DerivedCache
from connectors.tables.model import Added, Column, Table
from connectors.tables.naming import free_name
from connectors.tables.notes import Note
from connectors.text import has_han, identifier

AMOUNT = "amount"


def long_form(table: Table, year: int | None, taken: Container[str], cache: DerivedCache) -> Derived | None:
    """`year` is that of its months, if the settings give it."""
    figures = [it for it in table.columns if it.is_number or not it.distinct]
    read = zip(figures, read_stamps([it.header for it in figures]), strict=True)
    dated = [(column, it.stamp, identifier(it.rest)) for column, it in read if it.stamp]
    # Quarters beside their months would count them twice.
    grain = next((it for it, _ in Counter(stamp.grain for _, stamp, _ in dated).most_common(1)), None)
    dated = [it for it in dated if it[1].grain == grain]
    stamps = list(dict.fromkeys(stamp for _, stamp, _ in dated))
    if len(stamps) < 2 or len({it[1:] for it in dated}) < len(dated):
        return None
    kept = [it for it in table.columns if it.distinct and not read_stamp(it.header).stamp and not _is_figure(it, table)]
    names = [it.name for it in kept]
    added = _periods(stamps, table, year, names)
    names += [it.name for it in added]
    measures: dict[str, list[str | None]] = {}
    for rest in dict.fromkeys(rest for _, _, rest in dated):
        by_stamp = {stamp: column.name for column, stamp, own in dated if own == rest}
        if len(by_stamp) > 1:
            measures[free_name(rest or AMOUNT, [*names, *measures])] = [by_stamp.get(it) for it in stamps]
    if not measures:
        return None
    name = free_name(f"{table.name}_long", taken)
    long = cache.unpivot(name, table, [it.name for it in kept], measures, added)
    own = table.names or (" ".join(subject_of(table)) or table.name,)
    # Its one figure is what the table is named for, unless its rows are.
    names_rows = any(not it or is_named_for(table, it) for column in kept for it in subjects(column) if column.values)
    is_figure = [*measures] == [AMOUNT] and not names_rows
    columns = [
        replace(it, names=(*own, *_endings(own[0]))) if is_figure and it.name == AMOUNT else it for it in long.columns
    ]
    moved = {old: new for new, olds in measures.items() for old in olds}
    notes = [replace(it, column=moved.get(it.column, it.column)) for it in table.notes if it.is_warning or it.is_told]
    notes.append(Note("long_form", {"table": table.name}))
    notes += (
        [Note("year_of_periods", {"year": str(stamp_year)}, added[0].name)]
        if (stamp_year := _assumed(stamps, table, year)) and added[0].grain != "day"
        else []
    )
    return replace(
        long,
        columns=tuple(columns),
        names=(table.name, *own)[::-1],
        notes=tuple(notes),
        sheet=table.sheet,
        book=table.book,
    )


def _endings(name: str) -> list[str]:
    """Branch visits are visits. Chinese has no spaces, so any ending of two characters or more will do."""
    words = key(name)
    return [" ".join(words[n:]) for n in range(1, len(words) - has_han(name))]


def _is_figure(column: Column, table: Table) -> bool:
    """A year's total or a target would be repeated for every period."""
    return role_of(column, table) in ("amount", "rate") or (column.is_date and not is_called(column, "hiring"))


def _periods(stamps: Sequence[Stamp], table: Table, year: int | None, taken: Sequence[str]) -> list[Added]:
    grain, date = stamps[0].grain, free_name("date", taken)
    if own := _year_column(stamps, table):
        return [Added(date, [it.month for it in stamps], grain, year_from=own.name)]
    year = year or _assumed(stamps, table, year)
    placed = [in_year(it, year or 0) for it in stamps]
    if not all(it.start for it in placed):
        return [Added(free_name(grain, taken), list(map(str, placed)))]
    years = [Added(free_name("year", taken), [it.year for it in placed])] if grain == "year" else []
    return [Added(date, [it.start for it in placed], grain), *years]


def _is_within_a_year(stamps: Sequence[Stamp]) -> bool:
    """April to March is a fiscal year, whose name doesn't say in which year it starts."""
    return all(not it.year and not it.day for it in stamps) and all(a < b for a, b in pairwise(stamps))


def _year_column(stamps: Sequence[Stamp], table: Table) -> Column | None:
    years = [it for it in table.columns if is_year(it) and not lexicon().hinted("fiscal", it.header)]
    return years[0] if len(years) == 1 and _is_within_a_year(stamps) else None


def _assumed(stamps: Sequence[Stamp], table: Table, declared: int | None) -> int:
    """The year in the title, the tab's name or the file's."""
    if declared or not _is_within_a_year(stamps) or _year_column(stamps, table):
        return 0
    around = (read_stamp(it).stamp for it in (table.sheet or "", table.title[:200], table.book))
    return next((it.year for it in around if it and it.start and it.grain == "year"), 0)
