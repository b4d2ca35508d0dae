"""Sorts siblings into parts, which add up to a whole, and versions, which replace each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import isclose

from agent.catalog.profiles.marks import lists_staff, people_in
from agent.catalog.profiles.naming import spaced
from agent.catalog.profiles.roles import role_of
from agent.catalog.profiles.siblings import Sibling, follow_each_other, grouped
from agent.catalog.profiles.stamps import Stamp
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from config.settings import Role
from connectors.tables.derived import DerivedCache
from connectors.tables.model import Table
from connectors.text import has_han

SAME_RECORDS = 0.5  # of the smaller table
TELLING_COLUMNS = 4  # so many are not the same by chance, as Id and Name or Month and Value are
_UNSTAMPED = Stamp(0, 0, 0, 0)


@dataclass(frozen=True)
class Family:
    parts: list[Sibling]  # just one, if it only has versions
    older: dict[str, list[Sibling]]  # by the part that replaces them
    repeated_rows: int = 0  # that stand in two parts
    summary: Sibling | None = None  # of the parts, and so not one of them


def families_among(siblings: list[Sibling], neighbours: Sequence[Table], cache: DerivedCache) -> Iterator[Family]:
    """`neighbours` are all the tables, among which the siblings may have a folder to themselves."""
    roles = _common_roles(siblings)
    is_staff = lists_staff(first := siblings[0].table, {it.name: role_of(it, first) for it in first.columns})
    identity = _identity(siblings[0], roles, is_staff=is_staff)
    counts = cache.common_rows([it.table for it in siblings], identity)
    common = [(siblings[a], siblings[b], count) for (a, b), count in counts.items()]
    apart = {*filter(None, (_extract(*it) for it in common)), *_only_namesakes(siblings)}
    siblings, common = [it for it in siblings if it not in apart], [it for it in common if apart.isdisjoint(it[:2])]

    namesakes = [it for it in grouped(siblings, lambda it: (it.words, it.stamp)) if not follow_each_other(it)]
    versions = [pair for it in namesakes for pair in pairwise(it)]
    versions += [it[:2] for it in common if _repeat_records(*it, identity[0], is_staff=is_staff)]
    lines = {line[-1]: line[:-1] for it in _linked(siblings, versions) if (line := sorted(it, key=_recency))}
    newest = sorted(lines, key=lambda it: (it.words, it.stamp or _UNSTAMPED, it.span, it.table.name))
    for parts in [newest] if _are_branches(newest, neighbours) else grouped(newest, lambda it: it.words):
        own = set(parts)
        repeated = sum(count for a, b, count in common if {a, b} <= own and a.words == b.words and a.span)
        family = Family(parts, {it.table.name: lines[it] for it in parts if lines[it]}, repeated)
        yield _without_summary(family, [name for name in roles if roles[name] == "amount"], cache)


def _common_roles(siblings: Sequence[Sibling]) -> dict[str, Role]:
    first = siblings[0].table
    return {it.name: role_of(it, first) for it in first.columns if all(each.table.column(it.name) for each in siblings)}


def _identity(first: Sibling, roles: dict[str, Role], *, is_staff: bool) -> list[str]:
    """The columns that tell one record from another. A status or a salary may have changed since an earlier export."""
    shared = replace(first.table, columns=tuple(it for it in first.table.columns if it.name in roles))
    if is_staff and (people := people_in(shared, roles)):
        return [it.name for it in people]
    ids, amounts = ([name for name in roles if roles[name] == role] for role in ("id", "amount"))
    return [*ids, *amounts[:1], first.time.name] if ids and first.time and first.time.name in roles else list(roles)


def _extract(one: Sibling, other: Sibling, common: int) -> Sibling | None:
    """Top customers are some of the customers: its name says more, and the other has all its rows."""
    small, large = sorted((one, other), key=lambda it: it.table.rows)
    is_within = common == small.table.rows < large.table.rows
    return small if is_within and set(large.words) < set(small.words) and small.stamp == large.stamp else None


def _only_namesakes(siblings: Sequence[Sibling]) -> Iterator[Sibling]:
    """Fixed assets are no version of current assets, nor new customers of customers: they list other things."""
    for namesakes in grouped(siblings, lambda it: (it.words, it.stamp)):
        for it in (it for it in namesakes if it.marks and not it.numbers and not it.span and len(namesakes) > 1):
            own, others = it.table.columns[0], (each.table.columns[0] for each in namesakes if each is not it)
            is_vague = all(lexicon().is_one_of("also_a_name", mark) for mark in it.marks)
            if is_vague and own.values and all(set(own.values).isdisjoint(each.values) for each in others):
                yield it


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
    dates = it.span[1:], it.stamp or _UNSTAMPED
    return not it.table.hidden_sheet, not stale, dates, last, it.numbers, fresh, it.table.rows, not it.marks


def _are_branches(siblings: Sequence[Sibling], neighbours: Sequence[Table]) -> bool:
    """With few columns, only a table's name says what it holds. Then their names must have something in common."""
    if len({it.words for it in siblings}) < 2 or len(siblings[0].table.columns) >= TELLING_COLUMNS:
        return True
    tables = [it.table for it in siblings]
    if not any(role_of(it, tables[0]) in ("amount", "rate", "time") for it in tables[0].columns):
        return len({it.book for it in tables}) == len(tables) and bool(_shared_words(siblings))
    if len({it.file for it in tables}) == 1 or _shared_words(siblings):
        return True
    if all(lexicon().without("site", it.words)[1] for it in siblings):
        return True
    [folder, *others] = {it.folder for it in tables}
    beside = {it.file for it in neighbours if it.source == tables[0].source and it.folder == folder}
    return bool(folder) and not others and len(beside) == len(tables)


def _shared_words(siblings: Sequence[Sibling]) -> set[str]:
    """Of their files' names. In Chinese, where each character is a word here, one is not enough."""
    names = (lexicon().without("padding", key(spaced(it.table.book)))[0] for it in siblings)
    shared = set(siblings[0].words).intersection(*names)
    return shared if len(shared) > has_han("".join(shared)) else set()


def _without_summary(family: Family, amounts: Sequence[str], cache: DerivedCache) -> Family:
    """One of the branches may be the firm as a whole, whatever it is called."""
    parts = family.parts
    if len({it.words for it in parts}) < 3 or not amounts:
        return family
    sums = cache.sums([it.table for it in parts], amounts)
    totals = [sum(it) for it in zip(*sums, strict=True)]
    for part, own in zip(parts, sums, strict=True):
        is_half = any(own) and all(isclose(2 * it, total, rel_tol=1e-6) for it, total in zip(own, totals, strict=True))
        if is_half and part.table.rows >= max(it.table.rows for it in parts) > 1 and part.table.name not in family.older:
            return replace(family, parts=[it for it in parts if it is not part], summary=part)
    return family
