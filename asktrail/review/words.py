"""How the terminal and the page both word what the trail records."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from agent.language.figures import is_number
from agent.language.wording.voice import templates
from asktrail.review.cells import Cell
from asktrail.review.story import Fact, Step
from audit.records import Delivery, ModelCall
from audit.stats import ModelUse
from audit.verification import Verdict
from config.review import Price

# Each with its tone: good, warn (looked, and got no single answer), denied, or bad (could not look).
STATES = {
    "ok": ("OK", "good"),
    "not_found": ("Not found", "warn"),
    "ambiguous": ("Several match", "warn"),
    "permission_denied": ("No permission", "denied"),
    "left_out": ("Left out", "plain"),
    "auth_failed": ("Credentials refused", "bad"),
    "rate_limited": ("Rate limited", "bad"),
    "timeout": ("Timed out", "bad"),
    "unavailable": ("Unavailable", "bad"),
    "malformed": ("Unreadable", "bad"),
    "invalid_request": ("Invalid request", "bad"),
    "": ("No result recorded", "plain"),
    "answered": ("Answered", "good"),
    "partial": ("Partial", "warn"),
    "needs_input": ("Asked back", "info"),
    "unanswered": ("Unanswered", "plain"),
    "running": ("Running", "info"),
    "interrupted": ("Interrupted", "bad"),
    "damaged": ("Damaged", "bad"),
    "sent": ("Sent", "good"),
    "unknown": ("May have been sent", "warn"),
    "failed": ("Not sent", "bad"),
    "delivered": ("Delivered", "good"),
    "unchanged": ("Unchanged", "plain"),
    "no_rows": ("No rows", "plain"),
    "could_not_check": ("Could not check", "bad"),
}
TOOLS = {
    "query_metric": "Measure",
    "explain_change": "Explain a change",
    "query_tables": "Query the tables",
    "describe_table": "Describe a table",
    "list_tables": "List the tables",
    "search_documents": "Search the documents",
    "read_document": "Read a document",
    "get_project_status": "Look up a project",
    "scan_metrics": "Scan the metrics",
    "query_open_trackers": "Look at tracked work",
    "list_sources": "List the sources",
    "calculate": "Calculate",
    "ask_user": "Ask the person",
}
STOPS = {
    "final_answer": "The planner had nothing more to look up.",
    "asked_user": "It asked the person a question.",
    "not_understood": "It did not understand the question.",
    "turn_limit": "It reached the limit on turns.",
    "tool_call_limit": "It reached the limit on tool calls.",
    "time_limit": "It reached the time limit.",
    "token_limit": "It reached the token limit.",
    "no_progress": "It repeated a lookup with nothing new.",
    "check_failed": "Its draft failed the checks twice, and was left out.",
    "cancelled": "It was cancelled.",
    "model_error": "The model could not be used.",
}
DOORS = {"cli": "Command line", "slack": "Slack", "schedule": "Schedule", "eval": "Evaluation", "replay": "Replay"}
PLANNERS = {"model": "A model", "builtin": "Built in, with no model", "none": "None"}
NO_STOP = {
    "running": "The run is still going.",
    "interrupted": "No stop is recorded: its process died, or was killed.",
    "damaged": "Part of its record can't be read.",
}


def state(name: str) -> tuple[str, str]:
    return STATES.get(name, (name.replace("_", " "), "plain"))


def door(name: str) -> str:
    return DOORS.get(name, name)


def shown(value: Any) -> str:
    if is_number(value):
        return f"{value:,}"
    if isinstance(value, dict):
        return "; ".join(f"{name}: {shown(item)}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(shown, value))
    return "–" if value is None else json.dumps(value) if isinstance(value, bool) else str(value)


def in_cell(cell: Cell, step: Step) -> str:
    """A whole number in a row may be a year or an id, which takes no separators."""
    is_figure = cell.kind != "row" or (step.labels is not None and cell.index >= step.labels)
    return str(cell.value) if type(cell.value) is int and not is_figure else shown(cell.value)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"


def age(span: timedelta) -> str:
    seconds = max(round(span.total_seconds()), 1)
    return counted(seconds, "second") if seconds < 120 else counted(seconds // 60, "minute")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def cost(amount: float) -> str:
    return f"{amount:,.{6 if 0 < amount < 0.001 else 4 if 0 < amount < 1 else 2}f}"


def spending(uses: Iterable[ModelCall] | Mapping[str, ModelUse], prices: Mapping[str, Price]) -> str:
    """A sum that leaves a model out says so."""
    named = uses.items() if isinstance(uses, Mapping) else [(it.model, it) for it in uses]
    used = [(name, it) for name, it in named if it.input_tokens or it.output_tokens]
    unpriced = sorted({name for name, _ in used} - prices.keys())
    costs = [prices[name].of(it.input_tokens, it.output_tokens) for name, it in used if name in prices]
    if unpriced and not costs:
        return "No price is set"
    return f"Cost {cost(sum(costs))}" + (
        f", without {', '.join(unpriced)}, for which no price is set" if unpriced else ""
    )


def verdict(it: Verdict) -> str:
    """A wrong key blames no event, and an empty trail has nothing to prove."""
    if not it.ok:
        return "The trail can't be confirmed" if it.first_bad_seq is None else "The trail is broken"
    return "The trail is whole" if it.events else "The trail is empty"


def pruned(before: datetime, zone: ZoneInfo) -> str:
    return f"Runs from before {before.astimezone(zone):%Y-%m-%d %H:%M} were pruned, so this period may have had more."


def damaged(runs: int) -> str:
    return f"{counted(runs, 'damaged run')} can't be read in full, so these totals may miss something."


def place(fact: Fact) -> str:
    return f"step {fact.step}, {fact.cell.place}" if fact.cell else f"step {fact.step}"


def extent(step: Step) -> list[str]:
    """What a result covers."""
    result = step.seen.result
    dates = {"period": result.period, "data covers": result.data_covers}
    said = [f"{name} {text.replace('..', ' to ')}" for name, text in dates.items() if text]
    return [*said, f"unit {result.unit}"] if result.unit else said


def caveats(step: Step) -> list[str]:
    """What a result lacks, or why there is none."""
    result = step.seen.result
    said = [result.message] if result.message else []
    said += [f"Candidates: {', '.join(result.candidates)}."] if result.candidates else []
    for gap in result.could_not_check:
        detail = f" ({gap.detail.rstrip('.')})" if gap.detail else ""
        said.append(f"Could not check {gap.source}: {state(gap.outcome)[0].lower()}{detail}.")
    said += [f"Only the asker's rows of {table} were read." for table in result.only_the_askers_rows_of]
    if result.no_rows_for and not result.notes:  # which would say so
        said.append(f"No rows for: {', '.join(result.no_rows_for)}.")
    if result.truncated:
        whole = f" of {result.total_rows:,} rows" if result.total_rows else " of more"
        said.append(f"The trail holds the first {len(step.groups):,}{whole}.")
    return [*said, *result.notes, *result.warnings]


def model_use(call: ModelCall) -> str:
    if call.failure:
        return f"failed ({templates('en').get(call.failure, call.failure)})"
    return f"{call.input_tokens:,} tokens in, {call.output_tokens:,} out"


def destination(delivery: Delivery) -> str:
    via = {"slack": "in Slack", "file": "as a file"}.get(delivery.via, f"by {delivery.via}")
    seen = ", where the channel can see it" if delivery.public and delivery.state != "failed" else ""
    detail = f": {delivery.detail.rstrip('.')}" if delivery.detail else ""
    return f"{delivery.to} {via}{seen}{detail}."


def narrowed(only: Sequence[str]) -> str:
    return (
        f"Others would see this answer, so the run could read only: {', '.join(only) or 'no source'}."
        " A denial here need not be a denial of the asker."
    )
