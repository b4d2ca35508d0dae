"""From a goal and the steps so far to either a finding or the next calls. Pure: it is run afresh on every turn."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from agent.builtin.goals import Define, Goal, Measure, NotUnderstood, Status, Term
from agent.builtin.names import Lead, acronym_in, projects_for, written_out
from agent.builtin.quotes import best_quotes, disagree, in_force, is_version_of, lines_of, queries_for, titled_for
from agent.language.lexicon import lexicon
from agent.results import Calculation, Call, Missing, Passages, Projects, Rows, Step, fitting
from agent.run import Run
from agent.wording.evidence import Evidence
from agent.wording.templates import sentence, written
from connectors.documents.model import Document, Passage
from connectors.outcomes import Gap, Kind, Outcome
from connectors.text import has_han

MAX_LEADS = 3
OVERVIEW_CHARS = 900


class Needs(Exception):
    """The goal can't go on until these calls have been made."""

    def __init__(self, *calls: Call) -> None:
        self.calls = calls


@dataclass(frozen=True)
class Finding:
    lines: tuple[str, ...] = ()
    missing: tuple[Missing, ...] = ()
    unanswered: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()

    def __add__(self, other: "Finding") -> "Finding":
        return Finding(**{name: mine + getattr(other, name) for name, mine in vars(self).items()})


class Policy:
    def __init__(self, run: Run) -> None:
        self.run, self.words = run, Evidence(run)
        self.say = self.words.say

    def pursue(self, goal: Goal) -> Finding:
        if goal.of is None:
            subjects: list[Goal] = [goal]
        elif len(winners := self._winners(goal.of)) > MAX_LEADS:
            return Finding(unanswered=(self.say("too_many_to_follow"),))
        else:
            subjects = [self._about(goal, goal.of, winner) for winner in winners]
        found, calls = Finding(), list[Call]()
        for subject in subjects:
            try:
                found += self._pursue(subject)
            except Needs as needs:
                calls += needs.calls
        if calls:
            raise Needs(*calls)
        return found

    def _pursue(self, goal: Goal) -> Finding:
        if isinstance(goal, Measure):
            return self._measure(goal)
        if isinstance(goal, Define):
            return self._define(goal)
        return self._project_named(goal.name) if goal.name else self._project_about(goal.about)

    def _observed(self, *calls: Call) -> list[Step]:
        steps = [next((step for step in reversed(self.run.steps) if step.call == call), None) for call in calls]
        if None in steps:
            raise Needs(*(call for call, step in zip(calls, steps, strict=True) if step is None))
        return [step for step in steps if step]

    def _look(self, tool: str, **arguments: Any) -> Step:
        return self._observed(Call(tool, arguments))[0]

    def _about(self, goal: Goal, ranked: Measure, winner: str) -> Goal:
        if isinstance(goal, Measure):
            return replace(goal, filters=goal.filters | {ranked.group_by[0]: [winner]})
        if isinstance(goal, Define):
            return replace(goal, terms=(Term(tuple(self.run.catalog.glossary.names_for(winner))),), wording=winner)
        return Status(about=winner)

    def _queries(self, goal: Measure) -> list[Step]:
        arguments: dict[str, Any] = {"metric": goal.metric, "group_by": list(goal.group_by), "filters": goal.filters}
        arguments |= {"exclude": goal.exclude, "date_column": goal.date_column, "order": goal.order}
        each = [arguments | {"period": str(period)} for period in goal.periods] or [arguments]
        steps = self._observed(*(Call("query_metric", {k: v for k, v in it.items() if v}) for it in each))
        for step in steps:
            rows = step.result.data
            if (
                goal.single_rows
                and isinstance(rows, Rows)
                and rows.scope
                and (rows.truncated or max(rows.scope.row_counts) > 1)
            ):
                raise NotUnderstood("cannot_combine", self.words.measure_name(rows.scope, combined=False))
        return steps

    def _winners(self, goal: Measure) -> list[str]:
        rows = self._queries(goal)[0].result.data
        return [str(row[0]) for row in _leaders(rows, goal.top)] if isinstance(rows, Rows) else []

    def _measure(self, goal: Measure) -> Finding:
        steps = self._queries(goal)
        found = self._difference(goal, steps) if goal.difference else Finding()
        for step in steps:
            if not isinstance(rows := step.result.data, Rows):
                found += self._shortfall(step)
            elif goal.top and (leaders := _leaders(rows, goal.top)):
                found += Finding((self.words.ranking(rows, leaders, step.n, combined=not goal.single_rows),))
            else:
                found += Finding((self.words.measure(rows, step.n, combined=not goal.single_rows),))
        return found

    def _difference(self, goal: Measure, steps: list[Step]) -> Finding:
        results = [(rows, rows.scope) for step in steps if isinstance(rows := step.result.data, Rows) and rows.scope]
        if len(goal.periods) == 2:
            results.sort(key=lambda it: str(it[1].period), reverse=True)
            figures = [(self.words.dates(scope), rows.rows[0][-1]) for rows, scope in results]
        else:
            asked = [value.casefold() for value in goal.filters[goal.group_by[0]]]
            found = [row for rows, _ in results for row in rows.rows if row[-1] is not None]
            found.sort(key=lambda row: str(row[0]).casefold() != asked[0])
            figures = [(self.words.label(row), row[-1]) for row in found]
        if len(figures) != 2:
            return Finding(unanswered=(self.say("cannot_compare"),))
        (first, one), (second, other) = figures
        step = self._look("calculate", expression=f"{one!r} - {other!r}")
        if not isinstance(step.result.data, Calculation):
            return self._shortfall(step)
        gap, style = step.result.data.value, results[0][1].style
        size = written(abs(gap), style)
        size = self.say("points", size.removesuffix("%")) if style.percent else size
        template = "above" if gap > 0 else "below" if gap < 0 else "level"
        return Finding((self.say(template, first=first, second=second, value=size, step=step.n),))

    def _define(self, goal: Define) -> Finding:
        for query in queries_for(goal):
            step = self._look("search_documents", query=query)
            if step.result.gaps or best_quotes(goal, _documents(step)):
                break
        documents, calendar = _documents(step), self.run.calendar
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
        lead = in_force(quotes, documents, calendar)
        lines = [self.words.quotation(lead.text, lead.document, lead.passage, step.n)]
        for other in quotes:
            is_version = is_version_of(other.document, lead.document)
            is_rival = is_version or other.score > quotes[0].score - 0.5
            if other.document is lead.document or not (is_rival and disagree(other, lead, calendar)):
                continue
            ours, theirs = lead.document.date, other.document.date
            if ours and theirs and (theirs < ours <= calendar.today or ours <= calendar.today < theirs):
                template = "earlier" if theirs < ours else "later"
                lines.append(self.say(template, document=self.words.document(other.document), step=step.n))
            else:
                lines += [
                    self.say("disagrees"),
                    self.words.quotation(other.text, other.document, other.passage, step.n),
                ]
        lines += [
            self.say("newer", document=self.words.document(it), step=step.n)
            for it in documents
            if is_version_of(it, lead.document) and lead.document.date and it.date
            if lead.document.date < it.date <= calendar.today
        ]
        return Finding(tuple(lines))

    def _overview(self, document: Document) -> Finding:
        step = self._look("read_document", document=document.document)
        if not (read := _documents(step)):
            return self._shortfall(step)
        lines = [line for passage in read[0].passages for line in lines_of(passage)]
        shown = fitting(lines, OVERVIEW_CHARS) or [line[:OVERVIEW_CHARS] for line in lines[:1]]
        text = " ".join(shown if shown == lines else [*shown, "…"])
        return Finding((self.words.quotation(text, read[0], Passage(text), step.n),))

    def _project_named(self, name: str) -> Finding:
        """The tracker first; failing that, whatever the documents call it."""
        first = self._look("get_project_status", name=name)
        if not first.result.missing or not first.result.missing.sources:
            return self._status(first)
        near, searched = list(first.result.missing.near), ""
        if self.run.sources.readable(Kind.DOCUMENTS):
            search = self._look("search_documents", query=acronym_in(name) or name)
            documents, searched = _documents(search), self.say.join(search.result.reached)
            aliases = self.run.catalog.glossary.names_for(name)
            for leads in (
                written_out(name, documents),
                projects_for(aliases, (), documents, self.run.catalog.projects),
            ):
                steps = self._follow(leads)
                if fits := [(lead, step) for lead, step in zip(leads, steps, strict=False) if step.result.data]:
                    self._ask_if_several(step for _, step in fits)
                    return Finding((self._named_in(name, fits[0][0], search),)) + self._status(fits[0][1])
                near = [it for step in steps if step.result.missing for it in step.result.missing.near] + near
        asking = [self.say("also_searched", searched) if searched else "", self.say("full_name")]
        if near and not self.run.sources.denials(Kind.PROJECTS) and not first.result.gaps:
            raise Needs(
                Call("ask_user", {"question": self.say.join(asking, "space"), "options": [*dict.fromkeys(near)][:5]})
            )
        return self._shortfall(first) + Finding(unanswered=(self.say.join(asking, "space"),))

    def _project_about(self, subject: str) -> Finding:
        """A document that names the subject's project outranks a project that merely mentions the subject."""
        first = self._look("get_project_status", about=subject)
        if not (first.result.data or (first.result.missing and first.result.missing.sources)):
            return self._status(first)
        if self.run.sources.readable(Kind.DOCUMENTS):
            cues = [next(it for it in lexicon().phrases["project"] if has_han(it) == han) for han in (False, True)]
            search = self._look("search_documents", query=" ".join([subject, *cues]))
            names = self.run.catalog.glossary.names_for(subject)
            leads = projects_for(names, self._siblings(subject), _documents(search), self.run.catalog.projects)
            found = Finding()
            for lead, step in zip(leads, self._follow(leads), strict=False):
                found += Finding((self._named_in(self.words.value(subject), lead, search),)) + self._status(step)
            if leads:
                return found
        if not first.result.data:
            return self._shortfall(first)
        return Finding((self.say("mentioned_by", subject=self.words.value(subject), step=first.n),)) + self._status(
            first
        )

    def _follow(self, leads: list[Lead]) -> list[Step]:
        return self._observed(*(Call("get_project_status", {"name": lead.name}) for lead in leads[:MAX_LEADS]))

    def _status(self, step: Step) -> Finding:
        if step.result.outcome is Outcome.AMBIGUOUS:
            self._ask_if_several([step])
        return Finding((self.words.of(step),)) if step.is_evidence else self._shortfall(step)

    def _ask_if_several(self, steps: Iterable[Step]) -> None:
        found = [it for step in steps if isinstance(step.result.data, Projects) for it in step.result.data.projects]
        projects = list(dict.fromkeys((it.name, it.key) for it in found))
        if len(projects) > 1:
            names = [name for name, _ in projects]
            options = [name if names.count(name) == 1 else f"{name} · {key}" for name, key in projects]
            raise Needs(Call("ask_user", {"question": self.say("which_project"), "options": options[:10]}))

    def _named_in(self, subject: str, lead: Lead, search: Step) -> str:
        document = self.say("quoted", lead.document.title)
        if lead.expansion:
            acronym = (acronym_in(subject) or "").upper()
            return self.say("written_out", document=document, acronym=acronym, words=lead.expansion, step=search.n)
        return sentence(self.say("named_in", subject=subject, document=document, name=lead.name, step=search.n))

    def _siblings(self, value: str) -> list[str]:
        catalog = self.run.catalog
        columns = [it for table in catalog.tables.values() for it in table.columns if value in it.values[:200]]
        others = {other for column in columns for other in column.values[:200]}
        own = catalog.glossary.names_for(value)
        return [name for other in others for name in catalog.glossary.names_for(other) if name not in own]

    def _shortfall(self, step: Step) -> Finding:
        """Failed sources need no words here: the gaps are worked out from the steps."""
        if step.result.missing:
            return Finding(missing=(step.result.missing,))
        return Finding(unanswered=() if step.result.gaps else (self.say("cannot_query", step.result.message),))


def tables_out_of_sight(run: Run) -> tuple[Gap, ...]:
    """Where words that nothing knows may belong: tables that didn't load or, if there are no others, closed ones."""
    readable = run.sources.readable(Kind.TABLES)
    return tuple(gap for gap in run.catalog.gaps if gap.source in readable) or (
        () if readable else run.sources.denials(Kind.TABLES)
    )


def _leaders(rows: Rows, top: int) -> list[list[Any]]:
    """The first `top` rows, and any that tie with the last of them."""
    ranked = [row for row in rows.rows if row[0] is not None and row[-1] is not None]
    return [row for n, row in enumerate(ranked) if n < top or row[-1] == ranked[top - 1][-1]]


def _documents(step: Step) -> tuple[Document, ...]:
    return step.result.data.documents if isinstance(step.result.data, Passages) else ()
