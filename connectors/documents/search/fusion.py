"""Merges the keyword ranking with what search by meaning found."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from connectors.documents.search.index import SHIFT
from connectors.documents.search.ranking import Ranked, Spot

FUSION = 60  # reciprocal rank fusion's usual constant
DOCUMENTS_JUDGED = 10
PASSAGES_JUDGED = 18  # of all those documents together
LEAST_ODDS = -3  # as a logarithm, so about 5%: below it, a passage that no keyword found is no hit


def by_rank(by_keyword: list[Ranked], nearest: Sequence[Spot]) -> list[Ranked]:
    scores: defaultdict[tuple[int, int], float] = defaultdict(float)
    passages: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for ranking in (by_keyword, _by_document(nearest)):
        for place, it in enumerate(ranking, 1):
            scores[it.corpus, it.document] += 1 / (FUSION + place)
            passages[it.corpus, it.document] += it.passages
    order = sorted(scores, key=scores.__getitem__, reverse=True)
    return [Ranked(*key, list(dict.fromkeys(passages[key])), scores[key]) for key in order]


def shortlist(by_keyword: list[Ranked]) -> list[Spot]:
    """Each document's best passage, then each one's second best, and so on."""
    each = ([Spot(it.corpus, passage) for passage in it.passages] for it in by_keyword[:DOCUMENTS_JUDGED])
    return [spot for turn in zip_longest(*each) for spot in turn if spot][:PASSAGES_JUDGED]


def by_judgement(by_keyword: list[Ranked], odds: Mapping[Spot, float]) -> list[Ranked]:
    """Adds a document's chance of answering to its keyword score, each out of 1.

    So the keywords still decide among those that the reranker is sure of, where its odds differ only by noise.
    """
    keywords = {(it.corpus, it.document): it for it in by_keyword}
    found = {Spot(it.corpus, passage) for it in by_keyword for passage in it.passages}
    judged = sorted((it for it in odds if it in found or odds[it] >= LEAST_ODDS), key=odds.__getitem__, reverse=True)
    best = max((it.score for it in by_keyword), default=0) or 1
    merged = []
    for it in _by_document(judged):
        own = keywords.pop((it.corpus, it.document), Ranked(it.corpus, it.document, []))
        score = own.score / best + _chance(odds[Spot(it.corpus, it.passages[0])])
        merged.append(it._replace(passages=list(dict.fromkeys([*it.passages, *own.passages])), score=score))
    return [*sorted(merged, key=lambda it: -it.score), *keywords.values()]


def _chance(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def _by_document(spots: Sequence[Spot]) -> list[Ranked]:
    passages: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for it in spots:
        passages[it.corpus, it.passage >> SHIFT].append(it.passage)
    return [Ranked(*key, found) for key, found in passages.items()]
