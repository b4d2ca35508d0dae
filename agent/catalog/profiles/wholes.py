"""Makes one table of a family's parts, with a column that says which part each row is from."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from agent.catalog.profiles.families import Family
from agent.catalog.profiles.naming import is_called
from agent.catalog.profiles.roles import main_date
from agent.catalog.profiles.siblings import Sibling, unnumbered
from agent.catalog.profiles.stamps import read_stamp
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from connectors.tables.model import Added, Table
from connectors.tables.naming import free_name, table_name
from connectors.tables.notes import Note
from connectors.tables.stored.derived import Derived, DerivedCache
from connectors.text import HAN

_WORD = re.compile(rf"[{HAN}]+|[^\W_{HAN}]+")
_HAN_PERIOD = re.compile(r"[一二三四五六七八九十]+月份?|第.季度?|^[年月]度?份?")
MIN_SHARED_HAN = 2  # one character in common is a part of two names, as in 台北 and 台中


def whole_of(family: Family, taken: Container[str], cache: DerivedCache, name: str = "") -> Derived:
    """`name` is the one that the settings give it."""
    parts, names = [it.table for it in family.parts], common_names(family.parts)
    name = name or free_name(f"{table_name(names[0]) if names else 'files'}_all", taken)
    labels = _labels(family.parts)
    own = {column.name for it in parts for column in it.columns}
    part, period = Added(free_name("part", own), labels), _period(family.parts, own)
    # Undated rows of each month are readings of the same things. Otherwise each part may number its own orders.
    whole = cache.stack(name, parts, [part, *period], scope="" if period else part.name)
    notes = [Note("whole", {"parts": [_where(it) for it in family.parts]}), *_doubts(whole, parts, labels)]
    notes += [Note("summary_left_out", {"part": [_where(family.summary)]})] if family.summary else []
    notes += [Note("repeated_rows", {"count": family.repeated_rows})] * bool(family.repeated_rows)
    for it in (note for part in parts for note in part.notes if note.is_warning or note.is_told):
        notes += [it] * (it not in notes and (not it.column or bool(whole.column(it.column))))
    titles = {it.title for it in parts}
    book = parts[0].book if len({it.file for it in parts}) == 1 else ""
    return replace(whole, names=names, notes=tuple(notes), book=book, title=titles.pop() if len(titles) == 1 else "")


def common_names(siblings: Sequence[Sibling]) -> tuple[str, ...]:
    """What their tabs, their files and their folder are all called."""
    names = []
    for depth in range(1, min(len(it.place) for it in siblings) + 1):
        shared = _shared([_words(it.place[-depth], it) for it in siblings])[0]
        if shared and not all(lexicon().is_one_of("blank_name", it) for it in shared):
            names.append(" ".join(shared))
    return tuple(dict.fromkeys(names))[:2]


def version_notes(newest: Sibling, older: Sequence[Sibling]) -> tuple[list[Note], list[Note]]:
    """For the one that is used, and for each of the others."""
    used = [Note("newest_version", {"used": [_where(newest)], "others": [_where(it) for it in older]})]
    if earlier := [_where(it) for it in older if it.span and newest.span and it.span[0][:10] < newest.span[0][:10]]:
        used.append(Note("earlier_rows", {"others": earlier, "date": newest.span[0][:10]}))
    return used, [Note("older_version", {"used": [_where(it)], "others": [_where(newest)]}) for it in older]


def _where(it: Sibling) -> str:
    table = it.table
    file = table.file if table.file.rpartition("/")[2].startswith(f"{table.book}.") else table.book
    return f"{file} ({table.sheet})" if table.sheet and it.place[-1] == table.sheet != table.book else file


def _words(text: str, it: Sibling) -> list[str]:
    """As they are written, without the period and the marks of a version."""
    text = re.sub(r"(?<=[a-z]{3})(?=\d)", " ", unnumbered(text))
    rest = set(key(read_stamp(text).rest))
    words = [word for found in _WORD.findall(text) if (word := _HAN_PERIOD.sub("", found)) and set(key(word)) <= rest]
    return [shorter for word in words if (shorter := lexicon().stripped("version", word))] if it.marks else words


def _shared(each: Sequence[list[str]]) -> tuple[list[str], list[list[str]]]:
    """The words that all have, and the rest of each."""
    common = [it for it in each[0] if all(it.lower() in map(str.lower, other) for other in each)]
    rests = [[it for it in words if it.lower() not in map(str.lower, common)] for words in each]
    if all(len(it) == 1 and re.fullmatch(f"[{HAN}]+", it[0]) for it in rests):
        texts = [it[0] for it in rests]
        start, end = _common_start(texts), _common_start([it[::-1] for it in texts])[::-1]
        start = start if len(start) >= MIN_SHARED_HAN else ""
        end = end.removeprefix(next((it for it in lexicon().hints["site"] if end.startswith(it)), ""))
        end = end if len(end) >= MIN_SHARED_HAN else ""
        common += filter(None, [start + end])
        rests = [[it.removeprefix(start).removesuffix(end)] for it in texts]
    return common, rests


def _common_start(texts: Sequence[str]) -> str:
    return "".join(it[0] for it in takewhile(lambda it: len(set(it)) == 1, zip(*texts, strict=False)))


def _labels(parts: Sequence[Sibling]) -> list[str]:
    """What sets each apart: its branch, or else its period, or else its whole name."""
    branches = [
        " ".join(it) for it in _shared([[word for it in each.place for word in _words(it, each)] for each in parts])[1]
    ]
    if all(branches):
        return branches
    periods = [str(it.stamp or "") for it in parts]
    return periods if all(periods) and len(set(periods)) == len(parts) else [_where(it) for it in parts]


def _period(parts: Sequence[Sibling], taken: Container[str]) -> list[Added]:
    """Only for rows that have no date of their own."""
    stamps = [it.stamp for it in parts if it.stamp]
    is_dated = any(it.time or (not main_date(it.table) and _has_event_dates(it.table)) for it in parts)
    if is_dated or len(stamps) < len(parts) or len(set(stamps)) < 2 or len({it.grain for it in stamps}) > 1:
        return []
    if not all(it.start for it in stamps):
        has_branches = len({it.words for it in parts}) > 1
        return [Added(free_name(stamps[0].grain, taken), list(map(str, stamps)))] * has_branches
    if stamps[0].grain == "year":
        return [Added(free_name("year", taken), [it.year for it in stamps])]
    return [Added(free_name("date", taken), [it.start for it in stamps], stamps[0].grain)]


def _has_event_dates(table: Table) -> bool:
    return any(it.is_date and not is_called(it, "birth") for it in table.columns)


def _doubts(whole: Table, parts: Sequence[Table], labels: Sequence[str]) -> Iterator[Note]:
    for name in (it.name for it in whole.columns if not it.is_transcript):
        held = [it for part in parts if (it := part.column(name)) and it.distinct]
        lacking = [label for part, label in zip(parts, labels, strict=True) if not part.column(name)]
        if held and lacking:
            yield Note("column_lacking", {"parts": lacking}, name)
        if (
            len({(it.is_number, it.is_date, it.percent, it.scale) for it in held}) > 1
            or len({it.currency for it in held} - {""}) > 1
        ):
            yield Note("column_differs", column=name)
