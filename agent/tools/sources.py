"""What the asker's sources hold. Of a closed one it gives only what anyone may learn."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from agent.catalog.catalog import WORK_ITEMS
from agent.catalog.sources import Source
from agent.catalog.withheld import Withheld
from agent.results import Citation, Heading, Result, Rows
from agent.run import Run
from agent.tools.arguments import Tool
from agent.tools.scan.subjects import main_tables
from connectors.outcomes import Kind, Outcome

COLUMNS = ("source", "description", "holds", "count", "names", "contact")
NAMED = 15
LISTING_SHARE = 0.5  # of the time left


class ListSources(Tool):
    """Each source, with its main tables, documents and projects."""

    tool = "list_sources"
    is_offered = False  # a model's prompt lists the sources

    def run(self, run: Run) -> Result:
        run.await_sources()
        listed, now = run.sources.listed.values(), datetime.now(UTC)
        documents = run.sources.library.listing(run.deadline.share(LISTING_SHARE))
        unlisted = {gap.source for gap in documents.gaps if not gap.item}
        rows: list[list[Any]] = []
        for it in sorted(listed, key=lambda it: not it.readable):
            titles = None if it.name in unlisted else [hit.title for hit in documents.hits if hit.source == it.name]
            for holds, count, names in list(_holdings(it, titles, run)) or [("nothing", None, [])]:
                contact = "" if it.readable else it.contact
                rows.append([it.name, it.description, holds, count, run.say.join(names[:NAMED]), contact])
        readable = tuple(it.name for it in listed if it.readable)
        headings = tuple(Heading(name, name) for name in COLUMNS)
        withheld = dict.fromkeys(it.source for it in run.catalog.gaps if isinstance(it, Withheld))
        notes = (run.say("tour_withheld", run.say.join(withheld)),) if withheld else ()
        unloaded = [it for it in run.catalog.gaps if not isinstance(it, Withheld)]
        return Result(
            Outcome.OK,
            Rows(headings, rows, len(rows), run.say("tour_meaning"), notes),
            gaps=tuple(it for it in unloaded if not it.item),
            reached=readable,
            citations=tuple(Citation(name, "*", now) for name in readable),
        )


def _holdings(source: Source, titles: list[str] | None, run: Run) -> Iterator[tuple[str, int | None, Sequence[str]]]:
    """For each kind of thing, how many there are and what the main ones are called."""
    if not source.readable:
        yield "closed", None, []
        return
    catalog, say = run.catalog, run.say
    if tables := [it for it in main_tables(catalog, run.today) if it.file and it.source == source.name]:
        yield "tables", len(tables), [run.words.table(it.name) for it in tables]
        own = {it.name for it in tables}
        if metrics := [run.words.name(name, *it.synonyms) for name, it in catalog.metrics.items() if it.table in own]:
            yield "metrics", len(metrics), metrics
    if Kind.DOCUMENTS in source.kinds and titles != []:
        yield (
            "documents",
            len(titles) if titles else None,
            [say("quoted", it[:60]) for it in dict.fromkeys(titles or ())],
        )
    if Kind.PROJECTS in source.kinds:
        is_only = len(run.sources.readable(Kind.PROJECTS)) == 1 and WORK_ITEMS in catalog.tables
        yield "projects", None, list(dict.fromkeys(catalog.projects)) if is_only else []
