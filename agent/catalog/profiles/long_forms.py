"""Gives a table with a column for each month or year a second form, with a row for each."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import pairwise

from agent.catalog.profiles.naming import is_called, is_named_for, subject_of, subjects
from agent.catalog.profiles.roles import is_year, role_of, year_offset
from agent.catalog.profiles.stamps import Stamp, in_year, read_stamp, read_stamps
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from connectors.tables.model import Added, Column, Table
from connectors.tables.naming import free_name
from connectors.tables.notes import Note
from connectors.tables.stored.derived import Derived, DerivedCache
from connectors.text import has_han, identifier

AMOUNT = "amount"


def long_form(table: Table, year: int | None, taken: Container[str], cache: DerivedCache) -> Derived | None:
    """`year` is that of its months, if the settings give it."""
    dated = _period_columns(table)
    if not dated:
        return None
    stamps = list(dict.fromkeys(stamp for by_stamp in dated.values() for stamp in by_stamp))
    kept = [it for it in table.columns if it.distinct and not read_stamp(it.header).stamp and not _is_figure(it, table)]
    assumed = 0 if year else _year_around(stamps, table)
    added = _periods(stamps, table, year or assumed, [it.name for it in kept])
    measures: dict[str, list[str | None]] = {}
    for rest, by_stamp in dated.items():
        name = free_name(rest or AMOUNT, [*(it.name for it in kept), *(it.name for it in added), *measures])
        measures[name] = list(map(by_stamp.get, stamps))
    long = cache.unpivot(free_name(f"{table.name}_long", taken), table, [it.name for it in kept], measures, added)

    moved = {old: new for new, olds in measures.items() for old in olds if old}
    notes = [
        replace(it, column=moved.get(it.column or "", it.column)) for it in table.notes if it.is_warning or it.is_told
    ]
    notes += [Note("year_of_periods", {"year": str(assumed)}, added[0].name)] * bool(assumed)
    names = table.names or (" ".join(subject_of(table)) or table.name,)
    columns = _with_figure_named(long, names) if list(dated) == [""] and not _names_its_rows(table) else long.columns
    return replace(
        long, columns=columns, names=(*names, table.name), notes=tuple(notes), sheet=table.sheet, book=table.book
    )


def _period_columns(table: Table) -> dict[str, dict[Stamp, str]]:
    """For each measure, which is what its headers say besides the period: its column for each period."""
    figures = [it for it in table.columns if it.is_number or not it.distinct]
    read = zip(figures, read_stamps([it.header for it in figures]), strict=True)
    dated = [(identifier(it.rest), it.stamp, column.name) for column, it in read if it.stamp]
    grains = Counter(stamp.grain for _, stamp, _ in dated)
    measures: dict[str, dict[Stamp, str]] = {}
    for rest, stamp, name in dated:
        is_usual = stamp.grain == max(grains, key=grains.__getitem__)  # a quarter beside its months is their sum
        if is_usual and measures.setdefault(rest, {}).setdefault(stamp, name) != name:
            return {}
    return {rest: by_stamp for rest, by_stamp in measures.items() if len(by_stamp) > 1}


def _names_its_rows(table: Table) -> bool:
    return any(
        not it or is_named_for(table, it) for column in table.columns if column.values for it in subjects(column)
    )


def _with_figure_named(long: Table, names: tuple[str, ...]) -> tuple[Column, ...]:
    """Its one figure is what the table is named for."""
    return tuple(replace(it, names=(*names, *_endings(names[0]))) if it.name == AMOUNT else it for it in long.columns)


def _endings(name: str) -> list[str]:
    """Branch visits are visits. Chinese has no spaces, so any ending of two characters or more will do."""
    words = key(name)
    return [" ".join(words[n:]) for n in range(1, len(words) - has_han(name))]


def _is_figure(column: Column, table: Table) -> bool:
    """A year's total or a target would be repeated for every period."""
    return role_of(column, table) in ("amount", "rate") or (column.is_date and not is_called(column, "hiring"))


def _periods(stamps: Sequence[Stamp], table: Table, year: int, taken: Sequence[str]) -> list[Added]:
    grain, date = stamps[0].grain, free_name("date", taken)
    if own := _year_column(stamps, table):
        return [Added(date, [it.month for it in stamps], grain, year_from=own.name, year_offset=year_offset(own))]
    placed = [in_year(it, year) for it in stamps]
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


def _year_around(stamps: Sequence[Stamp], table: Table) -> int:
    """The year in the title, the tab's name or the file's."""
    if not _is_within_a_year(stamps) or _year_column(stamps, table):
        return 0
    around = (read_stamp(it).stamp for it in (table.sheet or "", table.title[:200], table.book))
    return next((it.year for it in around if it and it.start and it.grain == "year"), 0)
