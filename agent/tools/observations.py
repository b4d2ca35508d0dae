"""A step as the model and the trail see it: JSON of bounded size."""

from typing import Any

from pydantic_core import to_jsonable_python

from agent.answer.shortfalls import missing_sentence
from agent.results import (
    MAX_DATA_CHARS,
    Calculation,
    Data,
    Passages,
    Projects,
    Question,
    Rows,
    Schema,
    Scope,
    Step,
    counts_of,
    fitting,
)
from connectors.documents.model import Document
from connectors.outcomes import Outcome
from connectors.projects.model import Project, WorkItem

LISTED_ITEMS = 8


def observation(step: Step) -> dict[str, Any]:
    result = step.result
    seen: dict[str, Any] = {"step": step.n, "outcome": result.outcome}
    seen |= _view(result.data, result.outcome) if result.data else {}
    seen |= _present(
        message=result.message[:1_500] or (missing_sentence(result.missing, "en") if result.missing else ""),
        may_be_hidden=bool(result.missing and result.missing.may_be_hidden),
        could_not_check=[_present(source=gap.source, outcome=gap.outcome, detail=gap.detail) for gap in result.gaps],
        warnings=result.warnings[:10],
        only_the_askers_rows_of=result.filtered,
    )
    return dict(to_jsonable_python(seen))


def _view(data: Data, outcome: Outcome) -> dict[str, Any]:
    match data:
        case Rows():
            rows = fitting(data.rows)
            cut = {"truncated": True, "total_rows": data.total} if data.total > len(rows) else {}
            return (
                {"columns": fitting(list(data.columns)), "rows": rows}
                | cut
                | (_scope(data.scope) if data.scope else {})
            )
        case Passages():
            shown = fitting([_document(it) for it in data.documents], 2 * MAX_DATA_CHARS)
            return {"documents": shown} | _present(truncated=data.truncated or len(shown) < len(data.documents))
        case Projects():
            cut = {"truncated": True, "total": data.total} if data.total > len(data.projects) else {}
            if outcome is Outcome.AMBIGUOUS:
                return {"candidates": [project.name for project in data.projects]} | cut
            listed = LISTED_ITEMS if len(data.projects) == 1 else 2
            return {"projects": [_project(project, listed) for project in data.projects]} | cut
        case Calculation():
            return {"expression": data.expression, "value": data.value}
        case Schema():
            return data.description
        case Question():
            return {"asked": data.question}


def _scope(scope: Scope) -> dict[str, Any]:
    return _present(
        filters=scope.filters,
        exclude=scope.exclude,
        period=str(scope.period or ""),
        data_covers=f"{scope.first_date}..{scope.last_date}" if scope.first_date else "",
        no_rows_for=scope.absent,
        unit="fraction: 0.12 is 12%" if scope.style.percent else (scope.style.prefix + scope.style.suffix).strip(),
    )


def _document(document: Document) -> dict[str, Any]:
    passages = [_present(section=it.section, page=it.page, text=it.text) for it in document.passages]
    return _present(document=document.document, title=document.title[:200], date=document.date, passages=passages)


def _project(project: Project, listed: int) -> dict[str, Any]:
    def items(found: tuple[WorkItem, ...]) -> list[dict[str, Any]]:
        return [_present(key=item.key, name=item.name[:120], due=item.due) for item in found[:listed]]

    about = _present(name=project.name[:200], key=project.key, status=project.status, owner=project.owner)
    dates = _present(due=project.due, updated=project.updated, description=project.description[:300])
    problems = _present(overdue_items=items(project.overdue), blocked_items=items(project.blocked))
    return about | counts_of(project) | dates | problems


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
