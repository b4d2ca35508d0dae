"""What a run found, in a form that can be compared with another run's. It is read from the results that the answer
rests on and not from its text, which a model words differently each time."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic_core import to_jsonable_python

from agent.answer import Answer
from agent.results import Calculation, Passages, Projects, Rows, Step
from agent.wording.templates import Voice, written

Findings = dict[str, Any]  # by label
LISTED_CHANGES = 25
QUOTED_CHARS = 120
PROJECT_FIELDS = ("status", "done", "total", "owner", "due")


def steps_used(answer: Answer) -> list[Step]:
    cited = {n for n, _ in answer.sources} | {fact.step for fact in answer.facts}
    return [step for step in answer.steps if step.n in cited]


def findings_of(answer: Answer) -> Findings:
    found: Findings = {}
    seen: Counter[str] = Counter()
    for step in steps_used(answer):
        for label, value in _of_step(step, answer):
            seen[label] += 1
            found[label if seen[label] == 1 else f"{label} ({seen[label]})"] = value
    return dict(to_jsonable_python(found))


def changes(before: Findings, now: Findings, say: Voice) -> list[str]:
    lines = [_change(label, before[label], now[label], say) for label in now if label in before]
    lines = list(filter(None, lines))
    lines += [say("schedule_new", _entry(label, now[label])) for label in now if label not in before]
    lines += [say("schedule_gone", _entry(label, before[label])) for label in before if label not in now]
    more = [say("schedule_more", len(lines) - LISTED_CHANGES)] if len(lines) > LISTED_CHANGES else []
    return lines[:LISTED_CHANGES] + more


def _of_step(step: Step, answer: Answer) -> Iterator[tuple[str, Any]]:
    match step.result.data:
        case Rows() as rows:
            yield from _of_rows(rows)
        case Projects(projects=projects):
            for project in projects:
                yield from ((f"{project.name}, {name}", getattr(project, name)) for name in PROJECT_FIELDS)
                for name, items in (("overdue", project.overdue), ("blocked", project.blocked)):
                    yield f"{project.name}, {name}", ", ".join(sorted(item.key or item.name for item in items))
        case Passages(documents=documents):
            named = {citation.location for n, citation in answer.sources if n == step.n}
            for document in (it for it in documents if it.document in named):
                yield document.document, "\n".join(sorted(passage.text for passage in document.passages))
        case Calculation(value=value):
            yield "calculation", value


def _of_rows(rows: Rows) -> Iterator[tuple[str, Any]]:
    """A row is known by its cells other than figures, so the order of rows is no change."""
    columns = range(len(rows.columns))
    figures = [columns[-1]] if rows.scope else [n for n in columns if any(_is_number(row[n]) for row in rows.rows)]
    if not rows.scope and len(figures) > 1 and figures[0] == 0 and all(type(row[0]) is int for row in rows.rows):
        figures = figures[len(rows.rows) > 1 :]  # several rows led by a whole number: an id or a year
    conditions = [" / ".join(values) for values in rows.scope.filters.values()] if rows.scope else []
    for row in sorted(rows.rows, key=lambda row: list(map(str, row))):
        names = [_shown(row[n]) for n in columns if n not in figures]
        names += [it for it in conditions if not rows.scope or not set(names) & set(it.split(" / "))]
        if not figures:
            yield ", ".join(names), None
        for n in figures:
            yield ", ".join([*names, rows.scope.metric if rows.scope else rows.columns[n]]), _rounded(row[n])


def _is_number(cell: object) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def _rounded(cell: object) -> object:
    """The last digits of a sum of fractions depend on the order of adding."""
    return float(f"{cell:.13g}") if isinstance(cell, float) else cell


def _change(label: str, before: object, now: object, say: Voice) -> str:
    if before == now:
        return ""
    old, new = _value(before), _value(now)
    if max(len(old), len(new)) > QUOTED_CHARS:
        return say("schedule_reworded", label)
    return f"{label}: {old} → {new}" if old != new else f"{label}: {before} → {now}"


def _entry(label: str, value: object) -> str:
    return label if value in (None, "") or len(_value(value)) > QUOTED_CHARS else f"{label}: {_value(value)}"


def _value(value: object) -> str:
    return written(value) if _is_number(value) else _shown(value)


def _shown(cell: object) -> str:
    return "–" if cell in (None, "") else str(cell)
