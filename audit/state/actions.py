"""Proposed writes to a tracker. A change of state and its event on the trail are written together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import ColumnElement, Connection, Engine, select

from audit.store.database import StoreError, transaction
from audit.store.schema import actions, events
from audit.store.values import timestamp, to_json, to_key
from audit.trail.chain import NO_RUN, Key, append, head_to_extend
from audit.trail.records import ActionChanged

State = Literal[
    "proposed",
    "approved",
    "sending",
    "unknown",  # it was sent, and no reply says whether it was written
    "sent",
    "failed",  # the tracker refused it, or stayed down
    "denied",  # the settings no longer allowed it when it was to be sent
    "rejected",
    "replaced",  # by an edit
    "expired",
    "abandoned",  # by a person, while it was unknown
]
OPEN: tuple[State, ...] = ("proposed", "approved", "sending", "unknown")


@dataclass(frozen=True)
class Person:
    email: str = ""
    proxy_groups: tuple[str, ...] = ()  # as a trusted proxy named them


@dataclass(frozen=True)
class Content:
    """All that an approval covers. It never changes: an edit is a new action."""

    source: str
    site: str  # the tracker's address
    project: str  # or board
    title: str  # of the new issue, or of the one that is commented on
    text: str
    issue: str = ""  # the key, for a comment
    filed_as: str = ""  # Jira's issue type, or Trello's list


@dataclass(frozen=True)
class Action:
    """It is stored as JSON, so a new field needs a default."""

    content: Content
    run_id: str  # that proposed it, and holds its events
    asker: str
    author: Person  # the asker, or whoever edited it
    front_door: str
    language: Literal["en", "zh"]
    marker: str  # goes to the tracker with the text, so that a write can be found again
    created: datetime
    expires: datetime
    findings_run: str = ""
    rests_on: tuple[str, ...] = ()  # sources
    job: str = ""
    replaces: int = 0
    id: int = 0
    state: State = "proposed"
    replaced_by: int = 0
    decider: Person = Person()
    attempts: int = 0
    attempted: datetime | None = None
    lock: str = ""  # held by the process that makes the attempt, for as long as that lasts
    next_try: datetime | None = None
    needs_person: bool = False  # it is unknown, and looking has not settled that
    outcome: str = ""  # of the last call to the tracker that failed, or why it was denied
    detail: str = ""
    key: str = ""  # of what was written
    url: str = ""
    slack_place: tuple[str, str | None] | None = None  # the channel and thread where it was proposed
    told: str = ""  # the last `news` that people were sent
    tellings: int = 0  # failed tries at sending the present news
    next_telling: datetime | None = None

    @property
    def news(self) -> str:
        """What people should have been told by now."""
        if self.state == "unknown":
            return f"unknown {self.attempts}" if self.needs_person else self.told
        return self.told if self.state in ("approved", "sending", "replaced") else self.state

    @property
    def due(self) -> datetime | None:
        """When it next needs anything that no person has to do."""
        work = self.expires if self.state == "proposed" else self.next_try if self.state in OPEN else None
        telling = (self.next_telling or self.created) if self.news != self.told else None
        return min(filter(None, (work, telling)), default=None)


Change = tuple[Action, ActionChanged | None]
_ACTION = TypeAdapter(Action)


class ActionStore:
    def __init__(self, engine: Engine, key: Key | None = None) -> None:
        self._engine, self._key = engine, key

    def get(self, id: int) -> Action | None:
        return next(iter(self._where(actions.c.id == id)), None) if 0 < id < 2**62 else None

    def open(self) -> list[Action]:
        return self._where(actions.c.state.in_(OPEN))

    def closed(self, limit: int) -> list[Action]:
        return self._where(actions.c.state.not_in(OPEN), limit)

    def due(self, now: datetime) -> list[Action]:
        return self._where(actions.c.due <= timestamp(now))[::-1]

    def add(self, action: Action) -> Action:
        """Gives the earlier one instead, if the same job made it, or the same person's same content still waits."""
        with transaction(self._engine, write=True) as connection:
            for it in _read(connection, actions.c.state.in_(OPEN)):
                if it.asker == action.asker and (it.content == action.content or (it.job and it.job == action.job)):
                    return it
            return self._insert(connection, action)

    def change(self, id: int, changed: Callable[[Action], Change | None]) -> Action | None:
        """Stores what `changed` makes of it, unless that is None. No other writer comes between."""
        with transaction(self._engine, write=True) as connection:
            found = _read(connection, actions.c.id == id)
            if not found or not (change := changed(found[0])):
                return None
            self._update(connection, *change)
        return change[0]

    def supersede(self, id: int, edited: Action) -> Action | None:
        """None unless the old one was still waiting for approval."""
        with transaction(self._engine, write=True) as connection:
            if not (found := _read(connection, (actions.c.id == id) & (actions.c.state == "proposed"))):
                return None
            new = self._insert(connection, replace(edited, replaces=id))
            old = replace(found[0], state="replaced", replaced_by=new.id)
            self._update(connection, old, ActionChanged(change="replaced", by=edited.author.email))
        return new

    def _where(self, condition: ColumnElement[bool], limit: int | None = None) -> list[Action]:
        with transaction(self._engine) as connection:
            return _read(connection, condition, limit)

    def _insert(self, connection: Connection, action: Action) -> Action:
        id = connection.execute(actions.insert().returning(actions.c.id), _row(action)).scalar_one()
        action, it = replace(action, id=id), action.content
        event = ActionChanged(
            change="proposed", by=action.author.email, source=it.source, project=it.project, issue=it.issue,
            title=it.title, text=it.text, marker=action.marker, findings_run=action.findings_run,
            rests_on=action.rests_on, replaces=action.replaces,
        )  # fmt: skip
        self._update(connection, action, event)
        return action

    def _update(self, connection: Connection, action: Action, event: ActionChanged | None) -> None:
        connection.execute(actions.update().where(actions.c.id == action.id).values(_row(action)))
        if not event:
            return
        # Its run may have been pruned meanwhile.
        run_id = connection.scalar(select(events.c.run_id).where(events.c.run_id == to_key(action.run_id)).limit(1))
        cursor, data = connection.connection.cursor(), to_json(replace(event, action=action.id).as_json())
        head = head_to_extend(cursor, self._key)
        append(self._engine, cursor, head, self._key, run_id or NO_RUN, [(event.event, data)])


def prune_actions(connection: Connection, cutoff: str) -> None:
    """A row stays, so that its number is never given to another."""
    old = (actions.c.time < cutoff) & actions.c.state.not_in(OPEN)
    connection.execute(actions.update().where(old).values(data=None, due=None))


def _row(action: Action) -> dict[str, str | None]:
    data = to_json(_ACTION.dump_python(action, mode="json"))
    due = timestamp(action.due) if action.due else None
    return {"state": action.state, "time": timestamp(datetime.now(UTC)), "due": due, "data": data}


def _read(connection: Connection, condition: ColumnElement[bool], limit: int | None = None) -> list[Action]:
    """Newest first."""
    query = select(actions.c.data).where(condition, actions.c.data.is_not(None)).order_by(actions.c.id.desc())
    try:
        return [_ACTION.validate_json(it) for it in connection.scalars(query.limit(limit))]
    except ValidationError:
        raise StoreError("A saved action is damaged. Restore the store from a backup.") from None
