"""Commands that review the trail."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any
from zoneinfo import ZoneInfo

import typer

from asktrail.options import AsJson, Demo, Folder, fail, opened, print_json

if TYPE_CHECKING:
    from audit.trail import Event

app = typer.Typer(help="Review the trail.", no_args_is_help=True)


@app.command("list")
def list_runs(
    limit: Annotated[int, typer.Option(min=1, help="How many runs.")] = 50,
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first."""
    from asktrail.terminal import grid, plain, show

    with opened(workspace, demo, as_json) as here:
        runs = here.trail.runs(limit)
    if as_json:
        return print_json([asdict(run) | {"time": run.time.isoformat()} for run in runs])
    rows = [
        [run.run_id[:8], f"{run.time.astimezone(here.zone):%Y-%m-%d %H:%M}", run.asker, run.status, run.question[:200]]
        for run in runs
    ]
    return show(grid(["run", "time", "asker", "status", "question"], rows) if rows else plain("No runs yet."))


@app.command("show")
def show_run(
    run: Annotated[str, typer.Argument(help="A run's id, or the start of it.")],
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
) -> None:
    """Show a run: its steps, what each saw, the checks and the answer."""
    with opened(workspace, demo, as_json) as here:
        events = here.trail.events(run)
    if not events:
        fail(f"There is no run {run}. `asktrail audit list` shows the ids.", 1, as_json)
    if as_json:
        return print_json([asdict(event) | {"time": event.time.isoformat()} for event in events])
    return _tell(events, here.zone)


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


def _tell(events: list["Event"], zone: ZoneInfo) -> None:
    from rich.padding import Padding

    from asktrail.answer_view import step_line
    from asktrail.terminal import plain, show

    seen = {event.data.get("step"): event.data for event in events if event.type == "tool_observed"}
    for event in events:
        data = event.data
        if event.type == "run_started":
            when = f"{event.time.astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"
            show(
                plain(
                    f"run {event.run_id} · {when} · {data.get('asker') or 'no asker'} · {data.get('front_door')}", "dim"
                )
            )
            show(plain(f"{data.get('question')}\n", "bold"))
        elif event.type == "tool_called":
            result = seen.get(data.get("step"))
            show(step_line(data, result))
            show(Padding(plain(_summary(result), "dim"), (0, 4), expand=False))
        elif event.type == "model_called":
            used = data.get("failure") or f"{data.get('input_tokens')} tokens in, {data.get('output_tokens')} out"
            show(plain(f"model {data.get('model')}: {used}, {data.get('ms')} ms", "dim"))
        elif event.type == "answer_checked":
            faults = " ".join(fault for found in data.get("checks", {}).values() for fault in found)
            show(plain(f"check failed: {faults}", "red") if faults else plain("checks passed", "green"))
        elif event.type == "run_stopped":
            show(plain(f"\n{data['text']}\n" if data.get("text") else ""))
            show(plain(f"{data.get('status')} · {data.get('stop_reason')}", "dim"))
    if all(event.type != "run_stopped" for event in events):
        show(plain("No stop is recorded: the run is still going, or its process died.", "yellow"))


def _summary(observed: dict[str, Any] | None) -> str:
    result = {
        name: value for name, value in (observed or {}).get("result", {}).items() if name not in ("step", "outcome")
    }
    text = json.dumps(result, ensure_ascii=False)
    return text if len(text) < 400 else f"{text[:400]}… (--json has it all)"
