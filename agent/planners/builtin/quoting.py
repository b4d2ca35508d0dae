"""Pursues what a document states: searches, then quotes the version in force."""

from dataclasses import replace

from agent.language.wording.voice import marker
from agent.planners.builtin.goals import Define
from agent.planners.builtin.pursuit import Finding, Pursuit
from agent.planners.builtin.quotes import (
    Quote,
    best_quotes,
    disagree,
    in_force,
    lines_of,
    queries_for,
    titled_for,
)
from agent.results import Missing, Step, documents_in, fitting
from agent.run import Run
from audit.records import Part
from connectors.documents.model import Document
from connectors.documents.versions import is_version_of
from connectors.outcomes import Gap, Kind

OVERVIEW_CHARS = 900


class Quoting(Pursuit):
    def pursue(self, goal: Define) -> Finding:
        for query in queries_for(goal):
            step = self.look("search_documents", query=query)
            if step.result.gaps or best_quotes(goal, documents_in(step)):
                break
        documents, calendar = documents_in(step), self.run.calendar
        if goal.overview and (titled := titled_for(goal, documents, calendar)):
            return self._overview(titled)
        if not (quotes := best_quotes(goal, documents)):
            if goal.otherwise:
                raise goal.otherwise
            if not (step.result.missing or documents):
                return Finding()
            near = tuple(it.document for it in documents[:2])
            missing = Missing(
                Kind.DOCUMENTS, "passage", goal.wording, step.result.reached, "", near, step.result.unread
            )
            missing = replace(step.result.missing or missing, what=goal.wording)
            # It may have been about a table after all, and one that didn't load.
            return Finding(missing=(missing,), gaps=() if goal.definition else tables_out_of_sight(self.run))
        return self._quote(quotes, step)

    def _quote(self, quotes: list[Quote], step: Step) -> Finding:
        documents, calendar = documents_in(step), self.run.calendar
        lead = in_force(quotes, documents, calendar)
        lines = [self._quotation(lead, step)]
        for other in quotes:
            is_version = is_version_of(other.document, lead.document)
            is_rival = is_version or other.score > quotes[0].score - 0.5
            if other.document is lead.document or not (is_rival and disagree(other, lead, calendar)):
                continue
            ours, theirs = lead.document.date, other.document.date
            if ours and theirs and (theirs < ours <= calendar.today or ours <= calendar.today < theirs):
                template = "earlier" if theirs < ours else "later"
                lines.append(
                    self.wording.line(
                        template,
                        self.wording.passage(step, other.document),
                        document=self.wording.document(other.document),
                    )
                )
            else:
                lines += [Part(self.say.pieces("disagrees")), self._quotation(other, step)]
        return Finding(tuple(lines), unanswered=self._newer_versions(lead.document, step))

    def _quotation(self, quote: Quote, step: Step) -> Part:
        return self.wording.quotation(quote.text, self.wording.passage(step, quote.document, quote.passage.text))

    def _newer_versions(self, quoted: Document, step: Step) -> tuple[str, ...]:
        """A version that dropped the point doesn't match the question, so it is looked for by its title."""
        if not quoted.date:
            return ()
        if sum(is_version_of(it, quoted) for it in documents_in(step)) < 2:
            step = self.look("search_documents", query=quoted.title)
        return tuple(
            self.say("newer", document=self.wording.document(it), step=marker(step.n))
            for it in documents_in(step)
            if is_version_of(it, quoted) and it.date and quoted.date < it.date <= self.run.calendar.today
        )

    def _overview(self, document: Document) -> Finding:
        step = self.look("read_document", document=document.document)
        if not (read := documents_in(step)):
            return self.shortfall(step)
        lines = [line for passage in read[0].passages for line in lines_of(passage)]
        shown = fitting(lines, OVERVIEW_CHARS) or [line[:OVERVIEW_CHARS] for line in lines[:1]]
        text = " ".join(shown if shown == lines else [*shown, "…"])
        return Finding((self.wording.quotation(text, self.wording.passage(step, read[0]), is_placed=False),))


def tables_out_of_sight(run: Run) -> tuple[Gap, ...]:
    """Where words that nothing knows may belong: tables that didn't load or, if there are no others, closed ones."""
    readable = run.sources.readable(Kind.TABLES)
    return tuple(gap for gap in run.catalog.gaps if gap.source in readable) or (
        () if readable else run.sources.denials(Kind.TABLES)
    )
