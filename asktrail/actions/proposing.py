"""Makes a proposal of a request, unless the settings refuse it or an open issue already covers it. It only reads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from agent.answer.write_request import WriteRequest
from agent.run import Run
from asktrail.actions.content import checked_text, checked_title, new_marker
from asktrail.actions.likeness import likeness
from asktrail.actions.rights import Destination, destinations_for, may_see, restricted
from asktrail.actions.wording import Refusal
from asktrail.request import Request
from asktrail.workspace_state import WorkspaceState
from audit.state.actions import Action, ActionStore, Content, Person
from connectors.connect import connect_writer
from connectors.outcomes import Gap, Outcome, SourceError
from connectors.projects.model import WorkItem
from connectors.projects.statuses import is_open
from connectors.projects.writing import TrackerWriter
from connectors.text import fold

T = TypeVar("T")

RECENT_ACTIONS, SEARCH_LAG = 200, timedelta(days=1)


@dataclass(frozen=True)
class Ticket:
    """What is to be written, and where that comes from."""

    title: str
    text: str
    rests_on: tuple[str, ...] = ()
    findings_run: str = ""
    subjects: Sequence[str] = ()


@dataclass(frozen=True)
class Match:
    """An open issue on the same thing, or a proposal for one."""

    to: Destination
    item: WorkItem | None = None
    action: Action | None = None


class Unchecked(Exception):
    """The tracker could not be looked at."""

    def __init__(self, gap: Gap) -> None:
        super().__init__(gap.source)
        self.gap = gap


class Proposer:
    """Lives for one run. Making one raises `Refusal` if its asker may propose nowhere."""

    def __init__(self, workspace: WorkspaceState, request: Request, run: Run) -> None:
        self._workspace, self._request, self._run = workspace, request, run
        self._settings, self._person = run.settings, request.person(run.settings)
        self._store = ActionStore(workspace.database, workspace.trail.key)
        self._allowed = destinations_for(self._person, run.settings)
        if not self._allowed:
            raise Refusal("not_proposer")

    def propose(self, asked: WriteRequest, ticket: Ticket) -> Action | Match:
        """Raises `Refusal` or `Unchecked`."""
        text = checked_text(ticket.text, is_comment=bool(asked.issue))
        to, issue = self._commented_on(asked.issue) if asked.issue else (self.destination(asked.project), None)
        if closed := restricted(ticket.rests_on, to.source, self._settings):
            raise Refusal("restricted", self._run.say.join(closed), to.source)
        if issue:  # where the tracker decides who sees what, an approver may not be allowed its title
            title = "" if self._settings.varies_by_asker(to.source) else " ".join(issue.name.split())
            return self._stored(Content(to.source, to.site, to.project, title, text, issue.key), ticket)
        content = Content(to.source, to.site, to.project, checked_title(ticket.title), text, filed_as=to.filed_as)
        if not asked.even_if_open and (match := self._match(to, content, ticket.subjects)):
            return match
        return self._stored(content, ticket)

    def destination(self, named: str = "") -> Destination:
        """By its key, or by its source's name or type. With no name, the first."""
        for it in self._allowed:
            if fold(named) in ("", *map(fold, (it.project, it.source, self._settings.sources[it.source].type))):
                return self._if_open(it)
        raise self._elsewhere(named)

    def _if_open(self, to: Destination) -> Destination:
        """In a channel, or for a model, a run may have fewer sources than its asker."""
        if not self._run.sources.listed[to.source].readable:
            raise Unchecked(Gap(to.source, Outcome.PERMISSION_DENIED))
        return to

    def _elsewhere(self, named: str) -> Refusal:
        return Refusal("not_there", named[:80], self._run.say.join(it.project for it in self._allowed))

    def _commented_on(self, named: str) -> tuple[Destination, WorkItem]:
        """By its key, or by the whole title of an open one."""
        project, _, number = named.upper().rpartition("-")
        is_jira_key = number.isdecimal() and project.isidentifier()
        among = [it for it in self._allowed if not is_jira_key or it.project == project]
        if not among:
            raise self._elsewhere(project)
        for to in map(self._if_open, among):
            if found := self._read(to, lambda it: it.item(named, self._run.deadline)):
                if now := next((it for it in self._allowed if (it.source, it.project) == (to.source, found[1])), None):
                    return now, found[0]
                raise self._elsewhere(found[1])
        titled = [] if is_jira_key else [(to, it) for to in among for it in self._open_in(to, [named])]
        if len(fits := [it for it in titled if fold(it[1].name) == fold(named)]) != 1:
            raise Refusal("several_issues" if fits else "no_issue", named[:80])
        return fits[0]

    def _match(self, to: Destination, content: Content, subjects: Sequence[str]) -> Match | None:
        glossary = self._run.sources.glossary

        def like(title: str) -> float:
            return likeness(title, content.title, subjects, glossary)

        for it in self._store.open():
            if it.asker == self._person.email and (it.content == content or (it.job and it.job == self._request.job)):
                return None  # asked for twice, which the store makes one
        waiting = [it for it in self._ours(to, self._store.open()) if like(it.content.title)]
        if seen := [it for it in waiting if may_see(self._person, it, self._settings)]:
            return Match(to, action=seen[0])
        phrases = [content.title, *(name for it in subjects for name in glossary.names_for(it))]
        items = {it.key: it for it in self._open_in(to, phrases)}
        for it in self._ours(to, self._store.closed(RECENT_ACTIONS)):  # the search may not know of these yet
            is_new = it.state == "sent" and it.attempted and datetime.now(UTC) - it.attempted < SEARCH_LAG
            if is_new and it.key not in items and like(it.content.title):
                found = self._read(to, lambda writer: writer.item(it.key, self._run.deadline))  # noqa: B023
                items |= {it.key: found[0]} if found and is_open(found[0].category) else {}
        best = max(items.values(), key=lambda it: like(it.name), default=None)
        return Match(to, best) if best and like(best.name) else None

    def _ours(self, to: Destination, actions: list[Action]) -> Iterator[Action]:
        for it in actions:
            is_live = it.state != "proposed" or it.expires > datetime.now(UTC)
            if is_live and (it.content.source, it.content.project, it.content.issue) == (to.source, to.project, ""):
                yield it

    def _open_in(self, to: Destination, phrases: Sequence[str]) -> list[WorkItem]:
        return self._read(to, lambda it: it.open_items(to.project, phrases, self._run.deadline))

    def _read(self, to: Destination, work: Callable[[TrackerWriter], T]) -> T:
        try:
            return work(connect_writer(to.source, self._workspace.site(self._person, self._settings)))
        except SourceError as error:
            raise Unchecked(error.gap(to.source)) from None

    def _stored(self, content: Content, ticket: Ticket) -> Action:
        request, run, email, now = self._request, self._run, self._person.email, datetime.now(UTC)
        expires = now + timedelta(hours=self._settings.writes[content.source].expires_hours)
        action = Action(
            content, run.id, email, Person(email, request.proxy_groups), request.front_door, run.language,
            new_marker(), now, expires, ticket.findings_run, ticket.rests_on, request.job or "",
        )  # fmt: skip
        return self._store.add(action)
