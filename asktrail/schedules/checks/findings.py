"""What a run found, in a form that can be compared with another run's. It is read from the results that the answer
rests on and not from its text, which a model words differently each time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import Field
from pydantic_core import to_jsonable_python

from agent.answer.answer import Answer
from agent.language.calendars import Period
from agent.language.figures import Style
from agent.language.wording.voice import Voice
from agent.query.plan import Earlier
from agent.results import Calculation, MetricRows, Passages, Projects, Rows, Standouts, Step
from agent.tools.shortfalls import unread_sentence
from asktrail.schedules.wording import voice

PROJECT_FIELDS = ("status", "done", "total", "owner", "due")
CALCULATION = "calculation"
CENTS_LOST_FROM = 1e10


@dataclass(frozen=True)
class Finding:
    """One result, as rows of JSON values."""

    subject: str  # with the columns, what it is known by from one run to the next
    columns: list[str]
    rows: list[list[Any]]
    groups: int | None = None  # how many leading columns name a row, where that is known
    period: str = ""
    styles: list[Style] = field(default_factory=list)  # of each column, where they are known
    is_ranking: bool = False  # sorted by something that it may not show, so its order is news
    is_derived: bool = False  # from the findings of two periods
    titles: Annotated[Sequence[str], Field(exclude=True)] = ()  # of each column; not kept, since wording may change

    def title(self, n: int) -> str:
        return (self.titles or self.columns)[n]


def steps_used(answer: Answer) -> list[Step]:
    cited = {n for n, _ in answer.sources} | {fact.step for fact in answer.facts}
    return [step for step in answer.steps if step.n in cited]


def is_ranked(step: Step) -> bool:
    """Then its first rows are the ones that were asked for."""
    return bool(step.call.as_object().get("order"))


def findings_of(answer: Answer) -> list[Finding]:
    found = [finding for step in steps_used(answer) for finding in _of_step(step, answer)]
    if doubts := doubts_of(answer):
        found.append(Finding("", [""], [[doubt] for doubt in doubts], 1))
    return found


def doubts_of(answer: Answer) -> list[str]:
    """About how the sources were read. What could not be read may be the very row that matters."""
    say, results = voice(answer.language), [step.result for step in steps_used(answer)]
    doubts = [warning for it in results for warning in it.warnings]
    doubts += [unread_sentence(gap, say) for it in results for gap in it.unread]
    return [say("note", doubt) for doubt in dict.fromkeys(doubts)]


def _of_step(step: Step, answer: Answer) -> Iterator[Finding]:
    match step.result.data:
        case Standouts() as found:
            yield from _of_standouts(found, voice(answer.language))
        case MetricRows() as rows:
            for row, headings in zip(_plain(rows.rows), rows.row_headings, strict=True):
                metric, period, value, *_ = row
                yield Finding(metric, [""], [[value]], 0, period, [headings[rows.labels].style])
        case Rows() as rows:
            yield from _of_rows(rows, voice(answer.language))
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
            yield Finding("", [CALCULATION], _plain([[value]]), 0)


def _of_standouts(found: Standouts, say: Voice) -> Iterator[Finding]:
    """Only what stands out and which way. Its figures and dates move with every period, and are no news."""
    ways = [
        (
            metric,
            say("test_in", column=by, values=segment) if by else say("schedule_overall"),
            say("schedule_high" if value > expected else "schedule_low"),
        )
        for metric, by, segment, _, value, expected, _ in found.rows
    ]
    yield Finding("", ["metric", "segment", "way"], [list(it) for it in dict.fromkeys(ways)], 3)
    yield Finding(say("schedule_watched"), [""], [[it] for it in found.watched], 1)


def _of_rows(rows: Rows, say: Voice) -> Iterator[Finding]:
    columns, cells = list(rows.columns), _plain(rows.rows)
    if rows.explanation:  # its columns are not its query's
        labels, styles = sum(it.role == "label" for it in rows.headings), [it.style for it in rows.headings]
        yield Finding("", columns, cells, labels, "", styles, titles=[it.title for it in rows.headings])
        return
    if not (query := rows.query):
        by = rows.shape.ordered_by.lower()
        is_shown = by.isdecimal() or by in map(str.lower, columns)
        yield Finding("", columns, cells, is_ranking=bool(rows.shape.order) and not is_shown)
        return
    conditions = [" / ".join(values) for column, values in query.listed().items() if column not in query.by]
    left_out = query.listed(negated=True).items()
    conditions += [say("schedule_without", column=column, values=" / ".join(values)) for column, values in left_out]
    groups = len(query.by)

    def finding(measures: Sequence[int], period: Period | None) -> Finding:
        kept = [*range(groups), *(groups + n for n in measures)]
        return Finding(
            ", ".join(sorted(conditions)),
            [columns[n] for n in kept],
            [[row[n] for n in kept] for row in cells],
            groups if measures else None,
            say("dates", start=period.start, end=period.end) if period else "",
            [rows.headings[n].style for n in kept],
            titles=[rows.headings[n].title for n in kept],
        )

    formulas = [it.formula for it in query.measures]
    if not (query.compare and query.compare.period):
        yield finding(range(len(formulas)), query.period)
        return
    # Each period's figures stand apart, so that a change in one can name its dates.
    later = [n for n, it in enumerate(query.measures) if it.role == "figure"]
    earlier = [formulas.index(Earlier(formulas[n])) for n in later]
    yield (latest := finding(later, query.period))
    yield replace(finding(earlier, query.compare.period), columns=latest.columns, titles=latest.titles)
    yield replace(finding([n for n in range(len(formulas)) if n not in later + earlier], None), is_derived=True)


def _plain(rows: list[list[Any]]) -> list[list[Any]]:
    return list(to_jsonable_python([list(map(rounded, row)) for row in rows], inf_nan_mode="strings"))


def rounded(cell: Any) -> Any:
    """The last digits of a sum of fractions depend on the order of adding."""
    if not isinstance(cell, float):
        return cell
    return round(cell, 2) if abs(cell) >= CENTS_LOST_FROM else float(f"{cell:.13g}")
