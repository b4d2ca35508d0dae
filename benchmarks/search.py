"""Indexes and searches 100,000 made-up passages, beside plain SQLite FTS5 on the same text.

    python -m benchmarks.search [PASSAGES]

Words follow Zipf's law, and 30% of the documents are Chinese. Plain FTS5 is handed ready-cut passages, with Chinese as
pairs of characters so that it can be found at all. Asktrail starts from Markdown files, and searches in a
long-lived workspace with the trail on. A question checks every file for changes once, however often it searches.
"""

import os
import random
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import accumulate, cycle, pairwise
from pathlib import Path

from agent.direct import Lookups
from asktrail.logs import configure_logs
from asktrail.request import Request
from asktrail.workspace import Workspace
from benchmarks.measure import medians, report, seconds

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


def write(documents: list[list[str]], folder: Path) -> None:
    for n, texts in enumerate(documents):
        path = folder / str(n // 100) / f"{n}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        parts = "".join(f"## Part {part}\n\n{text}\n\n" for part, text in enumerate(texts))
        path.write_text(f"# Page {n}\n\n{parts}", encoding="utf-8")


def each_in_turn(search: Callable[[str], None], queries: list[str]) -> Callable[[], None]:
    turns = cycle(queries)
    return lambda: search(next(turns))


def main(passages: int, folder: Path) -> None:
    configure_logs()
    os.environ["ASKTRAIL_HOME"] = str(folder / "home")
    documents = [
        ["".join(sentence(n % 10 < 3) for _ in range(6)) for _ in range(PASSAGES_EACH)]
        for n in range(passages // PASSAGES_EACH)
    ]
    write(documents, folder / "pages")
    picked = [RANDOM.choice(texts) for texts in RANDOM.sample(documents, QUERIES)]
    queries = [" ".join(text.split()[:8]) if text.isascii() else text[:12] for text in picked]

    def plain_index() -> None:
        db.execute("CREATE VIRTUAL TABLE plain USING fts5(terms, text UNINDEXED, tokenize = 'porter unicode61')")
        with db:
            db.executemany("INSERT INTO plain VALUES (?, ?)", ((plain_terms(t), t) for each in documents for t in each))

    def plain_search(query: str) -> None:
        match = " OR ".join(f'"{term}"' for term in plain_terms(query).split())
        assert db.execute("SELECT text FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT 5", (match,)).fetchall()

    def search(lookups: Lookups, query: str) -> None:
        result = lookups.search(query, 5)
        assert result.citations and not result.gaps and not result.unread

    @contextmanager
    def new_run() -> Iterator[Lookups]:
        with workspace.run(Request("search", "cli"), "none", 3_600) as run:
            yield (lookups := Lookups(run))
            lookups.finish()

    def first_search(query: str) -> None:
        with new_run() as lookups:
            search(lookups, query)

    with closing(sqlite3.connect(folder / "plain.db")) as db, closing(Workspace(folder / "pages")) as workspace:
        report("Indexing, beside plain FTS5", seconds(partial(first_search, queries[0])), seconds(plain_index), 3)
        for name, english in (("English", True), ("Chinese", False)):
            asked = [query for query in queries if query.isascii() == english]
            with new_run() as lookups:
                rivals = {"first": first_search, "later": partial(search, lookups), "plain": plain_search}
                times = medians({rival: each_in_turn(work, asked) for rival, work in rivals.items()}, len(asked))
            report(f"{name} search", times["later"], times["plain"], 2)
            report(f"{name} search, with the check of {len(documents):,} files", times["first"], times["plain"], 2)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 100_000, Path(scratch))
