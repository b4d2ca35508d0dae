"""Checks that the cited queries are about what was asked, and finds the parts of the question that nothing served."""

import re
from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise

from agent.builtin.clause import AGGREGATES, QUANTITIES, RANKS, Setting
from agent.builtin.grammar import split_clauses
from agent.builtin.lookups import asks_definition, suggests_a_rule
from agent.catalog import WORK_ITEMS
from agent.checks.cells import PERIOD, Ledger
from agent.checks.statements import Statement
from agent.language.calendars import Period
from agent.language.lexicon import lexicon
from agent.language.linker import Span
from agent.language.tokens import tidy
from agent.results import Passages, Projects, Rows, Schema, Step
from agent.tools.measures import counts_rows
from agent.wording.templates import Voice
from connectors.outcomes import Gap
from connectors.text import has_han, mentions

ONE_DAY = timedelta(1)


class Coverage:
    def __init__(self, ledger: Ledger, cited: set[int]) -> None:
        self.ledger, self.run = ledger, ledger.run
        self.used = [step for step in self.run.steps if step.n in cited]
        self.queries = {step.n: step.result.data for step in self.used if isinstance(step.result.data, Rows)}
        self.failed = [step for step in self.run.steps if step.result.missing or step.result.gaps]
        self.setting = Setting(self.run.catalog, Voice(self.run.language))
        self.parts = split_clauses(self.run.link(self.run.question))

    def unserved(self) -> list[str]:
        """The parts of the question, in the asker's words, that no step answered and no gap explains."""
        question = tidy(self.run.question)
        parts = [[it for it in part if not it.plays("break")] for part in self.parts if not self._is_served(part)]
        return [question[part[part[0].plays("and") and len(part) > 1].start : part[-1].end] for part in parts]

    def denials(self) -> tuple[Gap, ...]:
        """A metric that is out of reach is a gap whether or not the planner tried it."""
        named = [
            link.name for part in self.parts if self._asks_a_figure(part) for it in part for link in it.linked("metric")
        ]
        return tuple(gap for name in named for gap in self.run.catalog.out_of_reach.get(name, ()))

    def condition_faults(self, statements: list[Statement]) -> Iterator[str]:
        for part in self.parts if self.queries else ():
            if (
                (self._kind(part) is not Rows and len(self.parts) > 1)
                or not self._is_served(part)
                or self._is_closed(part)
            ):
                continue
            for n, span in enumerate(part):
                if (
                    span.period
                    and not span.links
                    and not self._period_is_met(span.period, loosely=_is_qualified(part))
                    and not _is_threshold(part, n)
                ):
                    yield f"The question says {span.text}, but no cited query was limited to {span.period}."
                if self._is_condition(span) and not self._value_is_met(span, _is_negated(part, n)):
                    how = "left out" if _is_negated(part, n) else "was limited to or grouped by"
                    yield f"The question says {span.text}, but no cited query {how} it."
        said = " ".join([self.run.question, *(it.question for it in self.run.history), *(it.text for it in statements)])
        for rows in self.queries.values():
            for column, values in rows.scope.filters.items() if rows.scope else ():
                names = [name for value in values for name in self.run.catalog.glossary.names_for(value)]
                if not any(mentions(said, name) for name in (*names, column)):
                    yield f"The query was limited to {column} {values[0]}, which the answer doesn't say."

    def _is_served(self, part: list[Span]) -> bool:
        kind = self._kind(part)
        if kind is Projects:
            from_items = any(WORK_ITEMS in rows.tables for rows in self.queries.values())
            has_status_column = any(it.linked("column") and it.plays("status") for it in part) and self.queries
            wants_a_name = not any(it.plays("status", "fixing", "detail") or it.linked("project") for it in part)
            return (
                bool(from_items or has_status_column)
                or (wants_a_name and self._looked(Passages))
                or self._looked(Projects, "get_project_status")
            )
        if kind is Passages:
            return (
                self._looked(Passages, "search_documents", "read_document")
                or self._looked(Schema)
                or len(self.parts) == 1
            )
        if kind is not Rows or self._is_closed(part) or self._looked(type(None), "query_metric", "query_tables"):
            return True
        if not self.queries:
            return self._looked(Schema) or (self._looked(Passages) and any(it.is_unknown for it in part))
        if not all(
            self._aggregates(role) for role in ("avg", "median") if any(it.plays(role) and not it.links for it in part)
        ):
            return False
        named = [span for span in part if self._is_measure(span)]
        measures = [span for span in named if not self._counts_rows(span)]
        # Beside another measure, a count's name is only the word for the rows.
        wants_count = any(it.plays("how_many") for it in part) or not any(
            it.plays("how_long", *AGGREGATES) or it.is_unknown for it in part
        )
        return all(
            any(self._computes(rows, span, wants_count) for rows in self.queries.values()) for span in measures or named
        )

    def _aggregates(self, role: str) -> bool:
        signs = ("avg", "mean", "/") if role == "avg" else ("median", "quantile", "percentile")
        calculates = role == "avg" and any(step.call.tool == "calculate" for step in self.used)
        return calculates or any(sign in rows.sql.lower() for rows in self.queries.values() for sign in signs)

    def _is_measure(self, span: Span) -> bool:
        return (
            self.setting.is_measure(span)
            and (span.plays("magnitude") or not span.plays("optional"))
            and not all(it.partial for it in span.links)
        ) or bool(span.linked("table"))

    def _counts_rows(self, span: Span) -> bool:
        metrics = [self.run.catalog.metrics[link.name] for link in span.linked("metric")]
        return all(counts_rows(it.sql) for it in metrics) if metrics else bool(span.linked("table"))

    def _is_closed(self, part: list[Span]) -> bool:
        return any(link.name in self.run.catalog.out_of_reach for span in part for link in span.linked("metric"))

    def _looked(self, data: type, *tools: str) -> bool:
        return any(isinstance(it.result.data, data) for it in self.used) or any(
            it.call.tool in tools for it in self.failed
        )

    def _computes(self, rows: Rows, span: Span, wants_count: bool) -> bool:
        """Whether the query reads what the span names. It can't tell whether free SQL does the right sum with it."""
        if self._counts_rows(span):
            is_count = not rows.scope or "count" in rows.scope.definition.lower()
            return any(link.table in rows.tables for link in span.links) and (is_count or not wants_count)
        for link in (it for it in span.links if it.table in rows.tables):
            words = (
                set(re.findall(r"\w+", self.run.catalog.metrics[link.name].sql.lower()))
                if link.kind == "metric"
                else {link.name}
            )
            if {it.name for it in self.run.catalog.tables[link.table].columns} & words <= rows.columns_used:
                return True
        return False

    def _is_condition(self, span: Span) -> bool:
        links = [it for it in span.linked("value") if not it.partial]
        if (
            not links
            or span.is_grammar
            or span.plays("project")
            or span.number
            or len(span.text) < 2
            or any(it.kind in ("metric", "column", "table", "project") for it in span.links)
        ):
            return False
        tables = {name for rows in self.queries.values() for name in rows.tables}
        is_proper = has_han(span.text) or any(it.value == span.text for it in links)
        return any(it.table in tables or (is_proper and it.table != WORK_ITEMS) for it in links)

    def _value_is_met(self, span: Span, negated: bool) -> bool:
        values = {link.value for link in span.linked("value")}
        others = [
            step for step in self.run.steps if step.n not in self.queries and not isinstance(step.result.data, Rows)
        ]
        if any(
            mentions(str(step.call.arguments), name)
            for step in others
            if _counts(step)
            for name in (*values, span.text)
        ):
            return True
        for n, rows in self.queries.items():
            extent = self.ledger.extents[n]
            kept, left_out = (set().union(*it.values()) for it in (extent.kept, extent.left_out))
            listed = {str(cell) for row in rows.rows for cell in row}
            columns = {link.name for link in span.linked("value")}
            built_in = rows.scope and any(mentions(rows.scope.definition, it) for it in values)
            by_others = bool(columns & (extent.kept.keys() | extent.left_out.keys())) and not values & (
                left_out if not negated else kept
            )
            is_grouped = bool(values & listed) or (
                bool(columns & set(rows.columns)) and not rows.truncated and not columns & extent.kept.keys()
            )
            if built_in or is_grouped or values & (left_out if negated else kept):
                return True
            if negated and (
                (by_others and columns & extent.kept.keys())
                or (values & kept and (len(self.used) > 1 or not rows.scope))
            ):
                return True
        return False

    def _period_is_met(self, period: Period, *, loosely: bool) -> bool:
        if any(step.result.missing and step.result.missing.reason == "period" for step in self.failed):
            return True
        for n in self.queries:
            extent = self.ledger.extents[n]
            wanted = extent.clipped(period)
            labels = {
                Period.parse(it) for cell in self.ledger.cells if cell.step == n for it in cell.tags.get(PERIOD, ())
            }
            queried = labels | {
                extent.clipped(it) for other in self.queries for it in self.ledger.extents[other].periods
            }
            if loosely and any(it.start <= wanted.end + ONE_DAY and wanted.start - ONE_DAY <= it.end for it in queried):
                return True
            inside = [it for it in queried if wanted.start <= it.start and it.end <= wanted.end]
            # To date is as good as the whole, and so are its parts one by one.
            ends = {wanted.end, min(wanted.end, self.run.today)}
            if any(it.start == wanted.start for it in inside) and any(it.end in ends for it in inside):
                return True
        return False

    def _kind(self, part: list[Span]) -> type | None:
        if any(
            span.plays("status", "fixing", "project") or span.linked("project") for span in part
        ) and not self._asks_a_figure(part):
            return Projects
        if asks_definition(part) and not any(span.plays("avg") for span in part):
            return Passages
        if self._asks_a_figure(part):
            return Rows
        return (
            Passages
            if any(map(suggests_a_rule, part))
            and not any(it.plays("how_many", "how_much") or it.linked("value", WORK_ITEMS) for it in part)
            and any(it.is_unknown for it in part)
            and not any(it.period for it in part)
            else None
        )

    def _asks_a_figure(self, part: list[Span]) -> bool:
        measures = any(map(self._is_measure, part))
        cued = any(span.plays(*QUANTITIES, *RANKS, *AGGREGATES, "by", "compare") or span.period for span in part)
        about_words = any(span.plays("why") for span in part) or (
            asks_definition(part) and not any(it.plays("avg") for it in part)
        )
        return (
            measures
            and not about_words
            and (cued or not any(span.is_loose or span.plays("project", "status") for span in part))
        )


def _counts(step: Step) -> bool:
    """Whether the step may be what a value in the question was for."""
    return (
        bool(step.result.missing or step.result.gaps or isinstance(step.result.data, Passages | Projects))
        and step.turn > 0
    )


def _is_negated(part: list[Span], n: int) -> bool:
    def reaches(spans: list[Span], role: str) -> bool:
        skipped = (
            it
            for it in spans
            if not (it.plays("glue", "and", "or", "break") or it.linked("value") or it.linked("column"))
        )
        return bool(found := next(skipped, None)) and found is not None and found.plays(role)

    return reaches(part[:n][::-1], "not") or reaches(part[n + 1 :], "not_after")


def _is_qualified(part: list[Span]) -> bool:
    """Whether a word cuts some period down, as in "mid May" or "the first week of May": then touching it will do."""
    words = [it for it in part if not it.plays("glue")]
    return any(
        span.period and has_han(after.text) and lexicon().cued("parts", after.text) for span, after in pairwise(words)
    ) or any(
        span.period and (lexicon().cued("parts", before.text) or before.plays("not"))
        for before, span in pairwise(words)
    )


def _is_threshold(part: list[Span], n: int) -> bool:
    """Whether a number that looks like a year is an amount, or a date is only a bound: "over 2000", "before May"."""
    return n > 0 and not part[n - 1].plays("glue") and lexicon().cued("bounds", part[n - 1].text)
