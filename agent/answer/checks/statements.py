"""Reads a draft into sentences and clauses, with the figures, names and periods that each holds."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import pairwise

from agent.answer.checks.cells import PERIOD, PROJECT, Cell, Ledger
from agent.answer.checks.figures import MARKER, Figure, cited_steps, figures_in
from agent.catalog.linker import Link, Linker, Span
from agent.language.calendars import Period
from agent.language.lexicon import lexicon
from agent.language.periods import find_periods
from agent.language.tokens import key, tidy
from agent.results import Rows, documents_in, projects_in
from agent.run import Run
from agent.tools.measures import counts_rows
from connectors.text import Glossary

ITEM = "(item)"
MEASURE = "(measure)"
FEW_VALUES = 50
SENTENCE = re.compile(
    r"(?:^ *\d\d?\. )?.+?(?:(?:[。!?！？]|\.(?=\s|$|\[))(?:[”」\"')]|\s*\[[\d, ]+\])*|$)", re.MULTILINE
)
_QUOTED = re.compile(r"“[^“]*”|「[^\n]*」|\"[^\"]*\"")


@dataclass(frozen=True)
class Name:
    """A mention of something that a figure can belong to."""

    span: Span
    dimension: str
    values: frozenset[str]

    def is_of(self, cell: Cell) -> bool:
        return not self.values.isdisjoint(cell.tags.get(self.dimension, ()))


@dataclass
class Statement:
    """One sentence. Offsets are into the whole draft."""

    text: str
    start: int
    spans: list[Span]
    figures: list[Figure]
    names: list[Name]
    cites: list[int]  # by its own markers, or else by the next ones
    before: list["Statement"] = field(default_factory=list)  # what it may leave unsaid: its paragraph, its heading
    header: "Statement | None" = None  # the first row of the table that it is a row of

    @cached_property
    def _clause_starts(self) -> list[int]:
        return sorted(span.start for span in self.spans if _divides(span))

    @cached_property
    def _roles(self) -> set[str]:
        return {role for span in self.spans for role in span.roles}

    @cached_property
    def _names_by_clause(self) -> dict[int, list[Name]]:
        clauses: dict[int, list[Name]] = {}
        for name in self.names:
            clauses.setdefault(self.clause_at(name.span.start), []).append(name)
        return clauses

    def clause_at(self, position: int) -> int:
        return bisect_right(self._clause_starts, position)

    def named(self, dimension: str, clause: int | None = None) -> list[Name]:
        return [it for it in (self.names if clause is None else self.in_clause(clause)) if it.dimension == dimension]

    def says(self, *roles: str) -> bool:
        return not self._roles.isdisjoint(roles)

    def figures_in(self, clause: int) -> list[Figure]:
        return [it for it in self.figures if self.clause_at(it.start) == clause]

    def stands_for(self, dimension: str, clause: int) -> bool:
        """Whether a later clause speaks of some value of the column without naming it."""
        spans = [it for it in self.spans if self.clause_at(it.start) == clause]
        return clause > 0 and any(link.name == dimension for it in spans for link in it.linked("column"))

    def heading_of(self, position: int) -> str:
        """The heading of the table column that the position is in."""
        return "".join(self.header.text.split("|")[self._column(position) :][:1]) if self.header else ""

    def names_above(self, position: int, dimension: str) -> list[Name]:
        if (header := self.header) is None:
            return []
        return [it for it in header.named(dimension) if header._column(it.span.start) == self._column(position)]

    def _column(self, position: int) -> int:
        return self.text[: position - self.start].count("|")

    def beside(self, figure: Figure) -> list[Name]:
        return self.in_clause(self.clause_at(figure.start))

    def in_clause(self, clause: int) -> list[Name]:
        return self._names_by_clause.get(clause, [])


def read_statements(draft: str, ledger: Ledger, linker: Linker) -> list[Statement]:
    """Words quoted from a passage are the document's claim and not ours, so only their figures are read."""
    text = tidy(draft)
    plain = re.sub(r"[*`]", " ", MARKER.sub(lambda it: " " * len(it[0]), text))
    ours = _QUOTED.sub(lambda it: " " * len(it[0]) if _is_quotation(it[0], ledger) else it[0], plain)
    figures = figures_in(plain, ledger.run.calendar)
    statements: list[Statement] = []
    for match in SENTENCE.finditer(text):
        start, end = match.span()
        held = [it for it in figures if start <= it.start < end]
        spans = [_placed(it, start) for it in linker.link(ours[start:end], ledger.run.calendar)]
        named = [it for before, it in pairwise([None, *spans]) if it and _holds_no_figure(it, before, text, ledger)]
        name_ends = {position: span.end for span in named for position in range(span.start, span.end)}
        held = [it for it in held if it.end > name_ends.get(it.start, 0)]
        in_figures = {position for figure in held for position in range(figure.start, figure.end)}
        spans = [it for it in spans if it.start not in in_figures]
        cites = cited_steps(match[0]) or cited_steps(found[0] if (found := MARKER.search(text, end)) else "")
        statement = Statement(match[0], start, spans, held, list(_names(spans, ledger)), cites)
        if statements:
            _follow(statement, statements[-1], text)
        statement.figures = [it for it in held if not _is_a_place(it, statement, statements)]
        statements.append(statement)
    return statements


def _follow(statement: Statement, last: Statement, text: str) -> None:
    """Ties a sentence to what it may lean on: its table's first row, and its paragraph or heading."""
    same_line = "\n" not in text[last.start : statement.start + 1]
    leads = same_line or last.text.rstrip(" *").endswith(":") or not last.figures
    statement.header = (last.header or last) if "|" in last.text and "|" in statement.text else None
    statement.before = [last, *last.before] if leads else [it for it in last.before if not it.figures]


def readings(span: Span, ledger: Ledger) -> set[Period]:
    """The periods that a mention can mean: "in March" is March of any year that the results are about."""
    if not span.period:
        return set()
    queried = [period for it in ledger.extents.values() for period in it.periods or [it.covers]]
    years = {day.year for period in queried for day in (period.start, period.end)}
    calendars = [replace(ledger.run.calendar, year=year) for year in years if 1900 < year < 2100]
    others = [found[0].period for it in calendars if len(found := find_periods(span.text, it)) == 1]
    return {span.period, *others}


def _is_a_place(figure: Figure, statement: Statement, earlier: list[Statement]) -> bool:
    """Whether it only numbers a row of a table."""
    if not (heading := statement.heading_of(figure.start).strip()):
        return False
    # Ties may share a number, but none runs ahead of its row.
    rows_above = sum(it.header is statement.header for it in earlier)
    heads_places = heading == "#" or lexicon().cued("places", heading)
    return figure.text.isdecimal() and figure.value <= rows_above and heads_places


def _placed(span: Span, offset: int) -> Span:
    """At its place in the draft, and with what it claims among its roles."""
    roles, links = span.roles, span.links
    if claims := span.linked("term"):
        roles, links = roles | {link.name for link in claims}, tuple(link for link in links if link.kind != "term")
    return Span(span.text, span.start + offset, span.end + offset, roles, links, span.period, span.number)


def _divides(span: Span) -> bool:
    pauses = span.plays("break") and span.text != ":"
    return pauses or span.plays("and", "or", "than", "compare", "contrast", "above", "below")


def _holds_no_figure(span: Span, before: Span | None, text: str, ledger: Ledger) -> bool:
    """A number that is part of a name or a date, or says how many leaders, is no figure."""
    if (span.links or span.plays("highest")) and not span.text.replace(",", "").replace(".", "").isdecimal():
        return True
    if span.links and text[: span.start].endswith("#"):
        return True
    if span.period:
        return not span.number or not any(cell.label and cell.value == span.number for cell in ledger.cells)
    if not (span.number and before):
        return False
    return before.plays("highest", "lowest") and before.text.lower() in lexicon().phrases["leaders"]


def _is_quotation(quoted: str, ledger: Ledger) -> bool:
    words = set(key(quoted))
    texts = (" ".join([it.title, *(p.text for p in it.passages)]) for it in documents_in(*ledger.run.steps))
    return len(words) > 3 and any(words <= set(key(text)) for text in texts)


def results_linker(ledger: Ledger) -> Linker:
    glossary = ledger.run.sources.glossary
    return Linker(_phrases(ledger), glossary, also=_claims(glossary))


@lru_cache(maxsize=8)
def _claims(glossary: Glossary) -> Linker:
    phrases = ((phrase, Link("term", claim)) for claim, phrases in lexicon().claims.items() for phrase in phrases)
    return Linker(phrases, glossary)


def _phrases(ledger: Ledger) -> Iterator[tuple[str, Link]]:
    """The labels of the results, and their siblings in the catalog."""
    run = ledger.run
    tagged = (*(cell.tags for cell in ledger.cells), *ledger.listed.values())
    labels = {(name, value) for tags in tagged for name, values in tags.items() for value in values}
    dimensions = {name for name, _ in labels}
    yield from ((name, Link("column", name)) for name in dimensions - {PERIOD, PROJECT})
    labels |= set(_siblings(dimensions, run))
    labels |= {(ITEM, text) for it in documents_in(*run.steps) for text in (it.title, it.document)}
    for project in projects_in(*run.steps):
        labels |= {(PROJECT, name) for name in run.catalog.projects}
        labels |= {(ITEM, text) for item in (*project.overdue, *project.blocked) for text in (item.name, item.key)}
        yield project.key, Link("value", PROJECT, value=project.name)
    yield from ((value, Link("value", name, value=value)) for name, value in labels if name != PERIOD)
    yield from _measure_phrases(ledger)


def _siblings(dimensions: set[str], run: Run) -> Iterator[tuple[str, str]]:
    """Columns and values that a draft might name in place of a result's own."""
    queried = {name for step in run.steps if isinstance(step.result.data, Rows) for name in step.result.data.tables}
    for table in run.catalog.tables.values():
        for column in table.columns:
            reasons = (table.name in queried, column.name in dimensions, column.distinct <= FEW_VALUES)
            if sum(reasons) >= 2:
                yield from ((column.name, value) for value in column.values)


def _measure_phrases(ledger: Ledger) -> Iterator[tuple[str, Link]]:
    measures = {cell.measure for cell in ledger.cells if cell.measure}
    for measure in measures if len(measures) > 1 else ():
        metric = ledger.run.catalog.metrics.get(measure)
        if metric and counts_rows(metric.sql):
            continue  # its name is also the everyday word for the rows
        names = [measure, *(metric.synonyms if metric else ())]
        if (column := measure.rpartition(".")[2].rstrip(")")) and sum(column in it for it in measures) == 1:
            names.append(column)
        # Two aggregates of one column differ only by a word such as "median".
        for role, alike in (("avg", ()), ("median", ()), ("max", ("highest",)), ("min", ("lowest",))):
            if not metric and lexicon().cued(role, measure):
                names += [phrase for it in (role, *alike) for phrase in lexicon().phrases[it]]
        yield from ((name, Link("value", MEASURE, value=measure)) for name in names)


def _names(spans: list[Span], ledger: Ledger) -> Iterator[Name]:
    periods = {value for cell in ledger.cells for value in cell.tags.get(PERIOD, ())}
    for span in (it for it in spans if it.links or it.period):
        links = [it for it in span.linked("value") if not span.plays("glue", "filler") or it.value == span.text]
        for dimension in dict.fromkeys(link.name for link in links):
            yield Name(span, dimension, frozenset(link.value for link in links if link.name == dimension))
        meant = {str(extent.clipped(it)) for it in readings(span, ledger) for extent in ledger.extents.values()}
        if meant & periods:
            yield Name(span, PERIOD, frozenset(meant & periods))
