"""Every result as rows of addressed cells. A passage, a project and a calculation are rows too."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agent.language.figures import is_number, written
from agent.language.wording.voice import Voice
from agent.results import Calculation, Heading, MetricRows, Passages, Projects, Rows, Schema, Step, counts_of
from audit.trail.records import Fact, Piece
from connectors.documents.model import Document, Passage
from connectors.projects.model import Project, WorkItem

ROW_COUNT = "row_count"


@dataclass(frozen=True, eq=False)
class Row:
    step: Step
    n: int  # from 1
    headings: Sequence[Heading]
    values: Sequence[Any]
    document: Document | None = None
    passage: Passage | None = None
    project: Project | None = None

    @property
    def data(self) -> Rows | None:
        return self.step.result.data if isinstance(self.step.result.data, Rows) else None

    @cached_property
    def cells(self) -> list["Cell"]:
        return [Cell(self, heading, value) for heading, value in zip(self.headings, self.values, strict=True)]

    def cell(self, column: str) -> "Cell | None":
        return next((it for it in self.cells if it.heading.name.lower() == column.lower()), None)

    @property
    def owner(self) -> str:
        """What its figures are figures of."""
        if not (data := self.data):
            return self.document.document if self.document else str(self.values[0]) if len(self.values) > 1 else ""
        names = [it.value for it in self.cells if it.is_label and it.value is not None]
        limits = data.query.listed().items() if data.query else ()
        return ", ".join(
            map(str, [*names, *(it for column, kept in limits if column not in data.columns for it in sorted(kept))])
        )


@dataclass(frozen=True)
class Cell:
    row: Row
    heading: Heading
    value: Any

    @property
    def is_label(self) -> bool:
        role = self.heading.role
        return role == "label" or (role == "field" and (self.heading.style.is_code or not is_number(self.value)))

    @property
    def is_figure(self) -> bool:
        return is_number(self.value) and not self.is_label

    def piece(self, text: str | None = None) -> Piece:
        text = written(self.value, self.heading.style) if text is None else text
        return Piece(text, self.row.step.n, self.row.n, self.heading.name, self.value if self.is_figure else None)


def rows_of(step: Step, say: Voice) -> list[Row]:
    def named(n: int, fields: dict[str, Any], **whose: Any) -> Row:
        return Row(step, n, [Heading(name, name.replace("_", " ")) for name in fields], list(fields.values()), **whose)

    match step.result.data:
        case MetricRows() as data:
            return [Row(step, n, *it) for n, it in enumerate(zip(data.row_headings, data.rows, strict=True), 1)]
        case Rows() as data:
            return [Row(step, n, data.headings, values) for n, values in enumerate(data.rows, 1)]
        case Passages(documents=documents):
            passages = ((it, passage) for it in documents for passage in it.passages)
            return [named(n, _of_passage(*it), document=it[0], passage=it[1]) for n, it in enumerate(passages, 1)]
        case Projects(projects=projects):
            return [named(n, _of_project(it, say), project=it) for n, it in enumerate(projects, 1)]
        case Calculation(value=value):
            return [named(1, {"value": value})]
        case Schema(table=table, rows=count, columns=columns):
            return [named(1, {"table": table, "rows": count, "columns": "; ".join(columns)})]
    return []


def row_count(step: Step) -> Piece | None:
    data = step.result.data
    return Piece(written(data.total), step.n, 0, ROW_COUNT, data.total) if isinstance(data, Rows) else None


def facts_of(pieces: Sequence[Piece], steps: Sequence[Step], say: Voice) -> Iterator[Fact]:
    figures = [it for it in pieces if it.value is not None]
    rows = {n: rows_of(steps[n - 1], say) for n in {it.step for it in figures}}
    for it in figures:
        row, data = rows[it.step][it.row - 1] if it.row else None, steps[it.step - 1].result.data
        column = data.expression if isinstance(data, Calculation) else "" if row and row.document else it.column
        label = ", ".join(filter(None, [row.owner, column])) if row else "rows in the result"
        yield Fact(label, it.value, it.step, it.row, it.column)


def listed_items(items: Sequence[WorkItem], say: Voice, most: int = 10) -> str:
    listed = [it.name + say.aside(it.key, say("item_due", it.due) if it.due else "") for it in items[:most]]
    return say.join([*listed, say("and_more", len(items)) if len(items) > most else ""])


def _of_passage(document: Document, passage: Passage) -> dict[str, Any]:
    about = {"title": document.title, "document": document.document, "date": document.date and str(document.date)}
    return {"text": passage.text, "section": passage.section, "page": passage.page and str(passage.page)} | about


def _of_project(project: Project, say: Voice) -> dict[str, Any]:
    about = {
        name: getattr(project, name) for name in ("name", "key", "status", "owner", "due", "updated", "description")
    }
    items = {f"{name}_items": listed_items(getattr(project, name), say, 15) for name in ("overdue", "blocked", "open")}
    return {name: str(it) if it else None for name, it in (about | items).items()} | counts_of(project)
