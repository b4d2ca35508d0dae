"""Pursues a change: says where it lies, then what the documents of that time say of that, and any project on it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from agent.answer.cells import Cell, Row, rows_of
from agent.answer.draft import Block
from agent.language.figures import written
from agent.language.wording.voice import sentence
from agent.planners.builtin.goals import Explain
from agent.planners.builtin.passages.causes import Account, Limit, Names, accounts_of
from agent.planners.builtin.passages.names import projects_for
from agent.planners.builtin.policies.pursuit import MAX_LEADS, Finding, Pursuit
from agent.planners.builtin.policies.tracking import Tracking
from agent.query.plan import Constant, Declared, Field, Query, Test, fields_in
from agent.results import Call, Explanation, Rows, Step, documents_in
from audit.trail.records import Part, Piece, Shown
from connectors.outcomes import Kind


class Explaining(Pursuit):
    def pursue(self, goal: Explain) -> Finding:
        step = self.look("explain_change", **goal.arguments)
        data = step.result.data
        if not (isinstance(data, Rows) and data.query and data.explanation):
            return self.shortfall(step)
        found, rows = data.explanation, rows_of(step, self.say)
        headline = self._headline(rows[0], data.query)
        verdict = Part([Piece(sentence(found.said))])
        if found.verdict == "denied":
            return Finding((verdict, headline))
        blocks: list[Block] = [headline, *[verdict] * bool(found.said)]
        if found.verdict != "unsplit":
            blocks += [*self._segments(rows, found), self._table(step, data)]
        if found.verdict == "uncertain" and not found.leaders:
            return Finding(tuple(blocks))
        return Finding(tuple(blocks)) + self._beyond_the_figures(_segment_in(rows, found), data.query)

    def _headline(self, whole: Row, query: Query) -> Part:
        now, change, words = _figure(whole), _cell(whole, "change"), self.run.words
        size = [self._amount(change)]
        if (growth := whole.cell("change_pct")) and growth.value and not now.heading.style.percent:
            size = self.say.pieces("change_or", size, growth.piece(written(abs(growth.value), growth.heading.style)))
        return self.wording.line(
            "change_rose" if change.value > 0 else "change_fell" if change.value else "change_level",
            whole.step,
            measure=now.heading.title,
            before=_cell(whole, "previous").piece(),
            now=now.piece(),
            change=size,
            scope=words.scope(query),
        )

    def _segments(self, rows: list[Row], found: Explanation) -> Iterator[Part]:
        for n in found.leaders:
            yield self._segment(rows[n - 1], 0, "change_largest" if found.verdict == "uncertain" else "")
            if found.inside and n == found.leaders[0]:
                yield self._segment(rows[found.inside - 1], 1, "change_inside")
        if whole := rows[0] if rows[0].cell("mix") else None:
            parts = {it: self._amount(_cell(whole, it), signed=True) for it in ("mix", "within")}
            yield self.wording.line("change_mix", whole.step, column=whole.headings[0].title, **parts)

    def _segment(self, row: Row, level: int, opening: str) -> Part:
        say, label, share = self.say, row.cells[level], _cell(row, "share_of_change")
        name = say.pieces("change_segment", column=label.heading.title, value=self.wording.cell(label))
        said = say.pieces("change_accounts" + "_all" * (share.value > 1.005), segment=name, share=share.piece())
        said = say.pieces(opening, said) if opening else said
        before, now, size = _cell(row, "previous"), _figure(row), _cell(row, "share_before")
        if not (mix := row.cell("mix")):
            template = "change_of_sized" if size.value else "change_of_total"
            return self.wording.line(
                template, row.step, said, size=size.piece(), before=before.piece(), now=now.piece()
            )
        if before.is_figure and now.is_figure and abs(mix.value) < abs(_cell(row, "within").value):
            return self.wording.line("change_of_within", row.step, said, before=before.piece(), now=now.piece())
        weight, figure = _cell(row, "share_now").piece(), (now if now.is_figure else before).piece()
        return self.wording.line("change_of_mix", row.step, said, before=size.piece(), now=weight, figure=figure)

    def _table(self, step: Step, data: Rows) -> Shown:
        """Narrow enough for a terminal. The sentences give the other columns where they matter."""
        left_out = {"change_pct", "share_before", "share_now", *["change"] * ("mix" in data.columns)}
        return self.wording.table(step, data, columns=[it for it in data.columns if it not in left_out])

    def _amount(self, cell: Cell, *, signed: bool = False) -> Piece:
        size = written(abs(cell.value), cell.heading.style)
        size = self.say("points", size.removesuffix("%")) if size.endswith("%") else size
        return cell.piece(("-" if cell.value < 0 else "+") * (signed and bool(cell.value)) + size)

    def _beyond_the_figures(self, segment: list[str], query: Query) -> Finding:
        """The segment's values come first, and then those that the question itself is about."""
        values = [*segment, *(each[0] for each in query.listed().values() if len(each) == 1)]
        subjects = [tuple(self.run.catalog.glossary.names_for(it)) for it in values]
        limits = list(self._limits(query))
        tracked = [] if limits else segment  # a project that only mentions the segment may be for what was left out
        if not self.run.sources.readable(Kind.DOCUMENTS):
            return self._mentioning(tracked)
        assert query.period
        measure = self._names_of(query)
        # A search wants most of its words, and a document may call the measure by another name or by none.
        alone = dict.fromkeys([*values[:1], *values[len(segment) :][:1]])
        for words in [f"{' '.join(values)} {measure[0]}", *alone] if values else measure[:MAX_LEADS]:
            search = self.look("search_documents", query=words)
            accounts = accounts_of(subjects, measure, query.period, documents_in(search), self.run.calendar, limits)
            if accounts or search.result.gaps:
                break
        if not accounts:
            return self._unaccounted(
                search, values or [self.say.local(self.run.catalog.glossary, *measure)]
            ) + self._mentioning(tracked)
        quotes = [
            self.wording.quotation(it.text, self.wording.passage(search, it.document, it.passage.text))
            for it in accounts
        ]
        found = Finding((Part(self.say.pieces("change_documents")), *quotes))
        return found + (self._projects_in(accounts, subjects or [measure], limits) or self._mentioning(tracked))

    def _limits(self, query: Query) -> Iterator[Limit]:
        def names(values: Iterable[str]) -> Names:
            return tuple(name for it in values if len(it) > 1 for name in self.run.catalog.glossary.names_for(it))

        for test in query.sources[0].where:
            if isinstance(test, Test) and test.operator == "in" and isinstance(test.subject, Field):
                listed = [str(it.value) for it in test.operands if isinstance(it, Constant)]
                folded = set(map(str.casefold, listed))
                others = [it for it in test.subject.column.values if it.casefold() not in folded]
                yield Limit(names(others), names(listed)) if test.negated else Limit(names(listed), names(others))

    def _unaccounted(self, search: Step, subjects: Sequence[str]) -> Finding:
        if not search.result.reached:  # the gaps say why
            return Finding()
        subject = self.say.join(self.say("quoted", self.run.words.name(it)) for it in subjects)
        said = self.say.pieces("change_no_documents", sources=self.say.join(search.result.reached), subject=subject)
        return Finding((Part(said),))

    def _projects_in(self, accounts: list[Account], subjects: list[Names], limits: list[Limit]) -> Finding | None:
        """Only those that a quoted passage names: the same place may have other projects for other troubles."""
        quoted = [replace(it.document, passages=(it.passage,)) for it in accounts]
        rivals = [name for it in limits for name in it.left_out]
        leads = projects_for([name for it in subjects for name in it], rivals, quoted, self.run.catalog.projects)
        if not leads or not any(Kind.PROJECTS in it.kinds for it in self.run.sources.listed.values()):
            return None
        steps = self.observed(*(Call("get_project_status", {"name": it.name}) for it in leads[:MAX_LEADS]))
        lines = tuple(line for it in steps if it.is_evidence for line in self.wording.of(it))
        return Finding(lines, tuple(it.result.missing for it in steps if it.result.missing))

    def _mentioning(self, segment: list[str]) -> Finding:
        if not segment or not self.run.sources.readable(Kind.PROJECTS):
            return Finding()
        step = self.look("get_project_status", about=segment[0])
        return Tracking(self.run).mentioning(step, segment[0]) if step.result.data else Finding()

    def _names_of(self, query: Query) -> Names:
        formula, catalog = query.measures[0].formula, self.run.catalog
        if isinstance(formula, Declared):
            names = [formula.name, *catalog.metrics[formula.name].synonyms]
        else:
            names = [it.column.name for it in fields_in(formula)] or [query.sources[0].table]
        return tuple(dict.fromkeys(it.replace("_", " ") for name in names for it in catalog.glossary.names_for(name)))


def _segment_in(rows: list[Row], found: Explanation) -> list[str]:
    if not found.leaders:
        return []
    labels = rows[found.inside - 1].values[:2] if found.inside else rows[found.leaders[0] - 1].values[:1]
    return [it for it in labels if isinstance(it, str) and len(it) > 1]


def _figure(row: Row) -> Cell:
    return next(it for it in row.cells if it.heading.role == "figure")


def _cell(row: Row, name: str) -> Cell:
    return next(it for it in row.cells if it.heading.name == name)
