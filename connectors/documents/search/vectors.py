"""Keeps each passage's embedding in its source's index, and finds those nearest to a query's."""

import hashlib
import statistics
from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import duckdb
import pyarrow as pa

from connectors.deadline import Deadline
from connectors.documents.search.index import SHIFT, open_index
from connectors.documents.search.ranking import Corpus, Spot
from connectors.outcomes import Outcome, SourceError

# Models differ in how alike they find unrelated texts, so 0 is the median passage and 1 a perfect match.
MIN_CLOSENESS = 0.3


class Embeds(Protocol):
    name: str  # changes whenever its vectors would
    batch: int

    def embed(self, texts: list[str]) -> list[bytes]: ...


class Vectors:
    """Of one query, and of the passages that one asker may read."""

    def __init__(self, embedder: Embeds, query: str, corpora: Sequence[Corpus]) -> None:
        self._embedder = embedder
        self._corpora = corpora
        self._wanted = embedder.embed([query])[0]
        self._model = hashlib.sha256(f"{embedder.name} {len(self._wanted)}".encode()).hexdigest()[:16]

    def missing(self) -> list[list[int]]:
        """Of each corpus."""
        missing = []
        for corpus in self._corpora:
            with open_index(corpus.index.path) as index:  # afresh, to see the vectors that were just added
                missing.append([it for it in index.without_vectors(self._model) if it >> SHIFT in corpus.documents])
        return missing

    def fill(self, deadline: Deadline, advance: Callable[[int, int], None]) -> int:
        """Embeds until the time is up, and says how many passages are left. `advance` is told of done and found."""
        missing = self.missing()
        left = sum(map(len, missing))
        if not deadline.remaining:
            return left
        advance(0, left)
        try:
            for done in self._batches(missing, deadline):
                left -= done
                advance(done, 0)
        finally:
            advance(0, -left)
        return left

    def _batches(self, missing: list[list[int]], deadline: Deadline) -> Iterator[int]:
        size = self._embedder.batch
        for corpus, passages in zip(self._corpora, missing, strict=True):
            for batch in (passages[first : first + size] for first in range(0, len(passages), size)):
                if not deadline.remaining:
                    return
                vectors = self._embedder.embed([corpus.in_context(it) for it in batch])
                if any(len(vector) != len(self._wanted) for vector in vectors):
                    raise SourceError(Outcome.MALFORMED, "the endpoint's embeddings differ in length")
                with open_index(corpus.index.path, write=True) as index:
                    index.add_vectors(self._model, zip(batch, vectors, strict=True))
                yield len(batch)

    def nearest(self, most: int, *, only_close: bool) -> list[Spot]:
        scored = sorted(self._similarities(), reverse=True)
        typical = statistics.median_low(score for score, _ in scored) if scored else 0
        return [it for score, it in scored[:most] if not only_close or score - typical > MIN_CLOSENESS * (1 - typical)]

    def _similarities(self) -> list[tuple[float, Spot]]:
        query = array("f", self._wanted).tolist()
        similarity = f"SELECT array_cosine_similarity(vector, ?::FLOAT[{len(query)}]) FROM batch"
        scored = []
        with duckdb.connect() as engine:
            for n, corpus in enumerate(self._corpora):
                with open_index(corpus.index.path) as index:
                    for rows in index.vectors(self._model):
                        engine.register("batch", _table([vector for _, vector in rows], len(query)))
                        found = zip(rows, engine.execute(similarity, [query]).fetchall(), strict=True)
                        scored += [(s, Spot(n, it)) for (it, _), (s,) in found if it >> SHIFT in corpus.documents]
        return scored


def _table(vectors: list[bytes], size: int) -> pa.Table:
    flat = pa.Array.from_buffers(pa.float32(), len(vectors) * size, [None, pa.py_buffer(b"".join(vectors))])
    return pa.table({"vector": pa.FixedSizeListArray.from_arrays(flat, size)})
