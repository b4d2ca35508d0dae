"""Search and reading over the sources that one asker may read."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from config.search import LocalSearchSettings
from config.settings import EmbeddingSettings
from connectors.deadline import Deadline, ask_each
from connectors.documents.model import Document, Found, Passage, RecordTable
from connectors.documents.search.fusion import DOCUMENTS_JUDGED
from connectors.documents.search.index import Stored, open_index, rebuilding
from connectors.documents.search.indexer import Indexer, Select
from connectors.documents.search.meaning import Meaning, Shortfall
from connectors.documents.search.ranking import PASSAGES_SHOWN, Corpus, rank
from connectors.documents.search.terms import parse
from connectors.documents.source import DocumentSource, Entry, SearchedSource, Selection
from connectors.outcomes import Gap, Outcome, SourceError
from connectors.text import Glossary, fold, near_matches

SYNC_SHARE = 0.8  # of the time left; the rest is for searching what has been read
UNSEEN = 250  # stands for the size of a source that was searched and not listed


@dataclass(frozen=True)
class Searched(Found):
    shortfall: Shortfall = field(default_factory=Shortfall)


class _View(NamedTuple):
    indexers: list[Indexer]
    corpora: list[Corpus]  # one for each indexer
    gaps: list[Gap]

    @property
    def may_hide(self) -> bool:
        return any(indexer.is_searched for indexer in self.indexers)


class Library:
    """Each source is listed once, at the first call. A later call takes up whatever failed or was cut short.

    `folder` belongs to one workspace. `progress` is called from other threads, one call at a time.
    """

    def __init__(
        self,
        folder: Path,
        sources: Mapping[str, DocumentSource | SearchedSource],
        glossary: Glossary,
        embeddings: EmbeddingSettings | None = None,
        progress: Callable[[int, int], None] | None = None,
        local: LocalSearchSettings | None = None,
    ) -> None:
        self._indexers = [Indexer(folder, name, source, self._advance) for name, source in sources.items()]
        self._glossary = glossary
        self._meaning = Meaning(embeddings, local, self._advance) if embeddings or local else None
        self._progress = progress
        self._done = self._total = 0
        self._counting = threading.Lock()

    @rebuilding
    def search(
        self,
        query: str,
        k: int,
        deadline: Deadline,
        synonyms: Mapping[str, list[str]] | None = None,
        shown: int = PASSAGES_SHOWN,
    ) -> Searched:
        glossary = self._glossary.with_groups(synonyms) if synonyms else self._glossary
        with self._view(lambda source: source.search(query, glossary, deadline), deadline) as view:
            parsed, shortfall = parse(query, glossary), Shortfall()
            # A cited provision is found by its number, which has no meaning.
            meaning = self._meaning if query.strip() and not parsed.provision else None
            ranked = rank(parsed, view.corpora, max(k, DOCUMENTS_JUDGED) if meaning else k, shown)
            if meaning:
                ranked, shortfall = meaning.improve(query, parsed, ranked, view.corpora, deadline)
            hits = []
            for n, document, passages, _ in ranked[:k]:
                corpus = view.corpora[n]
                best = tuple(map(corpus.index.passage, passages[:shown]))
                hits.append(_document(view.indexers[n], corpus.documents[document], best))
            if hits:
                return Searched(tuple(hits), tuple(view.gaps), False, shortfall)
            doubts = {it.name: it.selection.doubt for it in view.indexers if it.selection and it.selection.doubt}
            gaps = [Gap(source, Outcome.NOT_FOUND, doubt, query[:200], True) for source, doubt in doubts.items()]
            return Searched((), (*view.gaps, *gaps), view.may_hide, shortfall)

    def judge(self, question: str, texts: Sequence[str], deadline: Deadline) -> list[float]:
        """As `Meaning.judge`. It is empty if the reranker fails, which the search before it has reported."""
        with suppress(SourceError):
            return self._meaning.judge(question, texts, deadline.share(SYNC_SHARE)) if self._meaning else []
        return []

    @rebuilding
    def prepare(self, deadline: Deadline) -> Searched:
        """Does ahead of time all that a first question would wait for. The hits are the documents held."""
        with self._view(_refuse, deadline) as view:
            shortfall = self._meaning.prepare(view.corpora, deadline) if self._meaning else Shortfall()
            return Searched(_held(view), tuple(view.gaps), shortfall=shortfall)

    def listing(self, deadline: Deadline) -> Found:
        """Without their passages. A file that could not be read is among the gaps instead."""
        with self._view(_refuse, deadline) as view:
            return Found(_held(view), tuple(view.gaps))

    @rebuilding
    def tables(self, sources: Collection[str], deadline: Deadline) -> list[tuple[Document, tuple[RecordTable, ...]]]:
        """Each document of these listed sources, without its passages and with its tables of records."""
        with self._view(_refuse, deadline, sources) as view:
            return [
                (_document(indexer, it, ()), tables.get(it.id, ()))
                for indexer, corpus in zip(view.indexers, view.corpora, strict=True)
                for tables in [corpus.index.tables()]
                for it in corpus.documents.values()
            ]

    @rebuilding
    def read(self, document: str, deadline: Deadline) -> Document:
        """By location, or else by a file name or title that only one document has."""
        with self._view(lambda source: source.locate(document, deadline), deadline) as view:
            places = []
            for indexer, corpus in zip(view.indexers, view.corpora, strict=True):
                held = {each.location: each for each in corpus.documents.values()}
                places += [_Place(indexer, corpus, x, held.get(x.location)) for x in (indexer.entries or {}).values()]
            indexer, corpus, entry, stored = _find(document, places, view)
            if stored and stored.is_readable:
                return _document(indexer, stored, corpus.index.passages(stored.id))
            gaps = [gap for gap in view.gaps if gap.source == indexer.name and gap.item in (entry.location, "")]
            gap = max(gaps, key=lambda gap: gap.item)
            raise SourceError(gap.outcome, f"{entry.location}: {gap.detail}", may_be_hidden=gap.may_be_hidden)

    @contextmanager
    def _view(self, select: Select, deadline: Deadline, only: Collection[str] | None = None) -> Iterator[_View]:
        indexers = [it for it in self._indexers if only is None or it.name in only]
        syncs = {indexer.name: partial(indexer.sync, select, deadline) for indexer in indexers}
        failed = {gap.source: gap for gap in ask_each(syncs, deadline.share(SYNC_SHARE))[1]}
        view = _View([], [], [])
        with ExitStack() as stack:
            for indexer in indexers:
                gap = failed.get(indexer.name)
                if gap and indexer.entries is None:
                    view.gaps.append(gap)
                    continue
                try:
                    indexer.save()
                    with ExitStack() as opening:
                        index = opening.enter_context(open_index(indexer.path))
                        holdings = indexer.holdings(index)
                        stack.enter_context(opening.pop_all())
                except SourceError as error:
                    view.gaps.append(error.gap(indexer.name))
                    continue
                view.indexers.append(indexer)
                view.corpora.append(Corpus(index, holdings.current, holdings.size, UNSEEN * indexer.is_partial))
                view.gaps.extend(indexer.gaps(holdings, gap))
            yield view

    def _advance(self, done: int, found: int) -> None:
        if self._progress and (done or found):
            with self._counting:
                self._done += done
                self._total += found
                self._progress(self._done, self._total)


class _Place(NamedTuple):
    indexer: Indexer
    corpus: Corpus
    entry: Entry
    stored: Stored | None

    @property
    def names(self) -> list[str]:
        title = self.stored.title if self.stored else self.entry.title
        return [self.entry.location, self.entry.name, PurePosixPath(self.entry.name).stem, *filter(None, [title])]


def _find(wanted: str, places: list[_Place], view: _View) -> _Place:
    if exact := [place for place in places if place.entry.location == wanted]:
        return exact[0]
    folded = fold(wanted.strip())
    named = [place for place in places if folded in map(fold, place.names)]
    if len(named) == 1:
        return named[0]
    if named:
        locations = sorted(place.entry.location for place in named)
        raise SourceError(Outcome.AMBIGUOUS, f"several documents have that name: {', '.join(locations[:10])}")
    if gap := next((gap for gap in view.gaps if not gap.item), None):
        # It may be in the part that could not be checked.
        raise SourceError(
            gap.outcome, f"{gap.source} could not be checked: {gap.detail}", may_be_hidden=gap.may_be_hidden
        )
    by_name = {name: place.entry.location for place in places for name in place.names}
    near = list(dict.fromkeys(by_name[name] for name in near_matches(wanted, by_name, 15)))[:5]
    hint = f"; near matches: {', '.join(near)}" if near else ""
    raise SourceError(Outcome.NOT_FOUND, f"no document is called {wanted!r}{hint}", may_be_hidden=view.may_hide)


def _refuse(_: SearchedSource) -> Selection:
    raise SourceError(Outcome.UNAVAILABLE, "it can be searched, but not listed")


def _held(view: _View) -> tuple[Document, ...]:
    held = zip(view.indexers, view.corpora, strict=True)
    found = [
        _document(indexer, it, ()) for indexer, corpus in held for it in corpus.documents.values() if it.is_readable
    ]
    return tuple(sorted(found, key=lambda it: it.document))


def _document(indexer: Indexer, stored: Stored, passages: tuple[Passage, ...]) -> Document:
    return Document(stored.location, indexer.name, stored.title, stored.day, passages, indexer.listed_at)
