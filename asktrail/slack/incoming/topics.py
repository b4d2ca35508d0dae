"""Which earlier turns a question follows on from. Turns go from a channel to a direct message, and never back."""

from collections.abc import Iterable

from asktrail.slack.context import Asked, BotContext, job_id
from audit.state.threads import Turn

CARRIED_TURNS = 10
SEARCHED_TURNS = 1_000


def thread_of(context: BotContext, asked: Asked) -> str:
    """In a channel, the Slack thread. In a direct message, the last answer's, or that of the one replied under."""
    place = asked.place
    if asked.follows:
        return asked.follows
    if not place.thread_ts:
        return str((context.topics.get(place.channel) or {"thread": f"{asked.job}:direct"})["thread"])
    thread = job_id(place.channel, place.thread_ts)
    if place.is_direct and (parent := context.topics.get(thread)) and not _history(context, asked, thread):
        _carry(context, asked, parent["thread"], parent["run_id"], thread)
    return thread


def remember(context: BotContext, asked: Asked, thread: str, turn: Turn, *, moved: bool) -> str:
    """Adds the turn. Gives the thread that goes on where the answer is shown: a new one if it `moved` to a DM."""
    _add(context, asked, thread, [turn])
    if not moved:
        return thread
    _carry(context, asked, thread, turn.run_id, f"{asked.job}:direct")
    return f"{asked.job}:direct"


def mark_direct(context: BotContext, channel: str, messages: Iterable[str], thread: str, run_id: str) -> None:
    """From now on the next top-level message follows this answer, and so does a reply under one of these."""
    for key in (channel, *(job_id(channel, ts) for ts in messages)):
        context.topics.put(key, {"thread": thread, "run_id": run_id})


def _carry(context: BotContext, asked: Asked, source: str, last_run: str, target: str) -> None:
    """A follow-up only makes sense after the turns that led to it."""
    turns = _history(context, asked, source, SEARCHED_TURNS)
    end = next((n for n, turn in enumerate(turns, 1) if turn.run_id == last_run), 0)
    _add(context, asked, target, turns[:end][-CARRIED_TURNS:])


def _add(context: BotContext, asked: Asked, thread: str, turns: list[Turn]) -> None:
    for turn in turns:
        context.workspace.threads.append(asked.email, thread, turn)


def _history(context: BotContext, asked: Asked, thread: str, limit: int = CARRIED_TURNS) -> list[Turn]:
    return context.workspace.threads.history(asked.email, thread, limit)
