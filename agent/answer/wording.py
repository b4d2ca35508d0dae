"""Words results exactly as they came back: the built-in planner's answers, and what is shown in place of a draft."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agent.answer.cells import Cell, Row, listed_items, rows_of
from agent.answer.draft import Block
from agent.language.figures import amounts_in, written
from agent.language.wording.voice import Text, Voice, as_pieces, marker, sentence
from agent.query.plan import Declared, Field
from agent.results import Calculation, Passages, Projects, Rollup, Rows, Standouts, Step
from agent.run import Run
from agent.tools.grounding import without_links
from agent.tools.layout import layout_of
from audit.trail.records import Part, Piece, Shown
from connectors.documents.model import Document

RANKED_ROWS = 10  # shown under the one that leads
CHART_ROWS = 60


@dataclass(frozen=True)
class Wording:
    run: Run

    @property
    def say(self) -> Voice:
        return self.run.say

    def line(self, template: str, cited: Step | Row, /, *values: Text, **named: object) -> Part:
        mark = marker(cited.n) if isinstance(cited, Step) else marker(cited.step.n, cited.n)
        first, *rest = self.say.pieces(template, *values, step=mark, **named)
        return Part([first if first.step else Piece(sentence(first.text)), *rest])

    def of(self, step: Step) -> list[Block]:
        match step.result.data:
            case Rows() as rows:
                return self.result(step, rows)
            case Projects():
                return [line for row in rows_of(step, self.say) for line in self.project(row)]
            case Calculation():
                return [self.line("calculation", step, value=rows_of(step, self.say)[0].cells[0].piece())]
            case Passages(documents=[best, *_]) if best.passages:
                # The document is named and not quoted: nobody has judged that it answers the question.
                return [self.line("consulted", self.passage(step, best), self.document(best))]
        return []

    def result(self, step: Step, rows: Rows, meaning: str = "") -> list[Block]:
        """One figure is a sentence, and more are a table."""
        meaning = meaning or rows.meaning
        if isinstance(rows, Standouts):
            said: list[Block] = [self._standout(it, rows.scope) for it in rows_of(step, self.say)]
            return said or [self.line("nothing_unusual", step, scope=self.say.aside(rows.scope))]
        if not rows.rows:
            return [self.line("no_rows", step, meaning=meaning)]
        if len(rows.rows) == len(rows.headings) == 1:
            (cell,) = rows_of(step, self.say)[0].cells
            what = meaning if rows.query else self.say("header_of", meaning, cell.heading.title)
            return [self.line("figure", step, meaning=what, value=self.cell(cell))]
        return [self.table(step, rows, meaning=meaning)]

    def table(
        self, step: Step, data: Rows, most: int | None = None, meaning: str = "", columns: Sequence[str] = ()
    ) -> Shown:
        rows = rows_of(step, self.say)[:most]
        kept = [n for n, it in enumerate(data.columns) if it in columns or not columns]
        values = [[row.values[n] for n in kept] for row in rows]
        cells = [[self.cell(row.cells[n]).text for n in kept] for row in rows]
        headers, left = [data.headings[n].title for n in kept], data.total - len(rows)
        more = self.say("more_rows", shown=written(len(rows)), total=written(data.total)) if left else ""
        layout = layout_of(data, kept, self.run)
        return Shown(
            step.n, meaning or data.meaning, data.sql, tuple(columns or data.columns), headers, values, cells,
            data.total, more, _chart(data, rows), data.headings[-1].style.unit, layout,
        )  # fmt: skip

    def ranking(
        self, step: Step, data: Rows, leaders: Sequence[Row], labels: int, *, combined: bool = True
    ) -> list[Block]:
        """The first `labels` cells of a row name it."""
        assert data.query and data.query.sort is not None
        say, query, sort = self.say, data.query, data.query.sort
        words = self.run.words.about(query)
        meaning, figures = words.query(query, combined=combined), [row.cells[sort] for row in leaders]
        if figures[0].value != figures[-1].value:
            top = self.table(step, data, leaders[-1].n, meaning)
            return [replace(top, layout=top.layout and replace(top.layout, top=leaders[-1].n))]
        formula = [*query.sources[0].groups, *(it.formula for it in query.measures)][sort]
        is_named = data.columns[sort].isidentifier() and not isinstance(formula, Declared | Field)
        measure = data.headings[sort].title if is_named else words.value(formula, combined=combined)
        names = say.chain(say.chain(map(self.cell, row.cells[:labels]), "space") for row in leaders[:RANKED_ROWS])
        names += as_pieces(say("comma") + say("and_more", len(leaders))) if len(leaders) > RANKED_ROWS else ()
        said = self.line(
            query.order + "_tie" * (len(leaders) > 1), step, names=names, measure=measure, value=figures[0].piece()
        )
        return [said, self.table(step, data, RANKED_ROWS, meaning)]

    def _standout(self, row: Row, scope: str) -> Part:
        say, (metric, by, segment, period, value, expected, _) = self.say, row.cells
        where = say.chain(
            [scope, say.pieces("test_in", column=by.value, values=self.cell(segment)) if by.value else ""]
        )
        what = [metric.piece(), *(say.pieces("aside", where) if where else ())]
        figures = {"period": period.piece(), "value": value.piece(), "expected": expected.piece()}
        return self.line(
            "unusually_high" if value.value > expected.value else "unusually_low", row.step, what=what, **figures
        )

    def cell(self, cell: Cell) -> Piece:
        if isinstance(cell.value, Rollup):
            return cell.piece(self.say(f"rollup_{cell.value.name.lower()}"))
        if cell.value is None or isinstance(cell.value, bool):
            return cell.piece(self.say({None: "blank", True: "yes", False: "no"}[cell.value]))
        return cell.piece(self.run.words.label(cell.value) if isinstance(cell.value, str) else None)

    def project(self, row: Row) -> list[Part]:
        say, project, step = self.say, row.project, row.step
        assert project
        cells = {it.heading.name: it.piece() for it in row.cells}
        name = [cells["name"], *as_pieces(say.aside(project.key))]
        head = self.line(
            "project" if project.status else "project_without_status", step, name=name, status=cells["status"]
        )
        details: list[Text] = (
            [say.pieces("progress", done=cells["done"], total=cells["total"])] if project.total else []
        )
        details += [say.pieces(it, cells[it]) for it in ("owner", "due", "updated") if getattr(project, it)]
        details += [say("no_owner")] if project.status and not project.owner else []
        rest = self.line("details", step, say.chain(details, "semicolon")).pieces if details else []
        lines = [Part(say.chain([head.pieces, rest], "space"))]
        lines += [
            self.line(it, step, listed_items(items, say))
            for it in ("overdue", "blocked")
            if (items := getattr(project, it))
        ]
        return [*lines, self.line("none_late", step)] if project.done < project.total and len(lines) == 1 else lines

    def quotation(self, text: str, row: Row, *, is_placed: bool = True) -> Part:
        """`is_placed`: it is all from this passage, so its section and page are given."""
        say, (_, section, page, title, _, date) = self.say, row.values
        where = [title, *([section, say("page", page) if page else ""] if is_placed else []), date or ""]
        where += [say("by_ocr")] if row.passage and row.passage.ocr else []
        text, pieces, done = without_links(text), [], 0
        for it in amounts_in(text, self.run.calendar):
            pieces += [
                Piece(text[done : it.start]),
                Piece(text[it.start : it.end], row.step.n, row.n, "text", it.value),
            ]
            done = it.end
        opening, _, closing = say("quoted", "\0").partition("\0")
        source = say.pieces("passage", where=say.join(dict.fromkeys(where)), step=marker(row.step.n, row.n))
        return Part([Piece(opening), *pieces, Piece(text[done:] + closing), *source])

    def passage(self, step: Step, document: Document, text: str = "") -> Row:
        """The document's passage that holds the text, or else its first."""
        own = [it for it in rows_of(step, self.say) if it.document is document]
        return next((it for it in own if text in it.values[0]), own[0])

    def document(self, document: Document) -> str:
        return self.say("quoted", document.title) + self.say.aside(document.document, str(document.date or ""))


def _chart(data: Rows, rows: list[Row]) -> Literal["", "bar", "line"]:
    """For one figure by one or more labels."""
    is_series = len(data.headings) > 1 and all(it.is_label for row in rows for it in row.cells[:-1])
    if not (is_series and 1 < len(rows) <= CHART_ROWS and all(row.cells[-1].is_figure for row in rows)):
        return ""
    return "line" if data.query and data.query.sort is None and data.query.grains else "bar"
