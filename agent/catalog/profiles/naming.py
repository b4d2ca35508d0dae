"""What the names of tables and columns say, by the everyday words in them."""

import re
from functools import lru_cache

from agent.language.lexicon import lexicon
from agent.language.tokens import Key, key, tidy
from connectors.tables.model import Column, Table

_JOINS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_")
_ASIDE = re.compile(r"\(.*")


def spaced(name: str) -> str:
    """`InvoiceNo` and `invoice_no` as two words."""
    return _JOINS.sub(" ", tidy(name)).strip()


def parted(name: str, header: str) -> str:
    """A column's name, with the words that its header runs together set apart. `kWh` and `iPhone` stay whole."""
    runs = (it.split() for it in map(spaced, re.findall(r"[A-Za-z0-9]+", header)))
    words = {"".join(it).lower(): "_".join(it).lower() for it in runs if min(map(len, it)) > 1}
    return "_".join(words.get(it, it) for it in name.split("_"))


def called(column: Column) -> tuple[str, ...]:
    """Its names, without what stands in brackets."""
    return _called(column.header or column.name, column.names)


def is_called(column: Column, *hints: str) -> bool:
    return any(lexicon().hinted(hint, *called(column)) for hint in hints)


def ends_in(column: Column, hint: str) -> bool:
    return any(_without_ending(key(name), hint) != key(name) for name in called(column))


def says_only(column: Column, *hints: str) -> bool:
    """Whether a name of it has nothing but words of these hints, as Exit Date has and Exit Interview has not."""
    names = [key(it) for it in called(column)]
    for hint in hints:
        names = [lexicon().without(hint, it)[0] for it in names]
    return not all(names)


def subjects(column: Column) -> set[Key]:
    """What it identifies or dates: `customer` for Customer ID. Empty words for a bare `id`."""
    return {_subject(name, "date" if column.is_date else "identifier") for name in called(column)}


def subject_of(table: Table) -> Key:
    """What its rows are: `order` for orders_export_2026."""
    return table_subject(table.names[0] if table.names else table.name)


@lru_cache(maxsize=20_000)
def table_subject(name: str) -> Key:
    words = tuple(it for it in key(re.sub(r"\d+\s*[年月]?", " ", spaced(name))) if it)
    while (shorter := _without_ending(words, "padding", "version", "month_name")) != words:
        words = shorter
    return words


def short_names(table: str) -> list[Key]:
    """shop_orders_export is called "shop orders", and "orders" too since that is a word for records."""
    subject = table_subject(table)
    endings = (subject[n:] for n in range(1, len(subject)))
    return [subject, *(it for it in endings if it in lexicon().keys_of("document") | lexicon().keys_of("staff"))]


def is_named(table: Table, hint: str) -> bool:
    return lexicon().hinted(hint, *(spaced(it) for it in table.names or [table.name]))


def is_named_for(table: Table, subject: Key) -> bool:
    """A list of staff is named for employees too."""
    if lexicon().is_one_of("staff", " ".join(subject)):
        return is_named(table, "staff") and not (is_named(table, "ledger") or is_named(table, "document"))
    return bool(subject) and subject_of(table)[-len(subject) :] == subject


@lru_cache(maxsize=20_000)
def _called(header: str, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(_ASIDE.sub("", it).strip() or it for it in map(spaced, (*names, header.replace("#", " no"))))


@lru_cache(maxsize=20_000)
def _subject(name: str, hint: str) -> Key:
    words = key(name)
    if hint == "date":
        return tuple(it for it in _without_ending(words, hint) if it not in ("date", "of"))
    if len(words) == 1 and re.fullmatch(r"[a-z]{3,}id", words[0]) and not lexicon().is_one_of("ends_in_id", name):
        return (words[0][:-2],)
    if words[-2:] in (("单", "号"),):  # 訂單號 is the number of a 訂單
        return words[:-1]
    return _without_ending(words, hint)


def _without_ending(words: Key, *hints: str) -> Key:
    for size in range(min(len(words), 4), 0, -1):
        if any(words[-size:] in lexicon().keys_of(hint) for hint in hints):
            return words[:-size]
    return words
