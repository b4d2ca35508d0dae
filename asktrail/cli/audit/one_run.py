"""The `audit` commands that look into one run, and the one that serves the review page."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from asktrail.cli.options import AsJson, Demo, Folder, Host, Port, fail, opened, print_json
from asktrail.serving.roles import Role
from asktrail.serving.starting import serve_as

if TYPE_CHECKING:
    pass

if TYPE_CHECKING:
    from asktrail.workspace import Workspace
    from audit.trail.writer import Event

RunId = Annotated[str, typer.Argument(help="A run's id, or the start of it.")]

app = typer.Typer()


@app.command("show")
def show_run(run: RunId, workspace: Folder = None, demo: Demo = False, as_json: AsJson = False) -> None:
    """Explain a run: its steps, its checks, and the cell behind each figure."""
    with opened(workspace, demo, as_json) as here:
        events = _events(here, run, as_json, even_damaged=True)
        if as_json:
            return print_json([event.as_json() for event in events])
        from asktrail.cli.audit.story_view import show_story
        from asktrail.review.story import story_of
        from audit.integrity.affected_runs import edited
        from audit.queries.runs import Runs

        runs = Runs(here.database)
        summary = runs.get(events[0].run_id)
        thread = runs.conversation(summary) if summary else []
        return show_story(story_of(events), summary, thread, edited(here.database, events), here.zone)


@app.command("replay")
def replay_run(run: RunId, workspace: Folder = None, demo: Demo = False, as_json: AsJson = False) -> None:
    """Run a run's steps again with no model, under its asker's present access, and show which facts changed."""
    from asktrail.cli.audit.replay_view import show_replay
    from asktrail.review.replay import NotReplayable, replay
    from asktrail.review.story import story_of

    with opened(workspace, demo, as_json) as here:
        story = story_of(_events(here, run, as_json))
        try:
            result = replay(here, story)
        except NotReplayable as error:
            fail(f"Run {story.run_id} can't be replayed. {error}", 1, as_json)
    return print_json(asdict(result)) if as_json else show_replay(result, story)


@app.command()
def ui(
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
    host: Host = None,
    port: Port = None,
) -> None:
    """Serve the web app, without Slack, the schedules or subscriptions."""
    serve_as(Role.REVIEW, workspace, demo, as_json, host, port)


def _events(here: "Workspace", run: str, as_json: bool, *, even_damaged: bool = False) -> list["Event"]:
    found = here.trail.events(run, even_damaged=even_damaged)
    return found or fail(f"There is no run {run}. `asktrail audit list` shows the ids.", 1, as_json)
