"""Puts into words how two runs' findings differ. Whole rows decide whether they do; labels only say how."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from agent.language.wording.voice import Voice, written
from agent.results import is_number
from asktrail.schedules.findings import Finding

Row = tuple[Any, ...]
LISTED_CHANGES = 25
QUOTED_CHARS = 120


def changes(before: list[Finding], now: list[Finding], say: Voice) -> list[str]:
    old, new = _by_name(before), _by_name(now)
    lines = [
        line
        for name, it in (new | old).items()
        for line in _between(old.get(name, replace(it, rows=[])), new.get(name, replace(it, rows=[])), say)
    ]
    more = [say("schedule_more", len(lines) - LISTED_CHANGES)] if len(lines) > LISTED_CHANGES else []
    return lines[:LISTED_CHANGES] + more


def labelled(finding: Finding) -> Iterator[tuple[str, Any]]:
    """Each value, with what it is a value of."""
    key = _key(finding, finding.rows)
    for row in finding.rows:
        if key is None or len(key) == len(row):
            yield _label(finding, row, range(len(row)), finding.period), None
        else:
            values = (n for n in range(len(row)) if n not in key)
            yield from ((_label(finding, row, key, finding.columns[n], finding.period), row[n]) for n in values)


def _by_name(findings: list[Finding]) -> dict[Row, Finding]:
    """Those that measure the same thing are told apart by the order of their periods, which move."""
    seen: Counter[Row] = Counter()
    named = {}
    for it in sorted(findings, key=lambda it: (not it.period, it.period)):
        name = (it.subject, *it.columns)
        seen[name] += 1
        named[*name, seen[name]] = it
    return named


def _between(before: Finding, now: Finding, say: Voice) -> Iterator[str]:
    old, new = Counter(map(_row, before.rows)), Counter(map(_row, now.rows))
    if old == new and now.is_ranking and _is_reordered(before.rows, now.rows):
        order = (_label(now, row, range(len(row))) for row in now.rows[:LISTED_CHANGES])
        yield say("schedule_reordered", say.join(order, "semicolon"))
    key, gone = _key(now, list(old.elements()), list(new.elements())), old - new
    earlier = {_cells(row, key): row for row in gone} if key is not None else {}
    for row in (new - old).elements():
        if key is not None and (was := earlier.pop(_cells(row, key), None)):
            gone[was] -= 1
            yield from (_change(before, now, was, row, key, n, say) for n in range(len(row)) if was[n] != row[n])
        else:
            yield say("schedule_new", _entry(now, row, key))
    yield from (say("schedule_gone", _entry(before, row, key)) for row in gone.elements())


def _key(finding: Finding, *results: list[Any]) -> list[int] | None:
    """Columns that tell rows apart: those that hold no figures, or else the first few. None if there are none."""
    if finding.groups is not None:
        return list(range(finding.groups))
    columns = list(range(len(finding.columns)))
    names = [n for n in columns if not any(is_number(row[n]) for rows in results for row in rows)]
    for key in (names, *(columns[:n] for n in columns[1:]), []):
        if key != columns and all(len({_cells(row, key) for row in rows}) == len(rows) for rows in results):
            return key
    return None


def _is_reordered(before: list[Any], now: list[Any]) -> bool:
    """Rows that tie on a figure come in any order."""
    figures = [row[-1] for row in now]
    only_ties = all(map(is_number, figures)) and len(set(figures)) > 1 and figures == [row[-1] for row in before]
    return before != now and not only_ties


def _change(before: Finding, now: Finding, was: Row, row: Row, key: list[int], n: int, say: Voice) -> str:
    has_moved = before.period != now.period
    label = _label(now, row, key, now.columns[n], "" if has_moved else now.period)
    old, new = _value(before, was, n), _value(now, row, n)
    if max(len(old), len(new)) > QUOTED_CHARS:
        return say("schedule_reworded", label)
    if old == new:
        old, new = repr(was[n]), repr(row[n])
    if has_moved:
        old, new = old + say.aside(before.period), new + say.aside(now.period)
    return f"{label}: {old} → {new}"


def _entry(finding: Finding, row: Row, key: list[int] | None) -> str:
    key = list(range(len(row))) if key is None else key
    values = {n: _value(finding, row, n) for n in range(len(row)) if n not in key and row[n] not in (None, "")}
    said = [f"{finding.columns[n]}: {it}".removeprefix(": ") for n, it in values.items() if len(it) <= QUOTED_CHARS]
    return _label(finding, row, key, *said, finding.period) or "–"


def _label(finding: Finding, row: Any, key: Iterable[int], *more: str) -> str:
    names = (f"{finding.columns[n]} {row[n]}" if is_number(row[n]) else _shown(row[n]) for n in key)
    return ", ".join(filter(None, [finding.subject, *names, *more]))


def _value(finding: Finding, row: Row, n: int) -> str:
    """Only a metric is known to be a quantity: any other number may be a year or a code."""
    return written(row[n], finding.style) if finding.groups is not None and is_number(row[n]) else _shown(row[n])


def _row(cells: list[Any]) -> Row:
    return tuple(str(cell) if isinstance(cell, list | dict) else cell for cell in cells)


def _cells(row: Any, key: list[int]) -> Row:
    return _row([row[n] for n in key])


def _shown(cell: object) -> str:
    return "–" if cell in (None, "") else str(cell)
