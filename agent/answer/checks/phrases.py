"""Finds the known phrases in a statement: names of rows, names of columns, and words that claim something."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

from agent.answer.cells import Row
from agent.answer.checks.statement import TAKEN, Kind, Mention, Statement
from agent.language.lexicon import lexicon
from agent.language.tokens import Key, key, lowered
from agent.results import Heading, Rows, Standouts, Step
from connectors.text import TOKEN, has_han

MAX_NAME_CHARS = 200
MAX_PHRASE_TOKENS = 40
_FORMULA = re.compile(r"\w+\((?:\w+\.)?(\w+)\)")


def find_names(it: Statement, scope: list[Step]) -> None:
    """The labels of the rows, and the other values of the columns that a query was limited or grouped by."""
    names, spellings, glossary = _meanings("name"), set(), it.run.catalog.glossary
    labels = [(column, value, row) for row in it.rows for column, value in _labels(row)]
    others = [(column, value, None) for step in scope for column, value in _rivals(step, it)]
    text = " ".join(key(it.rest))
    for column, value, row in [*labels, *others]:
        is_name = isinstance(value, str) and len(value) <= MAX_NAME_CHARS and any(map(str.isalpha, value))
        for name in glossary.names_for(str(value)) if is_name else ():
            if " ".join(key(name)) in text:
                names[key(name)].keys.add((column, value))
                names[key(name)].rows += [row] if row and row not in names[key(name)].rows else []
                spellings.add(name)
    # A column's name comes first too if it could pass for a figure or a date, as "sales 2024" could.
    numbered = {words: each for words, each in _measures(it).items() if _is_numbered(words)}
    schema = {(word,) for word in key(schema_of(scope, it))}
    for mention in _found(it.rest, numbered | names):
        said, words = it.said(mention), key(it.said(mention))
        roles = lexicon().roles.get(words, ())  # "paid" and "sold" are statuses as often as they are verbs
        is_everyday = (bool(roles) and "trading" not in roles) or words in _claims() or words in schema
        is_everyday |= (words in lexicon().plain and not mention.rows) or len(said) < 3 - has_han(said)
        is_spelled_so = said in spellings and bool(mention.start or said.isupper() or mention.rows)
        if mention.kind == "measure" or is_spelled_so or not is_everyday:
            it.take(mention)


def find_measures(it: Statement) -> None:
    measures = _measures(it)
    is_project = any(row.project for row in it.rows)
    for mention in _found(it.rest, measures if is_project else {**measures, **_claims()}):
        if mention.kind == "measure":
            it.take(mention)


def find_claims(it: Statement) -> None:
    for mention in _found(it.rest, _claims()):
        it.take(mention)


def schema_of(steps: list[Step], it: Statement) -> str:
    """The names of the tables that they read, and of their columns."""
    results = (step.result.data for step in steps if isinstance(step.result.data, Rows))
    tables = [it.run.catalog.tables[name] for data in results for name in data.tables]
    return " ; ".join(
        name for table in tables for name in (table.name, *(each.name for each in table.columns))
    ).replace("_", " ")


def claims_in(text: str) -> set[str]:
    return {name for found in _found(lowered(text), _claims()) for name, _ in found.keys}


def _found(text: str, phrases: Mapping[Key, Mention]) -> list[Mention]:
    """The longest first, as whole words, in the singular or the plural."""
    tokens, found, at = list(TOKEN.finditer(text)), [], 0
    words = tuple("".join(key(token[0])) for token in tokens)
    while at < len(tokens):
        ends = [end for end in range(min(at + MAX_PHRASE_TOKENS, len(tokens)), at, -1) if words[at:end] in phrases]
        end = next((end for end in ends if TAKEN not in text[tokens[at].start() : tokens[end - 1].end()]), 0)
        if end:
            found.append(replace(phrases[words[at:end]], start=tokens[at].start(), end=tokens[end - 1].end()))
        at = end or at + 1
    return found


def _labels(row: Row) -> Iterator[tuple[str, object]]:
    if row.document:
        yield "title", row.document.title
        return
    yield from ((cell.heading.name, cell.value) for cell in row.cells)
    items = (*row.project.overdue, *row.project.blocked, *row.project.open) if row.project else ()
    yield from (("item", name) for item in items for name in (item.name, item.key))


def _rivals(step: Step, it: Statement) -> Iterator[tuple[str, object]]:
    if isinstance(data := step.result.data, Rows):
        tested = {word for test in data.shape.conditions for word in test.subject.split()}
        columns = (column for name in data.tables for column in it.run.catalog.tables[name].columns)
        yield from ((c.name, value) for c in columns if c.name in {*tested, *data.columns} for value in c.values)
        yield from ((test.subject, test.value) for test in data.shape.conditions)
    if isinstance(data, Standouts):
        yield from (*(("segment", name) for name in data.segments), *(("metric", name) for name in data.watched))


def names_of(heading: Heading, row: Row, it: Statement) -> list[str]:
    """All that a column is called."""
    catalog, inner = it.run.catalog, [found[1]] if (found := _FORMULA.fullmatch(heading.name)) else []
    names = [heading.title, *(name for own in (heading.name, *inner) for name in catalog.glossary.names_for(own))]
    for name, metric in catalog.metrics.items():  # a metric's names serve for the column that it adds up, too
        names += [name, *metric.synonyms] if heading.name == name or metric.sql == f"sum({heading.name})" else []
    return names + (lexicon().claims.get(f"is_{heading.name}", []) if row.project else [])


def _measures(it: Statement) -> dict[Key, Mention]:
    measures = _meanings("measure")
    for row in {row.step: row for row in it.rows if not row.document}.values():
        for heading in row.headings:
            for name in names_of(heading, row, it):
                measures[key(name)].keys.add((heading.name, None))
    return {words: each for words, each in measures.items() if words}


def _is_numbered(words: Key) -> bool:
    text = "".join(words)
    return any(map(str.isalpha, text)) and (any(map(str.isdigit, text)) or (has_han(text) and len(words) > 2))


def _meanings(kind: Kind) -> dict[Key, Mention]:
    return defaultdict(lambda: Mention(kind))


@cache
def _claims() -> dict[Key, Mention]:
    claims = _meanings("claim")
    for name, phrases in lexicon().claims.items():
        for phrase in phrases:
            claims[key(phrase)].keys.add((name, None))
    return dict(claims)
