"""Finds the values that a text names, in columns whose values are too many for the linker to hold."""

from collections.abc import Iterator

from agent.catalog.catalog import Catalog
from agent.catalog.linker import MAX_PHRASE_TOKENS, Link
from agent.language.lexicon import lexicon
from agent.language.tokens import key, tidy
from connectors.tables.model import Column
from connectors.tables.stored.derived import DerivedCache
from connectors.tables.stored.value_index import spelling, unlisted
from connectors.text import TOKEN


def rare_values(text: str, catalog: Catalog, cache: DerivedCache) -> Iterator[tuple[str, Link]]:
    """Each as the text has it, with its link. Raises `SourceError`."""
    large = [(it, columns) for it in catalog.tables.values() if (columns := unlisted(it))]
    phrases = dict(_phrases(tidy(text))) if large else {}
    for table, columns in large:
        # A column of serial numbers is not worth indexing for a question with no digit in it.
        needs_digit = all(map(_is_numbered, columns))
        wanted = [it for it in phrases if not needs_digit or _has_digit(it)]
        for column, found, value in cache.values_named(table, wanted) if wanted else ():
            yield phrases[found], Link("value", column, table.name, value)


def _phrases(text: str) -> Iterator[tuple[str, str]]:
    tokens = list(TOKEN.finditer(text))
    for n, first in enumerate(tokens):
        for last in tokens[n : n + MAX_PHRASE_TOKENS]:
            if key(phrase := text[first.start() : last.end()]) not in lexicon().roles:
                yield spelling(phrase), phrase


def _is_numbered(column: Column) -> bool:
    return all(map(_has_digit, column.values[::50]))


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
