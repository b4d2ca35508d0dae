"""What the commands have in common: their options, opening the workspace, and how they print and fail."""

import gc
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

if TYPE_CHECKING:
    from asktrail.workspace import Workspace

DEMO = Path(__file__).parents[1] / "demo"
DEMO_TODAY = date(2026, 12, 18)  # the demo's data ends here, so its "last month" must not move on
MAX_QUESTION_CHARS = 2_000

Folder = Annotated[Path | None, typer.Option("--workspace", "-w", help="The workspace folder.", show_default=".")]
Demo = Annotated[bool, typer.Option("--demo", help="Use the built-in demo workspace.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Asker = Annotated[str | None, typer.Option("--as", metavar="EMAIL", help="Use this person's access to the sources.")]
Host = Annotated[str | None, typer.Option(help="The address to listen on, in place of `server.host`.")]
Port = Annotated[int | None, typer.Option(min=0, max=65_535, help="The port to listen on, in place of `server.port`.")]


def _day(text: str) -> date:
    try:
        return datetime.strptime(text, "%Y-%m-%d").date()
    except ValueError:
        raise typer.BadParameter("write the date as 2026-12-18.") from None


Today = Annotated[date | None, typer.Option(parser=_day, metavar="YYYY-MM-DD", help="Act as if today were this date.")]


def start_quickly() -> None:
    """For a command that runs SQL and ends. Most of its time goes on imports, so call this before them."""
    from connectors.sandbox.runner import start_early

    start_early()
    gc.set_threshold(1_000_000)  # imports make many objects and little garbage


@contextmanager
def opened(folder: Path | None, demo: bool, as_json: bool) -> Iterator["Workspace"]:
    import structlog

    from asktrail.logs import configure_logs
    from asktrail.workspace import Workspace
    from audit.store.database import StoreError
    from config.loading import SettingsError

    if demo and folder:
        fail("Give either --demo or --workspace, not both.", 2, as_json)
    configure_logs()
    try:
        # The installed demo may be read-only, so its state goes to the user's own folder.
        workspace = (
            Workspace(DEMO, Path(typer.get_app_dir("asktrail"), "demo")) if demo else Workspace(folder or Path())
        )
    except SettingsError as error:
        fail(str(error), 2, as_json)
    if workspace.user_groups.fault:
        structlog.get_logger().warning("slack groups unread", reason=workspace.user_groups.fault)
    try:
        yield workspace
    except StoreError as error:
        fail(str(error), 1, as_json)
    except SettingsError as error:
        fail(str(error), 2, as_json)
    except (typer.Exit, BrokenPipeError):
        raise
    except Exception as error:
        if os.environ.get("ASKTRAIL_LOG", "").lower() == "debug":
            raise
        fail(f"A fault in Asktrail stopped this ({type(error).__name__}). ASKTRAIL_LOG=debug shows where.", 1, as_json)
    finally:
        workspace.close()


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, default=str))


def fail(message: str, status: int, as_json: bool) -> NoReturn:
    from asktrail.cli.terminal import warn

    warn(f"error: {message}")
    if as_json:
        print_json({"error": message})
    raise typer.Exit(status)


def valid_text(text: str) -> str:
    """Arguments can hold bytes that are no text in the terminal's encoding."""
    return text.encode(errors="replace").decode().replace("\0", " ").strip()
