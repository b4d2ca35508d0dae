"""Totals over the runs that a filter selects."""

import math
from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Engine

from audit.queries.filters import TERMS, RunFilter
from audit.queries.runs import SUMMED_UP, Run, Runs
from audit.trail.events import looks, text
from config.review import Price

TOTALLED = (*SUMMED_UP, "model_called")
BATCH = 250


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
    runs_by_source: dict[str, dict[str, int]]  # source, outcome or "left_out": runs
    by_planner: dict[str, int]
    slower_than_median: int
    places: list[str]  # the names in `seen_by` that are channels or files
    since_taught: list[str] = field(default_factory=list)  # terms that were taken out of the two lists


def stats(engine: Engine, filter: RunFilter, prices: Mapping[str, Price], zone: ZoneInfo) -> Stats:
    return totals_of(Runs(engine).each(filter, TOTALLED, batch=BATCH), prices, zone, filter.source)


def totals_of(runs: Iterable[Run], prices: Mapping[str, Price], zone: ZoneInfo, source: str | None = None) -> Stats:
    """Takes them newest first. With `source`, the tables that go by source hold that source alone."""
    tally = _Tally(source, zone)
    for run in runs:
        tally.add(run)
    counts, tables, times = tally.counts, tally.tables, sorted(tally.times)
    latency = _latency(times)
    return Stats(
        runs=counts["status"].total(),
        by_day={day: _ranked(tables["day"][day]) for day in sorted(tables["day"])},
        by_status=_ranked(counts["status"]),
        by_front_door=_ranked(counts["door"]),
        outcomes=_ranked_rows(tables["outcome"]),
        seen_by=_ranked_rows(tables["seen"]),
        denials=_ranked_rows(tables["denial"]),
        latency=latency,
        models={name: _use(used, prices.get(name)) for name, used in sorted(tables["model"].items())},
        feedback={verdict: counts["feedback"][verdict] for verdict in ("up", "down")},
        not_understood=_ranked(counts["not_understood"]),
        not_found=_ranked(counts["not_found"]),
        run_again=_ranked(counts["run_again"]),
        runs_by_source=_ranked_rows(tables["ending"]),
        by_planner=_ranked(counts["planner"]),
        slower_than_median=len(times) - bisect_right(times, latency.p50) if latency else 0,
        places=sorted(tally.places),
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
    places: set[str] = field(default_factory=set)
    spellings: dict[str, str] = field(default_factory=dict)

    def add(self, run: Run) -> None:
        it = run.summary
        if it.job and it.job in self.jobs and not it.recipients:
            self.counts["run_again"][it.status] += 1
        self.jobs.add(it.job)
        self.counts["status"][it.status] += 1
        self.counts["door"][it.front_door] += 1
        self.counts["planner"][it.planner] += 1
        self.counts["feedback"][it.feedback or ""] += 1
        self.tables["day"][it.time.astimezone(self.zone).date()][it.status] += 1
        if it.ms is not None:
            self.times.append(it.ms)
        for source in filter(self._is_wanted, it.sources_seen):
            self.tables["seen"][source].update(it.shown_to)
            self.places.update(it.shown_to & {*it.places, *map(str.lower, it.places)})
        for source in filter(self._is_wanted, it.sources_denied):
            self.tables["denial"][it.asker.lower()][source] += 1
        for source, outcome in it.endings:
            if self._is_wanted(source):  # a filter takes a source in any letter case, so its count does too
                self.tables["ending"][self.spellings.setdefault(source.lower(), source)][outcome] += 1
        for kind in TERMS:
            self.counts[kind].update(run.terms(kind))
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

    def _is_wanted(self, source: str) -> bool:
        return bool(source) and self.source in (None, source.lower())


def _ranked(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda it: (-it[1], it[0])))


def _ranked_rows(table: _Table) -> dict[str, dict[str, int]]:
    return {name: _ranked(table[name]) for name in sorted(table, key=lambda name: (-table[name].total(), name))}


def _latency(times: list[int]) -> Latency | None:
    return Latency(*(times[math.ceil(rank * len(times) / 100) - 1] for rank in (50, 95, 99, 100))) if times else None


def _use(used: Counter[str], price: Price | None) -> ModelUse:
    tokens_in, tokens_out = used["input_tokens"], used["output_tokens"]
    cost = price.of(tokens_in, tokens_out) if price else None
    return ModelUse(used["calls"], used["failures"], tokens_in, tokens_out, cost)
