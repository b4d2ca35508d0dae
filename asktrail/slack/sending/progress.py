"""Shows a run's steps in its placeholder, from a thread of its own, so that Slack can neither slow nor fail the run."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from asktrail.slack.api import Api, Postponed, SlackError
from asktrail.slack.messages.blocks import Message
from asktrail.slack.sending.outbox import AS_WRITTEN
from audit.trail.writer import Event
from config.slack import SlackSettings

EVERY_SECONDS = 1.5  # a quicker run shows none


class Progress:
    """One to a worker. Its runs take turns, since Slack counts these updates against those that carry answers."""

    def __init__(self, settings: SlackSettings) -> None:
        self._api = Api(settings)
        self._lock = threading.Lock()
        self._not_before = 0.0

    @contextlib.contextmanager
    def shown(
        self, channel: str, ts: str | None, view: Callable[[Sequence[Event]], Message], is_free: Callable[[], bool]
    ) -> Iterator[Callable[[Event], None]]:
        """Gives a request's `watch`. `is_free` says whether the message is still a placeholder."""
        events: list[Event] = []
        ended = threading.Event()

        def keep_showing() -> None:
            shown = view([])
            while ts and not ended.wait(EVERY_SECONDS):
                if (message := view(events[:])) != shown and self._has_turn() and is_free():
                    shown = message
                    self._update(channel, ts, message)

        thread = threading.Thread(target=keep_showing, daemon=True)
        thread.start()
        try:
            yield events.append
        finally:
            ended.set()
            thread.join()  # an update that is on its way would overwrite the answer

    def _has_turn(self) -> bool:
        with self._lock:
            if has_turn := time.monotonic() >= self._not_before:
                self._not_before = time.monotonic() + EVERY_SECONDS
        return has_turn

    def _update(self, channel: str, ts: str, message: Message) -> None:
        page = message["pages"][0]
        try:
            self._api.once(
                "chat_update", channel=channel, ts=ts, text=page["text"], blocks=page["forms"][0], **AS_WRITTEN
            )
        except SlackError as error:
            if isinstance(error, Postponed) and error.seconds:
                self._not_before = time.monotonic() + 2 * error.seconds
