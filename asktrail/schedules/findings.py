"""What a run found, in a form that can be compared with another run's. It is read from the results that the answer
rests on and not from its text, which a model words differently each time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_jsonable_python

from agent.answer.answer import Answer
from agent.language.wording.voice import Voice
from agent.results import Calculation, Passages, Projects, Rows, Step, Style

PROJECT_FIELDS = ("status", "done", "total", "owner", "due")
CENTS_LOST_FROM = 1e10


@dataclass(frozen=True)
class Finding:
    """One result, as rows of JSON values."""

    subject: str  # with the columns, what it is known by from one run to the next
    columns: list[str]
    rows: list[list[Any]]
    groups: int | None = None  # how many leading columns name a row, where that is known
    period: str = ""
    style: Style = field(default_factory=Style)
    is_ranking: bool = False  # sorted by something that it may not show, so its order is news


def steps_used(answer: Answer) -> list[Step]:
    cited = {n for n, _ in answer.sources} | {fact.step for fact in answer.facts}
    return [step for step in answer.steps if step.n in cited]


def findings_of(answer: Answer) -> list[Finding]:
    found = [finding for step in steps_used(answer) for finding in _of_step(step, answer)]
    if doubts := doubts_of(answer):
        found.append(Finding("", [""], [[doubt] for doubt in doubts], 1))
    return found


def doubts_of(answer: Answer) -> list[str]:
    """About how the sources were read. What could not be read may be the very row that matters."""
    say, results = Voice(answer.language), [step.result for step in steps_used(answer)]
    doubts = [warning for it in results for warning in it.warnings]
    doubts += [say("unread", item=gap.item) for it in results for gap in it.unread]
    return [say("note", doubt) for doubt in dict.fromkeys(doubts)]


def _of_step(step: Step, answer: Answer) -> Iterator[Finding]:
    match step.result.data:
        case Rows() as rows:
            yield _of_rows(rows, Voice(answer.language))
        case Projects(projects=projects):
            for project in projects:
                yield Finding(
                    project.name, [*PROJECT_FIELDS], _plain([[getattr(project, it) for it in PROJECT_FIELDS]]), 0
                )
                for name, items in (("overdue", project.overdue), ("blocked", project.blocked)):
                    late = [[f"{item.key} {item.name}".strip(), item.due] for item in items]
                    yield Finding(f"{project.name}, {name}", ["", "due"], _plain(late), 1)
        case Passages(documents=documents):
            named = {citation.location for n, citation in answer.sources if n == step.n}
            for document in (it for it in documents if it.document in named):
                texts = sorted(f"{it.section}: {it.text}".removeprefix(": ") for it in document.passages)
                yield Finding(document.document, [""], [["\n".join(texts)]], 0)
        case Calculation(value=value):
            yield Finding("", ["calculation"], _plain([[value]]), 0)


def _of_rows(rows: Rows, say: Voice) -> Finding:
    columns, cells = list(rows.columns), _plain(rows.rows)
    if not (scope := rows.scope):
        by = rows.shape.ordered_by.lower()
        is_shown = by.isdecimal() or by in map(str.lower, columns)
        return Finding("", columns, cells, is_ranking=bool(rows.shape.order) and not is_shown)
    conditions = [" / ".join(values) for column, values in scope.filters.items() if column not in scope.group_by]
    conditions += [say("exclude", column=column, values=" / ".join(values)) for column, values in scope.exclude.items()]
    period = say("dates", start=scope.period.start, end=scope.period.end) if scope.period else ""
    return Finding(", ".join(sorted(conditions)), columns, cells, len(columns) - 1, period, scope.style)


def _plain(rows: list[list[Any]]) -> list[list[Any]]:
    return list(to_jsonable_python([list(map(_rounded, row)) for row in rows], inf_nan_mode="strings"))


def _rounded(cell: object) -> object:
    """The last digits of a sum of fractions depend on the order of adding."""
    if not isinstance(cell, float):
        return cell
    return round(cell, 2) if abs(cell) >= CENTS_LOST_FROM else float(f"{cell:.13g}")
