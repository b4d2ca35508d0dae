"""Every figure that the recorded results vouch for, and what each is a figure of."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from agent.answer.checks.extent import Extent, extent_of, periods_labelled
from agent.answer.checks.figures import Figure, figures_in
from agent.language.calendars import Period
from agent.language.lexicon import lexicon
from agent.results import Calculation, Passages, Projects, Rows, Schema, Step, counts_of, is_number
from agent.run import Run
from connectors.documents.model import Document
from connectors.projects.model import Project

PERIOD = "(period)"
PROJECT = "(project)"
# They change a figure's unit, where any other number would bring in a figure of its own.
CONVERSIONS = {*range(13), 24, 30, 52, 60, 365, 3_600, 86_400, *(10**n for n in range(2, 10))}
Tags = dict[str, frozenset[str]]


@dataclass(frozen=True)
class Cell:
    step: int
    label: str  # empty for a number that is only part of a name or date
    value: int | float
    tags: Tags = field(default_factory=dict)  # by column: the names that it may stand beside
    measure: str = ""  # cells of one measure can be ranked against each other
    in_percent: bool = False  # 12 may mean 12%
    derived: bool = False  # worked out from cells with these tags


class Ledger:
    """The cells of a run's results. Only what came out of a source counts, or was calculated from such cells."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.asked = {figure.value for figure in figures_in(run.question, run.calendar)}
        self.cells: list[Cell] = []
        self.extents: dict[int, Extent] = {}
        self.listed: dict[int, Tags] = {}  # the labels of each result's rows
        self.doubts: dict[int, str] = {}  # why a step's figures are no evidence
        self.padded: set[int] = set()  # steps whose results hold constants beside their real figures
        for step in run.steps:
            self.cells += list(self._cells(step)) if step.is_evidence else []

    def cells_stated_by(self, figures: Iterable[Figure]) -> list[Cell]:
        """By any of them, in the ledger's order. Only cells of about the right size are tried."""
        sized, places = self._by_size, set[int]()
        for figure in figures:
            for low, high in figure.sizes():
                near = sized[bisect_left(sized, (low, 0)) : bisect_left(sized, (high, len(sized)))]
                places |= {
                    n for _, n in near if figure.states(self.cells[n].value, in_percent=self.cells[n].in_percent)
                }
        return [self.cells[n] for n in sorted(places)]

    @cached_property
    def _by_size(self) -> list[tuple[float, int]]:
        return sorted((abs(cell.value), place) for place, cell in enumerate(self.cells))

    def periods_of(self, n: int) -> list[Period]:
        """That the figures of a step are each about."""
        labels = {value for cell in self.cells if cell.step == n for value in cell.tags.get(PERIOD, ())}
        return list(map(Period.parse, labels))

    def _cells(self, step: Step) -> Iterator[Cell]:
        match step.result.data:
            case Rows() as rows:
                yield from self._rows(rows, step.n)
            case Passages(documents=documents):
                yield from (cell for document in documents for cell in self._document(document, step.n))
            case Projects(projects=projects):
                yield from (cell for project in projects for cell in self._project(project, step.n))
            case Calculation() as calculation:
                yield from self._calculated(calculation, step.n)
            case Schema(description=description):
                yield Cell(step.n, f"{description['table']}, rows", description.get("rows", 0))
                yield from self._within(step.n, *description["columns"])

    def _document(self, document: Document, n: int) -> Iterator[Cell]:
        yield from self._within(n, document.title, document.document)
        for passage in document.passages:
            for line in passage.text.splitlines():
                if cells := list(self._within(n, line, label=document.document)):
                    tags = self._row_tags(line)
                    yield from (replace(cell, tags=tags) for cell in cells)
            yield from self._within(n, passage.section, passage.page)

    def _project(self, project: Project, n: int) -> Iterator[Cell]:
        for name, count in counts_of(project).items():
            yield Cell(n, f"{project.name}, {name}", count, {PROJECT: frozenset({project.name})})
        about = (project.name, project.key, project.status, project.owner, project.description)
        items = [text for item in (*project.overdue, *project.blocked) for text in (item.name, item.key)]
        yield from self._within(n, *about, *items)

    def _row_tags(self, line: str) -> Tags:
        """A row of a document's table belongs to the value in its first cell, if the catalog knows it."""
        first, bar, _ = line.partition(" | ")
        spans = self.run.link(first.rpartition(": ")[2]) if bar else []
        return {link.name: frozenset({link.value}) for link in spans[0].linked("value")} if len(spans) == 1 else {}

    def _within(self, n: int, *texts: object, label: str = "") -> Iterator[Cell]:
        text = "; ".join(text for text in map(str, texts) if any(map(str.isdigit, text))).replace("_", " ")
        for figure in figures_in(text, self.run.calendar):
            yield Cell(n, label, int(figure.value) if figure.value.is_integer() else figure.value)
            if figure.is_percent:
                yield Cell(n, label, figure.number)

    def _rows(self, rows: Rows, n: int) -> Iterator[Cell]:
        extent = self.extents[n] = extent_of(rows, self.run)
        invented = set() if rows.scope else self._invented(rows, n)
        if n in self.doubts:
            return
        if invented - {0, 1}:
            self.padded.add(n)
        limits = {name: frozenset(it) for name, it in (extent.left_out | extent.kept).items()}
        limits |= {PERIOD: frozenset(str(extent.clipped(it)) for it in extent.periods)} if extent.periods else {}
        filtered = [value for name, kept in extent.kept.items() if name not in rows.columns for value in sorted(kept)]
        headings = {column: self._heading_tags(column, limits, extent) for column in rows.columns if not rows.scope}
        is_scaled = bool(re.search(r"\b100\b", rows.sql))
        fractions = {column for column in rows.columns if lexicon().hinted("fraction", column)}
        for row in rows.rows:
            names, tags, figures = self._row(rows, row, extent)
            listed = self.listed.setdefault(n, {})
            listed |= {name: values | listed.get(name, frozenset()) for name, values in tags.items()}
            for column, value in figures:
                if abs(value) not in invented or abs(value) <= 1:
                    label = ", ".join([*names, *(filtered if rows.scope else ()), column])
                    in_percent = is_scaled or (abs(value) > 1 and column in fractions)
                    yield Cell(n, label, value, limits | headings.get(column, {}) | tags, column, in_percent)
            yield from (it for it in self._within(n, *names) if it.value not in invented)
        bounds = [it.value for it in rows.shape.conditions if not rows.scope and self._was_asked(it.value)]
        yield from self._within(n, *filtered, *bounds)
        if rows.scope:
            yield from self._within(n, *rows.columns)
        if rows.total != rows.shape.limit:  # a LIMIT that was reached says nothing of how many there are
            yield Cell(n, "rows in the result", rows.total)

    def _was_asked(self, literal: str) -> bool:
        return any(figure.value in self.asked for figure in figures_in(literal, self.run.calendar))

    def _row(
        self, rows: Rows, row: list[object], extent: Extent
    ) -> tuple[list[str], Tags, list[tuple[str, int | float]]]:
        names, figures = list[str](), list[tuple[str, int | float]]()
        tags: Tags = {}
        for position, (column, cell) in enumerate(zip(rows.columns, row, strict=True)):
            is_group = rows.scope is not None and position < len(row) - 1
            is_label = is_group or (isinstance(cell, str) and not rows.scope)
            periods = periods_labelled(cell, column, extent, self.run) if is_label or (not rows.scope and cell) else []
            if periods and (is_label or position < len(row) - 1):
                tags[PERIOD] = frozenset(str(extent.clipped(it)) for it in periods)
                names.append(str(cell))
            elif is_label and cell is not None:
                tags[self._dimension(rows, column, str(cell))] = frozenset({str(cell)})
                names.append(str(cell))
            elif is_number(cell):
                figures.append((column, cell))
        return names, tags, figures

    def _dimension(self, rows: Rows, alias: str, value: str) -> str:
        """The real column behind a result's column, so that two queries' labels can be told from each other's."""
        columns = [it for name in rows.tables for it in self.run.catalog.tables[name].columns]
        if any(it.name == alias for it in columns):
            return alias
        return next((it.name for it in columns if it.name in rows.columns_used and value in it.values), alias)

    def _heading_tags(self, column: str, limits: Tags, extent: Extent) -> Tags:
        """`north` and `q3` as column names each pick one of the values that the query's conditions name."""
        tags: Tags = {}
        for span in self.run.link(column.replace("_", " ")):
            named = {link.value for link in span.linked("value")}
            if span.period:
                named.add(str(extent.clipped(span.period)))
            tags |= {name: values & named for name, values in limits.items() if values & named}
        return tags

    def _invented(self, rows: Rows, n: int) -> set[float]:
        """Numbers that the SQL itself put in the result. If they were worked into other values, nothing counts."""
        constants, operands = (
            [it.value for text in texts for it in figures_in(text, self.run.calendar)]
            for texts in (rows.shape.constants, rows.shape.operands)
        )
        worked_in = [
            text for text in (*rows.shape.operands, *rows.shape.constants) if re.fullmatch(r"-?[\d.]+(e\d+)?", text)
        ]
        foreign = [text for text in worked_in if not self._is_known(abs(float(text)))]
        if not rows.tables:
            self.doubts[n] = "it reads no table"
        elif foreign:
            self.doubts[n] = f"the SQL brings in the constant {foreign[0]}"
        return {*constants, *(value for value in operands if value not in CONVERSIONS)}

    def _is_known(self, value: float) -> bool:
        return value in CONVERSIONS or value in self.asked or any(abs(cell.value) == value for cell in self.cells)

    def _calculated(self, calculation: Calculation, n: int) -> Iterator[Cell]:
        sources, is_anchored = list[Cell](), False
        for match in re.finditer(r"([*/]\s*)?(\d*\.?\d+(?:e[-+]?\d+)?)(?=(\s*\*)?)", calculation.expression):
            (operand,) = figures_in(f"{float(match[2]):.{len(match[2].partition('.')[2])}f}", self.run.calendar)
            converts = operand.value == 1 or (bool(match[1] or match[3]) and operand.value in CONVERSIONS)
            held = [it for it in self.cells if it.label and _is_operand(it, operand)]
            if not (held or converts or operand.value in self.asked):
                self.doubts[n] = f"{match[2]} came from no result"
                return
            sources += [] if converts and (match[1] or match[3]) else held
            is_anchored = is_anchored or bool(held)
        if not is_anchored:
            self.doubts[n] = "none of its numbers came from a result"
        elif cut := self._adds_up_a_cut_result(calculation, sources):
            self.doubts[n] = f"it adds up the rows of step {cut}, which are only the first of more"
        else:
            dimensions = {name for cell in sources for name in cell.tags}
            tags = {name: frozenset().union(*(cell.tags.get(name, ()) for cell in sources)) for name in dimensions}
            in_percent = "100" in calculation.expression or any(cell.in_percent for cell in sources)
            yield Cell(n, calculation.expression, calculation.value, tags, in_percent=in_percent, derived=True)

    def _adds_up_a_cut_result(self, calculation: Calculation, sources: list[Cell]) -> int | None:
        for step in self.run.steps:
            if "+" in calculation.expression and isinstance(rows := step.result.data, Rows):
                is_cut = rows.truncated or (rows.total == rows.shape.limit and rows.total not in self.asked)
                if is_cut and sum(cell.step == step.n for cell in sources) >= max(2, len(rows.rows)):
                    return step.n
        return None


def _is_operand(cell: Cell, operand: Figure) -> bool:
    """A fraction may be worked with as its percentage."""
    is_fraction = abs(cell.value) < 1 and not cell.in_percent
    return operand.states(cell.value) or (is_fraction and operand.states(100 * cell.value))


def is_grounded(text: str, run: Run) -> bool:
    """For asides, which cite nothing: each figure is in a result, the question, a year or a name in the catalog."""
    if not (figures := figures_in(text, run.calendar)):
        return True
    ledger = Ledger(run)
    named = [span for span in run.link(text) if span.links or span.period]
    offered = " ".join(name for step in run.steps for name in _offered(step))
    known = ledger.asked | {it.value for it in figures_in(offered, run.calendar)}
    return all(
        it.value in known
        or any(span.start <= it.start and it.end <= span.end for span in named)
        or any(it.states(cell.value, in_percent=cell.in_percent) for cell in ledger.cells)
        for it in figures
    )


def _offered(step: Step) -> list[str]:
    if isinstance(step.result.data, Projects):
        return [f"{it.name} {it.key}" for it in step.result.data.projects]
    return list(step.result.missing.near) if step.result.missing else []
