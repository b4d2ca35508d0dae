"""Totals over the runs that a filter selects."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Engine

from audit.events import listed, looks, text
from audit.filters import RunFilter
from audit.runs import SUMMED_UP, Run, Runs
from config.review import Price

TOP_TERMS = 20


@dataclass(frozen=True)
class Latency:
    """Milliseconds from start to stop."""

    p50: int
    p95: int
    p99: int
    max: int


@dataclass(frozen=True)
class ModelUse:
    calls: int
    failures: int  # among the calls
    input_tokens: int
    output_tokens: int
    cost: float | None  # None: no price is set


@dataclass(frozen=True)
class Stats:
    """Days are in order, and those without runs are left out. Other counts come largest first."""

    runs: int
    by_day: dict[date, dict[str, int]]  # day, status: runs
    by_status: dict[str, int]
    by_front_door: dict[str, int]
    outcomes: dict[str, dict[str, int]]  # source, outcome: steps
    seen_by: dict[str, dict[str, int]]  # source, asker or recipient: runs
    denials: dict[str, dict[str, int]]  # asker, source: runs
    latency: Latency | None  # None: no run has stopped
    models: dict[str, ModelUse]
    feedback: dict[str, int]  # "up" and "down": runs
    not_understood: dict[str, int]  # term: runs
    not_found: dict[str, int]
    run_again: dict[str, int]  # status: runs that went to nobody, and whose job made another attempt


def stats(engine: Engine, filter: RunFilter, prices: Mapping[str, Price], zone: ZoneInfo) -> Stats:
    """With `filter.source`, the tables that go by source hold that source alone."""
    tally = _Tally(filter.source, zone)
    for run in Runs(engine).each(filter, (*SUMMED_UP, "model_called"), batch=250):
        tally.add(run)
    counts, tables = tally.counts, tally.tables
    return Stats(
        runs=counts["status"].total(),
        by_day={day: _ranked(tables["day"][day]) for day in sorted(tables["day"])},
        by_status=_ranked(counts["status"]),
        by_front_door=_ranked(counts["door"]),
        outcomes=_ranked_rows(tables["outcome"]),
        seen_by=_ranked_rows(tables["seen"]),
        denials=_ranked_rows(tables["denial"]),
        latency=_latency(sorted(tally.times)),
        models={name: _use(used, prices.get(name)) for name, used in sorted(tables["model"].items())},
        feedback={verdict: counts["feedback"][verdict] for verdict in ("up", "down")},
        not_understood=_ranked(counts["not_understood"], TOP_TERMS),
        not_found=_ranked(counts["not_found"], TOP_TERMS),
        run_again=_ranked(counts["run_again"]),
    )


_Table = defaultdict[Any, Counter[str]]


@dataclass
class _Tally:
    source: str | None
    zone: ZoneInfo
    counts: _Table = field(default_factory=lambda: defaultdict(Counter))
    tables: defaultdict[str, _Table] = field(default_factory=lambda: defaultdict(lambda: defaultdict(Counter)))
    times: "array[int]" = field(default_factory=lambda: array("q"))
    jobs: set[str] = field(default_factory=set)

    def add(self, run: Run) -> None:
        """Newest first."""
        it = run.summary
        if it.job and it.job in self.jobs and not it.recipients:
            self.counts["run_again"][it.status] += 1
        self.jobs.add(it.job)
        self.counts["status"][it.status] += 1
        self.counts["door"][it.front_door] += 1
        self.counts["feedback"][it.feedback or ""] += 1
        self.tables["day"][it.time.astimezone(self.zone).date()][it.status] += 1
        if it.ms is not None:
            self.times.append(it.ms)
        for source in filter(self._is_wanted, it.sources_seen):
            self.tables["seen"][source].update({to.lower() if "@" in to else to for to in (it.asker, *it.recipients)})
        for source in filter(self._is_wanted, it.sources_denied):
            self.tables["denial"][it.asker.lower()][source] += 1
        for event in run.events:
            self._add_event(event.type, event.data)

    def _add_event(self, type: str, data: dict[str, Any]) -> None:
        if type == "tool_observed":
            for source, outcome in looks(type, data):
                if self._is_wanted(source):
                    self.tables["outcome"][source][outcome] += 1
        elif type == "model_called":
            tokens = {key: n for key in ("input_tokens", "output_tokens") if isinstance(n := data.get(key), int)}
            self.tables["model"][text(data, "model")].update(tokens, calls=1, failures=int("failure" in data))
        elif type == "run_stopped":
            for key in {"not_understood", "not_found"} & data.keys():
                terms = [it for it in listed(data, key, str) if any(map(str.isalnum, it))]  # a sign needs no entry
                self.counts[key].update({" ".join(term.lower().split()) for term in terms})

    def _is_wanted(self, source: str) -> bool:
        return bool(source) and self.source in (None, source.lower())


def _ranked(counts: Counter[str], limit: int | None = None) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda it: (-it[1], it[0]))[:limit])


def _ranked_rows(table: _Table) -> dict[str, dict[str, int]]:
    return {name: _ranked(table[name]) for name in sorted(table, key=lambda name: (-table[name].total(), name))}


def _latency(times: list[int]) -> Latency | None:
    return Latency(*(times[math.ceil(rank * len(times) / 100) - 1] for rank in (50, 95, 99, 100))) if times else None


def _use(used: Counter[str], price: Price | None) -> ModelUse:
    tokens_in, tokens_out = used["input_tokens"], used["output_tokens"]
    cost = price.of(tokens_in, tokens_out) if price else None
    return ModelUse(used["calls"], used["failures"], tokens_in, tokens_out, cost)
