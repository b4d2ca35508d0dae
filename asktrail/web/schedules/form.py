"""Reads the form that subscribes to an answer."""

from typing import Any

from agent.language.lexicon import Language
from asktrail.schedules.timing import Timing
from asktrail.subscriptions.requests import PLACES, Subscribe, limit_of

DEFAULTS = {
    "send": "always", "every": "week", "check": "", "weekday": "1", "day": "1", "time": "09:00", "comparison": ">",
    "value": "", "figure": "", "via": "inbox",
}  # fmt: skip


class BadField(Exception):
    """Its message is the key of a sentence."""


def request_of(form: dict[str, str], language: Language) -> Subscribe:
    form = DEFAULTS | form
    send, via = form["send"], PLACES.get(form["via"])
    if not via or send not in ("always", "changed", "threshold") or form["comparison"] not in (">", "<", ">=", "<="):
        raise BadField("bad_choice")
    timing = _timing(form, form["every" if send == "always" else "check"])
    if send == "always" and not timing:
        raise BadField("bad_time")
    if send != "threshold":
        return Subscribe(language, timing, "changed" if send == "changed" else None, via=via)
    if not (limit := limit_of(form["comparison"], form["value"][:100])):
        raise BadField("bad_value")
    return Subscribe(language, timing, limit, via=via, figure=form["figure"])


def _timing(form: dict[str, str], every: str) -> Timing | None:
    """Only the fields that the form shows for that choice count."""
    if not every:
        return None
    try:
        hour, minute = map(int, form["time"].split(":"))
        given: dict[str, Any] = {"every": every, "hour": hour, "minute": minute}
        given |= {"weekdays": [int(form["weekday"])]} if every == "week" else {}
        given |= {"day": int(form["day"])} if every in ("month", "quarter") else {}
        return Timing(**given)
    except ValueError:
        raise BadField("bad_time") from None
