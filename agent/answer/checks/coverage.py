"""Finds the parts of the question that no cited step served."""

import re

from agent.answer.checks.cells import Ledger
from agent.catalog.catalog import WORK_ITEMS
from agent.catalog.linker import Link, Span, names_closed_metric, says
from agent.language.tokens import tidy
from agent.language.wording.voice import Voice
from agent.planners.builtin.clause import AGGREGATES, QUANTITIES, RANKS, Setting
from agent.planners.builtin.grammar import split_clauses
from agent.planners.builtin.lookups import asks_definition, suggests_a_rule
from agent.results import Passages, Projects, Rows, Schema
from agent.tools.measures import counts_rows
from connectors.outcomes import Gap, Kind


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
        question, quoted = tidy(self.run.question), []
        for part in (it for it in self.parts if not self._is_served(it)):
            words = [it for it in part if not it.plays("break")] or part
            first = words[1] if words[0].plays("and") and len(words) > 1 else words[0]
            quoted.append(question[first.start : words[-1].end])
        return quoted

    def denials(self) -> tuple[Gap, ...]:
        """A metric that is out of reach is a gap whether or not the planner tried it."""
        spans = [span for part in self.parts if self._asks_a_figure(part) for span in part]
        named = [link.name for span in spans for link in span.linked("metric")]
        return tuple(gap for name in named for gap in self.run.catalog.out_of_reach.get(name, ()))

    def queried_parts(self) -> list[list[Span]]:
        """The parts that the cited queries are taken to answer."""
        parts = [it for it in self.parts if len(self.parts) == 1 or self._kind(it) is Kind.TABLES]
        return [it for it in parts if self.queries and self._is_served(it) and not self._is_closed(it)]

    def _kind(self, part: list[Span]) -> Kind | None:
        """Where its answer should come from, if that can be told."""
        if self._asks_a_figure(part):
            return Kind.TABLES
        if says(part, "status", "fixing", "project") or any(it.linked("project") for it in part):
            return Kind.PROJECTS
        asks_a_rule = any(map(suggests_a_rule, part)) and any(it.is_unknown for it in part)
        has_conditions = any(it.period or it.linked("value", WORK_ITEMS) for it in part)
        may_count = says(part, "how_many", "how_much") or has_conditions
        return Kind.DOCUMENTS if asks_definition(part, averages=False) or (asks_a_rule and not may_count) else None

    def _asks_a_figure(self, part: list[Span]) -> bool:
        if not any(map(self._is_measure, part)) or says(part, "why") or asks_definition(part, averages=False):
            return False
        is_cued = says(part, *QUANTITIES, *RANKS, *AGGREGATES, "by", "compare") or any(it.period for it in part)
        return is_cued or not (says(part, "project", "status") or any(it.is_loose for it in part))

    def _is_served(self, part: list[Span]) -> bool:
        match self._kind(part):
            case Kind.PROJECTS:
                return self._project_is_served(part)
            case Kind.DOCUMENTS:
                looked = self._cites(Passages, Schema) or self._tried("search_documents", "read_document")
                return looked or len(self.parts) == 1
            case Kind.TABLES:
                is_gap = self._is_closed(part) or self._tried("query_metric", "query_tables")
                return is_gap or self._figure_is_served(part)
        return True

    def _project_is_served(self, part: list[Span]) -> bool:
        if self._cites(Projects) or self._tried("get_project_status"):
            return True
        names_status_column = any(it.linked("column") and it.plays("status") for it in part)
        if any(names_status_column or WORK_ITEMS in rows.tables for rows in self.queries.values()):
            return True
        wants_a_name = not (says(part, "status", "fixing", "detail") or any(it.linked("project") for it in part))
        return wants_a_name and self._cites(Passages)

    def _figure_is_served(self, part: list[Span]) -> bool:
        has_unknown = any(it.is_unknown for it in part)
        if not self.queries:
            return self._cites(Schema) or (self._cites(Passages) and has_unknown)
        unlinked = [it for it in part if not it.links]
        if any(says(unlinked, role) and not self._aggregates(role) for role in ("avg", "median")):
            return False
        # Beside another measure, a count's name is only the word for the rows.
        named = [span for span in part if self._is_measure(span)]
        measures = [span for span in named if not self._counts_rows(span)] or named
        wants_count = says(part, "how_many") or not (says(part, "how_long", *AGGREGATES) or has_unknown)
        return all(any(self._computes(rows, it, wants_count) for rows in self.queries.values()) for it in measures)

    def _aggregates(self, role: str) -> bool:
        signs = ("avg", "mean", "/") if role == "avg" else ("median", "quantile", "percentile")
        calculates = role == "avg" and any(step.call.tool == "calculate" for step in self.used)
        return calculates or any(sign in rows.sql.lower() for rows in self.queries.values() for sign in signs)

    def _computes(self, rows: Rows, span: Span, wants_count: bool) -> bool:
        """Whether the query reads what the span names. It can't tell whether free SQL does the right sum with it."""
        links = [link for link in span.links if link.table in rows.tables]
        if self._counts_rows(span):
            is_count = not rows.scope or "count" in rows.scope.definition.lower()
            return bool(links) and (is_count or not wants_count)
        return any(self._columns_behind(link) <= rows.columns_used for link in links)

    def _columns_behind(self, link: Link) -> set[str]:
        catalog = self.run.catalog
        words = re.findall(r"\w+", catalog.metrics[link.name].sql.lower()) if link.kind == "metric" else [link.name]
        return {column.name for column in catalog.tables[link.table].columns if column.name in words}

    def _is_measure(self, span: Span) -> bool:
        if span.linked("table"):
            return True
        is_needed = span.plays("magnitude") or not span.plays("optional")
        return self.setting.is_measure(span) and is_needed and not all(it.partial for it in span.links)

    def _counts_rows(self, span: Span) -> bool:
        metrics = [self.run.catalog.metrics[link.name] for link in span.linked("metric")]
        return all(counts_rows(it.sql) for it in metrics) if metrics else bool(span.linked("table"))

    def _is_closed(self, part: list[Span]) -> bool:
        return names_closed_metric(part, self.run.catalog)

    def _cites(self, *kinds: type) -> bool:
        return any(isinstance(step.result.data, kinds) for step in self.used)

    def _tried(self, *tools: str) -> bool:
        """In vain, so that a gap explains the part."""
        return any(step.call.tool in tools for step in self.failed)
