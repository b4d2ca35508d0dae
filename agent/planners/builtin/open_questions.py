"""Reads the questions that name no lookup: "anything unusual?", "how are we doing?" and "what can I ask?"."""

from collections.abc import Iterator
from dataclasses import replace

from agent.catalog.catalog import WORK_ITEMS
from agent.catalog.linker import Span, says
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from agent.planners.builtin.clause import Setting
from agent.planners.builtin.goals import Goal, Scan, Tour
from connectors.text import TOKEN

LONGEST = 12  # words or characters in a phrase
_PASSED_OVER = ("glue", "filler", "break", "and", "or", "now", "what", "what_is", "follow_up", "greeting", "list")


def read_open_question(spans: list[Span], text: str, last: Goal | None, setting: Setting) -> Scan | Tour | None:
    """None unless every word is accounted for. The phrases are cues and not roles, since a role would also change how
    "the rule on unusual payments" and "how are we doing on the revamp" are read."""
    tour, briefing, unusual = (_places(f"asks_{it}", spans, text) for it in ("tour", "briefing", "unusual"))
    if tour and not _rest(spans, text, tour | _places("around_tour", [], text)):
        return Tour()
    if asking := briefing | unusual:
        if any(it.plays("what_is") and it.start > max(asking) for it in spans):  # Chinese asks for a meaning so
            return None
        rest = _rest(spans, text, asking | _places("around_scan", spans, text))
        return _narrowed(Scan(is_briefing=bool(briefing)), rest, setting)
    if isinstance(last, Scan) and (rest := _rest(spans, text, set())) and not says(spans, "what", "what_is"):
        leans_back = spans[0].plays("and") or says(spans, "follow_up")
        return _narrowed(last, rest, setting) if leans_back or all(it.period for it in rest) else None
    return None


def _narrowed(scan: Scan, spans: list[Span], setting: Setting) -> Scan | None:
    periods = [it.period for it in spans if it.period]
    values = [value for it in spans if not it.period and (value := _value(it, setting))]
    measures = [_measure(it, setting) for it in spans if not it.period and not _value(it, setting)]
    if len(periods) > 1 or not all(measures):
        return None
    return replace(
        scan, period=periods[0] if periods else scan.period, measures=tuple(measures) or scan.measures,
        values=tuple(values) or scan.values,
    )  # fmt: skip


def _value(span: Span, setting: Setting) -> str:
    """The one value of a table that it names, however each table spells it."""
    if span.is_grammar and not (_is_proper(span) and span.text.isascii()):
        return ""
    if any(it.kind in ("metric", "table", "project") and not it.partial for it in span.links):
        return ""
    values = [it.value for it in span.linked("value") if not it.partial and it.table != WORK_ITEMS]
    names = set(map(key, setting.catalog.glossary.names_for(values[0]))) if values else set()
    return values[0] if values and names.issuperset(map(key, values)) else ""


def _measure(span: Span, setting: Setting) -> str:
    """The one metric, table or column of figures that it names."""
    tables, whole = setting.catalog.tables, [it for it in span.links if not it.partial]
    columns = [it for it in whole if it.kind == "column" and (c := tables[it.table].column(it.name)) and c.is_number]
    foremost = setting.catalog.foremost(it.table for it in columns)
    for names in (
        {it.name for it in whole if it.kind == "table"},
        {it.name for it in whole if it.kind == "metric"},
        {f"{it.table}.{it.name}" for it in columns if it.table in foremost and not span.is_grammar},
    ):
        if names:
            return names.pop() if len(names) == 1 else ""
    return ""


def _rest(spans: list[Span], text: str, taken: set[int]) -> list[Span]:
    """The spans that still have to be accounted for."""
    left = (it for it in spans if any(n not in taken and not text[n].isspace() for n in range(it.start, it.end)))
    return [it for it in left if it.period or _is_proper(it) or not it.plays(*_PASSED_OVER)]


def _is_proper(span: Span) -> bool:
    """Whether it is written just as a value is, as "US" is and "us" is not."""
    is_exact = any(it.value == span.text and it.table != WORK_ITEMS for it in span.linked("value"))
    return is_exact and span.start > 0 and not span.text.islower()


def _places(cue: str, spans: list[Span], text: str) -> set[int]:
    """Where its phrases stand. One that is a name in the asker's data is that name."""
    named = [it for it in spans if any(link.table not in ("", WORK_ITEMS) and not link.partial for link in it.links)]
    free = (it for it in _phrases(cue, text) if not any(span.start <= it.start < it.stop <= span.end for span in named))
    return {n for it in free for n in it}


def _phrases(cue: str, text: str) -> Iterator[range]:
    tokens, phrases = list(TOKEN.finditer(text)), lexicon().keys_of(cue)
    words = tuple("".join(key(it[0])) for it in tokens)
    for first in range(len(tokens)):
        for last in range(first, min(first + LONGEST, len(tokens))):
            if words[first : last + 1] in phrases:
                yield range(tokens[first].start(), tokens[last].end())
