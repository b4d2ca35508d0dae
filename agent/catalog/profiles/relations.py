"""Finds the tables that a table's rows point to. Names propose a relation, and the values must bear it out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, product

from agent.catalog.profiles.naming import is_called, is_named_for, subject_of, subjects
from agent.catalog.profiles.profile import Profile, Relation
from agent.catalog.profiles.targets import ROOT_LETTERS, TRIED_VALUES, Target, can_point
from agent.catalog.profiles.things import is_own_key
from agent.language.lexicon import lexicon
from agent.language.tokens import Key, key
from connectors.tables.model import Column, Table
from connectors.tables.stored.derived import Overlap

NAMED, HINTED, UNNAMED = 3, 2, 1  # how far the names go
MAX_TRIED = 6  # tables for one column
Measure = Callable[[Table, Sequence[str], Table, Sequence[str]], Overlap]


@dataclass(frozen=True)
class _Candidate:
    columns: tuple[Column, ...]
    other: Table
    key: tuple[Column, ...]
    naming: int
    rank: tuple[bool, ...]


def relations_from(
    table: Table, own: Profile, near: Callable[[Column], Iterable[Target]], measure: Measure
) -> list[Relation]:
    """One for each column at most. Where two tables fit a column equally well, there is none."""
    pairs = ((column, target) for column in table.columns for target in near(column))
    candidates = list(filter(None, (_candidate(column, table, own, target) for column, target in pairs)))
    candidates.sort(key=lambda it: (_names(it.columns), -it.naming, [not each for each in it.rank]))
    by_column = groupby(candidates, key=lambda it: _names(it.columns))
    found = [it for _, group in by_column if (it := _best(list(group)[:MAX_TRIED], table, measure))]

    def strength(it: _Candidate) -> tuple[int, bool]:
        return it.naming, own.roles[it.columns[0].name] == "id"

    # A customer's name beside the customer's id is no second way to the customers. A sender and a receiver are two.
    best = {it.other.name: it for it, _ in sorted(found, key=lambda it: strength(it[0]))}
    return [way for it, way in found if (it.naming, it.key) == (best[way.other].naming, best[way.other].key)]


def _best(candidates: list[_Candidate], table: Table, measure: Measure) -> tuple[_Candidate, Relation] | None:
    def fit(it: _Candidate, overlap: Overlap) -> tuple[object, ...]:
        return it.naming, it.rank, overlap.held, -it.other.rows

    measured = ((it, measure(table, _names(it.columns), it.other, _names(it.key))) for it in candidates)
    borne_out = sorted((it for it in measured if _is_borne_out(*it, table)), key=lambda it: fit(*it), reverse=True)
    if not borne_out or (len(borne_out) > 1 and fit(*borne_out[0]) == fit(*borne_out[1])):
        return None
    it, overlap = borne_out[0]
    ends = table.name, _names(it.columns), it.other.name, _names(it.key)
    is_single = overlap.values + it.columns[0].blanks == table.rows
    return it, Relation(*ends, is_one_to_one=is_single, stray_rows=overlap.stray_rows)


def _candidate(column: Column, table: Table, own: Profile, target: Target) -> _Candidate | None:
    other = target.table
    nearness = table.file == other.file, (table.source, table.folder) == (other.source, other.folder)
    if len(target.key) > 1:
        ours = tuple(filter(None, map(table.column, _names(target.key))))
        is_shared = len(ours) == len(target.key) and ours[0] is column
        return _Candidate(ours, other, target.key, NAMED, (False, *nearness)) if is_shared else None
    if not (naming := can_point(column) and _naming(column, table, own, target.key[0], other, target.profile)):
        return None
    is_its_table = any(is_named_for(other, it) for it in subjects(column))
    return _Candidate((column,), other, target.key, naming, (is_its_table, *nearness))


def _naming(column: Column, table: Table, own: Profile, target: Column, other: Table, theirs: Profile) -> int:
    role, words = own.roles[column.name], subjects(column) - {()}
    names = {it or subject_of(other) for it in subjects(target)}
    if target.is_number and theirs.roles[target.name] != "id" and not any(is_named_for(other, it) for it in names):
        return 0
    if role in ("text", "time", "rate", "level") or (
        role == "amount" and is_called(column, "money", "moved", "tally", "duration")
    ):
        return 0
    if not words:  # a bare `id` is its own table's
        words = {subject_of(table)} if table.is_key(column) else set()
    if any(_ends_with(word, name) or is_named_for(other, word) for word in words for name in names):
        return NAMED
    if table.is_key(column) and is_own_key(column, table):
        return 0
    if any(_share_root(word, name) for word in words for name in names):
        return HINTED
    if column.is_number or not (column.values and target.values):
        return 0
    tried, held = column.values[:TRIED_VALUES], {it.lower() for it in target.values}
    is_wordy = all(len(it) > 1 and not it.isdecimal() and not lexicon().roles.get(key(it)) for it in tried[:5])
    may_hold = len(held) < target.distinct or sum(it.lower() in held for it in tried) > 0.7 * len(tried)
    return UNNAMED if is_wordy and may_hold and (len(held) == target.distinct or role == "id") else 0


def _is_borne_out(it: _Candidate, overlap: Overlap, table: Table) -> bool:
    """Small whole numbers meet by chance, so they must nearly all be there, and weak names need more still."""
    share, is_number = overlap.held / (overlap.values or 1), all(each.is_number for each in it.columns)
    if it.naming == NAMED:
        is_small = is_number and len(it.key) == 1 and float(it.key[0].low or 0) <= 100
        return share >= (0.9 if is_small else 0.6) or overlap.stray_rows <= 0.1 * table.rows
    if is_number:
        return share == 1 and overlap.held >= max(3, 0.8 * it.other.rows) and not table.is_key(it.columns[0])
    return share >= 0.9 and overlap.held >= 3


def _ends_with(words: Key, name: Key) -> bool:
    return bool(name) and (words[-len(name) :] == name or "".join(words) == "".join(name))


def _share_root(words: Key, name: Key) -> bool:
    """As `cust` and `customer` do."""
    pairs = (sorted(it, key=len) for it in product(words, name))
    return any(len(short) >= ROOT_LETTERS and long.startswith(short) for short, long in pairs)


def _names(columns: Iterable[Column]) -> tuple[str, ...]:
    return tuple(it.name for it in columns)
