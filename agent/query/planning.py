"""Makes a Query of query_metric's arguments."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from itertools import islice
from typing import Literal, Protocol

from sqlglot import exp

from agent.catalog.catalog import Catalog
from agent.catalog.taught import TaughtMetric
from agent.language.calendars import Calendar, Period
from agent.language.figures import Style
from agent.query import dating
from agent.query.defaults import with_defaults
from agent.query.formulas import MeasureReader, RowReader, parsed
from agent.query.handling import handled
from agent.query.joins import Joinable
from agent.query.kinds import ADDITIVE, COUNTS, kind_of, style_of
from agent.query.plan import (
    GRAINS,
    Across,
    Aggregate,
    Arithmetic,
    Comparison,
    Condition,
    Constant,
    DatePart,
    Declared,
    Earlier,
    Field,
    Grain,
    Growth,
    Measure,
    Order,
    Query,
    Source,
    Test,
    Value,
    fields_in,
    walk,
)
from agent.query.refusals import Absent, Closed, Invalid
from agent.query.values import Speller
from connectors.tables.naming import free_name
from connectors.tables.stored.restriction import is_filtered
from connectors.text import identifier

Extra = Literal["share", "rank", "running_total"]
MAX_PARTS = 200  # of one measure
_FORMULA = re.compile(r"[(+*/]|^-| - | as ", re.IGNORECASE)


class Arguments(Protocol):
    metric: list[str]
    columns: list[str]
    group_by: list[str]
    filters: dict[str, list[str]]
    exclude: dict[str, list[str]]
    where: list[str]
    period: str | None
    date_column: str | None
    compare: str | None
    add: list[Extra]
    having: list[str]
    sort: str | None
    order: Order | None
    limit: int | None
    within: list[str]
    with_leavers: bool


def plan(asked: Arguments, catalog: Catalog, calendar: Calendar, spell: Speller) -> Query:
    """Raises `Invalid`, `Closed` or `Absent`."""
    taught = {it.name: formula for it in catalog.taught.metrics if (formula := formula_of(it, catalog, calendar.today))}
    reader = MeasureReader(catalog, calendar.today, spell, taught)
    measures = list(_measures(asked.metric, reader))
    tables = _tables(*(it.formula for it in measures)) or [_listed_table(asked.columns, catalog)]
    reaches = [Joinable(catalog.tables[it], catalog, frozenset(tables)) for it in tables]
    for table in (it.table for it in reaches if is_filtered(it.table) and not it.table.rows):
        raise Absent("rows", measures[0].name if measures else table.name, table.name)

    rows = [RowReader(catalog, calendar.today, spell, it) for it in reaches]
    times = _times(asked.date_column, reaches)
    names, sources = zip(*(_source(asked, *it, spell) for it in zip(rows, times, strict=True)), strict=True)
    if len({tuple(isinstance(it, Grain) for it in source.groups) for source in sources}) > 1:
        raise Invalid(f"group_by means different things in {' and '.join(tables)}. Use query_tables.")
    query = _dated(Query(names[0], sources, limit=asked.limit), asked, reaches, calendar)
    query = _with(query, [*measures, *_changes(measures, query.compare)])

    query = _arranged(query, asked, rows[0], _knowing(query, reader))
    query = _with(query, _extras(asked.add, query))
    having = tuple(it for text in asked.having for it in _having(text, _knowing(query, reader), tables))
    query = with_defaults(replace(query, having=having), rows)
    today = None if asked.with_leavers else calendar.today
    sources = tuple(handled(*it, query, reader.plain, spell, today) for it in zip(query.sources, reaches, strict=True))
    return replace(query, sources=sources, with_empty=_needs_empty_groups(query))


def formula_of(metric: TaughtMetric, catalog: Catalog, today: date) -> Value | None:
    """None if the data no longer allows it."""
    spell = Speller(catalog.glossary, lambda test: [it.value for it in test.operands if isinstance(it, Constant)])
    with suppress(Invalid, Closed, Absent):
        return MeasureReader(catalog, today, spell).value(parsed(metric.formula))
    return None


def can_be_empty(query: Query) -> bool:
    """Whether it counts by one thing whose values are known, so that those without rows can be given as 0."""
    source = query.sources[0]
    if len(query.by) != 1 or not query.measures or query.measures[0].kind not in COUNTS:
        return False
    if isinstance(source.groups[0], Grain):
        return not query.compare and source.time not in fields_in(*source.where)
    return isinstance(source.groups[0], Field)


def _needs_empty_groups(query: Query) -> bool:
    """The fewest of all is a group with no rows, and so may be one that was asked for by name."""
    return can_be_empty(query) and bool(query.lowest_first or query.having or query.by[0] in query.listed())


def _measures(texts: Sequence[str], reader: MeasureReader) -> Iterator[Measure]:
    synonyms = {it.lower() for name, metric in reader.catalog.metrics.items() for it in (name, *metric.synonyms)}
    for text in texts:
        may_be_name = text.lower() in synonyms or not _FORMULA.search(text)  # of several words, too
        alias = identifier(text) if may_be_name and identifier(text) in reader.named else ""
        formula = reader.named[alias] if alias else reader.declared(text) if may_be_name else None
        if not formula:
            node, alias = _unaliased(text)
            formula = reader.value(node.this if isinstance(node, exp.Round) else node)  # rounded when it is written
        # Measures made of measures can grow without bound.
        parts = list(islice(walk(formula), MAX_PARTS + 1))
        if len(parts) > MAX_PARTS:
            raise Invalid("That formula is too long.")
        if not (tables := _tables(formula)):
            raise Invalid(f"{text!r} measures no table. Use calculate.")
        name = alias or _name(formula, text)
        yield Measure(name, formula, kind_of(formula), style_of(formula, alias, reader.catalog, reader.plain))
        reader = replace(reader, named={**reader.named, name.lower(): formula}, home=reader.home or tables[0])


def _unaliased(text: str) -> tuple[exp.Expression, str]:
    node = parsed(text)
    return (node.this, node.alias) if isinstance(node, exp.Alias) else (node, "")


def _name(formula: Value, text: str) -> str:
    match formula:
        case Declared(name):
            return name
        case Aggregate(function, table, None, ()):
            return f"{function}({table})"
        case Aggregate(function, table, Field(_, column), ()):
            return f"{function}({table}.{column.name})"
    return text


def _tables(*nodes: Value | Condition) -> list[str]:
    return list(dict.fromkeys(it.table for it in walk(*nodes) if isinstance(it, Aggregate | Declared)))


def _listed_table(columns: Sequence[str], catalog: Catalog) -> str:
    """That of the first column."""
    name, qualifier = _split(columns[0])
    if qualifier and (table := catalog.table_named(qualifier)):
        return table.name
    holders = catalog.foremost(
        it.name for it in catalog.tables.values() if name == "*" or catalog.column_named(it, name)
    )
    if len(holders) == 1 and not qualifier:
        return holders[0]
    if denials := catalog.denials([qualifier or name], catalog.tables.values()):
        raise Closed(denials)
    raise Invalid(f"Write the first column as table.column. The tables: {', '.join(list(catalog.tables)[:20])}.")


def _times(named: str | None, reaches: list[Joinable]) -> list[Field | None]:
    """The named date goes for each table that has it. The others keep their usual one."""
    if not named:
        return list(map(dating.time_of, reaches))
    found = [it.find(*_split(named)) for it in reaches]
    found[0] = found[0] if any(found) else reaches[0].field(*_split(named))
    return [field or dating.time_of(reach) for field, reach in zip(found, reaches, strict=True)]


def _source(asked: Arguments, rows: RowReader, time: Field | None, spell: Speller) -> tuple[tuple[str, ...], Source]:
    reach = rows.reach
    texts = asked.group_by or [it for text in asked.columns for it in _spread(text, reach)]
    groups = dict(_group(text, rows, time) for text in texts)
    if asked.columns and asked.sort and asked.sort.lower() not in map(str.lower, groups.values()):
        groups.setdefault(*_group(asked.sort, rows, time))
    names: list[str] = []
    for name in groups.values():
        names.append(free_name(name, names))
    where: list[Condition] = [*_listed(asked.filters, reach, spell)]
    where += [replace(it, negated=True) for it in _listed(asked.exclude, reach, spell)]
    where += [it for text in asked.where for it in rows.conditions(parsed(text))]
    covers = dating.date_range(time.column) if time else None
    return tuple(names), Source(reach.table.name, tuple(groups), tuple(where), (), time, covers)


def _split(text: str) -> tuple[str, str]:
    qualifier, _, name = text.rpartition(".")
    return name, qualifier


def _spread(text: str, reach: Joinable) -> list[str]:
    name, qualifier = _split(text)
    if name != "*":
        return [text]
    table = reach.catalog.table_named(qualifier) if qualifier else reach.table
    return [f"{table.name}.{it.name}" for it in table.columns] if table else [text]


def _group(text: str, rows: RowReader, time: Field | None) -> tuple[Value, str]:
    word, reach = text.lower(), rows.reach
    own = rows.catalog.column_named(reach.table, text)
    if word.startswith("calendar ") and (unit := word.removeprefix("calendar ")) in GRAINS:
        return Grain(unit), unit  # even where a column is called Month
    if word in GRAINS and (not own or (time and (time.column == own or time.column.grain == word != "day"))):
        return Grain(word), word
    if word == "weekday" and not own and time and time.column.is_date:
        return DatePart(word, time), word
    if not _FORMULA.search(text) or (own and own.header.lower() == word):
        field = reach.field(*_split(text))
        return field, field.column.name
    node, alias = _unaliased(text)
    if not fields_in(value := rows.value(node)):
        raise Invalid(f"{text!r} names no column.")
    return value, alias or text


def _listed(values: Mapping[str, list[str]], reach: Joinable, spell: Speller) -> list[Test]:
    by_field: dict[Field, list[str]] = {}
    for name, listed in values.items():
        by_field.setdefault(reach.field(*_split(name)), []).extend(listed)
    return [spell(Test(field, "in", tuple(map(Constant, it))), must_occur=True) for field, it in by_field.items() if it]


def _dated(query: Query, asked: Arguments, reaches: list[Joinable], calendar: Calendar) -> Query:
    def require(*cuts: Period | str | None) -> None:
        for source, reach in zip(query.sources, reaches, strict=True):
            for cut in filter(None, cuts):
                dating.require(source, reach, cut)

    if asked.period:
        query = replace(query, period=dating.read_period(asked.period, calendar, query.sources[0]))
    require(query.period, *query.grains)
    if not asked.compare:
        return query
    try:
        compare = dating.comparison(asked.compare, query, calendar)
    except (ValueError, OverflowError):
        raise Invalid("That comparison goes back before the calendar starts.") from None
    require(None if query.grains else compare.period)
    return replace(query, compare=compare)


def _changes(measures: list[Measure], compare: Comparison | None) -> Iterator[Measure]:
    for n, it in enumerate(measures if compare else ()):
        prefix, before = f"{it.name}_" * bool(n), Earlier(it.formula)
        yield replace(it, name=f"{prefix}previous", formula=before, role="previous")
        yield replace(it, name=f"{prefix}change", formula=Arithmetic("-", it.formula, before), role="change")
        yield Measure(f"{prefix}change_pct", Growth(it.formula, before), "ratio", Style(True), "change")
        if compare and compare.like_for_like:
            same = Earlier(it.formula, like_for_like=True)
            yield replace(it, name=f"{prefix}like_for_like", formula=same, role="previous")
            yield Measure(f"{prefix}like_for_like_pct", Growth(it.formula, same), "ratio", Style(True), "change")


def _extras(wanted: Sequence[Extra], query: Query) -> Iterator[Measure]:
    """Of the figure that it is sorted by, or else the first. A rank may also go by a change."""
    for extra in dict.fromkeys(wanted):
        of = query.measures[max((query.sort or 0) - len(query.by), 0)]
        if extra != "rank":
            of = of if of.role == "figure" else query.measures[0]
            if of.kind not in ADDITIVE:
                raise Invalid(f"{of.name} doesn't add up over groups, so it has no {extra}.")
        style = {"share": Style(percent=True), "rank": Style(is_code=True)}.get(extra, of.style)
        yield Measure(extra, Across(extra, of.formula), "other", style, extra)


def _with(query: Query, more: Iterable[Measure]) -> Query:
    for it in more:
        query = replace(query, measures=(*query.measures, replace(it, name=free_name(it.name, query.names))))
    return query


def _knowing(query: Query, reader: MeasureReader) -> MeasureReader:
    named = {**reader.named, **{it.name.lower(): it.formula for it in query.measures}}
    return replace(reader, named=named, home=query.sources[0].table)


def _arranged(query: Query, asked: Arguments, rows: RowReader, reader: MeasureReader) -> Query:
    within = tuple(_place(it, query, rows, reader) for it in asked.within)
    if any(it >= len(query.by) for it in within):
        raise Invalid("`within` takes columns of group_by.")
    others = {n for n, it in enumerate(query.sources[0].groups) if not isinstance(it, Grain)}
    runs_in_time = "running_total" in asked.add and bool(query.grains)
    if runs_in_time and not others <= set(within):
        raise Invalid("For a running total over time, put the other groups in `within`.")

    if asked.sort and asked.sort not in asked.add:
        sort = _place(asked.sort, query, rows, reader)
        return replace(
            query, within=within, sort=sort, order=asked.order or ("lowest" if sort < len(query.by) else "highest")
        )
    if not query.measures:
        if asked.order or within:
            raise Invalid("Give `sort` with `order` or `within`.")
        return query
    is_timeline = runs_in_time or len(query.by) == len(query.grains) == 1
    if asked.order or asked.sort or not is_timeline:
        return replace(query, within=within, sort=len(query.by), order=asked.order or "highest")
    if asked.limit:
        raise Invalid("Give `order` with `limit`.")
    return replace(query, within=within)


def _place(text: str, query: Query, rows: RowReader, reader: MeasureReader) -> int:
    """Of a column of the result, by its name or its formula."""
    names, source = [it.lower() for it in query.names], query.sources[0]
    if text.lower() in names:
        return names.index(text.lower())
    with suppress(Invalid, ValueError):
        return source.groups.index(_group(text, rows, source.time)[0])
    with suppress(Invalid, ValueError):
        return len(query.by) + [it.formula for it in query.measures].index(next(_measures([text], reader)).formula)
    raise Invalid(f"{text!r} is not in the result, whose columns are: {', '.join(query.names)}.")


def _having(text: str, reader: MeasureReader, tables: list[str]) -> tuple[Condition, ...]:
    if any(isinstance(it, Across) and it.function == "running_total" for it in reader.named.values()):
        raise Invalid("A running total can't skip groups, so it takes no `having`.")
    found = reader.conditions(parsed(text))
    tests_rank = any(isinstance(it, Across) and it.function == "rank" for it in walk(*found))
    if tests_rank or not set(_tables(*found)) <= set(tables):
        raise Invalid("`having` tests the measures of this query, their share and their change. For a rank, use limit.")
    return found
