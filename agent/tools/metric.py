"""The typed query as a tool. Code writes the SQL, so the result says exactly what it covers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from agent.catalog.withheld import Withheld, closed_part
from agent.language.calendars import period_around
from agent.language.figures import Style, is_number, written
from agent.query import plan as planned
from agent.query.dating import is_short
from agent.query.kinds import column_style
from agent.query.plan import Constant, Declared, Grain, Order, Query, Test, walk
from agent.query.planning import Extra, plan
from agent.query.refusals import Absent, Closed, Invalid
from agent.query.sql import compiled, distinct_values
from agent.query.values import Speller
from agent.results import Heading, Missing, Result, Rows
from agent.run import Run
from agent.tools.arguments import Listed, Text, Texts, Tool
from agent.tools.tables import MAX_ROWS, bounded, no_tables, select
from connectors.outcomes import Gap, Kind
from connectors.tables.sandbox_shape import Condition, Shape
from connectors.tables.restriction import is_filtered


class QueryMetric(Tool):
    """Measure or list rows. Prefer it to SQL: it knows the metrics, units and declared joins. Measures of two tables
    are each aggregated, then meet on group_by."""

    tool = "query_metric"
    kind = Kind.TABLES
    metric: Texts = Field(
        [],
        max_length=12,
        description="A listed metric, count(table), sum/avg/median/min/max/count_distinct(table.column), or arithmetic: "
        "sum(t.a*t.b) as x; count(t) filter (where a>b)/count(t) as y",
    )
    columns: Texts = Field([], max_length=60, description="To list rows instead: table.column")
    group_by: Texts = Field([], max_length=4, description="Columns, or day, week, month, quarter, year, weekday")
    filters: dict[Text, Texts] = Field({}, description='{"column": ["value"]}')
    exclude: dict[Text, Texts] = {}
    where: Texts = Field([], max_length=20, description="As in SQL: a>5; b like '%x%'; c is null; weekday(d)='Sunday'")
    period: Text | None = Field(None, description="2024-Q3, last month, 2024-01-01..2024-02-15")
    date_column: Text | None = None
    compare: Text | None = Field(
        None, description="previous, year_before or a period. Adds previous, change, change_pct"
    )
    add: Annotated[list[Extra], Listed] = []
    having: Texts = Field([], max_length=10)
    sort: Text | None = Field(None, description="If not the first measure")
    order: Order | None = None
    limit: int | None = Field(None, ge=1, le=10**9)
    within: Texts = Field([], description="Groups that limit and share apply in")

    @model_validator(mode="after")
    def _measures_or_lists(self) -> Self:
        if bool(self.metric) == bool(self.columns):
            raise ValueError("give either `metric` or `columns`")
        if self.columns and (self.group_by or self.compare or self.add or self.having):
            raise ValueError("group_by, compare, add and having need `metric`")
        return self

    def run(self, run: Run) -> Result:
        catalog = run.catalog
        if not catalog.tables and not any(map(catalog.metric_named, self.metric)):
            return no_tables(run, (self.metric or self.columns)[0])
        try:
            return _result(plan(self, catalog, run.calendar, Speller(catalog.glossary, partial(_held, run))), run)
        except Invalid as error:
            return Result.invalid(str(error))
        except Closed as error:
            return Result.failed(error.gaps)
        except Absent as error:
            return _not_found(error, run)
        except _Failed as error:
            return error.result

    def inputs(self) -> list[str]:
        listed = [value for values in (*self.filters.values(), *self.exclude.values()) for value in values]
        return listed + re.findall(r"'((?:[^']|'')*)'", " ".join(self.where))


@dataclass
class _Failed(Exception):
    result: Result


def _select(run: Run, sql: str) -> tuple[Result, Rows]:
    result = bounded(select(run, sql))
    if not isinstance(result.data, Rows):
        raise _Failed(result)
    return result, result.data


def _held(run: Run, test: Test) -> list[object]:
    return [row[0] for row in _select(run, distinct_values(test))[1].rows]


def _result(query: Query, run: Run) -> Result:
    unseen = tuple(gap for it in query.sources for gap in _unseen(it.table, run))
    # The fewest of all is a group with no rows, which SQL doesn't give.
    counts = [it.kind for it in query.measures] == ["count"] and len(query.by) == 1 and not query.having
    result, found = _select(run, compiled(replace(query, limit=None) if counts and query.order == "lowest" else query))
    rows, total = found.rows, found.total
    is_whole = not (found.truncated or query.having or (query.limit and query.order == "highest" and rows))
    absent = _absent(query, rows) if query.measures and is_whole and (counts or not query.limit) else []
    if absent:
        result = replace(result, gaps=(*result.gaps, *unseen))
    if counts and absent and len(rows) + len(absent) <= MAX_ROWS:
        zeros, absent = [[value, 0, 0] for value in absent], []
        rows, total = zeros + rows if query.order == "lowest" else rows + zeros, total + len(zeros)
    if counts and query.limit and query.order == "lowest" and len(rows) > query.limit:
        kept = [row for row in rows if row[1] <= rows[query.limit - 1][1]]
        rows, total = kept, total if len(kept) == len(rows) else len(kept)
    # Where rows are withheld, counting none is not a true zero.
    figures = slice(len(query.by), -1)
    is_blank = (
        bool(query.measures) and all(it is None for row in rows for it in row[figures]) and (rows or not query.having)
    )
    if is_blank or (unseen and not any(row[-1] for row in rows)):
        raise Absent("rows", query.names[len(query.by) if query.measures else 0], query.sources[0].table)
    absent = absent if set(query.by) <= set(query.listed()) else []
    headings = tuple(_headings(query, rows, run))
    data = replace(found, headings=headings, rows=[row[:-1] for row in rows], total=total, query=query, shape=_shape(query))
    data = replace(data, meaning=run.words.query(query), behind=tuple(row[-1] for row in rows), absent=tuple(absent))
    return replace(result, data=replace(data, notes=tuple(dict.fromkeys(_notes(query, data, run)))))


def _shape(query: Query) -> Shape:
    """What the parse tree says of free SQL, from the plan itself."""
    words = {"in": "=", "contains": "=", "starts": "=", "ends": "="}
    conditions = [
        Condition(_subject(test), "!=" if test.negated else words.get(test.operator, test.operator), str(it.value))
        for test in query.conditions
        for it in test.operands
        if isinstance(it, Constant)
    ]
    return Shape(tuple(conditions), order="" if query.sort is None else query.order, limit=query.limit)


def _subject(test: Test) -> str:
    return " ".join(it.column.name for it in walk(test.subject) if isinstance(it, planned.Field))


def _headings(query: Query, rows: list[list[Any]], run: Run) -> Iterator[Heading]:
    words = run.words
    for name, group in zip(query.by, query.sources[0].groups, strict=True):
        style = column_style(group.column) if isinstance(group, planned.Field) else Style(is_code=bool(query.measures))
        is_named = name.isidentifier() and not isinstance(group, planned.Field | Grain)
        yield Heading(
            name, words.name(name) if is_named else words.value(group), "label" if query.measures else "field", style
        )
    for n, it in enumerate(query.measures, len(query.by)):
        # A metric that only its name calls a share is none if it passes 1.
        is_guess = (
            isinstance(it.formula, Declared) and it.kind == "ratio" and not run.catalog.metrics[it.formula.name].format
        )
        is_large = is_guess and any(is_number(row[n]) and abs(row[n]) > 1 for row in rows)
        yield Heading(
            it.name,
            words.header(it, query),
            it.role,
            replace(it.style, percent=False) if is_large else it.style,
            it.kind,
        )


def _absent(query: Query, rows: list[list[Any]]) -> list[str]:
    """Values of the one grouping column that have no rows."""
    if len(query.by) != 1:
        return []
    (group,), present = query.sources[0].groups, {row[0] for row in rows}
    if isinstance(group, Grain) and query.order == "lowest":
        return [label for label in _labels(group.unit, query) if label not in present]
    if not isinstance(group, planned.Field) or not group.column.values:
        return []
    name, tested = group.column.name, [it for it in query.conditions if it.subject == group]
    if any(it.operator != "in" or it not in query.sources[0].where for it in tested):
        return []
    wanted = query.listed().get(name, group.column.values if query.order == "lowest" or not rows else ())
    return [value for value in wanted if value not in {*present, *query.listed(negated=True).get(name, ())}]


def _labels(grain: str, query: Query) -> Iterator[str]:
    """Of each day, month and so on that both the data and the period take in."""
    bounds = [it for it in (query.sources[0].covers, query.period) if it]
    day, last = max(it.start for it in bounds), min(it.end for it in bounds)
    for _ in range(MAX_ROWS + 1):
        if day <= last:
            start, day = (it := period_around(day, grain)).start, it.end + timedelta(1)
            labels = {
                "month": f"{start:%Y-%m}",
                "quarter": f"{start.year}-Q{(start.month + 2) // 3}",
                "year": start.year,
            }
            yield str(labels.get(grain, start))


def _notes(query: Query, rows: Rows, run: Run) -> Iterator[str]:
    """What limits the result: dates that the data doesn't reach, rows without one, values with no rows."""
    say, words, compare = run.say, run.words, query.compare
    for source in query.sources:
        periods = [it for it in (query.period, compare and compare.period) if it]
        if not (source.time and source.covers and periods):
            continue
        table, (first, last) = source.time.table, (source.covers.start, source.covers.end)
        if any(is_short(it, it.end - last) for it in periods) and not (compare and compare.data_ends):
            yield say("data_ends", table=table, date=last)
        if any(is_short(it, first - it.start) for it in periods):
            yield say("data_starts", table=table, date=first)
        if source.time.column.blanks:
            yield say("undated", table=table, count=written(source.time.column.blanks))
    if compare and compare.data_ends:
        same = compare.like_for_like
        offer = say("like_for_like_is", words.period(same)) if same else say("like_for_like_ask", compare.data_ends)
        yield say.join([say("unfinished", compare.data_ends), offer], "space")
    if rows.absent:
        yield say("absent", say.join(map(words.label, rows.absent)))


def _unseen(table: str, run: Run) -> tuple[Gap, ...]:
    it = run.catalog.tables[table]
    return (closed_part(it.source, it.name, "rows"),) if is_filtered(it) else ()


def _not_found(it: Absent, run: Run) -> Result:
    catalog = run.catalog
    if not it.table:
        return Result.not_found(
            Missing(Kind.TABLES, it.reason, it.what, tuple(run.sources.readable(Kind.TABLES)), unread=catalog.gaps)
        )
    closed = [gap for gap in catalog.gaps if isinstance(gap, Withheld) and gap.part == "tables"]
    sources, unread = tuple(run.sources.behind(catalog.tables[it.table])), (*_unseen(it.table, run), *closed)
    return Result.not_found(Missing(Kind.TABLES, it.reason, it.what, sources, it.within, it.near, unread))
