"""The typed query as a tool. Code writes the SQL, so the result says exactly what it covers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from agent.catalog.withheld import Withheld, closed_part
from agent.language.calendars import period_around
from agent.language.figures import Style, is_number, written
from agent.query import plan as planned
from agent.query.blanks import blank_counts
from agent.query.currencies import currency_counts
from agent.query.dating import finest, is_short, latest
from agent.query.inferences import inferences
from agent.query.kinds import column_style, is_proportion
from agent.query.notation import notation
from agent.query.plan import (
    GRAINS,
    Constant,
    DatePart,
    Declared,
    Grain,
    Growth,
    Measure,
    Order,
    Query,
    Test,
    fields_in,
    walk,
)
from agent.query.planning import Extra, can_be_empty, plan
from agent.query.refusals import Absent, Closed, Invalid
from agent.query.sql import compiled, distinct_values
from agent.query.values import Speller
from agent.results import Heading, Missing, Result, Rows
from agent.run import Run
from agent.tools.arguments import Listed, Text, Texts, Tool
from agent.tools.tables import bounded, no_tables, select
from connectors.outcomes import Gap, Kind
from connectors.sandbox.shape import Condition, Shape
from connectors.tables.stored.restriction import is_filtered

NO_SUM = "{} is a rate or a level, and adding it up over rows means nothing. Use avg, or list the rows."


class QueryMetric(Tool):
    """Measure or list rows. Prefer it to SQL: it knows metrics, units and joins. Two tables' measures
    meet on group_by."""

    tool = "query_metric"
    kind = Kind.TABLES
    metric: Texts = Field(
        [],
        max_length=12,
        description="A listed metric, count(table), sum/avg/median/min/max/count_distinct(table.column), or "
        "arithmetic: sum(t.a*t.b) as x; count(t) filter (where a>b)/count(t) as y",
    )
    columns: Texts = Field([], max_length=60, description="To list rows instead: table.column")
    group_by: Texts = Field([], max_length=4, description="Columns, or day, week, month, quarter, year, weekday")
    # The shape is in the description, since Ollama drops it from the schema.
    filters: dict[Text, Texts] = Field({}, description='{"column": ["value"]}')
    exclude: dict[Text, Texts] = Field({}, description='{"column": ["value"]}')
    where: Texts = Field([], max_length=20, description="As in SQL: a>5; b like '%x%'; c is null; weekday(d)='Sunday'")
    period: Text | None = Field(None, description="2024-Q3, last month, date..date")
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
    with_leavers: bool = False

    @model_validator(mode="after")
    def _measures_or_lists(self) -> Self:
        if bool(self.metric) == bool(self.columns):
            raise ValueError("give either `metric` or `columns`")
        if self.columns and (self.group_by or self.compare or self.add or self.having):
            raise ValueError("group_by, compare, add and having need `metric`")
        return self

    def run(self, run: Run, max_rows: int | None = None) -> Result:
        """`max_rows` is for a tool that reads the rows itself, and so needs more than a planner is shown."""
        catalog = run.catalog
        if not catalog.tables and not any(map(catalog.metric_named, self.metric)):
            return no_tables(run, (self.metric or self.columns)[0])
        try:
            query = self._planned(run)
            run.memories.queries.append(query)
            self._check_currencies(query, run)
            return _result(query, run, max_rows, tuple(self._blank_notes(query, run)))
        except Invalid as error:
            return Result.invalid(str(error))
        except Closed as error:
            return Result.failed(error.gaps)
        except Absent as error:
            return _not_found(error, run)
        except Failed as error:
            return error.result

    def _planned(self, run: Run) -> Query:
        return plan(self, run.catalog, run.calendar, Speller(run.catalog.glossary, partial(_held, run)))

    def _check_currencies(self, query: Query, run: Run) -> None:
        """Raises `Invalid` if any one figure would be made of amounts in several currencies."""
        for amount, count in currency_counts(query, run.catalog):
            arguments = self._over_the_same_rows(count, run) | {"group_by": self.group_by}
            if query.sort is not None and query.sort >= len(query.by) and (self.order or self.limit):
                arguments["group_by"] = self.within  # a ranking sets its groups against each other
            earlier = [{"period": str(query.compare.period)}] if query.compare and query.compare.period else []
            for dates in ({}, *earlier):
                with suppress(Absent):
                    counting = self.model_validate(arguments | dates)._planned(run)
                    most_first = replace(counting, sort=len(counting.by), order="highest")
                    rows = _select(run, compiled(most_first), 1)[1].rows
                    if rows and (rows[0][len(counting.by)] or 0) > 1 and count.of:
                        names = {"column": run.words.value(amount), "currency": run.words.value(count.of)}
                        raise Invalid(run.say("mixed_currencies", **names))

    def _blank_notes(self, query: Query, run: Run) -> Iterator[str]:
        for column, count in blank_counts(query, run.catalog):
            with suppress(Absent, Invalid):  # a filter may apply only to another of the query's tables
                counting = self.model_validate(self._over_the_same_rows(count, run))._planned(run)
                rows = _select(run, compiled(counting), 1)[1].rows
                if rows and rows[0][0]:
                    yield run.say("blanks_left_out", column=run.words.value(column), count=written(rows[0][0]))

    def _over_the_same_rows(self, count: planned.Aggregate, run: Run) -> dict[str, Any]:
        scope = self.model_dump(include={"filters", "exclude", "where", "period", "date_column", "with_leavers"})
        return scope | {"metric": notation(count, run.today)}

    def inputs(self) -> list[str]:
        listed = [value for values in (*self.filters.values(), *self.exclude.values()) for value in values]
        return listed + re.findall(r"'((?:[^']|'')*)'", " ".join(self.where))


@dataclass
class Failed(Exception):
    result: Result


def _select(run: Run, sql: str, max_rows: int | None = None) -> tuple[Result, Rows]:
    result = select(run, sql, max_rows) if max_rows else bounded(select(run, sql))
    if not isinstance(result.data, Rows):
        raise Failed(result)
    return result, result.data


def _held(run: Run, test: Test) -> list[object]:
    return [row[0] for row in _select(run, distinct_values(test))[1].rows]


def _result(query: Query, run: Run, max_rows: int | None, blank_notes: tuple[str, ...]) -> Result:
    result, found = _select(run, compiled(query), max_rows)
    if not found.rows and not query.with_empty and can_be_empty(query):  # counting nothing gives zeros
        query = replace(query, with_empty=True)
        result, found = _select(run, compiled(query), max_rows)
    rows, behind = [row[:-1] for row in found.rows], tuple(row[-1] for row in found.rows)
    unseen = tuple(gap for table in found.tables for gap in _unseen(table, run))
    home = next((table for table in found.tables if _unseen(table, run)), query.sources[0].table)

    for it in (it for source in query.sources for it in source.handlings if it.single):
        if found.truncated or max(behind, default=0) > len(query.sources) * (1 + bool(query.compare)):
            raise Invalid(NO_SUM.format(run.words.value(it.plain, combined=False)))
    figures = [cell for row in rows for cell in row[len(query.by) :]]
    has_no_figure = all(it is None for it in figures) and (rows or not query.having)
    if query.measures and has_no_figure:
        raise Absent("rows", query.measures[0].name, home)
    if unseen and not any(behind):  # where rows are withheld, counting none is not a true zero
        raise Absent("rows", query.names[len(query.by) if query.measures else 0], home)
    absent = () if found.truncated else _absent(query, rows)
    if absent or not all(behind):
        result = replace(result, gaps=(*result.gaps, *unseen))

    notes = [
        *found.notes,
        *inferences(query, run.words.about(query)),
        *blank_notes,
        *_date_notes(query, run),
        *_unfinished(query, run),
    ]
    notes += [run.say("absent", run.say.join(map(run.words.label, absent)))] if absent else []
    data = replace(
        found,
        headings=tuple(_headings(query, rows, run)),
        rows=rows,
        meaning=run.words.query(query),
        notes=tuple(dict.fromkeys(notes)),
        query=query,
        behind=behind,
        absent=absent,
        shape=_shape(query),
    )
    return replace(result, data=data)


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
    return " ".join(it.column.name for it in fields_in(test.subject))


def _headings(query: Query, rows: list[list[Any]], run: Run) -> Iterator[Heading]:
    words = run.words.about(query)
    for name, group in zip(query.by, query.sources[0].groups, strict=True):
        if isinstance(group, planned.Field):
            is_named, style = name != group.column.name, column_style(group.column)
        else:
            is_named, style = name.isidentifier(), Style(is_code=isinstance(group, Grain | DatePart))
        title = words.name(name) if is_named and name not in (*GRAINS, "weekday") else words.value(group)
        yield Heading(name, title, "label" if query.measures else "field", style)
    # A figure that only its name calls a share is none if it passes 1. Nor is its change.
    large = {
        it.formula
        for n, it in enumerate(query.measures, len(query.by))
        if _is_guessed_share(it, run) and any(is_number(row[n]) and abs(row[n]) > 1 for row in rows)
    }
    for it in query.measures:
        is_large = it.role != "share" and not isinstance(it.formula, Growth) and not large.isdisjoint(walk(it.formula))
        style = replace(it.style, percent=False) if is_large else it.style
        yield Heading(it.name, words.header(it, query), it.role, style, it.kind)


def _is_guessed_share(measure: Measure, run: Run) -> bool:
    if measure.role != "figure" or not measure.style.percent:
        return False
    if isinstance(measure.formula, Declared):
        return not run.catalog.metrics[measure.formula.name].format
    return measure.kind == "ratio" and not is_proportion(measure.formula)


def _absent(query: Query, rows: list[list[Any]]) -> tuple[str, ...]:
    """Values of the one grouping column that were asked for by name, and have no rows."""
    if not query.measures or len(query.by) != 1 or query.having or query.limit:
        return ()
    (group,) = query.sources[0].groups
    if not isinstance(group, planned.Field) or not group.column.values:
        return ()
    tests = [it for it in query.sources[0].where if group in walk(it)]
    if len(tests) != 1 or not isinstance(test := tests[0], Test) or test.operator != "in" or test.negated:
        return ()
    present = {str(row[0]).lower() for row in rows}
    wanted = [str(it.value) for it in test.operands if isinstance(it, Constant)]
    return tuple(it for it in wanted if it.lower() not in present)


def _date_notes(query: Query, run: Run) -> Iterator[str]:
    """Dates that the data doesn't reach, and rows without one."""
    say, compare = run.say, query.compare
    for source in query.sources:
        if not (source.time and source.covers):
            continue
        table, first, last = source.time.table, source.covers.start, source.covers.end
        periods = [it for it in (query.period, compare.period if compare else None) if it]
        if any(is_short(it, it.end - last) for it in periods) and not (compare and compare.data_ends == last):
            yield say("data_ends", table=table, date=last)
        if compare and not periods:  # the second month is compared with what there is of the first
            periods = [period_around(first, finest(query.grains))]
        if any(is_short(it, first - it.start) for it in periods):
            yield say("earlier_starts" if compare else "data_starts", table=table, date=first)
        if periods and source.time.column.blanks:
            yield say("undated", table=table, count=written(source.time.column.blanks))


def _unfinished(query: Query, run: Run) -> Iterator[str]:
    say, compare = run.say, query.compare
    if compare and compare.data_ends:
        same = compare.like_for_like
        offer = say("like_for_like_is", run.words.period(same)) if same else say("like_for_like_ask", compare.data_ends)
        yield say.join([say("unfinished", compare.data_ends), offer], "space")
    elif compare and run.today < latest(query).end:  # its data runs ahead of today
        yield say("not_over", latest(query).end)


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
    sources, unread = (
        tuple(run.sources.behind(catalog.tables[it.table])),
        (*_unseen(it.table, run), *closed, *catalog.tables[it.table].lacks),
    )
    return Result.not_found(Missing(Kind.TABLES, it.reason, it.what, sources, it.within, it.near, unread))
