"""BM25 over passages and whole documents, with statistics from the readable sources together and no others."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from connectors.documents.index import SHIFT, Index, Stored
from connectors.documents.terms import Query, Term

K1, B = 1.2, 0.75  # BM25's usual settings
HEADING_WEIGHT = 2
NAME_WEIGHT = 2
SHORTLIST = 30  # documents, beyond those asked for, whose passages are scored in full
PASSAGES_SCORED = 12  # in each of them
PASSAGES_SHOWN = 3


@dataclass(frozen=True)
class Corpus:
    """One source as it stands during a search."""

    index: Index
    documents: Mapping[int, Stored]


class Ranked(NamedTuple):
    corpus: int
    document: int
    passages: list[int]  # best first


def rank(query: Query, corpora: Sequence[Corpus], limit: int) -> list[Ranked]:
    if not any(each.passages for corpus in corpora for each in corpus.documents.values()):
        return []
    return _Search(query, corpora).best(limit)


class _Search:
    def __init__(self, query: Query, corpora: Sequence[Corpus]) -> None:
        self._query = query
        self._corpora = corpora
        documents = [each for corpus in corpora for each in corpus.documents.values() if each.passages]
        passages, length = sum(each.passages for each in documents), sum(each.length for each in documents)
        self._passage_length, self._document_length = length / passages, length / len(documents)
        self._holding = [{term: corpus.index.holding(term) for term in query.terms} for corpus in corpora]
        # For each corpus and term: how many passages hold it, in each current document.
        self._counts = [
            {term: _per_document(found, corpus) for term, found in holding.items()}
            for corpus, holding in zip(corpora, self._holding, strict=True)
        ]
        self._held = {term: sum(sum(counts[term].values()) for counts in self._counts) for term in query.terms}
        self._idf = {term: _idf(held, passages) for term, held in self._held.items()}
        self._document_idf = {
            term: _idf(sum(len(counts[term]) for counts in self._counts), len(documents)) for term in query.terms
        }
        # A word that nothing holds is as telling as the rarest, and no more: it may just be another way to say it.
        self._weights = [
            word.share
            * (NAME_WEIGHT if word.name else 1)
            * (1 + max((self._idf[term] for term in word.terms if self._held[term]), default=_idf(1, passages)))
            for word in query.subject
        ]

    def best(self, limit: int) -> list[Ranked]:
        rough = sorted(each for n in range(len(self._corpora)) for each in self._shortlist(n, limit + SHORTLIST))
        scored = []
        for _, location, whole, corpus, document, candidates in islice(rough, limit + SHORTLIST):
            passages = sorted(self._score(*row) for row in self._corpora[corpus].index.terms(candidates))
            if any(self._is_relevant(has) for _, _, has in passages):
                shown = [passage for _, passage, has in passages if any(has)][:PASSAGES_SHOWN]
                scored.append((passages[0][0] - whole, location, Ranked(corpus, document, shown)))
        return [ranked for _, _, ranked in sorted(scored)[:limit]]

    def _shortlist(self, n: int, size: int) -> list[tuple[float, str, float, int, int, list[int]]]:
        """A first pass that knows which passages hold a term, but not how often. Scores are negated, to sort."""
        documents = self._corpora[n].documents
        passages: defaultdict[int, float] = defaultdict(float)
        whole: defaultdict[int, float] = defaultdict(float)
        for term, weight in self._query.terms.items():
            idf = weight * self._idf[term]
            for passage in self._holding[n][term]:
                passages[passage] += idf
            idf = weight * self._document_idf[term]
            for document, count in self._counts[n][term].items():
                whole[document] += idf * _saturate(count, documents[document].length / self._document_length)
        by_document = defaultdict(list)
        for passage in sorted(passages, key=passages.__getitem__, reverse=True):
            by_document[passage >> SHIFT].append(passage)
        on_subject = {each for word in self._query.subject for term in word.terms for each in self._counts[n][term]}
        rough = ((-passages[by_document[x][0]] - whole[x], documents[x].location, x) for x in on_subject)
        return [
            (score, location, whole[document], n, document, by_document[document][:PASSAGES_SCORED])
            for score, location, document in heapq.nsmallest(size, rough)
        ]

    def _score(self, passage: int, headings: str, text: str) -> tuple[float, int, list[bool]]:
        """The passage's negated score, and which words of the subject it has."""
        score, found = 0.0, set()
        for term, weight in self._query.terms.items():
            if count := _count(term, text) + HEADING_WEIGHT * _count(term, headings):
                score += weight * self._idf[term] * _saturate(count, len(text) / self._passage_length)
                found.add(term)
        return -score, passage, [not found.isdisjoint(word.terms) for word in self._query.subject]

    def _is_relevant(self, has: list[bool]) -> bool:
        """A lone word has to be most of what was asked. Words found together are less likely to be chance."""
        covered = sum(weight for weight, found in zip(self._weights, has, strict=True) if found) / sum(self._weights)
        words = sum(word.share for word, found in zip(self._query.subject, has, strict=True) if found)
        return covered > (0.5 if words < 2 else 0.33)


def _per_document(passages: list[int], corpus: Corpus) -> dict[int, int]:
    counts = Counter([passage >> SHIFT for passage in passages])
    for document in [each for each in counts if each not in corpus.documents]:
        del counts[document]
    return counts


def _count(term: Term, terms: str) -> int:
    return sum([terms.count(f" {spelling} ") for spelling in term])


def _idf(holding: int, total: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


def _saturate(count: int, relative_length: float) -> float:
    return count * (K1 + 1) / (count + K1 * (1 - B + B * relative_length))
