"""Commands that review the trail."""

from dataclasses import asdict
from typing import Annotated

import typer

from asktrail.options import AsJson, Demo, Folder, opened, print_json
from asktrail.review import commands as review_commands

app = typer.Typer(help="Review the trail.", no_args_is_help=True)
app.add_typer(review_commands.app)


@app.command("list")
def list_runs(
    limit: Annotated[int, typer.Option(min=1, help="How many runs.")] = 50,
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first."""
    from asktrail.terminal import grid, plain, show
    from audit.runs import RunFilter, Runs

    with opened(workspace, demo, as_json) as here:
        runs = Runs(here.database).find(RunFilter(), limit)
    if as_json:
        return print_json([asdict(run) | {"time": run.time.isoformat()} for run in runs])
    rows = [
        [run.run_id[:8], f"{run.time.astimezone(here.zone):%Y-%m-%d %H:%M}", run.asker, run.status, run.question[:200]]
        for run in runs
    ]
    return show(grid(["run", "time", "asker", "status", "question"], rows) if rows else plain("No runs yet."))


@app.command()
def verify(workspace: Folder = None, demo: Demo = False, as_json: AsJson = False) -> None:
    """Check that no event was edited, removed, inserted or moved."""
    from asktrail.terminal import plain, show

    with opened(workspace, demo, as_json) as here:
        verdict = here.trail.verify()
    if as_json:
        print_json(asdict(verdict))
    elif verdict.ok:
        show(plain(f"The trail is whole: {verdict.events:,} events.", "green"))
    else:
        show(plain(f"The trail is broken: {verdict.reason}.", "red"))
    raise typer.Exit(0 if verdict.ok else 1)
