"""Stands around either planner when writes are on. It takes requests for a write, and offers one after a finding."""

from dataclasses import replace

from agent.answer.answer import conclude
from agent.answer.draft import Draft
from agent.answer.write_request import WriteRequest
from agent.catalog.catalog import WORK_ITEMS
from agent.planners.planner import Planner
from agent.results import Call, Projects, Question, Rows
from agent.run import Run, StopReason
from agent.tools.grounding import harmless
from asktrail.actions.findings import Findings
from asktrail.actions.proposing import Match, Proposer, Ticket, Unchecked
from asktrail.actions.requests import (
    are_offers,
    chosen,
    declines_write,
    hints_at_write,
    questions_among,
    short_reply,
    without_offers,
    write_requested,
)
from asktrail.actions.rights import destinations_for, restricted
from asktrail.actions.wording import Refusal, heading, in_full, standing, voice
from asktrail.clearance import Withheld, cleared
from asktrail.request import Request
from asktrail.review.story import Story, story_of
from asktrail.workspace_state import WorkspaceState
from audit.state.threads import Turn
from audit.trail.events import UNKNOWN_TIME
from audit.trail.records import ActionChanged, Part, Proposal, ShortfallKind, read
from connectors.outcomes import Kind
from connectors.text import mentions

_KINDS: dict[str, ShortfallKind] = {
    "not_proposer": "refused",
    "not_there": "refused",
    "restricted": "refused",
    "findings_closed": "refused",
    "no_issue": "absent",
}


class ProposingPlanner(Planner):
    """Lives for one run. Nothing here approves or writes."""

    def __init__(self, planner: Planner, workspace: WorkspaceState, request: Request) -> None:
        self._planner, self._workspace, self._request = planner, workspace, request
        self.account = planner.account
        self._has_model = planner.account.planner == "model"
        self._is_own_draft = False

    def narrowed(self, run: Run) -> Run:
        return run if self._requested(run) else self._planner.narrowed(run)

    def decide(self, run: Run) -> list[Call] | Draft:
        asked, words = self._requested(run), self._words_alone(run)
        if not (asked or words):
            return self._planner.decide(self._for_planner(run))
        self._is_own_draft, self.account.planner = True, "builtin"
        return Draft(write=asked, proposal=Proposal(text=words) if words else None)

    def reviewed(self, draft: Draft, run: Run) -> Draft:
        draft = draft if self._is_own_draft else self._planner.reviewed(draft, run)
        if not draft.write and self._may_have_asked(draft, run):
            say = voice(run.language)
            return Draft(offer=Question(say("meant_ticket"), (say("says_open"),)), reason=StopReason.ASKED_USER)
        if not draft.write:
            return self._with_offer(draft, run)
        asked, say = draft.write, voice(run.language)
        # A model's own words might say that the ticket has been opened.
        draft = replace(draft, blocks=tuple(it for it in draft.blocks if not (isinstance(it, Part) and it.reading)))
        try:
            proposer = Proposer(self._workspace, self._request, run)
            ticket = self._ticket(asked, draft, run)
            made = proposer.propose(asked, ticket)
        except Refusal as refusal:
            run.record(ActionChanged(change="refused", outcome=refusal.reason))
            return replace(draft, declined=((refusal.said(run.language), _KINDS.get(refusal.reason, "unconfirmed")),))
        except Unchecked as failure:
            run.record(ActionChanged(change="refused", outcome=failure.gap.outcome, source=failure.gap.source))
            return replace(draft, gaps=(*draft.gaps, failure.gap), declined=((say("unchecked"), "unconfirmed"),))
        if isinstance(made, Match):
            return self._instead(made, ticket, draft, run)
        return replace(draft, proposal=Proposal(made.id, in_full(made, run.settings, say)))

    def _requested(self, run: Run) -> WriteRequest | None:
        """A model is left whatever it may word better, unless it could not propose."""
        loosely = not (self._has_model and self._writable(run))
        return self._request.write or write_requested(chosen(self._request.question, _offers(run)), loosely=loosely)

    def _may_have_asked(self, draft: Draft, run: Run) -> bool:
        """For a ticket, in words that neither we nor the built-in planner could read."""
        is_unread = draft.unanswered and not (
            self._has_model or draft.rests_on or draft.reason is StopReason.ASKED_USER
        )
        return bool(is_unread and hints_at_write(self._request.question) and self._writable(run))

    def _words_alone(self, run: Run) -> str:
        """The reply to a "no", and to a "yes" that is meant as an approval."""
        reply, say = short_reply(self._request.question), voice(run.language)
        declines = declines_write(self._request.question)
        if not (reply or declines) or self._request.write:
            return ""
        for turn in reversed(run.earlier_turns if not _offers(run) else []):  # past earlier replies of the same kind
            if not ((stop := self._story(turn).stop) and stop.proposal):
                break
            if stop.proposal.id:
                return say("words_approve_nothing", stop.proposal.id)
        return say("left_alone") if declines or (reply == "no" and _offers(run)) else ""

    def _writable(self, run: Run) -> tuple[str, ...]:
        allowed = destinations_for(self._request.person(run.settings), run.settings)
        return tuple(it.project for it in allowed if run.sources.listed[it.source].readable)

    def _for_planner(self, run: Run) -> Run:
        """The built-in planner reads a thread's questions again, and a follow-up should go on from the last of them."""
        turns = without_offers(run.earlier_turns if self._has_model else questions_among(run.earlier_turns))
        return replace(
            run, earlier_turns=turns, memories=replace(run.memories, turns=turns), writable=self._writable(run)
        )

    def _with_offer(self, draft: Draft, run: Run) -> Draft:
        """Only where the tracker itself was searched and holds nothing: a denial or an outage says nothing of that."""
        if self._is_own_draft or draft.offer or draft.reason is not StopReason.FINAL_ANSWER:
            return draft
        lookups = [it.result for it in run.steps if it.call.tool == "get_project_status"]
        found = [it for result in lookups if isinstance(result.data, Projects) for it in result.data.projects]
        misses = [it.missing for it in lookups if it.missing and it.missing.kind is Kind.PROJECTS]
        if found or not misses or any(it.gaps for it in lookups):
            return draft
        has_figures = any(isinstance(run.steps[n - 1].result.data, Rows) for n in draft.rests_on)
        try:
            to = Proposer(self._workspace, self._request, run).destination()
            stories = (self._so_far(draft, run),) if has_figures else self._last_finding(run, misses[0].what)
        except (Refusal, Unchecked):
            return draft
        if not stories or not any(to.source in it.sources for it in misses):
            return draft
        if restricted(Findings(stories).sources | self._read_in(run), to.source, run.settings):
            return draft
        say = voice(run.language)
        return replace(draft, offer=Question(say("offer", source=to.source, project=to.project), (say("says_open"),)))

    def _last_finding(self, run: Run, subject: str) -> tuple[Story, ...]:
        """The answer before this one, if its figures are about the subject."""
        names = run.sources.glossary.names_for(subject)
        turns = [it for it in questions_among(run.history)[-1:] if any(mentions(it.text, name) for name in names)]
        return tuple(it for it in (self._cleared(turn.run_id, run) for turn in turns) if it.stop and it.stop.facts)

    def _ticket(self, asked: WriteRequest, draft: Draft, run: Run) -> Ticket:
        say, by_model = voice(run.language), not self._is_own_draft
        is_choice = (asked.even_if_open or asked.issue) and not (asked.title or asked.text or draft.rests_on)
        if is_choice and (earlier := self._set_aside(run)):
            lead = earlier.title if asked.issue and earlier.title not in earlier.text else ""
            return replace(earlier, text=f"{lead}\n\n{earlier.text}")
        findings = self._findings(asked, draft, run)
        title, text, rests_on = asked.title, asked.text or asked.title * bool(asked.issue), self._read_in(run)
        if findings:
            rests_on |= findings.sources
        if by_model:  # it keeps only the figures and links that stand in the results or in what was said
            quoted = findings.text(run.settings, say) if findings else ""
            known = replace(run, question=f"{run.question}\n{quoted}")
            title, text = (it if it in self._request.question else harmless(it, known) for it in (title, text))
        had_model = by_model or bool(findings and any(it.model_calls for it in findings.stories))
        if had_model:
            rests_on |= {name for turn in run.history if turn.text for name in self._story(turn).sources}
        if self._request.for_model and (asked.title or asked.text):  # another agent wrote it, from whatever it read
            rests_on |= {it.name for it in run.sources.listed.values() if it.readable}
        if findings:
            title, text = title or findings.title(say), f"{text}\n\n{findings.text(run.settings, say)}"
        if had_model:  # its prompt held names and values of tables that it never queried
            rests_on |= _only_in(f"{title}\n{text}", run)
        subjects = (findings.subjects if findings else []) or _values_in(title, run)
        return Ticket(title, text, tuple(sorted(rests_on)), findings.run_id if findings else "", subjects)

    def _findings(self, asked: WriteRequest, draft: Draft, run: Run) -> Findings | None:
        if draft.rests_on:
            return Findings((self._so_far(draft, run),))
        is_needed = bool(asked.about) or asked.quotes_last_answer or not (asked.title or asked.text)
        try:
            stories = [self._cleared(asked.about, run)] if asked.about else self._last_answers(run)
        except Refusal:
            if is_needed:
                raise
            return None
        findings = Findings(tuple(stories)) if stories and stories[0].stop and stories[0].stop.parts else None
        if is_needed and not findings:
            raise Refusal("no_findings")
        is_about_it = findings and any(mentions(asked.title, it) for it in findings.subjects)
        return findings if is_needed or is_about_it else None

    def _last_answers(self, run: Run) -> list[Story]:
        """The last answer, after the finding that it follows up if all it says is that nobody is on that."""
        stories: list[Story] = []
        for turn in reversed(questions_among(run.history)[-2:]):
            if not turn.text:
                raise Refusal("findings_closed")
            stories.insert(0, story := self._cleared(turn.run_id, run))
            if not are_offers(turn.options) or (story.stop and story.stop.facts):
                break
        return stories

    def _set_aside(self, run: Run) -> Ticket | None:
        """What was about to be proposed in the last turn, when an open issue was found."""
        if not (run.history and run.history[-1].text and _offers(run)):
            return None
        self._cleared(run_id := run.history[-1].run_id, run)
        for it in map(read, self._workspace.trail.events(run_id)):
            if isinstance(it, ActionChanged) and it.change == "matched":
                return Ticket(it.title, it.text, tuple(it.rests_on), it.findings_run)
        return None

    def _instead(self, match: Match, ticket: Ticket, draft: Draft, run: Run) -> Draft:
        say, item = voice(run.language), match.item
        event = ActionChanged(
            change="matched", issue=item.key if item else "", url=item.url if item else "", source=match.to.source,
            project=match.to.project, title=ticket.title, text=ticket.text, findings_run=ticket.findings_run,
            rests_on=ticket.rests_on,
        )  # fmt: skip
        run.record(event)
        anyway = say("says_anyway", match.to.project)
        if item:
            words = say("already_open", key=item.key, title=item.name[:200], status=item.status)
            offer = Question("\n".join(filter(None, [words, item.url])), (say("says_comment", item.key), anyway))
        else:
            assert match.action
            waiting = say("already_proposed", heading(match.action, say), match.action.content.title)
            offer = Question(say.join([waiting, standing(match.action, run.settings, say)], "space"), (anyway,))
        return replace(draft, offer=offer, reason=StopReason.ASKED_USER)

    def _so_far(self, draft: Draft, run: Run) -> Story:
        """This run, with the answer that it is about to give."""
        story = story_of(self._workspace.trail.events(run.id))
        story.stop = conclude(replace(run, record=lambda *_, **__: None), draft, self.account).as_record()
        return story

    def _cleared(self, run_id: str, run: Run) -> Story:
        person = self._request.person(run.settings)
        try:
            story = cleared(self._workspace, run_id, person, in_channel=self._request.only is not None)
        except Withheld as withheld:
            raise Refusal("findings_closed" if withheld.reason == "closed" else "no_findings") from None
        if not all(it in run.sources.listed and run.sources.listed[it].readable for it in story.sources):
            raise Refusal("findings_closed")
        return story

    def _story(self, turn: Turn) -> Story:
        events = self._workspace.trail.events(turn.run_id, even_damaged=True)
        return story_of(events) if events else Story(turn.run_id, UNKNOWN_TIME)

    @staticmethod
    def _read_in(run: Run) -> set[str]:
        return {name for it in run.steps for name in (*it.result.reached, *(c.source for c in it.result.citations))}


def _offers(run: Run) -> tuple[str, ...]:
    return last if run.earlier_turns and are_offers(last := run.earlier_turns[-1].options) else ()


def _values_in(title: str, run: Run) -> list[str]:
    """Such as the market or the product that it names."""
    spans = [it for it in run.link(title) if not it.is_grammar and not it.number]
    values = (it for span in spans for it in span.linked("value"))
    return list(dict.fromkeys(it.value for it in values if not it.partial and it.table != WORK_ITEMS))


def _only_in(text: str, run: Run) -> set[str]:
    """The restricted sources of the names and values that the text uses, where no open table has them."""
    found, tables = set(), run.catalog.tables
    for span in (span for line in text.splitlines() if line for span in run.link(line)):
        named = [tables[it.table] for it in span.links if it.table in tables and not it.partial]
        sources = {name for it in named for name in run.sources.behind(it)}
        if span.linked("value") and not span.is_grammar and len(restricted(sources, "", run.settings)) == len(sources):
            found |= sources
    return found
