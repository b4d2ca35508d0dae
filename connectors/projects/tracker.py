"""Finds projects in the trackers that one asker may read, and lays their work items out as a table."""

import threading
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial

from connectors.deadline import Deadline, ask_each
from connectors.outcomes import Gap, Outcome, SourceError
from connectors.projects.matching import Name, is_about, telling
from connectors.projects.model import Lookup, Project, WorkItem
from connectors.projects.source import Entry, ProjectSource, SearchedSource, VersionedSource
from connectors.projects.statuses import is_open
from connectors.projects.work_items import Row, lay_out
from connectors.text import Glossary, near_matches

MAX_NAME_CHARACTERS = 500
MAX_NEAR = 5
MAX_FETCHED = 8  # of the projects that fit, when each costs requests


class _Tracker:
    """One source's entries, by key and by parent."""

    def __init__(self, source: str, entries: list[Entry], gaps: list[Gap]) -> None:
        self.source = source
        self.entries = {entry.item.key: entry for entry in entries}
        self.gaps = [replace(gap, source=source) for gap in gaps]
        self._children: dict[str, list[WorkItem]] = defaultdict(list)
        for entry in entries:
            if entry.item.parent and entry.item.parent != entry.item.key:
                self._children[entry.item.parent].append(entry.item)

    def children(self, entry: Entry) -> list[WorkItem]:
        if entry.members is None:
            items = self._children.get(entry.item.key, [])
        else:
            items = [self.entries[key].item for key in entry.members if key in self.entries]
        return [item for item in items if item.category != "cancelled"]

    def descendants(self, entry: Entry) -> list[WorkItem]:
        found = self.children(entry)
        seen = {entry.item.key, *(item.key for item in found)}
        for item in found:  # grows as it is walked
            below = [child for child in self.children(self.entries[item.key]) if child.key not in seen]
            seen.update(child.key for child in below)
            found += below
        return found


@dataclass(frozen=True)
class _Held:
    tracker: _Tracker
    entry: Entry


class Trackers:
    """Lives for one question. A source that answered is not asked again; one that failed is."""

    def __init__(self, sources: Mapping[str, ProjectSource], glossary: Glossary, today: date) -> None:
        self._sources = sources
        self._searched = {name: it for name, it in sources.items() if isinstance(it, SearchedSource)}
        self._glossary = glossary
        self._today = today
        self._fetched: dict[str, _Tracker] = {}
        self._locks = {name: threading.Lock() for name in sources}

    def find(self, name: str, about: str, deadline: Deadline) -> Lookup:
        """When nothing could be read at all, the outcome is the failure's own and never `not_found`."""
        if max(len(name), len(about)) > MAX_NAME_CHARACTERS:
            raise SourceError(Outcome.INVALID_REQUEST, f"A name or topic has at most {MAX_NAME_CHARACTERS} characters.")
        doubts: dict[str, str] = {}

        def look(source: str) -> _Tracker:
            if source not in self._searched:
                return self._fetch(source, deadline)
            found = self._searched[source].candidates(name, about, self._glossary, deadline)
            doubts[source] = found.doubt
            return _Tracker(source, found.entries, found.gaps)

        held, gaps = self._gather(look, deadline, again=self._searched)
        if gaps and not held and not doubts:
            return Lookup(gaps[0].outcome, (), (), tuple(gaps))
        outcome, fits, near = self._match(name, about, held)
        if not fits:
            gaps += [Gap(source, outcome, doubt, name or about, True) for source, doubt in doubts.items() if doubt]
            return Lookup(outcome, (), near, tuple(gaps), may_be_hidden=bool(doubts))
        shown = fits[:MAX_FETCHED] if any(it.tracker.source in self._searched for it in fits) else fits
        counted, uncounted = self._with_contents(shown, deadline)
        if not counted:
            return Lookup(uncounted[0].outcome, (), (), (*uncounted, *gaps))
        return Lookup(
            outcome, tuple(map(self._project, counted)), (), (*gaps, *uncounted), more=len(fits) - len(counted)
        )

    @property
    def unlisted(self) -> list[str]:
        """The sources that add nothing to `work_items`, since they have no scope."""
        return [name for name, source in self._searched.items() if not source.is_listed]

    @property
    def version(self) -> str:
        """All that `names` and `table` depend on. Empty if that takes in a live source."""
        versions = {name: it.version for name, it in self._sources.items() if isinstance(it, VersionedSource)}
        return ascii((versions, self._today)) if len(versions) == len(self._sources) else ""

    def names(self, deadline: Deadline) -> list[str]:
        """Of the projects in the sources that answer."""
        return _names(it for it in self._listed(deadline)[0] if it.entry.is_project)

    def table(self, deadline: Deadline) -> tuple[dict[str, str], list[list[object]], list[Gap]]:
        """`work_items`: DuckDB types by column, rows with None for blanks, and what could not be read."""
        held, gaps = self._listed(deadline)
        return *lay_out([self._row(it) for it in held if it.entry.members is None]), gaps

    def filled(self, source: str, deadline: Deadline, *, by_file: bool) -> dict[str, set[str]]:
        """The columns of `work_items` in which one source has any value: by export, or else all under ""."""
        tracker, groups = self._fetch(source, deadline), defaultdict(list)
        for entry in (it for it in tracker.entries.values() if it.members is None):
            groups[entry.location if by_file else ""].append(self._row(_Held(tracker, entry)))
        tables = {file: lay_out(rows) for file, rows in groups.items()}
        return {
            file: {name for n, name in enumerate(names) if any(row[n] is not None for row in rows)}
            for file, (names, rows) in tables.items()
        }

    def retrieved_at(self, deadline: Deadline) -> datetime | None:
        """Of the oldest row of `work_items`."""
        return min((it.entry.retrieved_at for it in self._listed(deadline)[0]), default=None)

    def _match(self, name: str, about: str, held: list[_Held]) -> tuple[Outcome, list[_Held], tuple[str, ...]]:
        """The outcome, what fits, and failing that the near names."""
        projects = [it for it in held if it.entry.is_project]
        wanted = Name(name, self._glossary)
        fits = _exact(wanted, held, projects)
        several_ok = False
        close: list[_Held] = []
        if not fits:
            named = [it for it in projects if wanted.is_part_of(it.entry)] if telling(name) else projects
            on_topic = [it for it in projects if is_about(it.entry, about, self._glossary)] if telling(about) else None
            keys = {id(it) for it in named}
            fits = named if on_topic is None else [it for it in on_topic if id(it) in keys]
            several_ok = on_topic is not None and not telling(name)
            close = [*(named if telling(name) else []), *(on_topic or [])]
        if not fits:
            alike = near_matches(telling(name or about), _names(projects)) if telling(name or about) else []
            return Outcome.NOT_FOUND, [], tuple(dict.fromkeys([*_names(close), *alike]))[:MAX_NEAR]
        # Work under way comes first, so that a list which is cut keeps what is most often meant.
        fits.sort(key=lambda it: (not is_open(it.entry.item.category), it.entry.item.name))
        return Outcome.OK if len(fits) == 1 or several_ok else Outcome.AMBIGUOUS, fits, ()

    def _with_contents(self, fits: list[_Held], deadline: Deadline) -> tuple[list[_Held], list[Gap]]:
        """A search gives projects without their children, so those of the ones that fit are fetched now."""
        asked = {
            name: partial(source.contents, chosen, deadline)
            for name, source in self._searched.items()
            if (chosen := [it.entry for it in fits if it.tracker.source == name])
        }
        answers, gaps = ask_each(asked, deadline)
        filled = {name: _Tracker(name, *answer) for name, answer in answers.items()}
        counted = []
        for it in fits:
            if it.tracker.source not in asked:
                counted.append(it)
            elif (tracker := filled.get(it.tracker.source)) and (entry := tracker.entries.get(it.entry.item.key)):
                counted.append(_Held(tracker, entry))
        return counted, [*gaps, *(gap for tracker in filled.values() for gap in tracker.gaps)]

    def _listed(self, deadline: Deadline) -> tuple[list[_Held], list[Gap]]:
        return self._gather(lambda name: self._fetch(name, deadline), deadline)

    def _gather(
        self, look: Callable[[str], _Tracker], deadline: Deadline, again: Container[str] = ()
    ) -> tuple[list[_Held], list[Gap]]:
        known = {name: tracker for name, tracker in dict(self._fetched).items() if name not in again}
        asked = {name: partial(look, name) for name in self._sources if name not in known}
        answers, gaps = ask_each(asked, deadline)
        trackers = [tracker for name in self._sources if (tracker := known.get(name) or answers.get(name))]
        # Two sources may hold the same item; the fresher copy stands.
        held: dict[tuple[str, str], _Held] = {}
        for tracker in trackers:
            for entry in tracker.entries.values():
                rival = held.get(identity := (entry.item.key, entry.item.name))
                if not rival or (entry.item.updated or date.min) > (rival.entry.item.updated or date.min):
                    held[identity] = _Held(tracker, entry)
        return list(held.values()), [*gaps, *(gap for tracker in trackers for gap in tracker.gaps)]

    def _fetch(self, name: str, deadline: Deadline) -> _Tracker:
        with self._locks[name]:
            if name not in self._fetched:
                self._fetched[name] = _Tracker(name, *self._sources[name].entries(deadline))
            return self._fetched[name]

    def _is_overdue(self, item: WorkItem) -> bool:
        return is_open(item.category) and item.due is not None and item.due < self._today

    def _project(self, held: _Held) -> Project:
        item = held.entry.item
        children, below = held.tracker.children(held.entry), held.tracker.descendants(held.entry)
        # An epic's figures are about the work in it. A ticket is a piece of work itself.
        is_epic = held.entry.is_project and children and item.type != "Card"
        work = below if is_epic else [item, *below]
        return Project(
            name=item.name,
            key=item.key,
            source=held.tracker.source,
            location=held.entry.location,
            status=item.status,
            done=sum(child.category == "done" for child in children),
            total=len(children),
            overdue=tuple(sorted(filter(self._is_overdue, work), key=lambda it: it.due or date.min)),
            blocked=tuple(it for it in work if it.blocked),
            owner=item.owner,
            description=item.description,
            start=item.start,
            due=item.due,
            updated=max((it.updated for it in (item, *below) if it.updated), default=None),
            retrieved_at=held.entry.retrieved_at,
            open=tuple(it for it in children if is_open(it.category)),
        )

    def _row(self, held: _Held) -> Row:
        item = held.entry.item
        parent = held.tracker.entries.get(item.parent)
        return Row(held.tracker.source, item, parent.item.name if parent else "", self._is_overdue(item))


def _exact(wanted: Name, held: list[_Held], projects: list[_Held]) -> list[_Held]:
    for fits, among in [
        (wanted.is_key_of, held),
        (wanted.is_name_of, projects),
        (wanted.is_name_of, held),
        (wanted.means, projects),
    ]:
        if found := [it for it in among if fits(it.entry)]:
            return found
    return []


def _names(held: Iterable[_Held]) -> list[str]:
    return list(dict.fromkeys(it.entry.item.name for it in held if it.entry.item.name))
