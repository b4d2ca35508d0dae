"""Posts each thing at most once, whoever tries and however often. Slack has no way to say "only if new"."""

import hashlib
import itertools
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from asktrail.slack.api import Api, Lost, Postponed, SlackError
from audit.state.job_state import JobState

SETTLE_SECONDS = 2.0  # for a post whose reply was lost to show in the conversation
CLOCK_SKEW_SECONDS = 600
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Place:
    channel: str
    thread_ts: str | None = None

    @property
    def is_direct(self) -> bool:
        """Whether only one person can see it. A group message is a channel."""
        return self.channel.startswith("D")


def mark_of(key: str) -> str:
    """What a post must hold somewhere, so that it can be found."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]


class Ledger:
    """Each try is claimed beforehand, and the next may begin only once this one is known to have come to nothing."""

    def __init__(self, api: Api, tries: JobState) -> None:
        self._api, self._tries = api, tries

    def once(self, key: str, place: Place, post: Callable[[], str], on_lost: Callable[[], None], calls: int = 1) -> str:
        """Gives the message's ts. Raises `Lost` if it may have been posted, and another SlackError if it was not.
        `calls` is how many requests a post takes."""
        slots = (f"{key}/{n}" for n in itertools.count())

        def try_next_slot() -> str:
            for slot in slots:
                failure: SlackError | None = None
                over_by = time.time() + calls * self._api.client.timeout
                if self._tries.claim(slot, {"state": "posting", "at": over_by}):
                    try:
                        return self._sent(slot, post())
                    except SlackError as error:
                        failure = error
                    state = "unknown" if isinstance(failure, Lost) else "unsent"
                    self._tries.put(slot, {"state": state, "at": time.time()})
                    if isinstance(failure, Lost):
                        on_lost()
                if (ts := self._outcome(slot, mark_of(key), place)) is not None:
                    return ts
                if failure:
                    raise Postponed(str(failure)) if isinstance(failure, Lost) else failure
            raise AssertionError

        return self._api.patiently(try_next_slot, on=Postponed)

    def _outcome(self, slot: str, mark: str, place: Place) -> str | None:
        """The ts, or None once it is certain that this try posted nothing."""
        looked = False
        while (entry := self._tries.get(slot) or {"state": "unsent"})["state"] in ("posting", "unknown"):
            # Whoever is posting may be dead, or only slow. By `at` they have given up.
            is_over = time.time() > entry["at"] + SETTLE_SECONDS
            if is_over or not looked:
                looked = True
                if ts := self._find(mark, place, entry["at"]):
                    return self._sent(slot, ts)
            if is_over:
                self._tries.put(slot, {"state": "unsent"})
                return None
            time.sleep(POLL_SECONDS)
        return entry.get("ts")

    def _find(self, mark: str, place: Place, at: float) -> str | None:
        where: dict[str, Any] = {"channel": place.channel, "oldest": f"{at - CLOCK_SKEW_SECONDS:.6f}"}
        where |= {"ts": place.thread_ts} if place.thread_ts else {}
        method = "conversations_replies" if place.thread_ts else "conversations_history"
        try:
            messages = self._api.listing(method, "messages", include_all_metadata=True, **where)
            return next((str(message["ts"]) for message in messages if mark in json.dumps(message)), None)
        except SlackError as error:
            raise Lost(str(error)) from None

    def _sent(self, slot: str, ts: str) -> str:
        self._tries.put(slot, {"state": "sent", "ts": ts})
        return ts
