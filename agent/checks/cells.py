"""Every figure that the recorded results hold, and where each stands."""

from collections.abc import Iterator
from dataclasses import dataclass

from agent.checks.figures import figures_in
from agent.language.periods import Calendar
from agent.results import Calculation, Passages, Projects, Rows, Schema, Step


@dataclass(frozen=True)
class Cell:
    step: int
    label: str  # empty for a number that is only part of a name or date
    value: int | float
    row: tuple[str, ...] = ()  # the names that the figure belongs to


def cells_of(step: Step, calendar: Calendar) -> Iterator[Cell]:
    def within(text: object, label: str = "") -> Iterator[Cell]:
        for figure in figures_in(str(text).replace("_", " "), calendar) if any(map(str.isdigit, str(text))) else ():
            yield Cell(step.n, label, int(figure.value) if figure.value.is_integer() else figure.value)
            if figure.scale != 1:
                yield Cell(step.n, label, figure.number)

    match step.result.data:
        case Rows() as rows:
            yield from _row_cells(rows, step.n)
            texts = [*rows.columns, *(cell for row in rows.rows for cell in row if isinstance(cell, str))]
            if scope := rows.scope:
                texts += [value for values in (*scope.filters.values(), *scope.exclude.values()) for value in values]
                texts += [str(day.year) for day in (scope.first_date, scope.last_date) if day]
                texts += [str(scope.period.start.year), str(scope.period.end.year)] if scope.period else []
            for text in texts:
                yield from within(text)
        case Passages(documents=documents):
            for document in documents:
                yield from within(f"{document.title}; {document.document}; {document.date and document.date.year}")
                for passage in document.passages:
                    yield from within(passage.text, document.document)
                    yield from within(f"{passage.section}; {passage.page}")
        case Projects(projects=projects):
            for it in projects:
                counts = {"done": it.done, "total": it.total, "overdue": len(it.overdue), "blocked": len(it.blocked)}
                yield from (Cell(step.n, f"{it.name}, {name}", count, (it.name,)) for name, count in counts.items())
                names = [text for item in (*it.overdue, *it.blocked) for text in (item.name, item.key)]
                yield from within("; ".join([it.name, it.key, it.status, it.owner, it.description, *names]))
        case Calculation(expression=expression, value=value):
            yield Cell(step.n, expression, value)
        case Schema(description=description):
            yield Cell(step.n, f"{description['table']}, rows", description.get("rows", 0))
            yield from within(description["columns"])


def _row_cells(rows: Rows, n: int) -> Iterator[Cell]:
    scope = rows.scope
    filtered = (
        [v for name, values in scope.filters.items() if name not in scope.group_by for v in values] if scope else []
    )
    for row in rows.rows:
        groups = row[:-1] if scope else [cell for cell in row if isinstance(cell, str)]
        names = tuple(str(cell) for cell in groups if cell is not None)
        for position, (column, value) in enumerate(zip(rows.columns, row, strict=True)):
            if isinstance(value, int | float) and not isinstance(value, bool):
                is_group = scope is not None and position < len(row) - 1
                yield Cell(n, "" if is_group else ", ".join([*names, *filtered, column]), value, names)
    yield Cell(n, "rows in the result", rows.total)
