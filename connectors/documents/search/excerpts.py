"""Cuts a passage down to the sentences and rows that bear on a query. A reranker reads those faster, and no worse."""

import math
from collections import Counter
from itertools import accumulate

from connectors.documents.search.terms import Query, indexed
from connectors.documents.sentences import sentences

EXCERPT_BYTES = 400  # not characters, since a Chinese one says about as much as three letters


def excerpt(text: str, query: Query) -> str:
    """The best part is kept whole, however long. A term counts for less, the more parts hold it."""
    parts = [it for line in text.splitlines() for it in ([line] if " | " in line else sentences(line))]
    stemmed = [f" {indexed(it)} " for it in parts]
    held = [[term for term in query.terms if any(f" {it} " in stems for it in term)] for stems in stemmed]
    holders = Counter(term for terms in held for term in terms)
    best = sorted(range(len(parts)), key=lambda n: -math.fsum(query.terms[it] / holders[it] for it in held[n]))
    fitting = sum(size <= EXCERPT_BYTES for size in accumulate(len(parts[n].encode()) for n in best))
    return " ".join(parts[n] for n in sorted(best[: max(1, fitting)]))
