"""Puts into words how two runs' findings differ."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from agent.language.figures import is_number, written
from agent.language.wording.voice import Voice
from asktrail.comparison import Row, is_key, key_of, paired
from asktrail.schedules.checks.findings import Finding

LISTED_CHANGES = 25
QUOTED_CHARS = 120


def changes(before: list[Finding], now: list[Finding], say: Voice) -> list[str]:
    old, new = _by_name(before), _by_name(now)
    lines = [
        line
        for name, it in (old | new).items()
        for line in _between(old.get(name, replace(it, rows=[])), new.get(name, replace(it, rows=[])), say)
    ]
    return listed(lines, say)


def listed(lines: list[str], say: Voice) -> list[str]:
    more = [say("schedule_more", len(lines) - LISTED_CHANGES)] if len(lines) > LISTED_CHANGES else []
    return lines[:LISTED_CHANGES] + more


def labelled(finding: Finding) -> Iterator[tuple[str, Any]]:
    """Each value, with what it is a value of."""
    key = _naming(key_of([finding.rows], finding.groups), finding)
    for row in finding.rows:
        if len(key) == len(row):
            yield _label(finding, row, key, finding.period), None
        values = (n for n in range(len(row)) if n not in key)
        yield from ((_label(finding, row, key, finding.columns[n], finding.period), row[n]) for n in values)


def _by_name(findings: list[Finding]) -> dict[tuple[object, ...], Finding]:
    """Those that measure the same thing are told apart by the order of their periods, which move."""
    seen: Counter[tuple[str, ...]] = Counter()
    named: dict[tuple[object, ...], Finding] = {}
    for it in sorted(findings, key=lambda it: (not it.period, it.period)):
        name = (it.subject, *it.columns)
        seen[name] += 1
        named[*name, seen[name]] = it
    return named


def _between(before: Finding, now: Finding, say: Voice) -> Iterator[str]:
    key = key_of([before.rows, now.rows], now.groups)
    pairs, key = paired(before.rows, now.rows, key), _naming(key, before, now)
    if now.is_ranking and all(it.state == "same" for it in pairs) and _is_reordered(before.rows, now.rows):
        order = (_label(now, row, range(len(row))) for row in now.rows[:LISTED_CHANGES])
        yield say("schedule_reordered", say.join(order, "semicolon"))
    for it in pairs:
        if it.old is not None and it.new is not None:
            yield from (_change(before, now, before.rows[it.old], now.rows[it.new], key, n, say) for n in it.changed)
        elif it.new is not None:
            yield say("schedule_new", _entry(now, now.rows[it.new], key))
        elif it.old is not None:
            yield say("schedule_gone", _entry(replace(now, period=before.period), before.rows[it.old], key))


def _naming(key: list[int], *findings: Finding) -> list[int]:
    """Rows that no columns tell apart are named by all that they hold."""
    is_enough = findings[0].groups is not None or all(is_key(key, it.rows) for it in findings)
    return key if is_enough else list(range(len(findings[0].columns)))


def _is_reordered(before: list[Any], now: list[Any]) -> bool:
    """Rows that tie on a figure come in any order."""
    figures = [row[-1] for row in now]
    only_ties = all(map(is_number, figures)) and len(set(figures)) > 1 and figures == [row[-1] for row in before]
    return before != now and not only_ties


def _change(before: Finding, now: Finding, was: Row, row: Row, key: list[int], n: int, say: Voice) -> str:
    has_moved = before.period != now.period
    label = _label(now, row, key, now.title(n), "" if has_moved else now.period)
    old, new = _value(now, was, n), _value(now, row, n)
    if max(len(old), len(new)) > QUOTED_CHARS:
        return say("schedule_reworded", label)
    if old == new:
        old, new = repr(was[n]), repr(row[n])
    if has_moved:
        old, new = old + say.aside(before.period), new + say.aside(now.period)
    return f"{label}: {old} → {new}"


def _entry(finding: Finding, row: Row, key: list[int]) -> str:
    values = {n: _value(finding, row, n) for n in range(len(row)) if n not in key and row[n] not in (None, "")}
    said = [f"{finding.title(n)}: {it}".removeprefix(": ") for n, it in values.items() if len(it) <= QUOTED_CHARS]
    return _label(finding, row, key, *said, finding.period) or "–"


def _label(finding: Finding, row: Row, key: Iterable[int], *more: str) -> str:
    names = (f"{finding.columns[n]} {row[n]}" if is_number(row[n]) else _shown(row[n]) for n in key)
    return ", ".join(filter(None, [finding.subject, *names, *more]))


def _value(finding: Finding, row: Row, n: int) -> str:
    """A number of no known style may be a year or a code."""
    return written(row[n], finding.styles[n]) if finding.styles and is_number(row[n]) else _shown(row[n])


def _shown(cell: object) -> str:
    return "–" if cell in (None, "") else str(cell)
