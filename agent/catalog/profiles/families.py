"""Sorts siblings into parts, which add up to a whole, and versions, which replace each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from agent.catalog.profiles.roles import main_date, role_of
from agent.catalog.profiles.siblings import Sibling, grouped
from agent.catalog.profiles.stamps import Stamp
from agent.language.lexicon import lexicon
from connectors.tables.derived import DerivedCache
from connectors.tables.model import Table

SAME_RECORDS = 0.5  # of the smaller table
_UNSTAMPED = Stamp(0, 0, 0, 0)


@dataclass(frozen=True)
class Family:
    parts: list[Sibling]  # just one, if it only has versions
    older: dict[str, list[Sibling]]  # by the part that replaces them
    repeated_rows: int = 0  # that stand in two parts


def family_of(siblings: list[Sibling], cache: DerivedCache) -> Family:
    tables = [it.table for it in siblings]
    identity = _identity(tables)
    common = [(siblings[a], siblings[b], n) for (a, b), n in cache.common_rows(tables, identity).items()]
    namesakes = [it for it in grouped(siblings, lambda it: (it.words, it.stamp)) if not _follow_each_other(it)]
    versions = [pair for it in namesakes for pair in pairwise(it)]
    versions += [(one, other) for one, other, count in common if _repeat_records(one, other, count, identity[0])]
    lines = {it: it for it in siblings}  # versions of each other lead to the same one
    for one, other in versions:
        kept, merged = lines[one], lines[other]
        lines = {it: kept if line is merged else line for it, line in lines.items()}
    ranked = [sorted(it, key=_recency) for it in grouped(siblings, lines.__getitem__)]
    newest = {it[-1] for it in ranked}
    repeated = (n for a, b, n in common if {a, b} <= newest and a.words == b.words and _dates(a))
    parts = sorted(newest, key=lambda it: (it.words, it.stamp or _UNSTAMPED, _dates(it), it.table.name))
    return Family(parts, {it[-1].table.name: it[:-1] for it in ranked if len(it) > 1}, sum(repeated))


def _identity(tables: Sequence[Table]) -> list[str]:
    """The columns that tell one record from another. A status may have changed since an earlier export."""
    first, time = tables[0], main_date(tables[0])
    roles = {it.name: role_of(it, first) for it in first.columns if all(each.column(it.name) for each in tables)}
    ids, amounts = ([name for name in roles if roles[name] == role] for role in ("id", "amount"))
    return [*ids, *amounts[:1], time.name] if ids and time and time.name in roles else list(roles)


def _repeat_records(one: Sibling, other: Sibling, common: int, leading: str) -> bool:
    """Two months or two branches may well have the same figures, but not on the same dates."""
    filled = (it.table.rows - column.blanks for it in (one, other) if (column := it.table.column(leading)))
    if common < SAME_RECORDS * min(filled):
        return False
    stamps = [it.stamp for it in (one, other) if it.stamp]
    are_periods = len(set(stamps)) == 2 and not any(it.day for it in stamps)
    are_exports = one.is_marked or other.is_marked or (one.words == other.words and any(it.day for it in stamps))
    return bool(_dates(one)) or (are_exports and not are_periods)


def _follow_each_other(siblings: Sequence[Sibling]) -> bool:
    """Downloads of different months get the same name and a number."""
    spans = sorted(map(_dates, siblings))
    return all(spans) and all(earlier[1] < later[0] for earlier, later in pairwise(spans))


def _recency(it: Sibling) -> tuple[object, ...]:
    stale, last, fresh = (
        any(lexicon().is_one_of(hint, mark) for mark in it.marks) for hint in ("stale", "last", "fresh")
    )
    dates = _dates(it)[1:], it.stamp or _UNSTAMPED
    return not it.table.hidden_sheet, not stale, dates, last, it.numbers, fresh, it.table.rows, not it.marks


def _dates(it: Sibling) -> tuple[str, ...]:
    time = main_date(it.table)
    return (time.low, time.high) if time and time.low and time.high else ()
