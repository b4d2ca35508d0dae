"""Finds tables of one shape that may be parts of a whole or versions of each other, by where they are kept."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

from agent.catalog.profiles.naming import is_called, spaced
from agent.catalog.profiles.roles import main_date
from agent.catalog.profiles.stamps import Stamp, read_stamp, read_stamps
from agent.language.lexicon import lexicon
from agent.language.tokens import Key, key
from connectors.tables.model import Column, Table
from connectors.text import identifier

T = TypeVar("T")
_COPY_NUMBER = re.compile(
    r"\((?P<bracketed>\d{1,2})\)|"
    r"(?:\b(?:v|ver|version|rev|(?P<mark>copy|final))[ .]?|第(?=\d版))(?P<number>\d{1,2}(?:\.\d{1,2})?)(?:\b|版)",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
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

    @cached_property
    def time(self) -> Column | None:
        """The date of its rows. In March's payroll, the day on which someone was hired is not that."""
        time = main_date(self.table)
        return None if time and self.stamp and is_called(time, "hiring") and not self._holds(time) else time

    @property
    def span(self) -> tuple[str, ...]:
        """Its first and last dates, if it has any."""
        return (self.time.low, self.time.high) if self.time and self.time.low and self.time.high else ()

    def _holds(self, time: Column) -> bool:
        year = self.stamp and self.stamp.year
        first, last = (int((it or "0")[:4]) for it in (time.low, time.high))
        return first >= (year or last)


def siblings_among(tables: Sequence[Table]) -> list[list[Sibling]]:
    alike = (it for of_source in grouped(tables, lambda it: it.source) for it in _of_one_shape(of_source))
    return [kin for each in alike for it in grouped(each, _kind) if len(kin := _of_one_grain(it)) > 1]


def described(tables: Sequence[Table]) -> list[Sibling]:
    places = [_place(it) for it in tables]
    texts = [spaced(" / ".join(it)) for it in places]
    stamped = read_stamps([_COPY_NUMBER.sub(r" \g<mark> ", it) for it in texts])
    plain = [lexicon().without("version", key(it.rest)) for it in stamped]
    namesakes = Counter(words for words, _ in plain)
    siblings = []
    for table, place, text, it, (words, marks) in zip(tables, places, texts, stamped, plain, strict=True):
        if namesakes[words] == 1 and all(lexicon().is_one_of("also_a_name", mark) for mark in marks):  # New York
            words, marks = key(it.rest), ()
        numbers = tuple(float(found["number"] or found["bracketed"]) for found in _COPY_NUMBER.finditer(text))
        siblings.append(Sibling(table, place, it.stamp, words, marks, numbers))
    return siblings


def unnumbered(text: str) -> str:
    """Without the number of a copy or a version."""
    return _COPY_NUMBER.sub(" ", spaced(text))


def _place(table: Table) -> tuple[str, ...]:
    """The only tab of a workbook is not in its table's name, and says nothing."""
    folder, _, file = table.file.rpartition("/")
    folders = folder.split("/") if folder and file.startswith(f"{table.book}.") else []
    return *folders, table.book, *([table.sheet] if table.sheet and identifier(table.sheet) in table.name else [])


def _of_one_shape(tables: Sequence[Table]) -> list[list[Sibling]]:
    """Under one name, a column more or less is still the same shape. Tables on one sheet have their own doubt."""
    able = [it for it in tables if it.file and it.rows and len(it.columns) > 1 and any(c.header for c in it.columns)]
    on_sheet = Counter((it.file, it.sheet, _shape(it)) for it in able)
    able = [it for it in able if on_sheet[it.file, it.sheet, _shape(it)] == 1]
    siblings = described(able) if len(able) > 1 else []
    shapes = {_shape(it): _shape(it) for it in able}
    for namesakes in grouped(siblings, lambda it: it.words):
        usual = Counter(_shape(it.table) for it in namesakes).most_common(1)[0][0]
        for shape in (_shape(it.table) for it in namesakes):
            if len(shape & usual) > max(len(shape), len(usual)) / 2:
                shapes[shape] = shapes[usual]
    return [_adopted(it) for it in grouped(siblings, lambda it: shapes[_shape(it.table)]) if len(it) > 1]


def _adopted(siblings: list[Sibling]) -> list[Sibling]:
    """A tab that is hidden, or is only called Revised, is a version of the other tab in its workbook."""
    adopted = []
    for tabs in grouped(siblings, lambda it: it.table.file):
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
    return lexicon().without("version", key(unnumbered(it.place[-1])))[0]


def _kind(it: Sibling) -> Hashable:
    """A budget and its actuals have one shape, and are never one table. Nor is a summary one of its own parts."""
    return tuple(sorted(lexicon().without("kind", it.words)[1]))


def _of_one_grain(siblings: list[Sibling]) -> list[Sibling]:
    """Among months, a quarter or a tab with no period is likely their sum. A dated copy is a version of the undated."""
    grains = Counter(it.stamp.grain if it.stamp else "" for it in siblings)
    usual = max(grains, key=lambda it: (grains[it], it == "month", bool(it)))
    is_one_name = len({it.words for it in siblings}) == 1
    if usual in ("", "day"):
        return [it for it in siblings if not it.stamp or it.stamp.day or is_one_name]
    if len(siblings) == 2 and "" in grains and is_one_name:
        return siblings
    even = [it for it in siblings if it.stamp and it.stamp.grain == usual]
    return even + [it for it in siblings if it not in even and _has_other_dates(it, even)]


def _has_other_dates(it: Sibling, others: Sequence[Sibling]) -> bool:
    """Last year's file beside this year's months is no sum of them."""
    namesakes = [each for each in others if each.words == it.words]
    return bool(namesakes) and all(follow_each_other([it, each]) for each in namesakes)


def follow_each_other(siblings: Sequence[Sibling]) -> bool:
    spans = sorted(it.span for it in siblings)
    return all(spans) and all(earlier[1] < later[0] for earlier, later in pairwise(spans))


def _shape(table: Table) -> frozenset[str]:
    return frozenset(it.name for it in table.columns if not it.is_transcript)


def grouped(items: Iterable[T], by: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for it in items:
        groups[by(it)].append(it)
    return list(groups.values())
