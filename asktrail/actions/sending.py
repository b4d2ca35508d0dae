"""Takes an approved action to its tracker at most once. Any number of processes may work on one at the same time.

The stored action is the job: each step first claims it in the store, and a process that finds it left over goes on.
It isn't on the queue, whose steps run again when cut short, and which is only there while a server runs."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from asktrail.actions.rights import asker_of, objection
from asktrail.workspace import Workspace
from audit.state.actions import Action, ActionStore, Change
from audit.store.database import StoreError
from audit.trail import liveness
from audit.trail.records import ActionChanged
from connectors.connect import connect_writer
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError
from connectors.projects.writing import TrackerWriter, Unsure, Write, Written

CALL_SECONDS = 60
SETTLE = timedelta(minutes=5)  # after this, a request whose reply was lost is taken to be no longer on its way
KEEP_LOOKING = timedelta(days=1)
SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(seconds=5), timedelta(minutes=15)
MAX_ATTEMPTS = 3  # that no person asked for
PASSING = (Outcome.TIMEOUT, Outcome.UNAVAILABLE, Outcome.RATE_LIMITED, Outcome.MALFORMED)


class Sender:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._store = ActionStore(workspace.database, workspace.trail.key)

    def finish(self, id: int) -> Action:
        """For someone who is waiting for the result. Another process may be the one that sends."""
        waiting = Deadline(CALL_SECONDS)
        while (action := self.advance(id)).state == "sending" and waiting.remaining:
            time.sleep(0.2)
        return action

    def advance(self, id: int, *, at_once: bool = False) -> Action:
        """Does all that is due. `at_once` cuts short the pause before the next try or look, but not `SETTLE`."""
        done: set[tuple[str, int]] = set()
        while (action := self._get(id)) and (action.state, action.attempts) not in done:
            done.add((action.state, action.attempts))
            now = datetime.now(UTC)
            is_due = at_once or bool(action.next_try and action.next_try <= now)
            if action.state in ("proposed", "approved") and action.expires <= now:
                self._move(action, "failed" if action.outcome else "expired", action.outcome, action.detail)
            elif action.state == "approved" and is_due:
                self._send(action)
            elif action.state == "sending" and not liveness.alive(self._workspace.database, [action.lock]):
                self._lost(action, "interrupted")
            elif action.state == "unknown" and is_due:
                self.look(action)
            at_once = False
        return action

    def look(self, action: Action) -> bool:
        """For the marker of one that is unknown. False if the tracker could not be asked."""
        began = datetime.now(UTC)
        age, sought = began - (action.attempted or began), None
        with suppress(SourceError):
            sought = self._writer(action).seek(_write(action), action.created, Deadline(CALL_SECONDS))
        next_try = _after_pause(age) if age < KEEP_LOOKING else None
        if sought and sought.found:
            self._sent(action, sought.found)
        elif age < SETTLE or action.needs_person:  # who may by now have made it by hand
            self._move(action, "", action.outcome, action.detail, next_try=next_try)
        elif sought and sought.is_absent and action.attempts < MAX_ATTEMPTS:
            self._move(action, "absent", state="approved", next_try=began)
        else:
            self._move(action, "unsettled", action.outcome, action.detail, needs_person=True, next_try=next_try)
        return sought is not None

    def _send(self, action: Action) -> None:
        if self._is_denied(action):
            return
        try:
            send = self._writer(action).prepare(_write(action), Deadline(CALL_SECONDS))
        except SourceError as error:
            self._unwritten(action, error)
            return
        lock = f"action {uuid.uuid4().hex}"
        with liveness.running(self._workspace.database, lock):
            attempt: dict[str, Any] = {"attempts": action.attempts + 1, "attempted": datetime.now(UTC), "lock": lock}
            # The settings may have changed while the tracker was being read.
            if not self._is_denied(action) and (claimed := self._move(action, "sending", **attempt)):
                self._attempt(claimed, send)

    def _attempt(self, action: Action, send: Callable[[], Written]) -> None:
        try:
            written = send()
        except Unsure as error:
            self._lost(action, error.outcome, error.detail)
        except SourceError as error:
            self._unwritten(action, error)
        else:
            self._sent(action, written)

    def _is_denied(self, action: Action) -> bool:
        settings = self._workspace.settings
        if why := objection(asker_of(action.decider, settings), action, settings):
            self._move(action, "denied", why)
        return bool(why)

    def _unwritten(self, action: Action, error: SourceError) -> None:
        if error.outcome not in PASSING:
            self._move(action, "failed", error.outcome, error.detail)
            return
        asked = timedelta(seconds=min(getattr(error, "seconds", None) or 0, LONGEST_PAUSE.total_seconds()))
        next_try = _after_pause(datetime.now(UTC) - action.created) + asked
        is_news = action.state == "sending" or action.outcome != error.outcome
        detail = error.detail.partition("; try again")[0]
        self._move(action, "postponed" * is_news, error.outcome, detail, state="approved", next_try=next_try)

    def _lost(self, action: Action, outcome: str, detail: str = "") -> None:
        now = datetime.now(UTC)
        self._move(action, "unknown", outcome, detail, attempted=now, next_try=now)

    def _sent(self, action: Action, written: Written) -> None:
        """Whatever another process has made of it meanwhile: it is in the tracker."""

        def sent(it: Action) -> Change | None:
            now = replace(it, state="sent", key=written.key, url=written.url, outcome="", detail="")
            return None if it.state == "sent" else (now, ActionChanged(change="sent", issue=now.key, url=now.url))

        self._store.change(action.id, sent)

    def _move(self, seen: Action, change: str, outcome: str = "", detail: str = "", **others: Any) -> Action | None:
        """Unless another process has moved it since it was `seen`. With no `change`, there is no event.

        A change that is the name of a state leads to that state."""
        if change in ("sending", "unknown", "failed", "denied", "expired"):
            others["state"] = change

        def moved(it: Action) -> Change | None:
            if (it.state, it.attempts, it.needs_person) != (seen.state, seen.attempts, seen.needs_person):
                return None
            event = ActionChanged(change=change, outcome=str(outcome), detail=detail) if change else None
            return replace(it, outcome=str(outcome), detail=detail, **others), event

        return self._store.change(seen.id, moved)

    def _writer(self, action: Action) -> TrackerWriter:
        settings, it = self._workspace.settings, action.content
        source = settings.sources.get(it.source)
        if it.site not in (getattr(source, "url", None), getattr(source, "api_url", None)):
            raise SourceError(Outcome.UNAVAILABLE, "the source is no longer in the settings")
        return connect_writer(it.source, self._workspace.site(asker_of(action.author, settings), settings))

    def _get(self, id: int) -> Action:
        if not (action := self._store.get(id)):
            raise StoreError(f"Action {id} is no longer in the store.")
        return action


def _write(action: Action) -> Write:
    it = action.content
    return Write(it.project, it.issue, it.title, it.text, it.filed_as, action.marker)


def _after_pause(age: timedelta) -> datetime:
    return datetime.now(UTC) + min(max(age / 4, SHORTEST_PAUSE), LONGEST_PAUSE)
