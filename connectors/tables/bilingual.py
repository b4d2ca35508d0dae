"""The two halves of a header that is written in both Chinese and English."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from connectors.tables.cleaning.columns.units import is_unit, without_units
from connectors.tables.cleaning.columns.vocabulary import HEADING, Pattern, spaced
from connectors.text import HAN, has_han

MAX_NAME = 150  # characters
_CHINESE = rf"[^{HAN}\s/|(]*[{HAN}](?:.*[{HAN}])?(?:\d+|(?<=[{HAN}])\))?"
_ENGLISH = rf"[A-Za-z][^{HAN}]*?"
_BETWEEN = r"(?P<between>\s*[-/|(]\s*|\s*)"
_HALVES = (
    Pattern(rf"(?P<zh>{_CHINESE}){_BETWEEN}(?P<en>{_ENGLISH})"),
    Pattern(rf"(?P<en>{_ENGLISH}){_BETWEEN}(?P<zh>[{HAN}].*)"),
)


def other_names(headers: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
    """By column, from its cell in each row of the header."""
    found = {name: halves for name, cells in headers.items() if has_han("".join(cells)) and (halves := _halves(cells))}
    # "iPhone 銷量" is one name, which shows when its neighbours are not split or share one of its halves.
    is_bilingual = len(found) * 2 > len(headers)
    times = Counter(half.lower() for *halves, _ in found.values() for half in halves)
    return {
        name: tuple(half for half in halves if times[half.lower()] == 1)
        for name, (*halves, is_sure) in found.items()
        if is_sure or (is_bilingual and all(times[half.lower()] == 1 for half in halves))
    }


def translates(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether one row is in Chinese and the other in English, cell by cell."""
    pairs = [(a, b) for a, b in zip(upper, lower, strict=True) if a and b and a != b]
    flips = {has_han(a) for a, b in pairs if has_han(a) != has_han(b)}
    return len(flips) == 1 and sum(has_han(a) != has_han(b) for a, b in pairs) >= 0.75 * len(pairs)


def _halves(cells: Sequence[str]) -> tuple[str, str, bool] | None:
    """The Chinese name, the English one, and whether they surely translate each other."""
    chinese, english, is_sure = [], [], True
    for cell in filter(None, map(without_units, cells)):
        if is_unit(cell):
            continue
        if len(cell) > MAX_NAME:
            return None
        if not has_han(cell):
            english.append(cell)
            chinese += [cell] * (not re.search("[A-Za-z]{3}|(?i:^(?:id|no))", cell))  # a year belongs to both
        elif (found := next(filter(None, (it.fullmatch(cell) for it in _HALVES)), None)) and _is_name(found):
            zh, en = (half.removesuffix(")") if "(" not in half else half for half in (found["zh"], found["en"]))
            chinese.append(zh)
            english.append(en)
            is_sure &= bool(found["between"].strip(" -") and HEADING.search(spaced(cell))) or (
                all(HEADING.search(spaced(half)) for half in (zh, en)) and len(en) > 2
            )
        else:
            chinese.append(cell)
    zh, en = " ".join(chinese), " ".join(english)
    return (zh, en, is_sure) if has_han(zh) and any(part not in chinese for part in english) else None


def _is_name(found: re.Match[str]) -> bool:
    """A unit, or the letters in 客戶ID and Q1營收, are part of the Chinese name."""
    english = found["en"].strip("() ")
    is_word = re.search("[A-Za-z][a-z]{2}|[A-Z]{4}", english) or (found["between"] and HEADING.search(english.lower()))
    return bool(is_word) and not is_unit(english)
