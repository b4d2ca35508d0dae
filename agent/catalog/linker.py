"""Maps a question's words to the catalog, the word lists and periods. It sees only what the asker may read."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import Literal, NamedTuple

from agent.catalog.catalog import Catalog
from agent.catalog.profiles.naming import called, short_names
from agent.language.calendars import Calendar, Period
from agent.language.lexicon import lexicon
from agent.language.numbers import COUNT, whole_number
from agent.language.periods import find_periods
from agent.language.segments import word_extents
from agent.language.tokens import Key, key, lowered, tidy
from connectors.tables.model import Column
from connectors.text import TOKEN, Glossary, has_han

LinkKind = Literal["metric", "table", "column", "date", "value", "project", "term"]
MAX_PHRASE_TOKENS = 24
MAX_COUNT_TOKENS = 3
KEPT_LINKERS = 8
BREAKS = ",;?!。、:\n"
_SYMBOLS = "<>=≥≤≠%*/"  # each can change a question's meaning, so each must be accounted for
_MARKS = frozenset(BREAKS + _SYMBOLS)
# Roles of ordinary words, which matter in one kind of question and may be part of a name in another.
_TOPICAL = frozenset(
    {"modal", "optional", "detail", "topic", "choice", "project", "greeting", "magnitude", "syllable", "classifier"}
)
_BEFORE_CLASSIFIER = ("how_many", "quantity", "which", "by", "pronoun")
_MARK = re.compile(rf"(?!(?<=\d),\d{{3}}(?!\d))[{re.escape(BREAKS + _SYMBOLS)}&+]|\.(?= )")
_COUNT = re.compile(COUNT)
_EMOJI = re.compile(r"(?<!\w):[a-z_+-][a-z0-9_+-]*:(?!\w)")


@dataclass(frozen=True)
class Link:
    kind: LinkKind
    name: str  # of the metric, table, column, project or glossary term; a value's column
    table: str = ""  # empty for a metric whose table the asker can't reach
    value: str = ""
    partial: bool = False  # only a part of the name was given


@dataclass(frozen=True)
class Span:
    """A stretch of a question, with all that it could mean."""

    text: str
    start: int
    end: int
    roles: frozenset[str] = frozenset()
    links: tuple[Link, ...] = ()
    period: Period | None = None
    number: int | None = None

    @property
    def is_unknown(self) -> bool:
        return not (self.roles or self.links or self.period or self.number)

    @property
    def is_grammar(self) -> bool:
        return not self.roles <= _TOPICAL

    @property
    def is_loose(self) -> bool:
        """Whether the span has no place in a measure, as far as the word lists and the catalog know."""
        return not (self.is_grammar or self.links or self.period or self.number)

    def plays(self, *roles: str) -> bool:
        return not self.roles.isdisjoint(roles)

    def linked(self, kind: LinkKind, table: str | None = None) -> list[Link]:
        links = self.links if table is None else self._by_table.get(table, ())
        return [link for link in links if link.kind == kind] if links else []

    @cached_property
    def _by_table(self) -> dict[str, list[Link]]:
        """A common word is linked to hundreds of tables, and a clause is read against each."""
        links = defaultdict(list)
        for link in self.links:
            links[link.table].append(link)
        return links


def says(spans: Iterable[Span], *roles: str) -> bool:
    """Whether any of the spans plays any of the roles."""
    return any(not span.roles.isdisjoint(roles) for span in spans)


class Linker:
    """It doesn't change once made, so runs can share one."""

    def __init__(self, phrases: Iterable[tuple[str, Link]], glossary: Glossary, also: "Linker | None" = None) -> None:
        links: dict[Key, dict[Link, None]] = defaultdict(dict)
        for phrase, link in phrases:
            for name in [phrase] if link.partial else glossary.names_for(phrase):
                links[key(name)][link] = None
        shared = also._links if also else {}
        self._links: dict[Key, tuple[Link, ...]] = shared | {
            words: (*own, *shared.get(words, ())) for words, own in links.items()
        }
        self._longest: dict[str, int] = _longest_by_last_word(links, also._longest if also else _longest_roles())

    def link(self, question: str, calendar: Calendar) -> list[Span]:
        """Covers the question with the longest spans that mean something. Offsets are into `tidy(question)`."""
        text = _EMOJI.sub(lambda code: " " * len(code[0]), tidy(question))
        tokens, plain = list(TOKEN.finditer(text)), lowered(text)
        keys, starts = tuple("".join(key(token[0])) for token in tokens), [token.start() for token in tokens]
        periods = {(found.start, found.end): found.period for found in find_periods(text, calendar)}
        # best[n] is the cheapest cover of the first n tokens: fewest left unknown, then fewest spans.
        best: list[tuple[tuple[int, int], int, Span | None]] = [((0, 0), 0, None)]
        roles, period_ends = lexicon().roles, {end for _, end in periods}
        inner = {at: end for start, end in word_extents(text) for at in range(start + 1, end)} if has_han(text) else {}
        for last, end in enumerate(token.end() for token in tokens):
            covers = []
            reach = MAX_PHRASE_TOKENS if end in period_ends else self._longest.get(keys[last], 0) - 1
            for first in range(max(0, last - max(reach, MAX_COUNT_TOKENS - 1)), last + 1):
                words, extent = keys[first : last + 1], (starts[first], end)
                is_count = last - first < MAX_COUNT_TOKENS and _COUNT.fullmatch(plain, *extent)
                if first == last or is_count or words in self._links or words in roles or extent in periods:
                    span = self._span(text, words, *extent, periods.get(extent))
                    # The 算是 of 預算是 is no word. But where a name ends, the dictionary's cut gives way.
                    follows_name = (previous := best[first][2]) and previous.links and len(previous.text) > 1
                    is_astride = inner.get(extent[0], end) < end and not (span.links or span.period or follows_name)
                    if first == last or not (span.is_unknown or is_astride):
                        unknown, count = best[first][0]
                        covers.append(((unknown + span.is_unknown, count + 1), first, span))
            best.append(min(covers))  # each has another `first`, so spans are never compared
        spans, (_, before, final) = [], best[-1]
        while final:
            spans.append(final)
            _, before, final = best[before]
        return _with_punctuation(_join_unknown(spans[::-1]), text)

    def _span(self, text: str, words: Key, start: int, end: int, period: Period | None) -> Span:
        written, links = text[start:end], self._links.get(words, ())
        roles = frozenset(lexicon().roles.get(words, ()) if _MARKS.isdisjoint(written) else ())
        number = whole_number(plain) if _COUNT.fullmatch(plain := lowered(written)) else None
        if not links:
            return Span(written, start, end, roles, (), period, number)
        whole = [link for link in links if not link.partial]
        # Part of a name is the last resort: it counts where the word means nothing else in that table.
        taken = {link.table for link in whole if link.kind != "date"}
        partial = [link for link in links if link.partial and roles <= _TOPICAL and link.table not in taken]
        return Span(written, start, end, roles, (*whole, *partial), period, number)


def _longest_by_last_word(phrases: Iterable[Key], known: dict[str, int]) -> dict[str, int]:
    """How far back a span that ends in the word need be tried."""
    longest = dict(known)
    for words in filter(None, phrases):
        longest[words[-1]] = max(longest.get(words[-1], 0), min(len(words), MAX_PHRASE_TOKENS + 1))
    return longest


@cache
def _longest_roles() -> dict[str, int]:
    return _longest_by_last_word(lexicon().roles, {})


class _Names(NamedTuple):
    """All that a catalog's linker is made from. Two runs share a linker only if every bit of this is the same."""

    metrics: tuple[tuple[Link, tuple[str, ...]], ...]  # each with its synonyms
    tables: tuple[tuple[str, tuple[str, ...], tuple[Column, ...]], ...]  # name, other names and columns
    projects: tuple[str, ...]
    glossary: Glossary


def linker_for(catalog: Catalog) -> Linker:
    metrics = tuple(
        (Link("metric", name, metric.table if metric.table in catalog.tables else ""), tuple(metric.synonyms))
        for name, metric in catalog.metrics.items()
    )
    tables = tuple((table.name, (table.sheet or "", *table.names), table.columns) for table in catalog.tables.values())
    return _linker(_Names(metrics, tables, catalog.projects, catalog.glossary))


@lru_cache(maxsize=KEPT_LINKERS)
def _linker(names: _Names) -> Linker:
    return Linker(_phrases(names), names.glossary)


def _phrases(names: _Names) -> Iterator[tuple[str, Link]]:
    for link, synonyms in names.metrics:
        yield from ((phrase, link) for phrase in (link.name, *synonyms))
    taken = {key(phrase) for table, others, _ in names.tables for phrase in (table, *others)}
    for table, others, columns in names.tables:
        others += tuple(" ".join(it) for it in short_names(table) if it not in taken)
        yield from ((phrase, Link("table", table, table)) for phrase in (table, *others) if phrase)
        for column in (it for it in columns if it.distinct):
            yield from _column_phrases(table, column)
            for value in (it for it in column.values if not column.is_transcript or any(map(str.isalpha, it))):
                yield from _value_phrases(Link("value", column.name, table, value))
    yield from ((name, Link("project", name)) for name in names.projects)
    yield from ((group[0], Link("term", group[0])) for group in names.glossary.groups)


def _column_phrases(table: str, column: Column) -> Iterator[tuple[str, Link]]:
    link = Link("column", column.name, table)
    yield column.name, link
    if column.is_transcript:
        return
    yield tidy(column.header).partition("(")[0], link
    yield from ((name, link) for name in column.names)
    for name in called(column):
        yield from _short_names(name, column, link)


def _short_names(name: str, column: Column, link: Link) -> Iterator[tuple[str, Link]]:
    yield name, link
    # "Opened at" is called "opened", and "Member ID" is called "member".
    for ending in lexicon().hints["date" if column.is_date else "id"]:
        suffix = ending if has_han(ending) else f" {ending}"
        if name.lower().endswith(suffix) and len(name) > len(suffix) + 1:
            yield name[: -len(suffix)], replace(link, kind="date") if column.is_date else replace(link, partial=True)
            return
    if len(words := name.split()) > 1 and not column.is_date:
        noun = words[0] if words[-1].lower().endswith(("ed", "sold", "paid")) else words[-1]
        if len(noun) > 3 and not lexicon().hinted("level", noun):
            yield noun, replace(link, partial=True)
        # "Overtime hours" is called "overtime". A noun that can be counted would be mistaken for its count.
        if len(words) == 2 and words[0].lower().endswith("time") and lexicon().hinted("duration", words[1]):
            yield words[0], replace(link, partial=True)


def _value_phrases(link: Link) -> Iterator[tuple[str, Link]]:
    yield link.value, link
    first, _, rest = link.value.partition(" ")
    if rest.istitle() and first.istitle() and len(first) > 3:  # a proper name, often cut to its first word
        yield first, replace(link, partial=True)
    if len(link.value) == 3 and link.value.endswith((*lexicon().hints["place"], *lexicon().hints["site"])):
        yield link.value[:-1], replace(link, partial=True)


def _join_unknown(spans: list[Span]) -> list[Span]:
    """Chinese characters that nothing knows are reported as a run, not one by one."""
    joined: list[Span] = []
    for span in spans:
        last = joined[-1] if joined else None
        if last and span.plays("classifier") and (last.number or last.plays(*_BEFORE_CLASSIFIER)):
            joined.append(replace(span, roles=span.roles - {"syllable"} | {"filler"}))
        elif last and last.end == span.start and _may_be_one_word(last, span):
            joined[-1] = Span(last.text + span.text, last.start, span.end)
        else:
            joined.append(span)
    return joined


def _may_be_one_word(*pair: Span) -> bool:
    loose = [
        it.is_unknown or (not it.links and (it.plays("syllable") or (it.number and len(it.text) == 1))) for it in pair
    ]
    return all(loose) and all(has_han(it.text) for it in pair) and any(it.is_unknown for it in pair)


def _with_punctuation(spans: list[Span], text: str) -> list[Span]:
    covered = {position for span in spans for position in range(span.start, span.end)}
    for position, mark in ((found.start(), found[0]) for found in _MARK.finditer(text)):
        if position not in covered:
            roles = {"and"} if mark in "&+" else set() if mark in _SYMBOLS else {"break"}
            spans.append(Span(mark, position, position + 1, frozenset(roles)))
    return sorted(spans, key=lambda span: span.start)
