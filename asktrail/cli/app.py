"""The `asktrail` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import gc
import io
import os
import sys
import threading
from typing import Annotated

import typer

from asktrail.cli import action, evaluate, mcp, memory, schedule, serve, setup, sources
from asktrail.cli import export as exporting
from asktrail.cli.audit import app as audit_commands
from asktrail.cli.options import (
    DEMO_TODAY,
    MAX_QUESTION_CHARS,
    AsJson,
    Asker,
    Demo,
    Folder,
    Today,
    fail,
    opened,
    print_json,
    start_quickly,
    valid_text,
)

EXIT_STATUSES = {"model_error": 1, "cancelled": 130}

app = typer.Typer(
    help="Answers business questions from your spreadsheets, documents and trackers, and shows how it knows.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command()
def ask(
    question: Annotated[str, typer.Argument(help="In English or Chinese.")],
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
    asker: Asker = None,
    thread: Annotated[
        str | None, typer.Option(metavar="ID", help="Name the conversation. Give the same name again to follow up.")
    ] = None,
    today: Today = None,
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Answer without a model, even if one is set up.")
    ] = False,
    export: exporting.ExportFile = None,
) -> None:
    """Answer a question, showing each step."""
    start_quickly()
    from dataclasses import replace

    from asktrail.cli.answer_view import LiveSteps, show_answer
    from asktrail.cli.requests import reply_unless_question
    from asktrail.cli.terminal import warn
    from asktrail.request import Request

    question = valid_text(question)
    if not 0 < len(question) <= MAX_QUESTION_CHARS:
        fail(f"A question must have between 1 and {MAX_QUESTION_CHARS:,} characters.", 2, as_json)
    exporting.check_file(export, as_json)
    request = Request(question, "cli", asker, thread, today or (DEMO_TODAY if demo else None), use_model=not no_model)
    with opened(workspace, demo, as_json) as here:
        exporting.export_last(here, request, export, as_json)
        reply_unless_question(here, request, as_json)
        if os.environ.get("OPENAI_API_KEY") and not here.settings.model.name:
            warn("No model is named, so the built-in planner answers. To use your key, set ASKTRAIL_MODEL__NAME.")
        if as_json:
            answer = here.ask(request)
            print_json(answer.as_json())
        else:
            steps = LiveSteps()
            with steps.spinner:
                answer = here.ask(replace(request, watch=steps, progress=steps.indexing))
            show_answer(answer, here.zone, thread)
        if export and answer.stop_reason not in EXIT_STATUSES:
            exporting.export_answer(here, request, answer.run_id, export, as_json)
    raise typer.Exit(EXIT_STATUSES.get(answer.stop_reason, 0))


app.add_typer(sources.app)
app.add_typer(setup.app)
app.add_typer(evaluate.app)
app.add_typer(serve.app)
app.add_typer(mcp.app)
app.add_typer(memory.app, name="memory")
app.add_typer(schedule.app, name="schedule")
app.add_typer(action.app, name="action")
app.add_typer(audit_commands.app, name="audit")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app()
    except SystemExit as done:
        if threading.active_count() > 1 and isinstance(done.code, int):
            # Work that was given up may be inside native code, which can abort when the interpreter shuts down.
            sys.stdout.flush()
            os._exit(done.code)
        gc.freeze()  # or the interpreter spends a tenth of a second collecting what it is about to drop
        raise
