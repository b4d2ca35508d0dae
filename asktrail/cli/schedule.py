"""`asktrail schedule`."""

import uuid
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from asktrail.cli.options import DEMO_TODAY, AsJson, Demo, Folder, Today, fail, opened, print_json

if TYPE_CHECKING:
    from zoneinfo import ZoneInfo

    from asktrail.schedules.status import ScheduleStatus
    from asktrail.workspace import Workspace

STYLES = {"delivered": "green", "unchanged": "", "no_rows": "", "could_not_check": "red"}

app = typer.Typer(help="List and run scheduled reports and subscriptions.", no_args_is_help=True)


@app.command("list")
def list_schedules(workspace: Folder = None, demo: Demo = False, as_json: AsJson = False) -> None:
    """List the schedules, with their next and last runs."""
    from pydantic_core import to_jsonable_python

    from asktrail.schedules.status import overview

    with opened(workspace, demo, as_json) as here:
        found = overview(here)
        _warn_of_clashes(here)
    if not as_json:
        return _show_list(found, here.zone)
    shown = ("name", "cron", "owner", "when", "to", "next", "missed", "worker", "asks")
    listed = [{key: getattr(it, key) for key in shown} | {"last": it.last and asdict(it.last)} for it in found]
    return print_json(to_jsonable_python(listed))


@app.command("run")
def run_schedule(
    name: Annotated[str, typer.Argument(help="A name from `schedule list`.")],
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
    today: Today = None,
    afresh: Annotated[
        bool,
        typer.Option(
            "--afresh", help="Start over: forget the saved query, and accept files or columns that have gone."
        ),
    ] = False,
) -> None:
    """Run a schedule now, and deliver its report."""
    from asktrail.cli.terminal import plain, show
    from asktrail.schedules.checks.last_run import forget
    from asktrail.schedules.firing import Firer
    from asktrail.schedules.roster import in_force, subscriptions

    with opened(workspace, demo, as_json) as here:
        if not (schedule := in_force(here, name)):
            names = [*here.settings.schedules, *(it.name for it in subscriptions(here) if it.state == "active")]
            others = (
                f"The schedules are: {', '.join(names)}." if names else "Add one under `schedules` in asktrail.yaml."
            )
            fail(f"There is no schedule {name}. {others}", 2, as_json)
        _warn_of_clashes(here)
        if afresh:
            forget(here, name)
        day = today or (DEMO_TODAY if demo else None)
        fired = Firer(here, name, f"schedule/{name}/{uuid.uuid4().hex[:16]}", day).fire()
    if as_json:
        print_json(
            {"result": fired.result, "answer": fired.answer} | ({"reason": fired.reason} if fired.reason else {})
        )
    else:
        recipients = ", ".join(it.name for it in schedule.to)
        said = {
            "delivered": f"Delivered to {recipients}.",
            "unchanged": "No rows, so no alert was sent."
            if fired.rows == 0
            else "Nothing changed, so nothing was sent.",
            "could_not_check": f"Could not check.\n{fired.reason}",
        }
        if fired.answer and not fired.reason:
            show(plain(fired.answer["text"] + "\n"))
        show(plain(said[fired.result], STYLES[fired.result]))
    raise typer.Exit(1 if fired.is_fault else 0)


@app.command("end")
def end_subscription(
    number: Annotated[int, typer.Argument(help="The number in its name, from `schedule list`.")],
    owner: Annotated[str, typer.Option("--as", help="Its owner's email.")],
    workspace: Folder = None,
    demo: Demo = False,
) -> None:
    """End someone's subscription, for example after they have left."""
    from asktrail.cli.terminal import plain, show
    from asktrail.subscriptions.managing import Manager
    from asktrail.subscriptions.requests import Change

    with opened(workspace, demo, False) as here:
        reply = Manager(here, owner, "en").respond(Change("en", "ended", number))
    if not reply.id:
        fail(f"{owner} has no subscription {number}. `asktrail schedule list` gives each one's owner.", 2, False)
    show(plain(reply.text))


def _warn_of_clashes(here: "Workspace") -> None:
    from asktrail.cli.terminal import warn
    from asktrail.schedules.delivery.files import clashes

    for clash in clashes(here.settings, here.folder):
        warn(f"warning: the schedules {clash}.")


def _show_list(found: list["ScheduleStatus"], zone: "ZoneInfo") -> None:
    from asktrail.cli.terminal import grid, plain, show

    def local(time: datetime | None) -> str:
        return f"{time.astimezone(zone):%Y-%m-%d %H:%M}" if time else "paused"

    if not found:
        return show(plain("No schedules. Subscribe to an answer, or add them under `schedules` in asktrail.yaml."))

    def result(it: "ScheduleStatus") -> object:
        if it.missed:
            return plain("missed", "red")
        if it.last and it.last.rows and it.last.result == "delivered":
            return plain("found rows", "yellow")
        return plain(it.last.state.replace("no_rows", "no rows"), STYLES[it.last.state]) if it.last else ""

    rows = [[it.name, it.cron, local(it.next), local(it.last.time) if it.last else "never", result(it)] for it in found]
    show(grid(["name", "cron", "next", "last", "result"], rows))
    for it in found:
        if it.subscription:
            show(plain(f"\n{it.name} is {it.owner or 'the operator'}'s: {it.asks}", "dim"))
        if said := " ".join(filter(None, [it.lapse, *([it.last.remark, it.last.reason] if it.last else [])])):
            show(plain(f"\n{it.name}: {said}", "yellow"))
    if not all(it.worker for it in found):
        show(plain("\nNo worker is running, so nothing will fire. Start `asktrail serve`.", "red"))
    return show(plain(f"\nTimes are in {zone}.", "dim"))
