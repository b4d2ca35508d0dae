"""Finds the siblings that replace each other, and puts them in order."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from agent.catalog.profiles.roles import main_date
from agent.catalog.profiles.siblings import Sibling, follow_each_other, grouped
from agent.catalog.profiles.staff import people_in
from agent.catalog.profiles.stamps import UNSTAMPED
from agent.language.lexicon import lexicon
from config.settings import Role
from connectors.tables.model import Table

SAME_RECORDS = 0.5  # of the smaller table


class Common(NamedTuple):
    """The records that two siblings both have."""

    one: Sibling
    other: Sibling
    rows: int


def identity_of(first: Sibling, roles: dict[str, Role], *, is_staff: bool) -> list[str]:
    """The columns that tell one record from another. A status or a salary may have changed since an earlier export."""
    shared = replace(first.table, columns=tuple(it for it in first.table.columns if it.name in roles))
    if is_staff and (people := people_in(shared, roles)):
        return [it.name for it in people]
    ids, amounts = ([name for name in roles if roles[name] == role] for role in ("id", "amount"))
    return [*ids, *amounts[:1], first.time.name] if ids and first.time and first.time.name in roles else list(roles)


def older_versions(
    siblings: Sequence[Sibling], common: Sequence[Common], identity: Sequence[str], *, is_staff: bool
) -> dict[Sibling, list[Sibling]]:
    """For each sibling that no other replaces, those that it replaces."""
    namesakes = [it for it in grouped(siblings, lambda it: (it.words, it.stamp)) if not follow_each_other(it)]
    pairs = [pair for it in namesakes for pair in pairwise(it)]
    pairs += [(it.one, it.other) for it in common if _repeat_records(*it, identity[0], is_staff=is_staff)]
    ranked = (sorted(it, key=_recency) for it in _linked(siblings, pairs))
    return {newest: older for *older, newest in ranked}


def _repeat_records(one: Sibling, other: Sibling, common: int, leading: str, *, is_staff: bool) -> bool:
    """Two months or two branches may well have the same figures, but not on the same dates."""
    filled = (it.table.rows - column.blanks for it in (one, other) if (column := it.table.column(leading)))
    if common < SAME_RECORDS * min(filled):
        return False
    if is_staff:
        return one.words == other.words or one.is_marked or other.is_marked
    stamps = [it.stamp for it in (one, other) if it.stamp]
    are_periods = len(set(stamps)) == 2 and not any(it.day for it in stamps)
    are_exports = one.is_marked or other.is_marked or (one.words == other.words and any(it.day for it in stamps))
    is_copy = common == min(one.table.rows, other.table.rows) > 2 and one.table.rows != other.table.rows
    return bool(one.span) or ((are_exports or is_copy) and not are_periods)


def _linked(siblings: Sequence[Sibling], pairs: Sequence[tuple[Sibling, Sibling]]) -> list[list[Sibling]]:
    groups = {it: [it] for it in siblings}
    for pair in pairs:
        smaller, larger = sorted((groups[it] for it in pair), key=len)
        if smaller is not larger:
            larger += smaller
            groups |= dict.fromkeys(smaller, larger)
    return grouped(siblings, lambda it: id(groups[it]))


def _recency(it: Sibling) -> tuple[object, ...]:
    stale, last, fresh = (
        any(lexicon().is_one_of(hint, mark) for mark in it.marks) for hint in ("stale", "last", "fresh")
    )
    dates = _last_date(it.table), it.stamp or UNSTAMPED
    return not it.table.hidden_sheet, not stale, dates, last, it.numbers, fresh, it.table.rows, not it.marks


def _last_date(table: Table) -> str:
    return (time.high or "") if (time := main_date(table)) else ""
