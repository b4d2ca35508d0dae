"""Adds up, with equal weight, how well a document, its best passage and that passage's best sentence match.

FTS5 only finds the passages that hold a term. Its own BM25 counts within one source, and these scores have to be
comparable across all the readable ones.
"""

import heapq
import math
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, filterfalse
from typing import NamedTuple

from connectors.documents.search.excerpts import excerpt
from connectors.documents.search.index import SHIFT, Index, Size, Stored
from connectors.documents.search.terms import SENTENCE_BREAK, Query, Term, indexed, unbroken

K1, B = 1.2, 0.75  # BM25's usual settings
HEADING_WEIGHT = 2
NAME_WEIGHT = 2
MIN_COVERED = 0.33  # of the query's subject, weighted by rarity
SHORTLIST = 30  # documents, beyond those asked for, whose passages are scored in full
PASSAGES_SCORED = 12  # in each of them
PASSAGES_SHOWN = 3


@dataclass(frozen=True)
class Corpus:
    """One source as it stands during a search."""

    index: Index
    documents: Mapping[int, Stored]
    size: Size
    unseen: int = 0  # documents that a search passed over: a word is not common because all that it picked have it

    def in_context(self, passage: int, cut_for: Query | None = None) -> str:
        """Its text under its title and headings, as a model is shown it."""
        held = self.index.passage(passage)
        text = excerpt(held.text, cut_for) if cut_for else held.text
        return f"{self.documents[passage >> SHIFT].title}\n{held.section}\n{text}"


class Spot(NamedTuple):
    corpus: int
    passage: int


class Ranked(NamedTuple):
    corpus: int
    document: int
    passages: list[int]  # best first
    score: float = 0


def rank(query: Query, corpora: Sequence[Corpus], limit: int, shown: int = PASSAGES_SHOWN) -> list[Ranked]:
    if not any(corpus.size.passages for corpus in corpora):
        return []
    return _Search(query, corpora).best(limit, shown)


class _Search:
    def __init__(self, query: Query, corpora: Sequence[Corpus]) -> None:
        self._query = query
        self._corpora = corpora
        documents, passages, length = map(sum, zip(*(corpus.size for corpus in corpora), strict=True))
        self._passage_length, self._document_length = length / passages, length / documents
        self._holding = [{term: corpus.index.holding(term) for term in query.terms} for corpus in corpora]
        # For each corpus and term: how many passages hold it, in each current document.
        self._counts = [
            {term: _per_document(found, corpus) for term, found in holding.items()}
            for corpus, holding in zip(corpora, self._holding, strict=True)
        ]
        self._held = {term: sum(sum(counts[term].values()) for counts in self._counts) for term in query.terms}
        self._idf = {term: _idf(held, passages) for term, held in self._held.items()}
        size = documents + sum(corpus.unseen for corpus in corpora)
        self._document_idf = {
            term: _idf(sum(len(counts[term]) for counts in self._counts), size) for term in query.terms
        }
        # A word that nothing holds is as telling as the rarest, and no more: it may just be another way to say it.
        rarest = _idf(1, size)
        self._weights = [
            word.share
            * (NAME_WEIGHT if word.name else 1)
            * max((self._document_idf[term] for term in word.terms if self._held[term]), default=rarest)
            for word in query.subject
        ]

    def best(self, limit: int, most_shown: int) -> list[Ranked]:
        size = limit + SHORTLIST
        rough = heapq.nsmallest(size, (each for n in range(len(self._corpora)) for each in self._candidates(n, size)))
        scored = []
        for _, location, n, document, candidates in rough:
            texts = self._corpora[n].index.terms(document)
            terms = [term for term, counts in self._counts[n].items() if document in counts]
            held = self._terms_by_passage(n, document)
            passages = sorted(self._passage(held[passage], passage, *texts[passage]) for passage in candidates)
            if any(self._is_relevant(has, texts[passage][0]) for _, passage, has in passages):
                shown = [(score, passage) for score, passage, has in passages if any(has)]
                score = shown[0][0] - self._document(terms, self._corpora[n].documents[document], texts.values())
                scored.append((score, location, Ranked(n, document, self._in_order(shown, texts, most_shown), -score)))
        return [ranked for _, _, ranked in sorted(scored)[:limit]]

    def _in_order(self, shown: list[tuple[float, int]], texts: Mapping[int, tuple[str, str]], most: int) -> list[int]:
        """Best first, except that a cited provision is given alone, from its beginning."""
        passages = [passage for _, passage in shown]
        cited = sorted(it for it, (headings, _) in texts.items() if _count(self._query.provision or (), headings))
        return (cited or passages)[:most]

    def _candidates(self, n: int, size: int) -> list[tuple[float, str, int, int, list[int]]]:
        """A first pass that knows which passages hold a term, but not how often. Scores are negated, to sort."""
        documents, counts = self._corpora[n].documents, self._counts[n]
        on_subject = set[int]().union(*(counts[term] for word in self._query.subject for term in word.terms))
        least, slope = K1 * (1 - B), K1 * B / self._document_length  # `_damping`, without a call for each document
        damping = {x: least + slope * documents[x].length for x in on_subject}
        whole, ceiling = dict.fromkeys(on_subject, 0.0), dict.fromkeys(on_subject, 0.0)
        for term, weight in self._query.terms.items():
            idf, most = weight * self._idf[term], weight * self._document_idf[term] * (K1 + 1)
            for x, count in counts[term].items():
                if x in on_subject:
                    whole[x] += most * count / (count + damping[x])
                    ceiling[x] += idf  # as if one passage held all of the document's terms
        best: list[tuple[float, str, int, int, list[int]]] = []
        waiting = [(-ceiling[x] - score, x) for x, score in whole.items()]
        heapq.heapify(waiting)
        while waiting and (len(best) < size or waiting[0][0] <= best[-1][0]):
            _, x = heapq.heappop(waiting)
            scores = self._rough_scores(n, x)
            passages = sorted(scores, key=scores.__getitem__, reverse=True)[:PASSAGES_SCORED]
            insort(best, (-scores[passages[0]] - whole[x], documents[x].location, n, x, passages))
            del best[size:]
        return best

    def _rough_scores(self, n: int, document: int) -> dict[int, float]:
        scores: dict[int, float] = {}
        for term, passages in self._found_in(n, document):
            idf = self._query.terms[term] * self._idf[term]
            for passage in passages:
                scores[passage] = scores.get(passage, 0.0) + idf
        return scores

    def _terms_by_passage(self, n: int, document: int) -> dict[int, list[Term]]:
        held = defaultdict[int, list[Term]](list)
        for term, passages in self._found_in(n, document):
            for passage in passages:
                held[passage].append(term)
        return held

    def _found_in(self, n: int, document: int) -> Iterator[tuple[Term, list[int]]]:
        """Each term that the document holds, with its passages."""
        for term, counts in self._counts[n].items():
            if document in counts:
                first = bisect_left(holding := self._holding[n][term], document << SHIFT)
                yield term, holding[first : first + counts[document]]

    def _passage(self, terms: list[Term], passage: int, headings: str, text: str) -> tuple[float, int, list[bool]]:
        """The passage's negated score, and which words of the subject it has."""
        score, found = 0.0, set()
        sentences = text.split(SENTENCE_BREAK)
        together = [0.0] * len(sentences)
        text = unbroken(text)
        for term in terms:
            if count := _count(term, text) + HEADING_WEIGHT * _count(term, headings):
                idf = self._query.terms[term] * self._idf[term]
                score += idf * _saturate(count, len(text) / self._passage_length)
                found.add(term)
                for n, sentence in enumerate(sentences):
                    if _count(term, sentence):
                        together[n] += idf
        return -score - max(together), passage, [not found.isdisjoint(word.terms) for word in self._query.subject]

    def _document(self, terms: list[Term], document: Stored, texts: Collection[tuple[str, str]]) -> float:
        text = unbroken("".join([*{headings for headings, _ in texts}, *(text for _, text in texts)]))
        title, length = f" {indexed(document.title)} ", document.length / self._document_length
        score = 0.0
        for term in terms:
            count = _count(term, text) + HEADING_WEIGHT * _count(term, title)
            score += self._query.terms[term] * self._document_idf[term] * _saturate(count, length)
        return score

    def _is_relevant(self, has: list[bool], headings: str) -> bool:
        """Words found together are seldom chance. A lone one must be most of the query, or half and in a heading."""
        found = list(compress(self._query.subject, has))
        covered = round(sum(compress(self._weights, has)) / sum(self._weights), 6)
        if sum(word.share for word in found) >= 2:
            return covered >= MIN_COVERED
        return covered > 0.5 or (covered == 0.5 and any(_count(term, headings) for x in found for term in x.terms))


def _per_document(passages: list[int], corpus: Corpus) -> dict[int, int]:
    counts = Counter([passage >> SHIFT for passage in passages])
    for document in [*filterfalse(corpus.documents.__contains__, counts)]:
        del counts[document]
    return counts


def _count(term: Term, terms: str) -> int:
    count = 0
    for spelling in term:
        count += terms.count(f" {spelling} ")
    return count


def _idf(holding: int, total: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


def _saturate(count: int, relative_length: float) -> float:
    return count * (K1 + 1) / (count + _damping(relative_length))


def _damping(relative_length: float) -> float:
    return K1 * (1 - B + B * relative_length)
