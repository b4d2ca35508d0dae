"""Which earlier turns a question follows on from. Turns go from a channel to a direct message, and never back."""

from collections.abc import Iterable

from asktrail.slack.desk import Asked, Desk, job_id
from audit.threads import Turn

CARRIED_TURNS = 10
SEARCHED_TURNS = 1_000


def thread_of(desk: Desk, asked: Asked) -> str:
    """In a channel, the Slack thread. In a direct message, the last answer's, or that of the one replied under."""
    place = asked.place
    if asked.follows:
        return asked.follows
    if not place.thread_ts:
        return str((desk.topics.get(place.channel) or {"thread": f"{asked.job}:direct"})["thread"])
    thread = job_id(place.channel, place.thread_ts)
    if place.is_direct and (parent := desk.topics.get(thread)) and not _history(desk, asked, thread):
        _carry(desk, asked, parent["thread"], parent["run_id"], thread)
    return thread


def remember(desk: Desk, asked: Asked, thread: str, turn: Turn, *, moved: bool) -> str:
    """Adds the turn. Gives the thread that goes on where the answer is shown: a new one if it `moved` to a DM."""
    _add(desk, asked, thread, [turn])
    if not moved:
        return thread
    _carry(desk, asked, thread, turn.run_id, f"{asked.job}:direct")
    return f"{asked.job}:direct"


def mark_direct(desk: Desk, channel: str, messages: Iterable[str], thread: str, run_id: str) -> None:
    """From now on the next top-level message follows this answer, and so does a reply under one of these."""
    for key in (channel, *(job_id(channel, ts) for ts in messages)):
        desk.topics.put(key, {"thread": thread, "run_id": run_id})


def _carry(desk: Desk, asked: Asked, source: str, last_run: str, target: str) -> None:
    """A follow-up only makes sense after the turns that led to it."""
    turns = _history(desk, asked, source, SEARCHED_TURNS)
    end = next((n for n, turn in enumerate(turns, 1) if turn.run_id == last_run), 0)
    _add(desk, asked, target, turns[:end][-CARRIED_TURNS:])


def _add(desk: Desk, asked: Asked, thread: str, turns: list[Turn]) -> None:
    for turn in turns:
        desk.workspace.threads.append(asked.email, thread, turn)


def _history(desk: Desk, asked: Asked, thread: str, limit: int = CARRIED_TURNS) -> list[Turn]:
    return desk.workspace.threads.history(asked.email, thread, limit)
