"""Free SQL over the readable tables, and their description."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Any

from pydantic import StringConstraints

from agent.catalog.backlog import StillReading
from agent.catalog.catalog import Catalog, names_in
from agent.catalog.document_tables import IN_A_DOCUMENT
from agent.catalog.profiles.roles import is_year, year_offset
from agent.catalog.profiles.summary import about_rows, origin
from agent.catalog.withheld import Withheld, are_rows, closed_part
from agent.language.figures import Style, is_number
from agent.language.lexicon import lexicon
from agent.query.kinds import column_style, names_a_code
from agent.results import ROW_CHARS, Citation, Heading, Missing, Result, Rows, Schema, fitting
from agent.run import Run
from agent.tools.arguments import Text, Tool
from agent.tools.misuses import misuses
from connectors.outcomes import Gap, Kind, Outcome, SourceError
from connectors.sandbox.runner import QueryResult
from connectors.tables.model import Column, Table
from connectors.tables.stored.derived import origins
from connectors.tables.stored.restriction import is_filtered
from connectors.text import fold, mentions, near_matches

MAX_ROWS = 200
SAMPLE_VALUES = 12
UNLISTED = "its issues are not in work_items until `projects` or `jql` is set"
_NO_TABLE = re.compile(r"There is no table named (.*?)\. ", re.DOTALL)
MULTIPLIED = "The join multiplies rows: {}. Join on every key, or aggregate each table in a subquery first."


class QueryTables(Tool):
    """One DuckDB SELECT, for what query_metric can't do, such as other joins. Name every column.
    row_number() over () is the file's order."""

    tool = "query_tables"
    kind = Kind.TABLES
    sql: Annotated[str, StringConstraints(min_length=1, max_length=10_000)]

    def run(self, run: Run) -> Result:
        if not run.catalog.tables:
            return no_tables(run, self.sql)
        result = bounded(select(run, self.sql))
        if not isinstance(rows := result.data, Rows):
            return result
        if fault := _multiplied(rows, run):
            return replace(Result.invalid(MULTIPLIED.format(fault)), reached=result.reached)
        meaning = run.say("own_sql", run.say.join(rows.tables))
        notes = [it for name in rows.tables for it in misuses(self.sql, run.catalog.tables[name], run.words)]
        notes += [run.say("join_unchecked")] * (fault is None)
        return _unmatched(result, run) or replace(
            result, data=replace(rows, meaning=meaning, notes=(*rows.notes, *notes))
        )

    def inputs(self) -> list[str]:
        return re.findall(r"'((?:[^']|'')*)'", self.sql)


class DescribeTable(Tool):
    """A table's columns, values and metrics. Any other word finds tables; none lists them."""

    tool = "describe_table"
    kind = Kind.TABLES
    name: Text | None = None

    def run(self, run: Run) -> Result:
        if not self.name and run.catalog.tables:
            return bounded(listing(run))
        if not (table := run.catalog.table_named(self.name or "")):
            return no_tables(run, self.name or "*")
        return replace(evidence_of(run, [table], ()), data=describe(table, run.catalog))


def listing(run: Run) -> Result:
    tables = list(run.catalog.tables.values())
    headings = tuple(Heading(name, run.say(f"header_{name}")) for name in ("table", "rows"))
    listed = Rows(headings, [[it.name, it.rows] for it in tables], len(tables), run.say("tables"))
    sources = {source: Citation(source, "*", it.retrieved_at) for it in tables for source in run.sources.behind(it)}
    return Result(
        Outcome.OK, listed, gaps=run.catalog.gaps, reached=tuple(sorted(sources)), citations=(*sources.values(),)
    )


def select(run: Run, sql: str, max_rows: int = MAX_ROWS) -> Result:
    catalog = run.catalog
    try:
        found = run.sources.sandbox.query(
            sql, list(catalog.tables.values()), run.deadline.share(0.5), max_rows, run.today
        )
    except SourceError as error:
        if error.outcome is Outcome.INVALID_REQUEST:
            return _refusal(run, sql, error.detail)
        named = [table for table in catalog.tables.values() if table.name in sql.lower()] or catalog.tables.values()
        return Result.failed(tuple({error.gap(source) for table in named for source in run.sources.behind(table)}))
    read = [catalog.tables[name] for name in found.tables]
    used = evidence_of(run, read, found.columns_used)
    unchecked = [closed_part(it.source, it.name, "rows") for it in read if is_filtered(it) and _lacks(found, it)]
    used = replace(used, gaps=(*used.gaps, *unchecked))
    headings = tuple(_heading(name, [row[n] for row in found.rows], read, sql) for n, name in enumerate(found.columns))
    meaning = run.say("fixed_sql", run.say.join(found.tables))
    notes = tuple(_told(run, read, found.columns_used))
    rows = Rows(headings, found.rows, found.total, meaning, notes, sql, tables=found.tables, shape=found.shape)
    return replace(used, data=rows)


def _told(run: Run, tables: list[Table], columns: Iterable[str]) -> Iterator[str]:
    """What was decided while reading them, as far as it bears on these columns."""
    for table in tables:
        for note in (it for it in table.notes if it.is_told and it.column in {None, *columns}):
            said = note.finding(run.say.language)
            yield run.say("told", run.say("about_table", table.name, said) if len(tables) > 1 else said)


def _heading(name: str, values: list[Any], tables: list[Table], sql: str) -> Heading:
    """Only its name and its values say what a column of free SQL is."""
    column = next((it for table in tables if (it := table.column(name.lower()))), None)
    is_year = lexicon().hinted("yearly", name) and all(it is None or it in range(1800, 2200) for it in values)
    is_share = lexicon().hinted("share", name) and "/" in sql and "100" not in sql
    style = column_style(column) if column else Style(percent=is_share, is_code=is_year or names_a_code(name))
    is_fraction = not style.percent or all(abs(it) <= 1 for it in values if is_number(it))  # it may have been scaled
    return Heading(name, name.replace("_", " "), style=style if is_fraction else Style())


def _multiplied(rows: Rows, run: Run) -> str | None:
    from connectors.sandbox.multiplied_rows import multiplied  # sqlglot's optimizer is slow to import

    def first_row(sql: str) -> list[Any] | None:
        return found.rows[0] if isinstance(found := select(run, sql).data, Rows) else None

    return multiplied(rows.sql, {name: run.catalog.tables[name] for name in rows.tables}, first_row)


def _unmatched(result: Result, run: Run) -> Result | None:
    """Nothing, because of a value that its column doesn't hold, is "not found" and not a zero."""
    if not isinstance(rows := result.data, Rows) or any(map(any, rows.rows)) or result.filtered:
        return None
    tables = [run.catalog.tables[name] for name in rows.tables]
    for it in (it for it in rows.shape.conditions if it.operator == "=" and "%" not in it.value):
        columns = [column for table in tables if (column := table.column(it.subject))]
        held = [value for column in columns for value in column.values]
        if held and len(held) == sum(column.distinct for column in columns) and fold(it.value) not in map(fold, held):
            near = [name for name in run.catalog.glossary.names_for(it.value) if name in held] or near_matches(
                it.value, held
            )
            return Result.not_found(
                Missing(Kind.TABLES, "value", it.value, result.reached, it.subject, tuple(near)), result.gaps
            )
    return None


def _refusal(run: Run, sql: str, error: str) -> Result:
    """A query that fails on a closed table or a hidden column is denied, and not told that there is none."""
    catalog, used = run.catalog, names_in(sql)
    if error.startswith(("There is no table", "Binder Error")):
        blamed = used & names_in(re.split(r"\n|Tables: ", error)[0])
        if denials := catalog.denials(blamed, [it for it in catalog.tables.values() if it.name in used]):
            return Result.failed(denials)
    has_closed = any(isinstance(gap, Withheld) and gap.part == "tables" for gap in catalog.gaps)
    has_closed |= any(map(IN_A_DOCUMENT.fullmatch, used)) and bool(run.sources.denials(Kind.DOCUMENTS))
    if not (absent := _NO_TABLE.match(error)):
        return Result.invalid(error)
    if catalog.still_reading:
        return Result.failed(catalog.still_reading)
    bare, missing = run.sources.bare(), None
    if has_closed or run.sources.denials(Kind.TABLES):
        # Unless a later step makes it good, the run ends refused, whether or not a closed table has that name.
        missing = None if bare else no_tables(run, absent[1]).missing
        error += " Other tables are closed to you, and could not be checked."
    return replace(Result.invalid(error), gaps=bare, missing=missing)


def _lacks(found: QueryResult, table: Table) -> bool:
    """Whether the result may be read as saying that there is none of something: no rows, a zero, or a value unmet."""
    worked_out = [n for n, name in enumerate(found.columns) if not table.column(name.lower())]
    listed = {it.name: set(map(fold, it.values)) for it in table.columns if it.values and len(it.values) == it.distinct}
    wanted = [
        it for it in found.shape.conditions if it.operator == "=" and it.subject in listed and "%" not in it.value
    ]
    return (
        not any(map(any, found.rows))
        or any(not row[n] for row in found.rows for n in worked_out)
        or any(fold(it.value) not in listed[it.subject] for it in wanted)
    )


def bounded(result: Result) -> Result:
    """Keeps only the rows that the planner can be shown, so that nothing rests on a row it never saw."""
    if not isinstance(found := result.data, Rows):
        return result
    rows = fitting(found.rows, ROW_CHARS)
    if (found.rows and not rows) or len(fitting(list(found.columns))) < len(found.columns):
        return Result.invalid("Even one row is too wide to return. Select fewer columns.")
    return replace(result, data=replace(found, rows=rows))


def evidence_of(run: Run, tables: list[Table], columns: Iterable[str]) -> Result:
    """The citations and doubts that go with anything drawn from these columns."""
    doubted = {None, *columns}
    notes = [(table.name, it) for table in tables for it in table.notes if it.is_warning and it.column in doubted]
    sources = tuple(dict.fromkeys(source for table in tables for source in run.sources.behind(table)))
    pooled = {source for table in tables if not table.file for source in run.sources.behind(table)}
    return Result(
        Outcome.OK,
        gaps=(
            *(gap for gap in run.catalog.gaps if gap.source in pooled and not isinstance(gap, Withheld | StillReading)),
            *(Gap(name, Outcome.UNAVAILABLE, UNLISTED) for name in run.sources.trackers.unlisted if name in pooled),
            *(run.sources.denials(Kind.PROJECTS) if pooled else ()),  # their items would have counted too
            *(gap for table in tables for gap in table.lacks),
        ),
        reached=sources,
        citations=tuple(Citation(it.source, it.location, it.retrieved_at) for table in tables for it in origins(table)),
        warnings=tuple(run.say("about_table", name, note.with_advice(run.say.language)) for name, note in notes),
        doubts=tuple(run.say("about_table", name, note.finding(run.say.language)) for name, note in notes),
        filtered=tuple(table.name for table in tables if is_filtered(table)),
    )


def no_tables(run: Run, name: str) -> Result:
    catalog, sources = run.catalog, run.sources
    closed_documents = sources.denials(Kind.DOCUMENTS) if any(map(IN_A_DOCUMENT.fullmatch, names_in(name))) else ()
    if not catalog.tables and (gaps := catalog.gaps + (sources.denials(Kind.TABLES) or closed_documents)):
        return Result.failed(gaps + sources.bare())
    if denials := catalog.denials([name], catalog.tables.values()):
        return Result.failed(denials)
    unread = tuple(gap for gap in catalog.gaps if not are_rows(gap)) + closed_documents
    with_column = [table.name for table in catalog.tables.values() if catalog.column_named(table, name)]
    described = [table for table, about in catalog.descriptions.items() if mentions(about, name)]
    near = tuple(dict.fromkeys([*with_column[:10], *described[:10], *near_matches(name, catalog.tables)]))
    missing = Missing(Kind.TABLES, "table", name, tuple(sources.readable(Kind.TABLES)), near=near, unread=unread)
    return Result.not_found(missing)


def describe(table: Table, catalog: Catalog) -> Schema:
    profile = catalog.profile(table)
    metrics = [(name, metric.sql) for name, metric in catalog.metrics.items() if metric.table == table.name]
    unsummed = [it.name for it in table.columns if it.is_number and profile.roles[it.name] in ("id", "rate")]
    notes = [origin(table), *about_rows(profile), f"never summed: {', '.join(unsummed)}" * bool(unsummed)]
    return Schema(
        table=table.name,
        description=catalog.descriptions[table.name],
        rows=table.rows,
        date_column=profile.time.name if profile.time else "",
        joins={"+".join(it.columns): f"{it.other}.{'+'.join(it.key)}" for it in catalog.profiler.relations(table)},
        notes=list(filter(None, notes)),
        metrics=dict(fitting(metrics)),
        columns=fitting([describe_column(column, SAMPLE_VALUES) for column in table.columns]),
        total_columns=len(table.columns),
    )


def describe_column(column: Column, samples: int) -> str:
    words = [column.name, column.type]
    if column.values:
        shown = json.dumps([value[:60] for value in column.values[:samples]], ensure_ascii=False)
        words.append(f"one of {shown}" if column.distinct <= samples else f"{column.distinct} values, such as {shown}")
    elif column.is_date and column.low:
        words.append(f"{column.low} to {column.high}" + f", one date per {column.grain}" * (column.grain != "day"))
    elif is_year(column):
        words.append(f"{column.low} to {column.high}" + ", ROC years" * bool(year_offset(column)))
    if column.percent:
        words.append("a fraction: 0.12 is 12%")
    return " ".join(filter(None, [*words, column.currency, column.unit]))
