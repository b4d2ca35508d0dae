"""Finds tables of one shape that are parts of a whole, or versions of each other."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeVar

from agent.catalog.profiles.naming import spaced
from agent.catalog.profiles.roles import main_date, role_of
from agent.catalog.profiles.stamps import Stamp, read_stamp, read_stamps
from agent.language.lexicon import lexicon
from agent.language.tokens import Key, key
from connectors.tables.derived import DerivedCache
from connectors.tables.model import Table

T = TypeVar("T")
SAME_RECORDS = 0.5  # of the smaller table
_COPY_NUMBER = re.compile(
    r"\((\d{1,2})\)|\b(?:v|ver|version|rev|copy|final)[ .]?(\d{1,2}(?:\.\d{1,2})?)\b|第(\d)版", re.I
)


@dataclass(frozen=True)
class Sibling:
    """A table, with its folder, file and tab read for what sets it apart."""

    table: Table
    place: tuple[str, ...]  # folders, file and tab
    stamp: Stamp | None
    words: Key  # without the period and the marks of a version
    marks: tuple[str, ...]
    numbers: tuple[float, ...]

    @property
    def is_marked(self) -> bool:
        return bool(self.marks or self.numbers)


@dataclass(frozen=True)
class Family:
    parts: list[Sibling]  # just one, if it only has versions
    older: dict[str, list[Sibling]]  # by the part that replaces them
    repeated_rows: int = 0  # that stand in two parts


def families(tables: Sequence[Table], cache: DerivedCache) -> Iterator[Family]:
    for alike in (it for of_source in _grouped(tables, lambda it: it.source) for it in _of_one_shape(of_source)):
        for kin in _grouped(alike, _kind):
            if len(kin := _of_one_grain(kin)) > 1:
                yield _family(kin, cache)


def described(tables: Sequence[Table]) -> list[Sibling]:
    places = [_place(it) for it in tables]
    texts = [" / ".join(it) for it in places]
    stamped = read_stamps([spaced(_COPY_NUMBER.sub(" ", it.replace("_", " "))) for it in texts])
    siblings = []
    for table, place, text, it in zip(tables, places, texts, stamped, strict=True):
        numbers = tuple(float("".join(found)) for found in _COPY_NUMBER.findall(spaced(text)))
        words, marks = lexicon().without("version", key(it.rest))
        marks += tuple(mark for mark in ("final", "copy") if mark in key(spaced(text)) and mark not in marks)
        siblings.append(Sibling(table, place, it.stamp, words, marks, numbers))
    return siblings


def _place(table: Table) -> tuple[str, ...]:
    folder, _, file = table.file.rpartition("/")
    folders = folder.split("/") if folder and file.startswith(f"{table.book}.") else []
    is_one_of_several = (
        table.sheet and table.name.replace("_", "").find("".join(re.findall(r"[^\W_]", table.sheet.lower()))) >= 0
    )
    return *folders, table.book, *([table.sheet] if table.sheet and is_one_of_several else [])


def _of_one_shape(tables: Sequence[Table]) -> list[list[Sibling]]:
    """Under one name, a column more or less is still the same shape. Tables on one sheet have their own doubt."""
    able = [it for it in tables if it.file and it.rows and len(it.columns) > 1 and any(c.header for c in it.columns)]
    on_sheet = Counter((it.file, it.sheet, _shape(it)) for it in able)
    able = [it for it in able if on_sheet[it.file, it.sheet, _shape(it)] == 1]
    siblings = described(able) if len(able) > 1 else []
    shapes = {_shape(it): _shape(it) for it in able}
    for namesakes in _grouped(siblings, lambda it: it.words):
        usual = Counter(_shape(it.table) for it in namesakes).most_common(1)[0][0]
        for shape in (_shape(it.table) for it in namesakes):
            if len(shape & usual) > max(len(shape), len(usual)) / 2:
                shapes[shape] = shapes[usual]
    return [_adopted(it) for it in _grouped(siblings, lambda it: shapes[_shape(it.table)]) if len(it) > 1]


def _adopted(siblings: list[Sibling]) -> list[Sibling]:
    """A tab that is hidden, or is only called Revised, is a version of the other tab in its workbook."""
    adopted = []
    for tabs in _grouped(siblings, lambda it: it.table.file):
        bare = [it for it in tabs if it.is_marked and not _tab_words(it)]
        hidden = [it for it in tabs if it.table.hidden_sheet and not read_stamp(it.place[-1]).stamp]
        named = [it for it in tabs if it not in (*bare, *hidden)] or [it for it in tabs if it not in bare]
        if len({(it.words, it.stamp) for it in named}) == 1:
            kinds = [lexicon().without("kind", _tab_words(it))[1] for it in (named[0], *hidden)]
            hidden = hidden if len(set(filter(None, kinds))) < 2 else []
            adopted += [
                replace(it, words=named[0].words, stamp=named[0].stamp) if it in (*bare, *hidden) else it for it in tabs
            ]
        else:  # it is no branch among the others
            adopted += [it for it in tabs if it not in hidden]
    return adopted


def _tab_words(it: Sibling) -> Key:
    return lexicon().without("version", key(_COPY_NUMBER.sub("", it.place[-1])))[0]


def _kind(it: Sibling) -> Hashable:
    """A budget and its actuals have one shape, and are never one table. Nor is a summary one of its own parts."""
    return tuple(sorted(lexicon().without("kind", it.words)[1]))


def _of_one_grain(siblings: list[Sibling]) -> list[Sibling]:
    """Among months, a quarter or a tab with no period is likely their sum. A dated copy is a version of the undated."""
    grains = Counter(it.stamp.grain if it.stamp else "" for it in siblings)
    usual = max(grains, key=lambda it: (grains[it], it == "month", bool(it)))
    if usual in ("", "day"):
        return [it for it in siblings if not it.stamp or it.stamp.day or len({each.words for each in siblings}) == 1]
    return (
        siblings
        if len(siblings) == 2 and "" in grains and siblings[0].words == siblings[1].words
        else [it for it in siblings if it.stamp and it.stamp.grain == usual]
    )


def _family(siblings: list[Sibling], cache: DerivedCache) -> Family:
    tables = [it.table for it in siblings]
    common = cache.common_rows(tables, _identity(tables))
    lines = list(range(len(siblings)))  # versions of each other get one number

    def unite(first: int, second: int) -> None:
        lines[:] = [lines[first] if it == lines[second] else it for it in lines]

    for places in _grouped(range(len(siblings)), lambda n: (siblings[n].words, siblings[n].stamp)):
        if not _follow_each_other([tables[n] for n in places]):
            for pair in pairwise(places):
                unite(*pair)
    for (first, second), count in common.items():
        is_most = count >= SAME_RECORDS * min(tables[first].rows, tables[second].rows)
        if is_most and _may_repeat_records(siblings[first], siblings[second]):
            unite(first, second)
    ranked = [sorted((siblings[n] for n in it), key=_recency) for it in _grouped(range(len(lines)), lines.__getitem__)]
    parts = sorted(
        (it[-1] for it in ranked), key=lambda it: (it.words, it.stamp or Stamp(0, 0, 0, 0), _dates(it.table))
    )
    repeated = sum(
        count
        for (first, second), count in common.items()
        if siblings[first] in parts
        and siblings[second] in parts
        and siblings[first].words == siblings[second].words
        and _dates(tables[first])
    )
    return Family(parts, {it[-1].table.name: it[:-1] for it in ranked if len(it) > 1}, repeated)


def _identity(tables: Sequence[Table]) -> list[str]:
    """The columns that tell one record from another. A status may have changed since an earlier export."""
    first, time = tables[0], main_date(tables[0])
    roles = {it.name: role_of(it, first) for it in first.columns if all(each.column(it.name) for each in tables)}
    ids, amounts = ([name for name in roles if roles[name] == role] for role in ("id", "amount"))
    return [*ids, *amounts[:1], time.name] if ids and time and time.name in roles else list(roles)


def _may_repeat_records(*pair: Sibling) -> bool:
    """Two months or two branches may well have the same figures, but not on the same dates."""
    is_export = any(it.is_marked or (it.stamp and it.stamp.day) for it in pair) and pair[0].words == pair[1].words
    is_monthly = pair[0].stamp != pair[1].stamp and all(it.stamp and not it.stamp.day for it in pair)
    return (
        bool(_dates(pair[0].table)) or (is_export and not is_monthly) or any(it.is_marked for it in pair) > is_monthly
    )


def _follow_each_other(tables: Sequence[Table]) -> bool:
    """Downloads of different months get the same name and a number."""
    spans = sorted(map(_dates, tables))
    return all(spans) and all(earlier[1] < later[0] for earlier, later in pairwise(spans))


def _recency(it: Sibling) -> tuple[object, ...]:
    def is_marked(hint: str) -> bool:
        return any(lexicon().is_one_of(hint, mark) for mark in it.marks)

    is_current = not it.table.hidden_sheet, not is_marked("stale")
    stamp = it.stamp or Stamp(0, 0, 0, 0)
    return (
        *is_current,
        _dates(it.table)[1:],
        stamp,
        is_marked("last"),
        it.numbers,
        is_marked("fresh"),
        it.table.rows,
        not it.marks,
    )


def _dates(table: Table) -> tuple[str, ...]:
    time = main_date(table)
    return (time.low, time.high) if time and time.low and time.high else ()


def _shape(table: Table) -> frozenset[str]:
    return frozenset(it.name for it in table.columns if not it.is_transcript)


def _grouped(items: Iterable[T], by: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for it in items:
        groups[by(it)].append(it)
    return list(groups.values())
