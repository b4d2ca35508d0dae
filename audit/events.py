"""An event, and what it says of who saw what. An altered event may hold anything, so nothing here trusts its shape."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from audit.database import StoreError, timestamp

EventType = Literal[
    "run_started",
    "model_called",
    "tool_called",
    "tool_observed",
    "answer_checked",
    "run_stopped",
    "delivered",
    "feedback",
    "trail_signed",
    "trail_pruned",
]


@dataclass(frozen=True)
class Event:
    seq: int
    run_id: str
    time: datetime
    type: EventType
    data: dict[str, Any]
    hash: str

    @staticmethod
    def of(*row: Any) -> "Event":
        seq, run_id, time, type, data, hash = row
        try:
            return Event(seq, run_id, datetime.fromisoformat(time), type, {**json.loads(data)}, hash)
        except (ValueError, TypeError, RecursionError):
            raise StoreError(f"Event {seq} of the audit trail is damaged. Run `asktrail audit verify`.") from None

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"time": timestamp(self.time)}


class Look(NamedTuple):
    """How one step ended at one source."""

    source: str  # empty for a step that needed none
    outcome: str


def looks(observed: Mapping[str, Any]) -> list[Look]:
    """Of a `tool_observed` event. One step can be `ok` at one source and denied at another."""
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
