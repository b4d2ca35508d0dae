"""Searching and reading the readable documents."""

from dataclasses import replace

from pydantic import Field

from agent.language.tokens import tidy
from agent.language.wording.voice import Voice
from agent.language.workplace.phrases import phrases_in
from agent.results import MAX_DATA_CHARS, Citation, Heading, Missing, Passages, Result, Rows
from agent.run import Run
from agent.tools.arguments import Text, Tool
from agent.tools.searched_sources import SearchedSources
from connectors.documents.model import Document, Passage
from connectors.documents.search.local.loading import StillLoading
from connectors.documents.search.meaning import Shortfall
from connectors.documents.search.ranking import PASSAGES_SCORED, PASSAGES_SHOWN
from connectors.outcomes import Kind, Outcome, SourceError

HITS = 5
WIDE_CHARS = 5_000  # of each hit
LISTED = 100
OCR_DOUBT = "A passage with `ocr` was read from a picture and may be misread. Don't correct it; code tells the asker."


class SearchDocuments(Tool):
    """Keyword search of policies, definitions, explanations, acronyms and projects' names."""

    tool = "search_documents"
    kind = Kind.DOCUMENTS
    query: Text = Field(description="A few words, in the documents' language")
    wide: bool = Field(False, description="Match synonyms too, and give more passages")

    def run(self, run: Run) -> Result:
        result = search(run, self.query, HITS, wide=self.wide)
        if not isinstance(result.data, Passages):
            return result
        share = WIDE_CHARS if self.wide else MAX_DATA_CHARS // len(result.data.documents)
        hits = tuple(replace(hit, passages=_first(hit.passages, share)) for hit in result.data.documents)
        return replace(result, data=replace(result.data, documents=hits), doubts=result.warnings + _ocr_doubts(hits))

    def inputs(self) -> list[str]:
        return [self.query]


class ReadDocument(Tool):
    """Read a document page by page. With no `document`, list them."""

    tool = "read_document"
    kind = Kind.DOCUMENTS
    document: Text | None = None
    page: int = Field(1, ge=1)

    def run(self, run: Run) -> Result:
        if not self.document:
            return self._listing(run)
        try:
            whole = run.sources.library.read(self.document, run.deadline)
        except SourceError as error:
            if error.outcome is not Outcome.NOT_FOUND:
                raise
            missing = Missing(Kind.DOCUMENTS, "document", self.document, (), may_be_hidden=error.may_be_hidden)
            return replace(SearchedSources.of(run.sources, Kind.DOCUMENTS, ()).nothing(missing), message=error.detail)
        page, rest = _first(whole.passages, MAX_DATA_CHARS), whole.passages
        for n in range(1, self.page):
            if not (rest := rest[len(page) :]):
                return Result.invalid(f"It ends with page {n}.")
            page = _first(rest, MAX_DATA_CHARS)
        data = Passages((replace(whole, passages=page),), self.page + 1 if len(page) < len(rest) else 0)
        doubts = _ocr_doubts(data.documents)
        return Result(Outcome.OK, data, reached=(whole.source,), citations=(_citation(whole),), doubts=doubts)

    def inputs(self) -> list[str]:
        return [self.document] if self.document else []

    def _listing(self, run: Run) -> Result:
        found = run.sources.library.listing(run.deadline)
        reach, shown = (
            SearchedSources.of(run.sources, Kind.DOCUMENTS, found.gaps),
            found.hits[(self.page - 1) * LISTED :][:LISTED],
        )
        if not shown:
            return reach.nothing(Missing(Kind.DOCUMENTS, "document", "*", (), may_be_hidden=found.may_be_hidden))
        headings = tuple(Heading(name, run.say(f"header_{name}")) for name in ("title", "document", "date"))
        rows = [[it.title[:200], it.document, it.date and str(it.date)] for it in shown]
        listed = Rows(headings, rows, len(found.hits), run.say("documents"))
        citations = {it.source: replace(_citation(it), location="*") for it in shown}
        result = reach.found(Outcome.OK, listed, tuple(citations.values()))
        # The list would otherwise pass for all that there is.
        return replace(result, gaps=(*result.gaps, *run.sources.denials(Kind.DOCUMENTS)))


def search(run: Run, query: str, hits: int, *, wide: bool = False) -> Result:
    phrases = phrases_in(tidy(query)) if wide else []
    others = {it.text: [*it.sense.names, *it.sense.broader] for it in phrases if it.sense.names or it.sense.broader}
    found = run.sources.library.search(query, hits, run.deadline, others, PASSAGES_SCORED if wide else PASSAGES_SHOWN)
    reach = SearchedSources.of(run.sources, Kind.DOCUMENTS, found.gaps)
    if found.hits:
        result = reach.found(Outcome.OK, Passages(found.hits), tuple(map(_citation, found.hits)))
    else:
        result = reach.nothing(Missing(Kind.DOCUMENTS, "passage", query, (), may_be_hidden=found.may_be_hidden))
    return replace(result, warnings=shortfall_sentences(found.shortfall, run.say))


def shortfall_sentences(short: Shortfall, say: Voice) -> tuple[str, ...]:
    said = [say("not_embedded", missing=f"{short.unembedded:,}", total=f"{short.passages:,}")] * bool(short.unembedded)
    if short.error:
        said.append(
            say("meaning_loading")
            if isinstance(short.error, StillLoading)
            else say("meaning_failed", short.error.detail)
        )
    return tuple(said)


def _first(passages: tuple[Passage, ...], chars: int) -> tuple[Passage, ...]:
    kept: list[Passage] = []
    for passage in passages:
        if kept and len(passage.text) + len(passage.section) > chars:
            break
        kept.append(replace(passage, text=passage.text[:chars]))
        chars -= len(passage.text) + len(passage.section) + 30
    return tuple(kept)


def _ocr_doubts(documents: tuple[Document, ...]) -> tuple[str, ...]:
    return (OCR_DOUBT,) * any(passage.ocr for it in documents for passage in it.passages)


def _citation(document: Document) -> Citation:
    return Citation(document.source, document.document, document.retrieved_at)
