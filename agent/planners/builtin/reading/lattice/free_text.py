"""Finds the words that a clause wants looked for in remarks and descriptions."""

import re
from collections.abc import Iterator

from agent.planners.builtin.reading.lattice.units import Pieces, Unit
from agent.planners.builtin.reading.vocabulary.sheet import Sheet
from agent.planners.builtin.reading.vocabulary.values import mentioning
from connectors.text import stem

_OPENING = re.compile(r"(?:(?<![A-Za-z])[\"']|[“‘「『])$")
_CLOSING = re.compile(r"[\"'”’」』]")
_SOUGHT = frozenset({"sought"})


def sought(pieces: Pieces, home: Sheet) -> Iterator[Unit]:
    """What stands in quotes, or beside a word such as "mention"."""
    idioms = {it.after for it in pieces.playing("follow_up")}  # "what about"
    starts = {it.after for it in pieces.playing("mention")} - idioms
    starts |= {it.after for it in pieces.playing("mention_gap") if it.first in starts}
    ends = {it.first for it in pieces.playing("mention_after")}
    breaks = [it for it in pieces.plain if it.period or it.plays("glue", "filler", "or", "and")]
    breaks = [it for it in breaks if pieces.is_word(it.first, it.after)]
    for first, after in ((it.first, it.after) for it in pieces.grams):
        start, end, text = pieces.extents[first][0], pieces.extents[after - 1][1], pieces.written(first, after)
        is_led = (first in starts or after in ends) and pieces.is_word(first, after)
        if _OPENING.search(pieces.text[:start]) and _CLOSING.match(pieces.text, end):
            cost = 1.2
        elif is_led and not any(first <= it.first < after for it in breaks):
            text, cost = _uninflected(text), 1.4 + 0.9 * (after - first - 1) * text.isascii()
        else:
            continue
        if sense := mentioning(home, text):
            yield pieces.unit(first, after, cost=cost, sense=sense, roles=_SOUGHT)


def _uninflected(text: str) -> str:
    """As much of a word as all its forms share."""
    root = stem(text.lower()).removesuffix("i")
    return text[: len(root)] if text.isalpha() and len(root) > 3 and text.lower().startswith(root) else text
