"""The keys that rows can point to, indexed so that a table is not compared with every other."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from agent.catalog.profiles.naming import is_named, subject_of, subjects
from agent.catalog.profiles.profile import Profile
from agent.catalog.profiles.things import is_own_key
from agent.language.lexicon import lexicon
from agent.language.tokens import Key
from connectors.tables.model import Column, Table

ROOT_LETTERS = 3
START_LETTERS = 4
TRIED_VALUES = 20
Clue = tuple[str, str]  # its kind, and its text
_STAFF: Clue = ("staff", "")
_UNLISTED: Clue = ("unlisted", "")  # a key too long for its values to be listed may hold any


@dataclass(frozen=True, eq=False)
class Target:
    table: Table
    profile: Profile
    key: tuple[Column, ...]

    @cached_property
    def values(self) -> frozenset[str]:
        return frozenset(map(str.lower, self.key[0].values))


class Targets:
    def __init__(self, tables: Iterable[Table], profile_of: Callable[[Table], Profile]) -> None:
        self._by_clue: dict[Clue, list[Target]] = defaultdict(list)
        for target in (it for table in tables for it in _targets_in(table, profile_of)):
            for clue in set(_clues_to(target)):
                self._by_clue[clue].append(target)

    def near(self, column: Column, table: Table) -> list[Target]:
        """Those that have the start of a word or a value in common with it, or a key that starts with it."""
        names = {it or subject_of(table) for it in subjects(column)}
        clues = [("column", column.name), *_roots(names)]
        clues += [_STAFF] * any(lexicon().is_one_of("staff", " ".join(it)) for it in names)
        clues += [_UNLISTED] * bool(column.values)
        found = {it for clue in clues for it in self._by_clue.get(clue, ())}
        tried = {it.lower() for it in column.values[:TRIED_VALUES]}
        alike = {it for clue in _starts(tried) for it in self._by_clue.get(clue, ())}
        found |= {it for it in alike if not tried.isdisjoint(it.values)}
        return sorted(found, key=lambda it: (it.table.name, it.key[0].name, len(it.key)))


def can_point(column: Column) -> bool:
    return column.type in ("VARCHAR", "BIGINT") and column.distinct > 0


def _targets_in(table: Table, profile_of: Callable[[Table], Profile]) -> Iterator[Target]:
    unique = [it for it in table.columns if can_point(it) and it.distinct == table.rows > 1 and not it.is_transcript]
    if not unique and not table.structure.key:
        return
    profile = profile_of(table)
    if len(profile.key) > 1:
        yield Target(table, profile, tuple(filter(None, map(table.column, profile.key))))
    yield from (Target(table, profile, (it,)) for it in unique if it.name in profile.key or is_own_key(it, table))


def _clues_to(target: Target) -> Iterator[Clue]:
    first, *others = target.key
    if others:
        yield "column", first.name
        return
    yield from _roots({subject_of(target.table), *subjects(first)})
    yield from _starts(map(str.lower, first.values))
    yield from [_STAFF] * is_named(target.table, "staff")
    yield from [_UNLISTED] * (0 < len(first.values) < first.distinct)


def _roots(names: Iterable[Key]) -> Iterator[Clue]:
    return (("root", word[:ROOT_LETTERS]) for name in names if name for word in (*name, "".join(name)))


def _starts(values: Iterable[str]) -> Iterator[Clue]:
    """An index of whole values would hold every id of a drive."""
    return (("start", start) for start in {it[:START_LETTERS] for it in values})
