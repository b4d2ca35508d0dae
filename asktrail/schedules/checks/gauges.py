"""The figures of an answer that a threshold can watch."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from agent.answer.answer import Answer
from agent.answer.cells import ROW_COUNT, Cell, rows_of
from agent.language.figures import Style
from agent.language.wording.voice import Voice
from agent.results import Calculation, MetricRows, Projects, Rows, Step
from asktrail.schedules.checks.findings import steps_used
from asktrail.schedules.wording import voice


@dataclass(frozen=True)
class Gauge:
    """A column of figures, or the number of rows in a list."""

    column: str
    title: str
    readings: list[tuple[str, float | None]]  # each with the name of its row
    style: Style = field(default_factory=Style)
    is_main: bool = True  # as against a share, a rank or an earlier period beside it
    is_cut: bool = False
    has_lasting_rows: bool = False  # unlike months or the top few, which come and go
    by: str = ""  # what each of several rows is, in words

    @property
    def rows(self) -> list[str]:
        return [name for name, _ in self.readings]


def gauges_of(answer: Answer) -> list[Gauge]:
    """A column that two results share is left out, since nothing would say which is meant."""
    found = [it for step in steps_used(answer) for it in _of_step(step, voice(answer.language))]
    uses = Counter(it.column for it in found)
    return [it for it in found if uses[it.column] == 1]


def _of_step(step: Step, say: Voice) -> Iterator[Gauge]:
    data = step.result.data
    if not isinstance(data, Rows | Projects | Calculation) or isinstance(data, MetricRows):
        return
    table = data if isinstance(data, Rows) else None
    if table and table.explanation:  # its rows are whichever segments stand out that day
        return
    query = table.query if table else None
    if table and not (query.measures if query else len(table.rows) == 1):
        yield Gauge(ROW_COUNT, say("threshold_row_count"), [("", table.total)])
    rows = rows_of(step, say)
    by = say.join(it.title for it in rows[0].headings if it.role == "label") or say("threshold_row") if rows else ""
    columns: Iterator[tuple[Cell, ...]] = zip(*(row.cells for row in rows), strict=True)
    for cells in (it for it in columns if any(cell.is_figure for cell in it)):
        heading = cells[0].heading
        yield Gauge(
            heading.name,
            say(f"threshold_{heading.name}") if isinstance(data, Projects) else heading.title,
            [(it.row.owner, it.value if it.is_figure else None) for it in cells],
            heading.style,
            heading.role in ("figure", "field"),
            bool(table and table.truncated),
            bool(query and query.measures and not (query.grains or query.limit or query.having)),
            by if len(rows) > 1 else "",
        )
