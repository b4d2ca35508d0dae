"""What can be told of files before they are read, from their names and the tops of their sheets."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Set
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

from agent.catalog.profiles.families import TELLING_COLUMNS
from agent.catalog.profiles.naming import spaced, table_subject
from agent.catalog.profiles.siblings import unnumbered
from agent.catalog.profiles.stamps import read_stamp
from agent.language.lexicon import lexicon
from agent.language.tokens import Key, key, lowered, tidy
from connectors.tables.model import Table
from connectors.tables.naming import leading_names, table_name
from connectors.tables.source import Preview, Workbook
from connectors.tables.stored.derived import Derived
from connectors.text import HAN, has_han

FURTHER_ROUNDS, MOST_IN_A_FURTHER_ROUND = 3, 12
SAMPLE_VALUES = 50
_RUN = re.compile(rf"[{HAN}]+|[^\W\d_{HAN}]+")
T = TypeVar("T", bound=Hashable)


class File(NamedTuple):
    source: str
    place: int


class FileIndex:
    def __init__(self, files: Mapping[File, Workbook], previews: Mapping[File, Preview | None]) -> None:
        self._files = files
        self._at = {(file.source, it.location): file for file, it in files.items()}
        self._unseen = {file for file in files if not previews[file]}
        self._tops = {file: [*map(terms, it.tops)] if it else [] for file, it in previews.items()}
        self._labels = {  # the folders, the file and its tabs
            file: " / ".join([it.location.rpartition(".")[0], *(seen.tabs if (seen := previews[file]) else ())])
            for file, it in files.items()
        }
        self._by_stem, self._by_subject = defaultdict(set), defaultdict(set)
        for file, it in files.items():
            self._by_stem[table_name(it.name)].add(file)
            self._by_subject[file.source, _subject(it.name)].add(file)

    def fitting(self, asked: Set[str], among: Set[File]) -> set[File]:
        named = {file: asked & (terms(it) | terms(spaced(it))) for file, it in self._labels.items()}
        sheets = {
            (file, n): named[file] | (asked & top)
            for file, tops in self._tops.items()
            if file in among
            for n, top in enumerate(tops or [set()])
        }
        return {file for file, _ in best_fitting(asked, sheets)}

    def bearing_on(self, table: Table) -> set[File]:
        """Those that may hold more of the table, another version of it, or a table that would like its name."""
        found = {file for name in leading_names(table.name) for file in self._by_stem.get(name, ())}
        if isinstance(table, Derived):
            return found if table.is_long else found | self._rivals(table) | self._neighbours(table)
        if not (own := self._at.get((table.source, table.file))):
            return found
        header = terms(" ".join(it.header.partition("(")[0] for it in table.columns)) - {"section"}
        # Words that the top of its own sheet doesn't show can't be expected of another's.
        shown = max((header & top for top in self._tops[own]), key=len, default=header)
        alike = (file for file, tops in self._tops.items() if any(shown <= top for top in tops))
        found |= {file for file in (*alike, *self._unseen) if file.source == table.source}
        return found | self._by_subject[table.source, _subject(table.book)]

    def _rivals(self, whole: Derived) -> set[File]:
        """A whole is named for the words that its parts share, and the second of one name is numbered."""
        words = _RUN.findall(lowered(whole.names[0])) if whole.names else []
        return {file for file, label in self._labels.items() if all(it in lowered(label) for it in words)}

    def _neighbours(self, whole: Derived) -> set[File]:
        """Narrow tables may be put together only because they have a folder to themselves."""
        first, *others = whole.parts
        if len(first.columns) >= TELLING_COLUMNS or any(it.folder != first.folder for it in others):
            return set()
        beside = (file for file, it in self._files.items() if it.location.rpartition("/")[0] == first.folder)
        return {file for file in beside if file.source == first.source}


def terms(text: str) -> set[str]:
    """Its words. Chinese has no spaces, so there each two neighbouring characters are one."""
    return {term for run in set(_RUN.findall(tidy(text))) for term in _terms_of_run(run)}


def table_terms(table: Table) -> set[str]:
    names = [table.name, *table.names, table.file, spaced(table.file), table.sheet or "", table.title]
    return terms(
        " ".join([*names, *(text for it in table.columns for text in (it.header, *it.values[:SAMPLE_VALUES]))])
    )


def best_fitting(asked: Set[str], held: Mapping[T, Set[str]]) -> set[T]:
    """Everyday words such as `amount` count only if no other is found."""
    return _fitting({it for it in asked if key(it) not in lexicon().roles}, held) or _fitting(asked, held)


def _fitting(asked: Set[str], held: Mapping[T, Set[str]]) -> set[T]:
    """All that have the most of the terms, rare ones counting for more; then a few for the terms that those lack."""
    held = {name: own for name, it in held.items() if (own := it & asked)}
    weights = {it: math.log(1 + len(held) / n) for it, n in Counter(it for own in held.values() for it in own).items()}
    chosen, left = set[T](), set(weights)

    def weight(found: Iterable[str]) -> float:
        return math.fsum(weights[it] for it in found if it in left)

    for _ in range(1 + FURTHER_ROUNDS):
        if not left:
            break
        best = max(held.values(), key=weight) & left
        fitting = {name for name, own in held.items() if best <= own}
        chosen |= fitting if not chosen or len(fitting) <= MOST_IN_A_FURTHER_ROUND else set()
        left -= best
    return chosen


@lru_cache(maxsize=100_000)
def _terms_of_run(run: str) -> tuple[str, ...]:
    return tuple(map("".join, pairwise(lowered(run)))) if len(run) > 1 and has_han(run) else key(run)


def _subject(book: str) -> Key:
    """The same for the months, copies and versions of a file."""
    return lexicon().without("version", table_subject(read_stamp(unnumbered(book)).rest))[0]
