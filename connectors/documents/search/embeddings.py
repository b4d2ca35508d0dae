"""Optional search by meaning, through an OpenAI-compatible endpoint, fused with the keyword ranking."""

import hashlib
import math
import os
import statistics
from array import array
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import duckdb
import openai
import pyarrow as pa
import structlog

from config.settings import EmbeddingSettings
from connectors.background import start
from connectors.deadline import Deadline
from connectors.documents.search.index import SHIFT, open_index
from connectors.documents.search.ranking import PASSAGES_SHOWN, Corpus, Ranked
from connectors.outcomes import Outcome, SourceError

BATCH = 64
TIME_SHARE = 0.5  # of the time left, so that a hung endpoint leaves time to answer
FUSION = 60  # reciprocal rank fusion's usual constant
# Models differ in how alike they find unrelated texts, so 0 is the median passage and 1 a perfect match.
MIN_CLOSENESS = 0.3


def fuse(
    settings: EmbeddingSettings,
    query: str,
    by_keyword: list[Ranked],
    corpora: Sequence[Corpus],
    paths: Sequence[Path],
    limit: int,
    deadline: Deadline,
) -> list[Ranked]:
    """Gives the keyword ranking alone when the endpoint fails."""
    allowed = deadline.share(TIME_SHARE)
    try:
        with Embedder(settings, allowed) as endpoint:
            wanted = endpoint.embed([query[:2_000]])[0]
            model = hashlib.sha256(f"{settings.name} {settings.base_url} {len(wanted)}".encode()).hexdigest()[:16]
            for corpus, path in zip(corpora, paths, strict=True):
                _embed_missing(endpoint, model, len(wanted), corpus, path)
        by_meaning = _nearest(wanted, model, corpora, paths)[:limit]
    except SourceError as error:
        structlog.get_logger().warning("embeddings failed, so this search used keywords only", reason=error.detail)
        return by_keyword
    scores: defaultdict[tuple[int, int], float] = defaultdict(float)
    passages: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for ranking in (by_keyword, by_meaning):
        for place, (n, document, best) in enumerate(ranking, 1):
            scores[n, document] += 1 / (FUSION + place)
            passages[n, document] += best
    order = sorted(scores, key=scores.__getitem__, reverse=True)[:limit]
    return [Ranked(*key, list(dict.fromkeys(passages[key]))[:PASSAGES_SHOWN]) for key in order]


class Embedder:
    def __init__(self, settings: EmbeddingSettings, deadline: Deadline) -> None:
        key = os.environ.get("OPENAI_API_KEY")
        if not key and not settings.base_url:
            raise SourceError(Outcome.AUTH_FAILED, "OPENAI_API_KEY is not set")
        self._client = openai.OpenAI(api_key=key or "none", base_url=settings.base_url, max_retries=0)
        self._model = settings.name
        self._deadline = deadline

    def __enter__(self) -> "Embedder":
        return self

    def __exit__(self, *error: object) -> None:
        self._client.close()

    def embed(self, texts: list[str]) -> list[bytes]:
        self._deadline.check()
        try:
            # The client's timeout is for each read, which a trickling reply never reaches.
            return start(lambda: self._ask(texts)).result(self._deadline.remaining)
        except openai.APIStatusError as error:  # its text may quote the key
            raise SourceError(Outcome.UNAVAILABLE, f"the endpoint answered {error.status_code}") from None
        except (TimeoutError, openai.APITimeoutError):
            raise SourceError(Outcome.TIMEOUT, "the time limit was reached") from None
        except openai.APIConnectionError:
            raise SourceError(Outcome.UNAVAILABLE, "the endpoint can't be reached") from None
        except (openai.OpenAIError, AttributeError, TypeError, ValueError):
            raise SourceError(Outcome.MALFORMED, "the endpoint's reply doesn't hold embeddings") from None

    def _ask(self, texts: list[str]) -> list[bytes]:
        reply = self._client.embeddings.create(model=self._model, input=texts, timeout=self._deadline.remaining)
        vectors = [array("f", each.embedding) for each in sorted(reply.data, key=lambda each: each.index or 0)]
        if len(vectors) != len(texts) or not all(0 < math.hypot(*vector) < math.inf for vector in vectors):
            raise ValueError
        return [vector.tobytes() for vector in vectors]


def _embed_missing(endpoint: Embedder, model: str, size: int, corpus: Corpus, path: Path) -> None:
    missing = [passage for passage in corpus.index.without_vectors(model) if passage >> SHIFT in corpus.documents]
    for first in range(0, len(missing), BATCH):
        batch = {passage: corpus.index.passage(passage) for passage in missing[first : first + BATCH]}
        texts = [f"{corpus.documents[n >> SHIFT].title}\n{each.section}\n{each.text}" for n, each in batch.items()]
        vectors = endpoint.embed(texts)
        if any(len(vector) != size for vector in vectors):
            raise SourceError(Outcome.MALFORMED, "the endpoint's embeddings differ in length")
        with open_index(path, write=True) as index:
            index.add_vectors(model, zip(batch, vectors, strict=True))


def _nearest(wanted: bytes, model: str, corpora: Sequence[Corpus], paths: Sequence[Path]) -> list[Ranked]:
    query = array("f", wanted).tolist()
    similarity = f"SELECT array_cosine_similarity(vector, ?::FLOAT[{len(query)}]) FROM batch"
    scored = []
    with duckdb.connect() as engine:
        for n, (corpus, path) in enumerate(zip(corpora, paths, strict=True)):
            with open_index(path) as index:  # afresh, to see the vectors that were just added
                for rows in index.vectors(model):
                    numbers = pa.py_buffer(b"".join(vector for _, vector in rows))
                    flat = pa.Array.from_buffers(pa.float32(), len(rows) * len(query), [None, numbers])
                    engine.register("batch", pa.table({"vector": pa.FixedSizeListArray.from_arrays(flat, len(query))}))
                    found = zip(rows, engine.execute(similarity, [query]).fetchall(), strict=True)
                    scored += [(s, n, passage) for (passage, _), (s,) in found if passage >> SHIFT in corpus.documents]
    typical = statistics.median_low(score for score, _, _ in scored) if scored else 0
    close = defaultdict(list)
    for score, n, passage in sorted(scored, reverse=True):
        if score - typical <= MIN_CLOSENESS * (1 - typical):
            break
        close[n, passage >> SHIFT].append(passage)
    return [Ranked(n, document, passages[:PASSAGES_SHOWN]) for (n, document), passages in close.items()]
