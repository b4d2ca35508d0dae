"""Commands that find, total and export runs."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, fields, replace
from enum import StrEnum
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from asktrail.cli.audit import one_run, upkeep
from asktrail.cli.options import AsJson, Demo, Folder, fail, opened, print_json, valid_text

if TYPE_CHECKING:
    from asktrail.workspace import Workspace
    from audit.queries.filters import RunFilter

app = typer.Typer(help="Search and check the audit trail, which records every question.", no_args_is_help=True)


def _filter(metavar: str, help: str) -> Any:
    # As a list, since otherwise the last of two values would silently win.
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Filters", show_default=False)


@dataclass(frozen=True)
class Selection:
    """The options that say which runs of which trail."""

    asker: Annotated[list[str] | None, _filter("EMAIL", "Runs that this person asked.")] = None
    during: Annotated[list[str] | None, _filter("WHEN", "Runs in a period, such as 2026-11, last-month or 7d.")] = None
    since: Annotated[list[str] | None, _filter("WHEN", "Runs from the start of this date or period.")] = None
    until: Annotated[list[str] | None, _filter("WHEN", "Runs up to the end of this date or period.")] = None
    front_door: Annotated[
        list[str] | None,
        _filter("NAME", "Where it was asked: cli, web, slack, mcp, schedule, eval, replay, export or memory."),
    ] = None
    source: Annotated[list[str] | None, _filter("NAME", "Runs that read this source, or tried to.")] = None
    outcome: Annotated[
        list[str] | None, _filter("NAME", "Runs with a step that had this outcome, such as ok or permission_denied.")
    ] = None
    status: Annotated[list[str] | None, _filter("NAME", "Runs with this status, such as answered or partial.")] = None
    feedback: Annotated[list[str] | None, _filter("up|down", "Runs that were rated helpful (up) or not (down).")] = None
    text: Annotated[list[str] | None, _filter("TEXT", "Words in the question, the answer or a comment, or an id.")] = (
        None
    )
    thread: Annotated[list[str] | None, _filter("NAME", "Runs in this conversation.")] = None
    seen_by: Annotated[list[str] | None, _filter("WHO", "Runs that showed data to this person, channel or file.")] = (
        None
    )
    left_out: Annotated[
        list[str] | None, _filter("yes|no", "Whether a source was skipped only because others would see the answer.")
    ] = None
    not_understood: Annotated[list[str] | None, _filter("TERM", "Runs in which this term was not understood.")] = None
    not_found: Annotated[list[str] | None, _filter("TERM", "Runs in which this term was not found.")] = None
    workspace: Folder = None
    demo: Demo = False
    as_json: AsJson = False

    @contextmanager
    def opened(self) -> Iterator[tuple["Workspace", "RunFilter"]]:
        from asktrail.cli.terminal import warn
        from asktrail.review.words import english as words
        from audit.queries.runs import FilterError, RunFilter, Runs

        typed: dict[str, Any] = {}
        for name, values in vars(self).items():
            if isinstance(values, list) and values:
                typed[name] = valid_text(values[0])
                # An empty value is often an unset shell variable, and would select every run.
                if len(values) > 1 or not (typed[name] or name == "asker"):
                    fail(f"Give --{name.replace('_', '-')} one value, once.", 2, self.as_json)
        with opened(self.workspace, self.demo, self.as_json) as here:
            try:
                filter = RunFilter.parse(here.zone, **typed)
                runs = Runs(here.database)
                runs.check(filter, here.settings.sources)
                yield here, filter
                if cutoff := runs.pruned_before(filter):
                    warn(words.pruned(cutoff, here.zone))
            except FilterError as error:
                fail(str(error), 2, self.as_json)


def _selecting(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options of a `Selection`, which it gets as its first argument."""

    @wraps(command)
    def run(**options: Any) -> None:
        command(Selection(**{it.name: options.pop(it.name) for it in fields(Selection)}), **options)

    _, *own = inspect.signature(command).parameters.values()
    merged = [*own, *inspect.signature(Selection).parameters.values()]
    vars(run)["__signature__"] = inspect.Signature(merged)
    run.__annotations__ = {it.name: it.annotation for it in merged}
    return run


@app.command("list")
@_selecting
def list_runs(
    selection: Selection,
    limit: Annotated[int, typer.Option(min=1, help="How many runs to list.")] = 50,
    before: Annotated[str | None, typer.Option(metavar="RUN", help="List only runs older than this one.")] = None,
) -> None:
    """List runs, newest first."""
    from asktrail.cli.audit.trail_view import show_damage, show_runs, show_seen_by
    from asktrail.cli.terminal import warn
    from audit.queries.runs import RunFilter, Runs
    from audit.queries.stats import stats

    with selection.opened() as (here, filter):
        found = Runs(here.database).find(replace(filter, before=before), limit + 1)
        runs = found[:limit]
        if selection.as_json:
            print_json([run.as_json() for run in runs])
        else:
            show_runs(
                runs, filter, here.zone, "No runs yet." if filter == RunFilter() and not before else "No run matches."
            )
            if filter.source and runs:
                totals = stats(here.database, filter, {}, here.zone)
                show_seen_by(totals)
                show_damage(totals)
        if len(found) > limit:
            warn(f"More runs match. Raise --limit, or go on with --before {runs[-1].run_id}")


@app.command("stats")
@_selecting
def total_runs(selection: Selection) -> None:
    """Total the runs: volume, outcomes, denials, time, cost and unknown terms."""
    from asktrail.cli.audit.trail_view import show_stats
    from asktrail.review.taught import without_taught
    from audit.queries.stats import stats

    with selection.opened() as (here, filter):
        totals = without_taught(stats(here.database, filter, here.settings.prices, here.zone), filter, here)
    if selection.as_json:
        return print_json(asdict(totals) | {"by_day": {str(day): runs for day, runs in totals.by_day.items()}})
    return show_stats(totals, filter, here.zone)


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


@app.command("export")
@_selecting
def export_events(
    selection: Selection,
    format: Annotated[Format, typer.Option(case_sensitive=False, help="JSON Lines, or CSV for Excel.")] = Format.JSONL,
) -> None:
    """Print every event, or those of the matching runs."""
    from asktrail.cli.terminal import plain
    from audit.queries.export import csv_lines, json_lines, selected

    if format is Format.CSV and selection.as_json:
        fail("Give either --json or --format csv, not both.", 2, True)
    with selection.opened() as (here, filter), closing(selected(here.database, filter)) as chosen:
        lines = csv_lines(chosen) if format is Format.CSV else json_lines(chosen)
        if sys.stdout.isatty():
            lines = (plain(line.replace("\r\n", "\n")).plain for line in lines)
        sys.stdout.buffer.writelines(line.encode(errors="backslashreplace") for line in lines)
        sys.stdout.buffer.flush()


app.add_typer(one_run.app)
app.add_typer(upkeep.app)
