"""Arranges a recorded answer for the page. It works from the trail's typed records, and reads nothing out of prose."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any

from agent.answer.answer import laid_out
from agent.answer.checks.filling import READING
from agent.language.figures import is_number
from agent.language.wording.voice import Voice, sentence
from agent.results import Rollup
from asktrail.exports.export import language_of_answer
from asktrail.exports.tables import exported_steps
from asktrail.review.cells import Cell
from asktrail.review.story import Step, Story
from asktrail.stewards.verifying import steps_behind
from audit.trail.records import Cited, Part, Piece, Shown, Stopped

HEADLINE_CHARS = 200
_SOUGHT = ("query", "name", "about", "document", "table")  # the arguments that say what a lookup was for


@dataclass(frozen=True)
class Entry:
    """One cell of a table that the answer shows."""

    text: str
    order: Any  # what a sort goes by; none if it is blank
    figure: Piece | None = None
    cell: Cell | None = None  # none for a row that the trail doesn't hold


@dataclass(frozen=True)
class Table:
    n: int  # its place among the answer's results, from 1
    shown: Shown
    rows: list[list[Entry]]
    totals: list[list[Entry]]  # they stay below the others, however those are sorted

    @cached_property
    def figure_columns(self) -> set[int]:
        return {n for row in self.rows for n, it in enumerate(row) if it.figure}


@dataclass(frozen=True)
class AnswerView:
    story: Story

    @property
    def stop(self) -> Stopped:
        return self.story.stop or Stopped()

    @property
    def language_tag(self) -> str:
        """An answer is in the language of its question, whatever that of the page."""
        return "zh-Hant" if language_of_answer(self.story) == "zh" else "en"

    @cached_property
    def blocks(self) -> list[tuple[Part, Table | None]]:
        """The findings in order. What each query measured has a place of its own."""
        lines = [(part, shown) for part, shown in laid_out(self.stop.parts, self.stop.results) if not part.basis]
        tables = (self._table(n, it) for n, it in enumerate(self.stop.results, 1))
        return [(_with_fewer_markers(_without_dagger(part)), next(tables) if shown else None) for part, shown in lines]

    @property
    def headline(self) -> Part | None:
        """The opening line, to be set large. Not one from a document that only leads up to a figure or a project."""
        if not self.blocks or self.offers or self.lone_figure:
            return None
        first, from_data = self.blocks[0][0], {it.n for it in self.cited_steps if not it.seen.result.documents}
        is_finding = not from_data or any(it.step in from_data for it in first.pieces)
        return first if is_finding and not first.reading and len(first.text) <= HEADLINE_CHARS else None

    @cached_property
    def lone_figure(self) -> Piece | None:
        """When the whole answer is one checked sentence with one figure from a table."""
        if self.stop.status != "answered" or len(self.blocks) != 1 or self.blocks[0][0].reading:
            return None
        figures = [it for it in self.blocks[0][0].pieces if it.value is not None]
        step = self.story.steps.get(figures[0].step) if len(figures) == 1 else None
        return figures[0] if step and [len(row) for row in step.groups] == [1] and step.seen.result.meaning else None

    @property
    def is_verified(self) -> bool:
        return any(it.kind == "verified" for it in self.stop.memories)

    @property
    def can_be_verified(self) -> bool:
        return self.stop.status == "answered" and bool(steps_behind(self.story)) and not self.is_verified

    @property
    def can_be_exported(self) -> bool:
        return bool(exported_steps(self.story))

    @property
    def offers(self) -> list[str]:
        return [it.offers for it in self.stop.parts if it.offers]

    @property
    def shortfalls(self) -> list[tuple[str, list[str]]]:
        """By kind. A run of an older release doesn't say which kind each is."""
        texts, kinds = self.stop.shortfalls, self.stop.shortfall_kinds
        named = zip(kinds if len(kinds) == len(texts) else ["gap"] * len(texts), texts, strict=True)
        return [(kind, [text for _, text in its]) for kind, its in groupby(named, lambda it: it[0])]

    @property
    def cited_steps(self) -> list[Step]:
        cited = {piece.step for part in self.stop.parts for piece in part.pieces}
        return [step for n, step in self.story.steps.items() if n in cited]

    @property
    def readings(self) -> list[str]:
        """What each query that the answer rests on measured."""
        return list(dict.fromkeys(filter(None, (it.seen.result.meaning for it in self.cited_steps))))

    @property
    def remarks(self) -> list[str]:
        """Less the footnote on a model's reading, which the page marks where it stands."""
        footnote = Voice(language_of_answer(self.story))("reading")
        return [it for it in self.stop.remarks if it != footnote]

    @property
    def sources(self) -> list[Cited]:
        return list({(it.source, it.location): it for it in self.stop.sources}.values())

    def title_of(self, table: Table) -> str:
        """For a table that opens the answer, where the query in words gives a formula and not the figure's name."""
        shown, say = table.shown, Voice(language_of_answer(self.story), __package__)
        named = list(zip(shown.layout.columns if shown.layout else (), shown.headers, strict=False))
        figures = [name for it, name in named if it.role == "figure"]
        labels = [name for it, name in named if it.role in ("label", "period")]
        if not labels or all(it.casefold() in shown.meaning.casefold() for it in figures):
            return ""
        return sentence(say("figures_by", figures=say.join(figures, "and"), labels=say.join(labels, "and")))

    def _table(self, n: int, shown: Shown) -> Table:
        rows, totals = list[list[Entry]](), list[list[Entry]]()
        for at, values in enumerate(shown.rows):
            entries = [self._entry(shown, at, column) for column in range(len(values))]
            (totals if values and values[0] in tuple(Rollup) else rows).append(entries)
        return Table(n, shown, rows, sorted(totals, key=lambda row: row[0].order == Rollup.ALL))

    def _entry(self, shown: Shown, row: int, column: int) -> Entry:
        value, text = shown.rows[row][column], shown.cells[row][column]
        step = self.story.steps.get(shown.step)
        labels = step.seen.result.columns[: step.labels or 0] if step else ()
        if not is_number(value) or shown.columns[column] in labels:
            return Entry(text, value if is_number(value) or value is None or value in tuple(Rollup) else text)
        figure = Piece(text, shown.step, row + 1, shown.columns[column], value)
        return Entry(text, value, figure, self.story.cell_shown(shown, row, column))


def _without_dagger(part: Part) -> Part:
    if not (part.reading and part.pieces):
        return part
    *pieces, last = part.pieces
    return replace(part, pieces=[*pieces, replace(last, text=last.text.removesuffix(READING))])


def _with_fewer_markers(part: Part) -> Part:
    """A step needs no marker in a line where one of its figures already leads to it."""
    reached, kept = {it.step for it in part.pieces if it.value is not None}, list[Piece]()
    for piece in part.pieces:
        if piece.column or piece.row or piece.step not in reached:
            kept.append(piece)
        elif kept:
            kept[-1] = replace(kept[-1], text=kept[-1].text.rstrip())
    return replace(part, pieces=kept)


def subject_of(step: Step) -> str:
    """What a step looked for: the query in words, the words that it searched by, or the sources that it needed."""
    result, arguments = step.seen.result, step.call.arguments
    sought = (it for name in _SOUGHT if isinstance(it := arguments.get(name), str))
    unchecked = ", ".join(dict.fromkeys(it.source for it in result.could_not_check))
    return result.meaning or result.expression or next(filter(None, sought), unchecked)[:200]
