"""Who may propose, see and approve a write, and what it may hold. The settings of the moment decide."""

from collections.abc import Iterable
from dataclasses import dataclass

from audit.state.actions import Action, Person
from config.access import Asker, identify
from config.settings import Settings
from config.sources import JiraSettings, TrelloSettings


@dataclass(frozen=True)
class Destination:
    """A project or board that may be written to."""

    source: str
    site: str
    project: str
    filed_as: str


def destinations(settings: Settings) -> list[Destination]:
    found = []
    for name, it in settings.sources.items():
        if isinstance(it, JiraSettings) and it.writes:
            found += [Destination(name, it.url, key, it.writes.issue_type) for key in it.writes.projects]
        elif isinstance(it, TrelloSettings) and it.writes:
            found += [Destination(name, it.api_url, id, it.writes.list_name) for id in it.writes.boards]
    return found


def destinations_for(person: Asker, settings: Settings) -> list[Destination]:
    return [it for it in destinations(settings) if may_propose(person, it.source, settings)]


def may_propose(person: Asker, source: str, settings: Settings) -> bool:
    writes = settings.writes.get(source)
    return bool(writes and person.is_among(writes.proposers) and person.may_read(settings.sources[source]))


def is_approver(person: Asker, source: str, settings: Settings) -> bool:
    writes = settings.writes.get(source)
    return bool(writes and person.is_among(writes.approvers) and person.may_read(settings.sources[source]))


def restricted(sources: Iterable[str], tracker: str, settings: Settings) -> list[str]:
    """Those whose content may not be written to the tracker. A source that is gone may have been restricted."""
    allowed = writes.allow_restricted if (writes := settings.writes.get(tracker)) else []

    def is_restricted(name: str) -> bool:
        source = settings.sources.get(name)
        return not source or settings.varies_by_asker(name) or (source.readers is not None and name != tracker)

    return [it for it in sources if it not in allowed and is_restricted(it)]


def may_see(person: Asker, action: Action, settings: Settings) -> bool:
    """Its own people may, while its content is fit for the tracker or they may read all that it rests on."""
    source = action.content.source
    is_own = person.email in (action.asker, action.author.email)
    if not (is_own or is_approver(person, source, settings)):
        return False
    closed = restricted(action.rests_on, source, settings)
    return all(it in settings.sources and person.may_read(settings.sources[it]) for it in (source, *closed)) and (
        person.email == action.asker or not any(map(settings.varies_by_asker, closed))
    )


def objection(approver: Asker, action: Action, settings: Settings) -> str:
    """Why it can't go to the tracker on this person's word, as the name of a sentence. Empty if it can."""
    it, author = action.content, asker_of(action.author, settings)
    if not any((to.source, to.site, to.project) == (it.source, it.site, it.project) for to in destinations(settings)):
        return "writes_off"
    if not is_approver(approver, it.source, settings):
        return "not_approver"
    if settings.writes[it.source].second_person and approver.email == author.email:
        return "second_person"
    is_editor = action.replaces and is_approver(author, it.source, settings)
    if not (is_editor or may_propose(author, it.source, settings)):
        return "author_lost_right"
    return "now_restricted" if restricted(action.rests_on, it.source, settings) else ""


def approvers_of(action: Action, settings: Settings) -> list[str]:
    """The emails of those who could approve it now, as far as the settings name people."""
    names = writes.approvers if (writes := settings.writes.get(action.content.source)) else []
    listed = (it for name in names for it in settings.groups.get(name, [name]) if isinstance(it, str))
    people = {it.email: it for it in (identify(settings, email) for email in listed)}
    return [email for email, it in people.items() if not objection(it, action, settings)]


def asker_of(person: Person, settings: Settings) -> Asker:
    return identify(settings, person.email, person.proxy_groups)
