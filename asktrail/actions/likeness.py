"""Whether an open issue is about the same thing as one that is asked for. A person has the last word."""

from collections.abc import Sequence
from itertools import pairwise

from connectors.text import Glossary, has_han, mentions, stems

SHARED = 0.6  # of the words of the shorter title
_FILLER = frozenset(stems("the and for with from had has have was were are that this most than into our its"))


def likeness(other: str, title: str, subjects: Sequence[str], glossary: Glossary) -> float:
    """Zero unless the other title names a subject, in any language of the glossary, or shares most of its words."""
    ours, theirs = _words(title), _words(other)
    shared = len(ours & theirs) / max(min(len(ours), len(theirs)), 2)
    named = sum(any(mentions(other, it) for it in glossary.names_for(subject)) for subject in subjects)
    return named + shared + 1 if stems(other) == stems(title) else named + shared if named or shared >= SHARED else 0


def _words(title: str) -> set[str]:
    tokens = stems(title)
    pairs = {a + b for a, b in pairwise(tokens) if has_han(a) and has_han(b)}
    return pairs | {it for it in tokens if len(it) > 2 and not it.isdecimal() and it not in _FILLER}
