"""Makes a Query of query_metric's arguments."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, Protocol

from sqlglot import exp

from agent.catalog.catalog import Catalog
from agent.language.calendars import Calendar
from agent.language.figures import Style
from agent.query import dating
from agent.query.formulas import MeasureReader, RowReader, parsed
from agent.query.joins import Reach
from agent.query.kinds import ADDITIVE, kind_of, style_of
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
    walk,
)
from agent.query.refusals import Closed, Invalid
from agent.query.values import Speller
from connectors.tables.naming import free_name

Extra = Literal["share", "rank", "running_total"]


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


def plan(asked: Arguments, catalog: Catalog, calendar: Calendar, spell: Speller) -> Query:
    """Raises `Invalid`, `Closed` or `Absent`."""
    reader = MeasureReader(catalog, calendar.today, spell)
    measures = list(_measures(asked.metric, reader))
    tables = _tables(*(it.formula for it in measures)) if measures else [_listed_table(asked.columns, catalog)]
    rows = [
        RowReader(catalog, calendar.today, spell, Reach(catalog.tables[it], catalog, frozenset(tables)))
        for it in tables
    ]
    by, sources = zip(*(_source(asked, it, spell) for it in rows), strict=True)
    query = Query(by[0], sources, order=asked.order or "highest", limit=asked.limit)
    period = dating.read_period(asked.period, calendar, sources[0]) if asked.period else None
    shortest = min(sources, key=lambda it: it.covers.end if it.covers else calendar.today)
    compare = dating.comparison(asked.compare, period, query.grains, shortest, calendar) if asked.compare else None
    for source, row in zip(sources, rows, strict=True):
        for cut in filter(None, [period, *query.grains, compare.period if compare and not query.grains else None]):
            dating.require(source, row.reach, cut)
    if compare and query.grains:
        compare = replace(compare, like_for_like=None)

    query = replace(query, measures=_apart(query.by, [*measures, *_changes(measures, compare)]))
    lead = _lead(asked, query, rows[0])
    extras = _extras(asked.add, query.measures[max(lead - len(query.by), 0)]) if measures else []
    query = replace(query, measures=_apart(query.by, [*query.measures, *extras]), period=period, compare=compare)
    named = {it.name.lower(): it.formula for it in query.measures}
    reader = replace(reader, named=named, home=tables[0])
    having = tuple(it for text in asked.having for it in _having(text, reader, tables))
    in_order = (len(query.by) == len(query.grains) == 1 or not measures) and not (asked.order or asked.sort)
    if in_order and asked.limit and measures:
        raise Invalid("Give `order` with `limit`.")
    within = tuple(_place(it, query, rows[0]) for it in asked.within)
    if any(it >= len(query.by) for it in within):
        raise Invalid("`within` takes columns of group_by.")
    query = replace(query, having=having, sort=None if in_order else lead, within=within)
    if asked.sort and not asked.order and lead < len(query.by):
        query = replace(query, order="lowest")
    return replace(query, sources=tuple(_joined(it, row.reach, query) for it, row in zip(sources, rows, strict=True)))


def _measures(texts: Sequence[str], reader: MeasureReader) -> Iterator[Measure]:
    for text in texts:
        # A metric's name or synonym may be several words.
        formula: Value | None = None if re.search(r"[(+*/]| - | as ", text) else reader.declared(text)
        alias = ""
        if not formula:
            node = parsed(text)
            formula, alias = reader.value(node.unalias()), node.alias if isinstance(node, exp.Alias) else ""
        if not (tables := _tables(formula)):
            raise Invalid(f"{text!r} measures no table. Use calculate.")
        name = alias or _name(formula, text)
        yield Measure(name, formula, kind_of(formula), style_of(formula, alias, reader.catalog, reader.plain))
        reader = replace(reader, named={**reader.named, name.lower(): formula}, home=reader.home or tables[0])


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
    qualifier, _, name = columns[0].rpartition(".")
    holders = [it for it in catalog.tables.values() if name == "*" or catalog.column_named(it, name)]
    if table := catalog.table_named(qualifier) if qualifier else holders[0] if len(holders) == 1 else None:
        return table.name
    if denials := catalog.denials([qualifier or name], catalog.tables.values()):
        raise Closed(denials)
    raise Invalid(f"Write the first column as table.column. The tables: {', '.join(list(catalog.tables)[:20])}.")


def _source(asked: Arguments, rows: RowReader, spell: Speller) -> tuple[tuple[str, ...], Source]:
    reach, time = rows.reach, dating.time_of(rows.reach, asked.date_column)
    texts = [it for text in asked.columns for it in _spread(text, reach)] if asked.columns else asked.group_by
    groups = dict(
        _group(text, rows, time) for text in [*texts, *([asked.sort] if asked.columns and asked.sort else [])]
    )
    names: list[str] = []
    for name in groups.values():
        names.append(free_name(name, names))
    where = [
        *_listed(asked.filters, reach, spell),
        *(replace(it, negated=True) for it in _listed(asked.exclude, reach, spell)),
    ]
    where_too = (it for text in asked.where for it in rows.conditions(parsed(text)))
    covers = dating.date_range(time.column) if time else None
    return tuple(names), Source(reach.table.name, tuple(groups), (*where, *where_too), (), time, covers)


def _spread(text: str, reach: Reach) -> list[str]:
    table = reach.catalog.table_named(text[:-2]) or reach.table if text.rpartition(".")[2] == "*" else None
    return [f"{table.name}.{it.name}" for it in table.columns] if table else [text]


def _group(text: str, rows: RowReader, time: Field | None) -> tuple[Value, str]:
    qualifier, _, name = text.rpartition(".")
    is_formula = bool(re.search(r"[(+*/]| - | as ", text)) and not rows.catalog.column_named(rows.reach.table, text)
    field = None if is_formula else rows.reach.find(name, qualifier)
    if (word := text.lower()) in GRAINS and field in (None, time):
        return Grain(word), word
    if word == "weekday" and not field and time and time.column.is_date:
        return DatePart(word, time), word
    if is_formula:
        node = parsed(text)
        return rows.value(node.unalias()), node.alias if isinstance(node, exp.Alias) else text
    field = field or rows.reach.field(name, qualifier)
    return field, field.column.name


def _listed(values: Mapping[str, list[str]], reach: Reach, spell: Speller) -> list[Test]:
    by_field: dict[Field, list[str]] = {}
    for name, listed in values.items():
        by_field.setdefault(reach.field(*name.rpartition(".")[::-2]), []).extend(listed)
    return [spell(Test(field, "in", tuple(map(Constant, it))), must_occur=True) for field, it in by_field.items() if it]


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


def _extras(wanted: Sequence[Extra], lead: Measure) -> Iterator[Measure]:
    for extra in dict.fromkeys(wanted):
        if extra != "rank" and lead.kind not in ADDITIVE:
            raise Invalid(f"{lead.name} doesn't add up over groups, so it has no {extra}.")
        style = {"share": Style(percent=True), "rank": Style(is_code=True)}.get(extra, lead.style)
        yield Measure(extra, Across(extra, lead.formula), "other", style, extra)


def _apart(by: Sequence[str], measures: list[Measure]) -> tuple[Measure, ...]:
    names = list(by)
    for it in measures:
        names.append(free_name(it.name, names))
    return tuple(replace(it, name=name) for it, name in zip(measures, names[len(by) :], strict=True))


def _lead(asked: Arguments, query: Query, rows: RowReader) -> int:
    """The place of the column that it is sorted by: the first measure, unless another is named."""
    if asked.sort in asked.metric:
        return len(query.by) + asked.metric.index(asked.sort)
    if asked.sort and not (asked.sort in asked.add and query.measures):
        return _place(asked.sort, query, rows)
    if asked.order and not query.measures:
        raise Invalid("Give `sort` with `order`.")
    return len(query.by)


def _place(text: str, query: Query, rows: RowReader) -> int:
    names, source = [it.lower() for it in query.names], query.sources[0]
    if text.lower() in names:
        return names.index(text.lower())
    if (value := _group(text, rows, source.time)[0]) in source.groups:
        return source.groups.index(value)
    raise Invalid(f"{text!r} is not in the result, whose columns are: {', '.join(query.names)}.")


def _having(text: str, reader: MeasureReader, tables: list[str]) -> tuple[Condition, ...]:
    found = reader.conditions(parsed(text))
    is_late = any(isinstance(it, Across) and it.function != "share" for it in walk(*found))
    if is_late or not reader.named or not set(_tables(*found)) <= set(tables):
        raise Invalid("`having` tests the measures of this query, their share and their change. For a rank, use limit.")
    return found


def _joined(source: Source, reach: Reach, query: Query) -> Source:
    own = [it for it in walk(*(m.formula for m in query.measures), *query.having) if isinstance(it, Aggregate)]
    nodes = [*source.groups, *source.where, *(it for it in own if it.table == source.table)]
    nodes += [source.time] if source.time and (query.period or query.grains) else []
    return replace(source, joins=reach.joins_to({it.table for it in walk(*nodes) if isinstance(it, Field)}))
