"""`asktrail schedule`."""

import uuid
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from asktrail.options import DEMO_TODAY, AsJson, Demo, Folder, fail, opened, print_json

if TYPE_CHECKING:
    from zoneinfo import ZoneInfo

    from asktrail.schedules.status import ScheduleStatus

STYLES = {"delivered": "green", "unchanged": "", "could_not_check": "red"}

app = typer.Typer(help="Scheduled questions and queries.", no_args_is_help=True)


@app.command("list")
def list_schedules(workspace: Folder = None, demo: Demo = False, as_json: AsJson = False) -> None:
    """List the schedules, with their next and last runs."""
    from pydantic_core import to_jsonable_python

    from asktrail.schedules.status import overview

    with opened(workspace, demo, as_json) as here:
        found = overview(here)
    if not as_json:
        return _show_list(found, here.zone)
    shown = ("name", "cron", "owner", "when", "to", "next")
    listed = [{key: getattr(it, key) for key in shown} | {"last": it.last and asdict(it.last)} for it in found]
    return print_json(to_jsonable_python(listed))


@app.command("run")
def run_schedule(
    name: Annotated[str, typer.Argument(help="A name under `schedules`.")],
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
    today: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Run as of this date.")] = None,
) -> None:
    """Run a schedule now, and deliver as it says."""
    from asktrail.schedules.firing import Firer
    from asktrail.terminal import plain, show

    with opened(workspace, demo, as_json) as here:
        if name not in (schedules := here.settings.schedules):
            fail(f"There is no schedule {name}. The schedules are: {', '.join(schedules) or 'none'}.", 2, as_json)
        day = today.date() if today else DEMO_TODAY if demo else None
        fired = Firer(here, name, f"schedule/{name}/{uuid.uuid4().hex[:16]}", day).fire()
    if as_json:
        print_json(
            {"result": fired.result, "answer": fired.answer} | ({"reason": fired.reason} if fired.reason else {})
        )
    else:
        recipients = ", ".join(it.name for it in schedules[name].to)
        said = {
            "delivered": f"Delivered to {recipients}.",
            "unchanged": f"{'No rows' if schedules[name].when == 'rows' else 'Nothing changed'}, so nothing was sent.",
            "could_not_check": f"Could not check.\n{fired.reason}",
        }
        if fired.answer and not fired.reason:
            show(plain(fired.answer["text"] + "\n"))
        show(plain(said[fired.result], STYLES[fired.result]))
    raise typer.Exit(1 if fired.is_fault else 0)


def _show_list(found: list["ScheduleStatus"], zone: "ZoneInfo") -> None:
    from asktrail.terminal import grid, plain, show

    def local(time: datetime) -> str:
        return f"{time.astimezone(zone):%Y-%m-%d %H:%M}"

    if not found:
        return show(plain("No schedules. Add them under `schedules` in asktrail.yaml."))
    rows = [
        [it.name, it.cron, local(it.next)]
        + ([local(it.last.time), plain(it.last.result, STYLES[it.last.result])] if it.last else ["never", ""])
        for it in found
    ]
    show(grid(["name", "cron", "next", "last", "result"], rows))
    for it in found:
        if it.last and it.last.reason:
            show(plain(f"\n{it.name}: {it.last.reason}", "yellow"))
    return show(plain(f"\nTimes are in {zone}. Schedules fire while `asktrail serve` runs.", "dim"))
