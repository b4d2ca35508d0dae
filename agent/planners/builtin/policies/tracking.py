"""Pursues a project's status: the trackers first, then whatever the documents call it."""

from collections.abc import Iterable

from agent.answer.cells import rows_of
from agent.language.lexicon import lexicon
from agent.planners.builtin.acronyms import acronym_in
from agent.planners.builtin.goals import Status
from agent.planners.builtin.passages.names import Lead, projects_for, written_out
from agent.planners.builtin.passages.quotes import WHOLE
from agent.planners.builtin.policies.pursuit import MAX_LEADS, Finding, Needs, Pursuit
from agent.results import Call, Step, documents_in, projects_in
from agent.tools.grounding import without_links
from audit.trail.records import Part
from connectors.outcomes import Kind, Outcome
from connectors.text import has_han


class Tracking(Pursuit):
    def pursue(self, goal: Status) -> Finding:
        return self._project_named(goal.name) if goal.name else self._project_about(goal.about)

    def _project_named(self, name: str) -> Finding:
        """The tracker first; failing that, whatever the documents call it."""
        first = self.look("get_project_status", name=name)
        if not first.result.missing or not first.result.missing.sources:
            return self._status(first)
        near, searched = list(first.result.missing.near), ""
        if self.run.sources.readable(Kind.DOCUMENTS):
            search = self.look("search_documents", query=acronym_in(name) or name)
            documents, searched = documents_in(search), self.say.join(search.result.reached)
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
        return self.shortfall(first) + Finding(unanswered=(self.say.join(asking, "space"),))

    def _project_about(self, subject: str) -> Finding:
        """A document that names the subject's project outranks a project that merely mentions the subject."""
        first = self.look("get_project_status", about=subject)
        if not (first.result.data or (first.result.missing and first.result.missing.sources)):
            return self._status(first)
        if self.run.sources.readable(Kind.DOCUMENTS):
            cues = [next(it for it in lexicon().phrases["project"] if has_han(it) == han) for han in (False, True)]
            search = self.look("search_documents", query=" ".join([subject, *cues]))
            names = self.run.catalog.glossary.names_for(subject)
            leads = projects_for(names, self._siblings(subject), documents_in(search), self.run.catalog.projects)
            found = Finding()
            for lead, step in zip(leads, self._follow(leads), strict=False):
                found += Finding((self._named_in(self.run.words.label(subject), lead, search),)) + self._status(step)
            if leads:
                return found
        return self.mentioning(first, subject) if first.result.data else self.shortfall(first)

    def mentioning(self, step: Step, subject: str) -> Finding:
        said = [self.wording.line("mentioned_by", step, subject=self.run.words.label(subject))]
        for row, project in zip(rows_of(step, self.say), projects_in(step), strict=True):
            described = self.wording.line(
                "described_as", step, self.say("quoted", without_links(project.description[:200]))
            )
            said += [*self.wording.project(row), *([described] if project.description else [])]
        return Finding(tuple(said))

    def _follow(self, leads: list[Lead]) -> list[Step]:
        return self.observed(*(Call("get_project_status", {"name": lead.name}) for lead in leads[:MAX_LEADS]))

    def _status(self, step: Step) -> Finding:
        if step.result.outcome is Outcome.AMBIGUOUS:
            self._ask_if_several([step])
        return Finding(tuple(self.wording.of(step))) if step.is_evidence else self.shortfall(step)

    def _ask_if_several(self, steps: Iterable[Step]) -> None:
        projects = list(dict.fromkeys((it.name, it.key) for it in projects_in(*steps)))
        if len(projects) > 1:
            names = [name for name, _ in projects]
            options = [name if names.count(name) == 1 else f"{name} · {key}" for name, key in projects]
            raise Needs(Call("ask_user", {"question": self.say("which_project"), "options": options[:10]}))

    def _named_in(self, subject: str, lead: Lead, search: Step) -> Part:
        document, row = (
            self.say("quoted", lead.document.title),
            self.wording.passage(search, lead.document, lead.sentence or lead.expansion),
        )
        if lead.expansion:
            acronym = (acronym_in(subject) or "").upper()
            return self.wording.line("written_out", row, document=document, acronym=acronym, words=lead.expansion)
        return self.wording.quotation(lead.sentence[:WHOLE], row, is_placed=False)

    def _siblings(self, value: str) -> list[str]:
        catalog = self.run.catalog
        columns = [it for table in catalog.tables.values() for it in table.columns if value in it.values[:200]]
        others = {other for column in columns for other in column.values[:200]}
        own = catalog.glossary.names_for(value)
        return [name for other in others for name in catalog.glossary.names_for(other) if name not in own]
