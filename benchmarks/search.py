"""Indexes and searches 100,000 made-up passages, beside plain SQLite FTS5 on the same text.

    python benchmarks/search.py [PASSAGES]

Words follow Zipf's law, and 30% of the documents are Chinese. Plain FTS5 is handed ready-cut passages, with Chinese as
pairs of characters so that it can be found at all. Asktrail starts from Markdown.
"""

import random
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path

from connectors.deadline import Deadline
from connectors.documents.library import Library
from connectors.documents.source import Entry
from connectors.text import Glossary

PASSAGES_EACH = 10
QUERIES = 60
RANDOM = random.Random(1)
# The commonest English words are stop words, as in real text.
COMMON = ["the", "of", "and", "to", "a", "in", "is", "for", "that", "on", "with", "as", "be", "by", "are", "this"]
ENGLISH = COMMON + ["".join(RANDOM.choices("etaoinshrdlucmfwypgb", k=RANDOM.randint(4, 9))) for _ in range(39_984)]
CHARACTERS = [chr(0x4E00 + n) for n in RANDOM.sample(range(20_000), 3_000)]


def zipf(count: int) -> list[float]:
    return list(accumulate(1 / rank for rank in range(3, count + 3)))


CHINESE = ["".join(RANDOM.choices(CHARACTERS, cum_weights=weights, k=2)) for weights in [zipf(3_000)] * 40_000]
WEIGHTS = zipf(40_000)


def sentence(chinese: bool) -> str:
    words = RANDOM.choices((CHINESE if chinese else ENGLISH), cum_weights=WEIGHTS, k=14)
    return "".join(words) + "。" if chinese else " ".join(words).capitalize() + ". "


def plain_terms(text: str) -> str:
    return text if text.isascii() else " ".join(a + b for a, b in pairwise(text))


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


class Source:
    def __init__(self, documents: list[list[str]]) -> None:
        self.files = [
            (f"# Page {n}\n\n" + "".join(f"## Part {part}\n\n{text}\n\n" for part, text in enumerate(texts))).encode()
            for n, texts in enumerate(documents)
        ]

    def entries(self, deadline: Deadline) -> list[Entry]:
        return [Entry(f"{n}.md", f"{n}.md", "1", partial(bytes, data)) for n, data in enumerate(self.files)]


def main(passages: int, folder: Path) -> None:
    documents = [
        ["".join(sentence(n % 10 < 3) for _ in range(6)) for _ in range(PASSAGES_EACH)]
        for n in range(passages // PASSAGES_EACH)
    ]
    picked = [RANDOM.choice(texts) for texts in RANDOM.sample(documents, QUERIES)]
    queries = [" ".join(text.split()[:8]) if text.isascii() else text[:12] for text in picked]

    db = sqlite3.connect(folder / "plain.db")
    db.execute("CREATE VIRTUAL TABLE plain USING fts5(terms, text UNINDEXED, tokenize = 'porter unicode61')")

    def plain_index() -> None:
        with db:
            db.executemany("INSERT INTO plain VALUES (?, ?)", ((plain_terms(t), t) for each in documents for t in each))

    def plain_search(query: str) -> None:
        match = " OR ".join(f'"{term}"' for term in plain_terms(query).split())
        assert db.execute("SELECT text FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT 5", (match,)).fetchall()

    sources = {"pages": Source(documents)}
    library = Library(folder / "index", sources, Glossary({}))

    def search(query: str, library: Library = library) -> None:
        found = library.search(query, 5, Deadline(3_600))
        assert found.hits and not found.gaps

    print(f"{passages:,} passages{'Asktrail':>19}{'FTS5':>10}{'ratio':>8}")

    def report(name: str, ours: float, plain: float) -> None:
        print(f"{name:25}{ours:10.3f}{plain:10.3f}{ours / plain:8.2f}")

    report("index, s", seconds(partial(search, queries[0])), seconds(plain_index))
    for name, english in (("English", True), ("Chinese", False)):
        asked = [query for query in queries if query.isascii() == english]
        medians = [statistics.median(seconds(partial(run, each)) for each in asked) for run in (search, plain_search)]
        report(f"median {name} query, s", *medians)
    again = Library(folder / "index", sources, Glossary({}))
    print(f"first query of a later question, with nothing changed: {seconds(partial(search, queries[0], again)):.3f} s")
    db.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 100_000, Path(scratch))
