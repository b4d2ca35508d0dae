"""A step as the trail records it. The model is shown the same result."""

from dataclasses import replace
from typing import Any

from agent.query.plan import Declared, Query, walk
from agent.results import (
    ROW_CHARS,
    Calculation,
    Data,
    Heading,
    MetricRows,
    Passages,
    Projects,
    Question,
    Rows,
    Schema,
    Step,
    counts_of,
    fitting,
)
from agent.tools.layout import columns_of
from agent.tools.shortfalls import missing_sentence
from audit.trail import records
from audit.trail.records import Cited, Layout, Observed, Seen, Unchecked
from connectors.documents.model import Document
from connectors.outcomes import Outcome
from connectors.projects.model import Project, WorkItem

LISTED_ITEMS, ITEM_NAME_CHARS = 15, 120


def observed(step: Step) -> Observed:
    result = step.result
    seen = replace(
        _view(result.data, result.outcome),
        step=step.n,
        outcome=str(result.outcome),
        message=result.message[:1_500] or (missing_sentence(result.missing, "en") if result.missing else ""),
        may_be_hidden=bool(result.missing and result.missing.may_be_hidden),
        could_not_check=[Unchecked(gap.source, str(gap.outcome), gap.detail) for gap in result.gaps],
        warnings=result.warnings[:10],
        only_the_askers_rows_of=result.filtered,
    )
    cited = [Cited(0, it.source, it.location, it.retrieved_at) for it in result.citations]
    layout = Layout(columns_of(result.data)[: len(seen.columns)]) if isinstance(result.data, Rows) else None
    return Observed(step.n, str(result.outcome), step.ms, result.reached, cited, seen, layout)


def _view(data: Data | None, outcome: Outcome) -> Seen:
    match data:
        case Rows():
            return _rows(data)
        case Passages():
            return Seen(
                documents=list(map(_document, data.documents)), truncated=bool(data.next_page), next_page=data.next_page
            )
        case Projects():
            is_cut = data.total > len(data.projects)
            seen, listed = (
                Seen(truncated=is_cut, total=data.total * is_cut),
                LISTED_ITEMS if len(data.projects) == 1 else 2,
            )
            if outcome is Outcome.AMBIGUOUS:
                return replace(seen, candidates=[project.name for project in data.projects])
            return replace(seen, projects=[project_view(project, listed) for project in data.projects])
        case Calculation():
            return Seen(expression=data.expression, value=data.value)
        case Schema():
            return _schema(data)
        case Question():
            return Seen(asked=data.question)
    return Seen()


def _schema(data: Schema) -> Seen:
    is_cut = data.total_columns > len(data.columns)
    return Seen(
        table=data.table,
        description=data.description,
        rows=data.rows,
        date_column=data.date_column,
        joins=data.joins,
        notes=data.notes,
        metrics=data.metrics,
        columns=data.columns,
        truncated=is_cut,
        total_columns=data.total_columns * is_cut,
    )


def _rows(data: Rows) -> Seen:
    rows = fitting(data.rows, ROW_CHARS)
    is_cut = data.total > len(rows)
    seen = Seen(columns=fitting(list(data.columns)), rows=rows, truncated=is_cut, total_rows=data.total * is_cut)
    units = {it.name: unit for it in data.headings if (unit := _unit(it))}
    is_lone = data.query and len(data.query.measures) == 1
    seen = replace(
        seen,
        meaning=data.meaning,
        notes=data.notes,
        unit="; ".join(unit if is_lone else f"{name} ({unit})" for name, unit in units.items()),
    )
    if isinstance(data, MetricRows):
        own = (
            f"{row[0]} ({unit})"
            for row, it in zip(rows, data.row_headings, strict=False)
            if (unit := _unit(it[data.labels]))
        )
        unit = "; ".join([*dict.fromkeys(own), seen.unit])
        return replace(seen, labels=data.labels, formulas=_formulas(*data.queries), sql=data.sql, unit=unit)
    if not (query := data.query):
        return seen
    return replace(
        seen,
        labels=sum(it.role == "label" for it in data.headings) if query.measures else None,
        formulas=_formulas(query),
        sql=data.sql,
        filters=query.listed(),
        exclude=query.listed(negated=True),
        period=str(query.period or ""),
        data_covers=str(query.sources[0].covers or ""),
        no_rows_for=data.absent,
    )


def _formulas(*queries: Query) -> dict[str, str]:
    parts = walk(*(it.formula for query in queries for it in query.measures))
    return {it.name: it.sql for it in parts if isinstance(it, Declared)}


def _unit(heading: Heading) -> str:
    return "fraction: 0.12 is 12%" if heading.style.percent else heading.style.unit


def _document(it: Document) -> records.Document:
    passages = [records.Passage(passage.section, passage.page, passage.text, passage.ocr) for passage in it.passages]
    return records.Document(it.document, it.title[:200], str(it.date or ""), passages)


def project_view(project: Project, listed: int, name_chars: int = ITEM_NAME_CHARS) -> dict[str, Any]:
    def items(found: tuple[WorkItem, ...], *more: str) -> list[dict[str, Any]]:
        return [
            _present(key=it.key, name=it.name[:name_chars], due=it.due, **{k: getattr(it, k) for k in more})
            for it in found[:listed]
        ]

    about = _present(name=project.name[:200], key=project.key, status=project.status, owner=project.owner)
    dates = _present(due=project.due, updated=project.updated, description=project.description[:300])
    problems = _present(overdue_items=items(project.overdue), blocked_items=items(project.blocked))
    return (
        about
        | counts_of(project)
        | dates
        | problems
        | _present(
            open_items=items(project.open, "status", "owner"), more_open_items=max(len(project.open) - listed, 0)
        )
    )


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
