"""Optional search by meaning. Embeddings add passages to the keyword hits, and a local reranker judges them all."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from config.search import LocalSearchSettings
from config.settings import EmbeddingSettings
from connectors.deadline import Deadline
from connectors.documents.search.fusion import by_judgement, by_rank, shortlist
from connectors.documents.search.local import loading
from connectors.documents.search.ranking import Corpus, Ranked, Spot
from connectors.documents.search.terms import Query
from connectors.outcomes import SourceError

if TYPE_CHECKING:
    from connectors.documents.search.vectors import Embeds

TIME_SHARE = 0.5  # of the time left, so that a hung endpoint leaves time to answer
LOADING_SECONDS = 20  # that one question waits for the local models
EMBEDDING_SECONDS = 10  # that it spends on passages which have no embedding yet
NEAREST_JUDGED = 6
NEAREST_FUSED = 100
QUERY_CHARS = 1_000


@dataclass(frozen=True)
class Shortfall:
    """How search by meaning fell short. The keywords were searched in full, whatever it says."""

    unembedded: int = 0
    passages: int = 0
    error: SourceError | None = None


class Meaning:
    """Serves one question, however often that searches."""

    def __init__(
        self, endpoint: EmbeddingSettings | None, local: LocalSearchSettings | None, advance: Callable[[int, int], None]
    ) -> None:
        self._endpoint = endpoint
        self._local = local
        self._advance = advance
        self._loading_time = cache(lambda: Deadline(LOADING_SECONDS))  # each starts at its first use
        self._embedding_time = cache(lambda: Deadline(EMBEDDING_SECONDS))
        self._judged: dict[tuple[str, str], float] = {}

    def improve(
        self, query: str, parsed: Query, by_keyword: list[Ranked], corpora: Sequence[Corpus], deadline: Deadline
    ) -> tuple[list[Ranked], Shortfall]:
        """If one of the two models fails, the other is still used."""
        query, allowed = query[:QUERY_CHARS], deadline.share(TIME_SHARE)
        nearest, unembedded, error = list[Spot](), 0, None
        try:
            nearest, unembedded = self._nearest(query, corpora, allowed)
        except SourceError as failure:
            error = failure
        ranked = by_rank(by_keyword, [] if self._local else nearest)
        try:
            # A passage that only its meaning found has no keywords to be cut by.
            spots = {**dict.fromkeys(nearest), **dict.fromkeys(shortlist(by_keyword), parsed)} if self._local else {}
            texts = [corpora[it.corpus].in_context(it.passage, cut_for) for it, cut_for in spots.items()]
            if scores := self.judge(query, texts, allowed):
                ranked = by_judgement(by_keyword, dict(zip(spots, scores, strict=True)))
        except SourceError as failure:
            error = failure
        return ranked, Shortfall(unembedded, _size(corpora), error)

    def judge(self, question: str, texts: Sequence[str], deadline: Deadline) -> list[float]:
        """The log odds that each text answers. Empty if there is no reranker that can read the question."""
        if not (self._local and texts):
            return []
        reranker = loading.reranker(self._local.reranker, self._within(self._loading_time(), deadline))
        if not reranker.model.knows_most_of(question):
            return []
        for text in texts:
            if (question, text) not in self._judged:
                deadline.check()
                self._judged[question, text] = reranker.score(question, text)
        return [self._judged[question, text] for text in texts]

    def prepare(self, corpora: Sequence[Corpus], deadline: Deadline) -> Shortfall:
        """Fetches the models and embeds every passage, with no limit but the deadline."""
        from connectors.documents.search.vectors import Vectors

        try:
            if self._local:
                loading.reranker(self._local.reranker, deadline)
            with self._embedder(deadline, deadline) as embedder:
                left = Vectors(embedder, "test", corpora).fill(deadline, self._advance) if embedder else 0
        except SourceError as error:
            return Shortfall(0, _size(corpora), error)
        return Shortfall(left, _size(corpora))

    def _nearest(self, query: str, corpora: Sequence[Corpus], deadline: Deadline) -> tuple[list[Spot], int]:
        from connectors.documents.search.vectors import Vectors

        with self._embedder(deadline, self._within(self._loading_time(), deadline)) as embedder:
            if not embedder:
                return [], 0
            vectors = Vectors(embedder, query, corpora)
            left = vectors.fill(self._within(self._embedding_time(), deadline.share(TIME_SHARE)), self._advance)
        # With no reranker to judge them, only those that stand out from the rest are hits.
        return vectors.nearest(NEAREST_JUDGED if self._local else NEAREST_FUSED, only_close=not self._local), left

    @contextmanager
    def _embedder(self, deadline: Deadline, loaded_by: Deadline) -> Iterator["Embeds | None"]:
        if self._endpoint:
            from connectors.documents.search.embeddings import Embedder

            with Embedder(self._endpoint, deadline) as endpoint:
                yield endpoint
        else:
            yield loading.embedder(self._local.embedder, loaded_by) if self._local and self._local.embedder else None

    @staticmethod
    def _within(one: Deadline, other: Deadline) -> Deadline:
        return Deadline(one.remaining, other)


def _size(corpora: Sequence[Corpus]) -> int:
    return sum(corpus.size.passages for corpus in corpora)
