"""Searching and reading the readable documents."""

from dataclasses import replace

from pydantic import Field

from agent.results import MAX_DATA_CHARS, Citation, Missing, Passages, Result
from agent.run import Run
from agent.tools.arguments import Text, Tool
from agent.tools.reach import Reach
from connectors.documents.model import Document, Passage
from connectors.outcomes import Kind, Outcome, SourceError

HITS = 5


class SearchDocuments(Tool):
    """Search the company's documents by keywords: definitions, policies, explanations, acronyms, the formal names of
    projects. Gives the best passages, with each document's date."""

    tool = "search_documents"
    kind = Kind.DOCUMENTS
    query: Text = Field(description="A few distinctive words, in the language that the documents are likely to use")

    def run(self, run: Run) -> Result:
        result = search(run, self.query, HITS)
        if not isinstance(result.data, Passages):
            return result
        share = MAX_DATA_CHARS // len(result.data.documents)
        hits = tuple(replace(hit, passages=_first(hit.passages, share)) for hit in result.data.documents)
        return replace(result, data=Passages(hits))

    def inputs(self) -> list[str]:
        return [self.query]


class ReadDocument(Tool):
    """Read a document from its start, when a search's passages are not enough."""

    tool = "read_document"
    kind = Kind.DOCUMENTS
    document: Text = Field(description="The `document` of a search hit")

    def run(self, run: Run) -> Result:
        try:
            whole = run.sources.library.read(self.document, run.deadline)
        except SourceError as error:
            if error.outcome is not Outcome.NOT_FOUND:
                raise
            missing = Missing(Kind.DOCUMENTS, "document", self.document, (), may_be_hidden=error.may_be_hidden)
            return replace(Reach.of(run.sources, Kind.DOCUMENTS, ()).nothing(missing), message=error.detail)
        shown = replace(whole, passages=_first(whole.passages, MAX_DATA_CHARS))
        data = Passages((shown,), truncated=len(shown.passages) < len(whole.passages))
        return Result(Outcome.OK, data, reached=(whole.source,), citations=(_citation(whole),))

    def inputs(self) -> list[str]:
        return [self.document]


def search(run: Run, query: str, hits: int) -> Result:
    found = run.sources.library.search(query, hits, run.deadline)
    reach = Reach.of(run.sources, Kind.DOCUMENTS, found.gaps)
    if not found.hits:
        return reach.nothing(Missing(Kind.DOCUMENTS, "passage", query, (), may_be_hidden=found.may_be_hidden))
    return reach.found(Outcome.OK, Passages(found.hits), tuple(map(_citation, found.hits)))


def _first(passages: tuple[Passage, ...], chars: int) -> tuple[Passage, ...]:
    kept: list[Passage] = []
    for passage in passages:
        if kept and len(passage.text) + len(passage.section) > chars:
            break
        kept.append(replace(passage, text=passage.text[:chars]))
        chars -= len(passage.text) + len(passage.section) + 30
    return tuple(kept)


def _citation(document: Document) -> Citation:
    return Citation(document.source, document.document, document.retrieved_at)
