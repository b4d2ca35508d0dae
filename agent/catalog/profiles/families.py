"""Sorts siblings into parts, which add up to a whole, and versions, which replace each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import isclose

from agent.catalog.profiles.naming import spaced
from agent.catalog.profiles.roles import role_of
from agent.catalog.profiles.siblings import Sibling, follow_each_other, grouped
from agent.catalog.profiles.staff import lists_staff
from agent.catalog.profiles.stamps import UNSTAMPED
from agent.catalog.profiles.versions import Common, identity_of, older_versions
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from config.settings import Role
from connectors.tables.model import Table
from connectors.tables.stored.derived import DerivedCache
from connectors.text import has_han

TELLING_COLUMNS = 4  # so many are not the same by chance, as Id and Name or Month and Value are


@dataclass(frozen=True)
class Family:
    parts: list[Sibling]  # just one, if it only has versions
    older: dict[str, list[Sibling]]  # by the part that replaces them
    repeated_rows: int = 0  # that stand in two parts
    summary: Sibling | None = None  # of the parts, and so not one of them


def families_among(siblings: list[Sibling], neighbours: Sequence[Table], cache: DerivedCache) -> Iterator[Family]:
    """`neighbours` are all the tables, among which the siblings may have a folder to themselves."""
    first, roles = siblings[0], _common_roles(siblings)
    is_staff = lists_staff(first.table, {it.name: role_of(it, first.table) for it in first.table.columns})
    identity = identity_of(first, roles, is_staff=is_staff)
    counts = cache.common_rows([it.table for it in siblings], identity)
    common = [Common(siblings[one], siblings[other], rows) for (one, other), rows in counts.items()]

    apart = {*filter(None, map(_extract, common)), *_only_namesakes(siblings)}
    common = [it for it in common if apart.isdisjoint((it.one, it.other))]
    older = older_versions([it for it in siblings if it not in apart], common, identity, is_staff=is_staff)
    newest = sorted(older, key=lambda it: (it.words, it.stamp or UNSTAMPED, it.span, it.table.name))
    for parts in [newest] if _are_branches(newest, neighbours) else grouped(newest, lambda it: it.words):
        family = Family(parts, {it.table.name: older[it] for it in parts if older[it]}, _repeated(set(parts), common))
        yield from [_without_summary(family, [it for it in roles if roles[it] == "amount"], cache)] if parts else []


def _repeated(parts: set[Sibling], common: Sequence[Common]) -> int:
    """Two branches, or undated months, may have the same figures by right."""
    return sum(rows for one, other, rows in common if {one, other} <= parts and one.words == other.words and one.span)


def _common_roles(siblings: Sequence[Sibling]) -> dict[str, Role]:
    first = siblings[0].table
    return {it.name: role_of(it, first) for it in first.columns if all(each.table.column(it.name) for each in siblings)}


def _extract(common: Common) -> Sibling | None:
    """Top customers are some of the customers: its name says more, and the other has all its rows."""
    small, large = sorted((common.one, common.other), key=lambda it: it.table.rows)
    is_within = common.rows == small.table.rows < large.table.rows
    return small if is_within and set(large.words) < set(small.words) and small.stamp == large.stamp else None


def _only_namesakes(siblings: Sequence[Sibling]) -> Iterator[Sibling]:
    """Fixed assets are no version of current assets, nor new customers of customers: they list other things."""
    for namesakes in grouped(siblings, lambda it: (it.words, it.stamp)):
        for it in (it for it in namesakes if it.marks and not it.numbers and not it.span and len(namesakes) > 1):
            own, others = it.table.columns[0], (each.table.columns[0] for each in namesakes if each is not it)
            is_vague = all(lexicon().is_one_of("also_a_name", mark) for mark in it.marks)
            if is_vague and own.values and all(set(own.values).isdisjoint(each.values) for each in others):
                yield it


def _are_branches(siblings: Sequence[Sibling], neighbours: Sequence[Table]) -> bool:
    """With few columns, only a table's name says what it holds. Then they need a word or a place in common."""
    if len({it.words for it in siblings}) < 2 or len(siblings[0].table.columns) >= TELLING_COLUMNS:
        return True
    tables = [it.table for it in siblings]
    if not any(role_of(it, tables[0]) in ("amount", "rate", "time") for it in tables[0].columns):
        return len({it.book for it in tables}) == len(tables) and bool(_shared_words(siblings))
    if len({it.file for it in tables}) == 1 or _shared_words(siblings) or follow_each_other(siblings):
        return True
    if all(lexicon().without("site", it.words)[1] for it in siblings):
        return True
    [folder, *others] = {it.folder for it in tables}
    beside = {it.file for it in neighbours if it.source == tables[0].source and it.folder == folder}
    return bool(folder or len(tables[0].columns) > 2) and not others and len(beside) == len(tables)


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
        if (
            is_half
            and part.table.rows >= max(it.table.rows for it in parts) > 1
            and part.table.name not in family.older
        ):
            return replace(family, parts=[it for it in parts if it is not part], summary=part)
    return family
