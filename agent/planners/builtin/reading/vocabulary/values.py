"""Values that a question names by only a part, and words that it wants found in free text."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from agent.language.thesaurus import term
from agent.language.tokens import Key, key
from agent.planners.builtin.reading.vocabulary.senses import Holds, having
from agent.planners.builtin.reading.vocabulary.sheet import DOCUMENTS, PARTIES, Sheet, mentions_concept
from agent.query.plan import Constant, Either, Field, Test
from connectors.text import has_han

MAX_NAMESAKES = 25
SENTENCE_WORDS = 6  # values that are longer on average are no names
# Words for whole kinds of things and figures. That a value holds one says nothing.
_KINDS = (*PARTIES, *DOCUMENTS, "staff", "product", "revenue", "spend", "cost", "price", "worth", "profit", "margin")


def with_part(sheet: Sheet, words: Key) -> Iterator[Holds]:
    """In each column of names, all the values that hold the words."""
    asked, wanted = term(words), f" {' '.join(words)} "
    if (
        asked.kinds
        or asked.means(*_KINDS)
        or len(asked.text) < (2 if has_han(asked.text) else 3)
        or asked.text.isdecimal()
    ):
        return
    for field in (it for it in sheet.fields if _holds_names(it, sheet)):
        found = [(value, text) for value, text in _spaced(field.column.values) if wanted in text]
        # "Not paid" is no kind of "paid".
        is_altered = any(
            "altering" in term((it,)).kinds for _, text in found for it in text.partition(wanted)[0].split()
        )
        if 0 < len(found) <= MAX_NAMESAKES and not is_altered and len(found) < max(field.column.distinct, 2):
            yield Holds(sheet.name, having(field, *(value for value, _ in found)))


def mentioning(sheet: Sheet, text: str) -> Holds | None:
    """The rows whose remarks or description hold the text."""
    fields = [it for it in sheet.fields if _is_prose(it, sheet)]
    tests = [Test(it, "contains", (Constant(text),)) for it in fields]
    return Holds(sheet.name, Either(tuple((it,) for it in tests)) if tests[1:] else tests[0]) if tests else None


def _is_prose(field: Field, sheet: Sheet) -> bool:
    if sheet.is_tracker:
        return field.column.name == "name"
    return bool(field.column.values) and (sheet.role(field) == "text" or mentions_concept(field.column, "note"))


def _holds_names(field: Field, sheet: Sheet) -> bool:
    column = field.column
    if sheet.role(field) != "label" or not column.values or len(column.values) < column.distinct:
        return False
    if sheet.is_tracker:
        return column.name in ("owner", "reporter", "parent_name", "project", "labels", "components", "status")
    sample: Sequence[str] = column.values[:20]
    return not _is_prose(field, sheet) and sum(it.count(" ") for it in sample) < SENTENCE_WORDS * len(sample)


@lru_cache(maxsize=512)
def _spaced(values: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(it, f" {' '.join(key(it))} ") for it in values]
