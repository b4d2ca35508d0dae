"""An event, and what it says of who saw what. An altered event may hold anything, so nothing here trusts its shape."""

import json
from collections.abc import Iterable, Mapping
from datetime import MAXYEAR, MINYEAR, UTC, datetime
from typing import Any, Literal, NamedTuple, cast

EventType = Literal[
    "run_started",
    "model_called",
    "tool_called",
    "tool_observed",
    "answer_checked",
    "run_stopped",
    "delivered",
    "feedback",
    "action_changed",
    "trail_signed",
    "trail_pruned",
    "trail_reindexed",
    "settings_changed",
    "subscription_changed",
    "memory_changed",
]
UNKNOWN_TIME = datetime(1970, 1, 1, tzinfo=UTC)
_decode = json.JSONDecoder(parse_constant=int).decode  # NaN is no JSON, and `int` refuses it


class Event(NamedTuple):
    seq: int
    run_id: str
    time: datetime
    type: EventType
    data: dict[str, Any]
    hash: str
    stored_time: str = ""  # these two as the hash covers them
    stored_data: str = ""
    is_damaged: bool = False  # its time can't be read and is UNKNOWN_TIME, or its data can't and is empty

    @staticmethod
    def of(row: Iterable[Any]) -> "Event":
        seq, run_id, stored_time, type, stored_data, hash = row
        time, data = time_of(stored_time), _data(stored_data)
        return Event(
            seq, str(run_id), time or UNKNOWN_TIME, cast(EventType, str(type)), data or {}, str(hash),
            str(stored_time), str(stored_data), time is None or data is None,
        )  # fmt: skip

    def as_json(self) -> dict[str, Any]:
        data = self.stored_data if self.is_damaged else self.data
        head = {"seq": self.seq, "run_id": self.run_id, "time": self.stored_time, "type": self.type}
        return head | {"data": data, "hash": self.hash}


def time_of(stored: Any) -> datetime | None:
    try:
        time = datetime.fromisoformat(stored)
    except (ValueError, TypeError):
        return None
    return time if time.tzinfo and MINYEAR < time.year < MAXYEAR else None  # so that any zone can show it


def _data(stored: Any) -> dict[str, Any] | None:
    try:
        data = _decode(stored)
    except (ValueError, TypeError, RecursionError):
        return None
    return data if isinstance(data, dict) else None


class Look(NamedTuple):
    """How one step ended at one source."""

    source: str  # empty for a step that needed none
    outcome: str


def looks(type: str, data: Mapping[str, Any]) -> list[Look]:
    """A search passes over closed sources, so that they were denied may show only in the answer's gaps."""
    if type == "run_stopped":
        gaps = [Look(text(gap, "source"), text(gap, "outcome")) for gap in listed(data, "gaps", dict)]
        return [gap for gap in dict.fromkeys(gaps) if gap.outcome == "permission_denied"]
    return _of_step(data) if type == "tool_observed" else []


def _of_step(observed: Mapping[str, Any]) -> list[Look]:
    """One step can be `ok` at one source and denied at another."""
    outcome, result = text(observed, "outcome"), observed.get("result")
    reached = listed(observed, "reached", str)
    cited = [text(citation, "source") for citation in listed(observed, "sources", dict)]
    # A search reaches every source and cites those with hits. A table pooled from several is cited as none of them.
    in_vain = set(reached) - set(cited) if cited and set(cited) <= set(reached) else set()
    found = [Look(source, "not_found" if source in in_vain else outcome) for source in reached]
    gaps = listed(result, "could_not_check", dict) if isinstance(result, dict) else []
    found += [Look(text(gap, "source"), text(gap, "outcome")) for gap in gaps]
    return list(dict.fromkeys(found)) or [Look("", outcome)]


def text(data: Mapping[str, Any], key: str) -> str:
    return str(data.get(key) or "")


def listed(data: Mapping[str, Any], key: str, kind: type) -> list[Any]:
    items = data.get(key)
    return [item for item in items if isinstance(item, kind)] if isinstance(items, list) else []
