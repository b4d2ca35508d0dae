"""Pursues what a document states: searches, then quotes the version in force."""

from dataclasses import replace

from agent.answer.gaps import in_vain
from agent.language.wording.voice import marker
from agent.planners.builtin.goals import Define
from agent.planners.builtin.passages.judging import judged
from agent.planners.builtin.passages.numbered import provisions_for
from agent.planners.builtin.passages.quotes import (
    AS_GOOD,
    Quote,
    best_quotes,
    closest,
    disagree,
    in_force,
    lines_of,
    queries_for,
    query_for_the_rest,
    restates,
    titled_for,
)
from agent.planners.builtin.policies.pursuit import MAX_LEADS, Finding, Pursuit
from agent.results import Step, documents_in, fitting
from agent.run import Run
from agent.tools.grounding import without_links
from audit.trail.records import Part
from connectors.documents.model import Document
from connectors.documents.versions import in_force_instead, is_version_of
from connectors.outcomes import Gap, Kind

OVERVIEW_CHARS = 900


class Quoting(Pursuit):
    def pursue(self, goal: Define) -> Finding:
        if goal.provision:
            return self._provision(goal)
        quoted = set[str]()
        return sum((self._answer(it, quoted) for it in (goal, *goal.further)), Finding())

    def _answer(self, goal: Define, quoted: set[str]) -> Finding:
        for query in queries_for(goal):
            step = self.look("search_documents", query=query, wide=True)
            if (quotes := best_quotes(goal, documents_in(step))) or step.result.gaps:
                break
        if goal.overview and (titled := titled_for(goal, documents_in(step), self.run.calendar)):
            return self._overview(titled)
        if quotes and quotes[0].text in quoted:
            return Finding()
        if quotes:
            quoted.add(quotes[0].text)
            return self._quote(quotes, step)
        if goal.otherwise and not goal.sounds_like_a_rule:
            raise goal.otherwise
        near = self._closest(goal, step)
        if goal.otherwise and not near:
            raise goal.otherwise
        judgement = None
        if self.run.settings.local_search and goal.question and not step.result.gaps:
            whole = self.look("search_documents", query=goal.question, wide=True)
            if judgement := judged(goal, documents_in(whole), self.run):
                step = whole
        if judgement and judgement.in_other_words is not None:
            words = self.say.join(self.say("quoted", it.names[0]) for it in judgement.in_other_words)
            return self._quote([judgement.quote], step) + Finding(
                assumptions=(self.say("taken_for", words),) * bool(words)
            )
        # A reranker that is unsure picks worse than the question's own words do.
        likeliest, today = judgement.quote if judgement else None, self.run.calendar.today
        return self._not_found(goal, step, near or closest(goal, documents_in(step), today) or likeliest)

    def _closest(self, goal: Define, step: Step) -> Quote | None:
        documents, today = documents_in(step), self.run.calendar.today
        near = closest(goal, documents, today)
        if near or step.result.gaps or not (rest := query_for_the_rest(goal, documents)):
            return near
        return closest(goal, documents_in(self.look("search_documents", query=rest, wide=True)), today)

    def _provision(self, goal: Define) -> Finding:
        """Each document numbers its own, so without a name several may be meant."""
        named = " ".join([goal.citation, *(it.names[0] for it in goal.terms)])
        for query in dict.fromkeys([named, goal.citation]):
            step = self.look("search_documents", query=query, wide=True)
            if (found := provisions_for(goal, documents := documents_in(step))) or step.result.gaps:
                break
        found = [it for it in found if not in_force_instead(it[0].document, documents, self.run.calendar.today)]
        if not found:
            if goal.otherwise:
                raise goal.otherwise
            missing = step.result.missing or (in_vain(step) if documents else None)
            return Finding(missing=(replace(missing, what=goal.wording),) if missing else ())
        lines = tuple(self._quotation(it, step) for parts in found[:MAX_LEADS] for it in parts)
        titles = self.say.join(self.say("quoted", it[0].document.title) for it in found)
        several = (self.say("provision_in_several", provision=goal.citation, documents=titles),) * (len(found) > 1)
        return Finding(lines, unanswered=several + self._newer_versions(found[0][0].document, step))

    def _not_found(self, goal: Define, step: Step, near: Quote | None) -> Finding:
        documents, say = documents_in(step), self.say
        if not (step.result.missing or documents):
            return Finding()
        missing = replace(step.result.missing or in_vain(step), what=goal.wording)
        # It may have been about a table after all, and one that didn't load.
        gaps = () if goal.definition else tables_out_of_sight(self.run)
        if not near or in_force_instead(near.document, documents, self.run.calendar.today):
            missing = replace(missing, near=tuple(it.document for it in documents[:2]))
            strange = goal.strange_to_tables if self.run.catalog.tables and not gaps else ()
            hint = (say("unknown_in_tables", say.quoted(strange, "or")),) if strange else ()
            return Finding(missing=(missing,), unanswered=hint, gaps=gaps)
        # It is no finding, so it is said among the shortfalls and the answer stays unanswered.
        about = [near.document.title, near.passage.section, near.document.document, say("by_ocr") * near.passage.ocr]
        where = say.join(dict.fromkeys(about))
        said = say("closest_passage", text=say("quoted", without_links(near.text)), where=where)
        return Finding(missing=(missing,), unanswered=(said,), gaps=gaps)

    def _quote(self, quotes: list[Quote], step: Step) -> Finding:
        documents, calendar = documents_in(step), self.run.calendar
        lead = in_force(quotes, documents, calendar)
        lines = [self._quotation(lead, step)]
        others = [it for it in quotes if it.passage != lead.passage]
        on_same_point = {
            it.document.document: it
            for it in reversed(others)
            if it.document is not lead.document and (is_version_of(it.document, lead.document) or restates(it, lead))
        }
        rivals = [it for it in reversed(on_same_point.values()) if disagree(it, lead, calendar)]
        lines += [line for it in rivals for line in self._contrast(it, lead, step)]
        # Words can't tell which of two passages the asker needs, so both are given.
        alike = [it for it in others if it.document.document not in on_same_point and it.score > lead.score - AS_GOOD]
        if alike := [it for it in alike if not in_force_instead(it.document, documents, calendar.today)]:
            lines += [Part(self.say.pieces("also_bears")), self._quotation(alike[0], step)]
        return Finding(tuple(lines), unanswered=self._newer_versions(lead.document, step))

    def _contrast(self, other: Quote, lead: Quote, step: Step) -> list[Part]:
        ours, theirs, today = lead.document.date, other.document.date, self.run.calendar.today
        if not (ours and theirs and (theirs < ours <= today or ours <= today < theirs)):
            return [Part(self.say.pieces("disagrees")), self._quotation(other, step)]
        cited, name = self.wording.passage(step, other.document), self.wording.document(other.document)
        return [self.wording.line("earlier" if theirs < ours else "later", cited, document=name)]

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
        scanned = (it for it in read[0].passages if it.ocr and any(line in shown for line in lines_of(it)))
        cited = self.wording.passage(step, read[0], next(scanned, read[0].passages[0]).text)  # says if any is OCR
        return Finding((self.wording.quotation(text, cited, is_placed=False),))


def tables_out_of_sight(run: Run) -> tuple[Gap, ...]:
    """Where words that nothing knows may belong: tables that didn't load or, if there are no others, closed ones."""
    readable = run.sources.readable(Kind.TABLES)
    return tuple(gap for gap in run.catalog.gaps if gap.source in readable) or (
        () if readable else run.sources.denials(Kind.TABLES)
    )
