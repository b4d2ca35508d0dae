"""Commands that look at the sources directly, with no planner."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from asktrail.cli.options import (
    DEMO_TODAY,
    MAX_QUESTION_CHARS,
    AsJson,
    Asker,
    Demo,
    Folder,
    opened,
    print_json,
    start_quickly,
    valid_text,
)

if TYPE_CHECKING:
    from agent.direct import Lookups
    from agent.results import Result
    from agent.run import Run

LOADING_SECONDS = 3_600  # someone is watching, and a first index may be large

app = typer.Typer()


@app.command()
def tables(workspace: Folder = None, demo: Demo = False, as_json: AsJson = False, asker: Asker = None) -> None:
    """List the tables with their columns, and explain how each was read."""
    from asktrail.cli.source_view import show_tables, table_as_json

    with _run("tables", workspace, demo, as_json, asker) as lookups:
        result, catalog = lookups.tables(), lookups.run.catalog
        _report(result, lookups.run)
    if not as_json:
        return show_tables(lookups.run)
    return print_json([table_as_json(it, catalog) for it in catalog.tables.values()])


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="One SELECT statement. `asktrail tables` lists the names.")],
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
    asker: Asker = None,
) -> None:
    """Run one read-only DuckDB query on the tables."""
    start_quickly()
    from agent.results import Rows
    from asktrail.cli.source_view import show_rows

    with _run(f"sql {query}", workspace, demo, as_json, asker) as lookups:
        result = lookups.sql(valid_text(query))
        _report(result, lookups.run)
    rows = result.data if isinstance(result.data, Rows) else Rows((), [], 0)
    if as_json:
        print_json(_outcome(result) | {"columns": rows.columns, "rows": rows.rows, "truncated": rows.truncated})
    elif result.data:
        show_rows(rows)


@app.command()
def search(
    query: Annotated[str, typer.Argument(help="Keywords, or - for one query a line on standard input.")],
    k: Annotated[int, typer.Option("-k", min=1, max=100, help="How many documents to show.")] = 5,
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
    asker: Asker = None,
) -> None:
    """Search the documents."""
    from agent.results import Passages
    from asktrail.cli.source_view import show_hits

    queries = sys.stdin.buffer.read().decode(errors="replace").splitlines() if query == "-" else [query]
    answers = []
    with _run(f"search {query}", workspace, demo, as_json, asker) as lookups:
        for words in filter(None, map(valid_text, queries)):
            result = lookups.search(words, k)
            found = result.data.documents if isinstance(result.data, Passages) else ()
            _report(result, lookups.run, with_missing=not as_json)
            if not as_json:
                show_hits(found)
            hits = [
                {
                    "document": it.document,
                    "title": it.title,
                    "text": best.text,
                    "section": best.section,
                    "page": best.page,
                    "ocr": best.ocr,
                }
                for it in found
                for best in it.passages[:1]
            ]
            answers.append({"query": words} | _outcome(result) | {"hits": hits})
    if as_json:
        print_json(answers)


@app.command()
def index(workspace: Folder = None, demo: Demo = False, as_json: AsJson = False, asker: Asker = None) -> None:
    """Index the documents now, so that no question has to wait for it."""
    from agent.language.wording.voice import Voice
    from agent.results import Call
    from agent.tools.documents import shortfall_sentences
    from asktrail.cli.terminal import warn

    with _run("index", workspace, demo, as_json, asker) as lookups:
        found = lookups.run.sources.library.prepare(lookups.run.deadline)
        _report(lookups.call(Call("read_document", {})), lookups.run, with_missing=False)
    for line in (problems := shortfall_sentences(found.shortfall, Voice("en"))):
        warn(f"warning: {line}")
    if as_json:
        print_json({"documents": len(found.hits), "warnings": problems})
    else:
        typer.echo(f"Documents indexed: {len(found.hits):,}")
    raise typer.Exit(int(bool(problems)))


@app.command()
def project(
    name: Annotated[str, typer.Argument(help="The project's name or key.")],
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
    asker: Asker = None,
) -> None:
    """Show a project's status, by its name or key."""
    from agent.answer.cells import rows_of
    from agent.answer.wording import Wording
    from agent.results import Call, Projects
    from asktrail.cli.source_view import show_projects

    with _run(f"project {name}", workspace, demo, as_json, asker) as lookups:
        result = lookups.call(Call("get_project_status", {"name": valid_text(name)}))
        _report(result, lookups.run)
        found = result.data.projects if isinstance(result.data, Projects) else ()
        if not as_json:
            return show_projects(
                [Wording(lookups.run).project(it) for it in rows_of(lookups.run.steps[-1], lookups.run.say)]
            )
    projects = [
        {"name": it.name, "status": it.status, "done": it.done, "total": it.total}
        | {"overdue": len(it.overdue), "blocked": len(it.blocked), "source": it.source}
        for it in found
    ]
    return print_json(_outcome(result) | {"projects": projects})


@contextmanager
def _run(command: str, folder: Path | None, demo: bool, as_json: bool, asker: str | None) -> Iterator["Lookups"]:
    from agent.direct import Lookups
    from asktrail.cli.terminal import indexing_bar
    from asktrail.request import Request

    with opened(folder, demo, as_json) as here, indexing_bar() as progress:
        typed = valid_text(f"asktrail {command}")[:MAX_QUESTION_CHARS]
        request = Request(typed, "cli", asker, today=DEMO_TODAY if demo else None, progress=progress)
        with here.run(request, "none", LOADING_SECONDS) as run:
            lookups = Lookups(run)
            yield lookups
            lookups.finish()


def _outcome(result: "Result") -> dict[str, Any]:
    said = {"outcome": result.outcome, "message": result.message, "filtered": result.filtered}
    return {name: value for name, value in said.items() if value}


def _report(result: "Result", run: "Run", *, with_missing: bool = True) -> None:
    """Says on standard error what the result lacks, so that standard output stays one value."""
    from agent.answer.gaps import gaps_of
    from agent.language.wording.voice import Voice
    from agent.tools.shortfalls import gap_sentences, missing_sentence
    from asktrail.cli.terminal import warn

    missing = [result.missing] if result.missing else []
    gaps = [*gaps_of(run.steps[-1:], missing, run.sources), *result.unread]
    doubts = [*result.warnings, *gap_sentences(gaps, run.sources.listed, "en")]
    for line in [result.message, *(missing_sentence(it, "en") for it in missing if with_missing)]:
        if line:
            warn(line)
    for table in result.filtered:
        warn(f"note: {Voice('en')('filtered', table)}")
    for doubt in doubts:
        warn(f"warning: {doubt}")
