"""A measure by group, filter and period. Code writes the SQL, so the result says exactly what it covers."""

import re
from dataclasses import replace
from datetime import date, timedelta
from typing import Any, Literal

from pydantic import Field

from agent.catalog.catalog import holds_years, names_in
from agent.catalog.withheld import Withheld, closed_part
from agent.language.calendars import Period, month_end, period_around
from agent.language.periods import find_periods
from agent.language.tokens import tidy
from agent.results import Missing, Result, Rows, Scope
from agent.run import Run
from agent.tools.arguments import Text, Texts, Tool
from agent.tools.measures import Measure, counts_rows, find_measure, quoted
from agent.tools.tables import MAX_ROWS, bounded, no_tables, select
from connectors.outcomes import Kind
from connectors.tables.model import Column
from connectors.tables.restriction import is_filtered
from connectors.text import fold, near_matches

GRAINS = {
    "day": "strftime({0}, '%Y-%m-%d')",
    "week": "strftime(date_trunc('week', {0}), '%Y-%m-%d')",
    "month": "strftime({0}, '%Y-%m')",
    "quarter": "year({0}) || '-Q' || quarter({0})",
    "year": "strftime({0}, '%Y')",
}
EXACTLY = ' COLLATE "binary"'


class QueryMetric(Tool):
    """Get a figure, in total or by group, sorted. Prefer this to SQL: it uses the company's definitions, matches
    values in any case or language, and works out dates."""

    tool = "query_metric"
    kind = Kind.TABLES
    metric: Text = Field(
        description="A listed metric; or count(table); or sum, avg, median, min, max or count_distinct(table.column)"
    )
    group_by: Texts = Field([], max_length=4, description="Columns, or day, week, month, quarter, year")
    filters: dict[Text, Texts] = Field({}, description='Keep these values: {"column": ["value"]}')
    period: Text | None = Field(
        None, description='One period, such as "2024", "2024-Q3", "last month" or "2024-01-01..2024-02-15"'
    )
    exclude: dict[Text, Texts] = Field({}, description="Leave out these values")
    order: Literal["highest", "lowest"] | None = Field(None, description="Which figures come first")
    date_column: Text | None = Field(None, description="Only to date rows by another column than the usual one")

    def run(self, run: Run) -> Result:
        catalog = run.catalog
        if gaps := catalog.out_of_reach.get(catalog.metric_named(self.metric) or ""):
            return Result.failed(gaps)
        if not catalog.tables:
            return no_tables(run, self.metric)
        if not (measure := find_measure(self.metric, catalog)):
            return self._unknown(run)
        try:
            return _Query(self, measure, run).result()
        except _Refused as refused:
            return refused.result

    def inputs(self) -> list[str]:
        return [value for values in (*self.filters.values(), *self.exclude.values()) for value in values]

    def _unknown(self, run: Run) -> Result:
        catalog = run.catalog
        if name := catalog.metric_named(self.metric):
            missing = Missing(
                Kind.TABLES, "metric", name, tuple(run.sources.readable(Kind.TABLES)), unread=catalog.gaps
            )
            return Result.not_found(missing)
        used = names_in(self.metric)
        named = [table for table in catalog.tables.values() if table.name in used]
        if denials := catalog.denials(used, named or catalog.tables.values()):
            return Result.failed(denials)
        columns = [f"sum({t.name}.{c.name})" for t in catalog.tables.values() for c in t.columns if c.is_number]
        near = near_matches(self.metric, [*catalog.metrics, *columns]) or list(catalog.metrics)[:10]
        return Result.invalid(
            f"There is no metric {self.metric!r}. Use a listed one, count(table) or sum(table.column). Closest: {near}"
        )


class _Refused(Exception):
    def __init__(self, result: Result) -> None:
        self.result = result


class _Query:
    def __init__(self, asked: QueryMetric, measure: Measure, run: Run) -> None:
        self.asked, self.measure, self.run, self.table = asked, measure, run, measure.table
        self.unseen = (closed_part(self.table.source, self.table.name, "rows"),) if is_filtered(self.table) else ()
        if self.unseen and not self.table.rows:
            raise self._not_found("rows", measure.name)
        self.time = self._column(asked.date_column) if asked.date_column else run.catalog.time_column(self.table)
        self.first, self.last = date_range(self.time)
        self.period = self._period(asked.period) if asked.period else None
        self.filters, self.exclude = self._conditions(asked.filters), self._conditions(asked.exclude)
        self.groups = dict(map(self._group, asked.group_by))
        by_time = any(name in GRAINS for name in self.groups) and len(self.groups) == 1
        self.order: Literal["highest", "lowest", "time"] = asked.order or ("time" if by_time else "highest")

    def result(self) -> Result:
        result = bounded(select(self.run, self._sql()))
        if not isinstance(found := result.data, Rows):
            return result
        rows = [row for row in found.rows if row[-1] or not self.groups]
        absent = self._absent(rows) if not found.truncated else []
        if absent:
            result = replace(result, gaps=(*result.gaps, *self.unseen))
        if counts_rows(self.measure.sql) and absent and len(rows) + len(absent) <= MAX_ROWS:
            zeros, absent = [[value, 0, 0] for value in absent], []
            rows = zeros + rows if self.order == "lowest" else rows + zeros
        # Where rows are withheld, counting none is not a true zero.
        if all(row[-2] is None or (self.unseen and not row[-1]) for row in rows):
            raise self._not_found("rows", self.measure.name)
        style = self.measure.style
        if style.percent and not self._declared_percent() and any(abs(row[-2] or 0) > 1 for row in rows):
            style = replace(style, percent=False)
        scope = Scope(
            self.measure.name, self.measure.sql, self.table.name, tuple(self.groups), self.filters, self.exclude,
            self.period, self.time.name if self.time else None, self.first, self.last,
            self.time.blanks if self.time and self.period else 0, self.order, tuple(row[-1] for row in rows),
            tuple(absent) if set(self.groups) <= set(self.filters) else (), style,
        )  # fmt: skip
        columns, total = (*self.groups, self.measure.name), max(found.total, len(rows))
        return replace(
            result, data=replace(found, columns=columns, rows=[row[:-1] for row in rows], total=total, scope=scope)
        )

    def _sql(self) -> str:
        where = [f"{self._exact(name)} IN {_list(values)}" for name, values in self.filters.items()]
        where += [f"({self._exact(name)} IN {_list(values)}) IS NOT TRUE" for name, values in self.exclude.items()]
        if self.period:
            where.append(f"{self._date_sql()} BETWEEN DATE '{self.period.start}' AND DATE '{self.period.end}'")
        sql = f"SELECT {', '.join([*self.groups.values(), self.measure.sql])}, count(*) FROM {quoted(self.table.name)}"
        sql += f" WHERE {' AND '.join(where)}" if where else ""
        if not self.groups:
            return sql
        positions = ", ".join(str(n + 1) for n in range(len(self.groups)))
        by_value = f"{len(self.groups) + 1} {'ASC' if self.order == 'lowest' else 'DESC'} NULLS LAST, "
        by_label = (
            f"{n} COLLATE nocase" if it.endswith(EXACTLY) else str(n) for n, it in enumerate(self.groups.values(), 1)
        )
        return f"{sql} GROUP BY {positions} ORDER BY {'' if self.order == 'time' else by_value}{', '.join(by_label)}"

    def _exact(self, name: str) -> str:
        """Ignoring case makes a query several times slower, and changes nothing in a coded column."""
        column = self.table.column(name)
        return quoted(name) + (EXACTLY if column and column.coded else "")

    def _declared_percent(self) -> bool:
        metric = self.run.catalog.metrics.get(self.measure.name)
        return not metric or bool(metric.format)

    def _absent(self, rows: list[list[Any]]) -> list[str]:
        """Values of the one grouping column that have no rows: the fewest of all, in a count."""
        column = self.table.column(next(iter(self.groups))) if len(self.groups) == 1 else None
        if self.order == "lowest" and len(self.groups) == 1 and (grain := next(iter(self.groups))) in GRAINS:
            return [label for label in self._labels(grain) if label not in {row[0] for row in rows}]
        if not column or not column.values:
            return []
        present = {row[0] for row in rows} | set(self.exclude.get(column.name, []))
        wanted = self.filters.get(column.name, column.values if self.order == "lowest" or not rows else ())
        return [value for value in wanted if value not in present]

    def _labels(self, grain: str) -> list[str]:
        """Of each day, month and so on that both the data and the period take in."""
        if not (self.first and self.last):
            return []
        day, last = (
            (max(self.first, self.period.start), min(self.last, self.period.end))
            if self.period
            else (self.first, self.last)
        )
        labels: list[str] = []
        while day <= last and len(labels) <= MAX_ROWS:
            start = period_around(day, grain).start
            written = {
                "month": f"{start:%Y-%m}",
                "quarter": f"{start.year}-Q{(start.month + 2) // 3}",
                "year": str(start.year),
            }
            labels.append(written.get(grain, str(start)))
            day = period_around(day, grain).end + timedelta(1)
        return labels

    def _column(self, name: str) -> Column:
        catalog, bare = self.run.catalog, name.rpartition(".")[2]
        if column := catalog.column_named(self.table, bare):
            return column
        if denials := catalog.denials([bare], [self.table]):
            raise _Refused(Result.failed(denials))
        names = ", ".join(column.name for column in self.table.columns[:60])
        raise _Refused(Result.invalid(f"{self.table.name} has no column {name!r}. Its columns: {names}."))

    def _group(self, name: str) -> tuple[str, str]:
        column = self.run.catalog.column_named(self.table, name)
        if (grain := name.lower()) in GRAINS and (not column or column == self.time):
            self._require_grain(grain in ("month", "quarter", "year"), grain == "year")
            return grain, GRAINS[grain].format(self._date_sql())
        column = self._column(name)
        return column.name, self._exact(column.name)

    def _date_sql(self) -> str:
        assert self.time
        name = quoted(self.time.name)
        return f"CAST({name} AS DATE)" if self.time.is_date else f"make_date(CAST({name} AS INTEGER), 1, 1)"

    def _require_grain(self, whole_months: bool, whole_years: bool) -> None:
        if not self.time or not self.first:
            dates = ", ".join(column.name for column in self.table.columns if column.is_date)
            advice = f"Set date_column to one of: {dates}." if dates else "It has no dates."
            raise _Refused(Result.invalid(f"{self.table.name} has no column that dates its rows. {advice}"))
        if not (whole_years if self.time.is_number else whole_months or self.time.grain == "day"):
            unit = "year" if self.time.is_number else "month"
            raise _Refused(Result.invalid(f"{self.table.name} holds one date per {unit}, so it can't be cut finer."))

    def _period(self, text: str) -> Period:
        text = tidy(text).replace("_", " ")
        found = find_periods(text, self.run.calendar)
        if len(found) != 1 or (text[: found[0].start] + text[found[0].end :]).strip() not in ("", "in"):
            raise _Refused(Result.invalid(f"{text!r} is not one period. Write it as 2024-01-01..2024-03-31."))
        period = found[0].period
        if self.time and self.time.grain == "month" and period.end == self.run.today and period.start.day == 1:
            period = Period(period.start, month_end(period.end))  # "to date" takes in this month's row
        months = period.start.day == 1 and period.end == month_end(period.end)
        self._require_grain(months, months and (period.start.month, period.end.month) == (1, 12))
        if self.first and self.last and (period.end < self.first or period.start > self.last):
            raise self._not_found("period", str(period), f"{self.first}..{self.last}")
        return period

    def _conditions(self, asked: dict[str, list[str]]) -> dict[str, list[str]]:
        conditions: dict[str, list[str]] = {}
        for name, values in asked.items():
            column = self._column(name)
            held = conditions.setdefault(column.name, [])
            held += dict.fromkeys(found for value in values for found in self._spellings(column, value))
        return conditions

    def _spellings(self, column: Column, value: str) -> list[str]:
        """The value as the column holds it. A value that it doesn't hold is not found, which is not a zero."""
        if column.type == "BOOLEAN":
            return [value]
        if column.is_date or (column.is_number and not re.fullmatch(r"-?\d+(\.\d+)?", value)):
            raise _Refused(
                Result.invalid(f"filters match exact values. For {column.name}, use period or query_tables.")
            )
        names = self.run.catalog.glossary.names_for(value)
        wanted = {fold(name.strip()) for name in names}
        found = [held for held in column.values if fold(held.strip()) in wanted]
        if not found and len(column.values) < column.distinct:
            name = quoted(column.name)
            test = f"{name} = {value}" if column.is_number else f"lower({name}) IN {_list([n.lower() for n in names])}"
            result = select(self.run, f"SELECT DISTINCT {name} FROM {quoted(self.table.name)} WHERE {test}")
            if not isinstance(result.data, Rows):
                raise _Refused(result)
            found = [str(row[0]) for row in result.data.rows]
        if not found:
            near = column.values if column.distinct <= 8 else near_matches(value, column.values)
            raise self._not_found("value", value, column.name, tuple(near))
        return found

    def _not_found(
        self, reason: Literal["value", "rows", "period"], what: str, within: str = "", near: tuple[str, ...] = ()
    ) -> _Refused:
        sources = tuple(self.run.sources.behind(self.table))
        closed = [gap for gap in self.run.catalog.gaps if isinstance(gap, Withheld) and gap.part == "tables"]
        missing = Missing(Kind.TABLES, reason, what, sources, within, near, (*self.unseen, *closed))
        return _Refused(Result.not_found(missing))


def _list(values: list[str]) -> str:
    return "(" + ", ".join("'" + value.replace("'", "''") + "'" for value in values) + ")"


def date_range(time: Column | None) -> tuple[date | None, date | None]:
    if not time or not time.low or not time.high:
        return None, None
    if time.is_date:
        first, last = date.fromisoformat(time.low[:10]), date.fromisoformat(time.high[:10])
        return (first.replace(day=1), month_end(last)) if time.grain == "month" else (first, last)
    if holds_years(time):
        return date(int(time.low), 1, 1), date(int(time.high), 12, 31)
    return None, None
