"""Runs, totals and the trail's state, as a terminal shows them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from rich.console import Group
from rich.padding import Padding
from rich.text import Text

from asktrail.cli.terminal import OUTCOME_STYLES, grid, plain, show
from asktrail.review.words import english as words
from audit.integrity.checkpoints import Checkpoint
from audit.integrity.upkeep import Pruned
from audit.integrity.verification import Verdict
from audit.queries.filters import OUTCOMES, RunFilter
from audit.queries.runs import DAMAGED, RunSummary
from audit.queries.stats import Stats

STATUS_STYLES = {"answered": "green", "running": "cyan", "interrupted": "red", DAMAGED: "red"}
MAX_BARS, BAR_WIDTH, MAX_DENIALS, MAX_TERMS = 31, 30, 20, 20
NOBODY = "(no email)"
Counts = Mapping[str, int]


def show_runs(runs: Sequence[RunSummary], filter: RunFilter, zone: ZoneInfo, if_none: str) -> None:
    if period := _period(filter, zone):
        show(plain(f"Runs{period}", "dim"))
    show(Group(*(_run(run, zone) for run in runs)) if runs else plain(if_none))


def _run(run: RunSummary, zone: ZoneInfo) -> Group:
    head = plain(run.run_id[:8], "cyan") + plain(f"  {run.time.astimezone(zone):%Y-%m-%d %H:%M}  ", "dim")
    head = Text.assemble(head, plain(f"{run.status:<11}", STATUS_STYLES.get(run.status, "yellow")))
    head += Text.assemble(plain(f"  {_line(run.asker) or NOBODY}"), plain(f" · {_line(run.front_door)}", "dim"))
    question = plain(_line(run.question)[:400], "bold")
    question.no_wrap, question.overflow = True, "ellipsis"
    notes = [plain(f"saw {_line(', '.join(run.sources_seen))}", "dim")] if run.sources_seen else []
    explained = {*run.sources_seen, *run.sources_denied}  # a miss among one's own rows is a refusal of the rest
    notes += [
        plain(_line(f"{source} {outcome}"), OUTCOME_STYLES.get(outcome, "red"))
        for source, outcome in run.looks
        if source and source not in run.left_out and not (outcome in OUTCOME_STYLES and source in explained)
    ]
    notes += [plain(f"left out {_line(', '.join(run.left_out))}", "dim")] if run.left_out else []
    notes += [plain(f"sent to {_line(', '.join(run.recipients))}", "dim")] if run.recipients else []
    notes += [plain(f"thumbs {_line(run.feedback)}", "dim")] if run.feedback else []
    below = [question, Text(" · ").join(notes)] if notes else [question]
    return Group(head, Padding(Group(*below), (0, 0, 0, 10), expand=False))


def show_seen_by(totals: Stats) -> None:
    rows = [[source, who or NOBODY, runs] for source, people in totals.seen_by.items() for who, runs in people.items()]
    _section("Seen by, over all the matching runs", ["source", "asker or recipient", "runs"], rows)


def show_damage(totals: Stats) -> None:
    if runs := totals.by_status.get(DAMAGED):
        show(plain(f"\n{words.damaged(runs)} Run `asktrail audit verify`.", "red"))


def show_stats(totals: Stats, filter: RunFilter, zone: ZoneInfo) -> None:
    show(plain(f"{words.counted(totals.runs, 'run')}{_period(filter, zone)}", "bold"))
    if not totals.runs:
        return
    facts = {"status": _listing(totals.by_status), "front door": _listing(totals.by_front_door)}
    if it := totals.latency:
        times = {"median": it.p50, "p95": it.p95, "p99": it.p99, "slowest": it.max}
        facts["time"] = ", ".join(f"{name} {ms / 1000:,.2f} s" for name, ms in times.items())
    facts["feedback"] = _listing(totals.feedback) if any(totals.feedback.values()) else "none"
    summary = grid(["", ""], facts.items())
    summary.show_header = False
    show(summary)
    _show_volume(totals)
    outcomes = [
        [source, counts.get("ok", 0), _listing({it: counts[it] for it in OUTCOMES[1:] if it in counts})]
        for source, counts in totals.outcomes.items()
    ]
    _section("Steps by source", ["source", "ok", "other outcomes"], outcomes)
    endings = [[source, _listing(counts)] for source, counts in totals.runs_by_source.items()]
    _section("Runs by source", ["source", "runs, by outcome"], endings)
    if filter.source:
        show_seen_by(totals)
    denials = [[who or NOBODY, _listing(sources)] for who, sources in totals.denials.items()]
    cut = f" (the {MAX_DENIALS} most denied of {len(denials):,}; --json has all)" if len(denials) > MAX_DENIALS else ""
    _section(f"Denials{cut}", ["asker", "runs, by source"], denials[:MAX_DENIALS])
    models = [
        [name, it.calls, it.failures, it.input_tokens, it.output_tokens, _cost(it.cost)]
        for name, it in totals.models.items()
    ]
    _section("Models", ["model", "calls", "failed", "tokens in", "tokens out", "cost"], models)
    for title, terms in {"Terms not understood": totals.not_understood, "Terms not found": totals.not_found}.items():
        cut = f" (the {MAX_TERMS} commonest of {len(terms):,}; --json has all)" if len(terms) > MAX_TERMS else ""
        _section(f"{title}{cut}", ["term", "runs"], list(terms.items())[:MAX_TERMS])
    if totals.since_taught:
        show(plain(f"\nSince taught, and left out: {', '.join(totals.since_taught)}", "dim"))
    show_damage(totals)


def _show_volume(totals: Stats) -> None:
    is_daily = len(totals.by_day) <= MAX_BARS
    volume: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for day, statuses in totals.by_day.items():
        volume[day.isoformat() if is_daily else f"{day:%Y-%m}"].update(statuses)
    most = max(it.total() for it in volume.values())
    rows = [
        [when, it.total(), it["answered"], plain("█" * max(1, round(BAR_WIDTH * it.total() / most)), "cyan")]
        for when, it in volume.items()
    ]
    _section("Volume", ["day" if is_daily else "month", "runs", "answered", ""], rows)


def show_verdict(verdict: Verdict, checkpoints: Sequence[Checkpoint], suspect: str | None) -> None:
    if not verdict.ok:
        show(plain(f"{words.verdict(verdict)}: {verdict.reason}.", "red"))
        if suspect:
            show(plain(f"The run at that place is {suspect}."))
        return
    lines = [plain(f"{words.verdict(verdict)}: {words.counted(verdict.events, 'event')}.", "green")]
    if verdict.pruned:
        lines.append(plain(f"Recorded prunes removed {words.counted(verdict.pruned, 'more event')}."))
    if verdict.signatures == "checked":
        lines.append(plain("Its signatures match the key."))
    if checkpoints:
        lines.append(plain(f"It agrees with the checkpoints, up to event {max(it.seq for it in checkpoints):,}."))
    elif verdict.signatures == "checked" or not verdict.events:
        lines.append(plain("With no checkpoint, an older copy or an emptied store would pass too.", "dim"))
    elif verdict.signatures == "none":
        lines.append(plain("With no signing key or checkpoint, this can't detect a rewrite of the whole trail.", "dim"))
    show(Group(*lines, *(plain(note, "yellow") for note in verdict.notes)))


def pruned_text(counts: Pruned, cutoff: datetime, zone: ZoneInfo) -> str:
    runs = f"{words.counted(counts.runs, 'run')} ({words.counted(counts.events, 'event')})"
    when = f"{cutoff.astimezone(zone):%Y-%m-%d %H:%M} ({zone})"
    return f"{runs} and {words.counted(counts.turns, 'thread turn')} from before {when}"


def _section(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if listed := list(rows):
        table = grid(headers, [[f"{it:,}" if isinstance(it, int) else it for it in row] for row in listed])
        for column, cell in zip(table.columns, listed[0], strict=True):
            column.justify = "right" if isinstance(cell, int) or str(column.header) == "cost" else "left"
        show(Group(Text(), plain(title, "bold"), table))


def _period(filter: RunFilter, zone: ZoneInfo) -> str:
    """As it was understood, with both ends included."""
    ends = {"from": filter.since, "to": filter.until and filter.until - timedelta(microseconds=1)}
    said = "".join(f" {word} {time.astimezone(zone):%Y-%m-%d %H:%M}" for word, time in ends.items() if time)
    return said and f"{said} ({zone})"


def _listing(counts: Counts) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


def _cost(cost: float | None) -> str:
    return "no price set" if cost is None else words.cost(cost)


def _line(text: str) -> str:
    """A line break in someone's text could pass for another run."""
    return " ".join(text.split())
