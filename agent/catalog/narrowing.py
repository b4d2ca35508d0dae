"""Cuts a large catalog down to the names that one text could hold, since a linker for them all is slow to make."""

import re
from dataclasses import replace
from functools import cached_property, lru_cache

from agent.catalog.catalog import Catalog
from agent.catalog.linker import Linker, linker_for
from agent.catalog.profiles.naming import spaced
from agent.language.tokens import key, lowered, tidy
from connectors.tables.model import Column
from connectors.text import HAN, has_han

MANY_TABLES = 100


class Narrowing:
    """A text links to the narrowed catalog exactly as it would to the whole."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def linker_for(self, text: str) -> Linker:
        return linker_for(self._to(text)) if len(self._catalog.tables) > MANY_TABLES else self._whole

    @cached_property
    def _whole(self) -> Linker:
        return linker_for(self._catalog)

    def _to(self, text: str) -> Catalog:
        catalog = self._catalog
        groups = [set(key(" ".join(it))) for it in catalog.glossary.groups]
        words = set(key(text))
        words = words.union(*(it for it in groups if it & words))
        starts = _starting_with(words)
        tables = {}
        for (name, table), lines in zip(catalog.tables.items(), self._lines, strict=True):
            has_values = bool(starts.search("".join(lines)))
            columns = []
            for column, own in zip(table.columns, lines, strict=True):
                values = _values(column, own, starts) if has_values else ()
                if values or not words.isdisjoint(_words(column.name, column.header, *column.names)):
                    columns.append(_with_values(column, values))
            if columns or name in self._with_metrics or words & _words(name, table.sheet or "", *table.names):
                tables[name] = replace(table, columns=tuple(columns))
        return replace(catalog, tables=tables)

    @cached_property
    def _with_metrics(self) -> set[str]:
        return {it.table for it in self._catalog.metrics.values()}

    @cached_property
    def _lines(self) -> list[list[str]]:
        """For each column, its values as one text, each after a NUL. One search then covers them all."""
        tables = self._catalog.tables.values()
        return [[_folded("\0".join(("", *it.values))) for it in table.columns] for table in tables]


def _starting_with(words: set[str]) -> re.Pattern[str]:
    """Finds values whose first word is one of these, or its plural."""
    chinese = "".join(filter(has_han, words))
    others = "|".join(
        re.escape(it[:-1]) + "(?:y|ie)" if it[-1] == "y" else re.escape(it) for it in words - set(chinese)
    )
    choices = [f"(?:{others})e?s?(?![^\\W_{HAN}])"] * bool(others) + [f"[{chinese}]"] * bool(chinese)
    return re.compile(f"\0(?:[^\\w\0]|_)*+(?:{'|'.join(choices) or '(?!)'})")


def _values(column: Column, lines: str, starts: re.Pattern[str]) -> tuple[str, ...]:
    if not starts.search(lines):
        return ()
    if len(each := lines.split("\0")[1:]) != len(column.values):  # one of them holds a NUL
        return column.values
    return tuple(value for value, line in zip(column.values, each, strict=True) if starts.match(f"\0{line}"))


def _with_values(column: Column, values: tuple[str, ...]) -> Column:
    return replace(column, values=values) if column.values else column


def _folded(text: str) -> str:
    return (
        text.lower() if text.isascii() else (plain := tidy(text)).translate({ord(it): lowered(it) for it in set(plain)})
    )


@lru_cache(maxsize=50_000)
def _words(*names: str) -> frozenset[str]:
    """Its short names are made of these, but for a word such as `no`, which stands for #."""
    text = " ".join(names)
    return frozenset((*key(text), *key(spaced(text.replace("#", " no"))), *key(re.sub(r"\d+", " ", spaced(text)))))
