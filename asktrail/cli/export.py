"""What `ask` does for `--export FILE`, and for "export that" in a thread."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asktrail.cli.options import fail, print_json

if TYPE_CHECKING:
    from agent.language.wording.voice import Voice
    from asktrail.exports.sheet import Format
    from asktrail.request import Request
    from asktrail.workspace import Workspace

FORMATS: dict[str, "Format"] = {".csv": "csv", ".xlsx": "xlsx"}
ExportFile = Annotated[
    Path | None, typer.Option("--export", metavar="FILE", help="Also write the whole result, as .csv or .xlsx.")
]


def check_file(file: Path | None, as_json: bool) -> None:
    """Before the question is asked, so that no run is wasted."""
    if file and file.suffix.lower() not in FORMATS:
        fail("--export takes a file whose name ends in .csv or .xlsx.", 2, as_json)
    if file and (os.path.isdir(file) or not os.path.isdir(file.parent)):  # noqa: PTH112 (Path's may raise)
        fail(f"--export can't write {file}: its folder must exist, and it can't be a folder itself.", 2, as_json)


def export_answer(here: "Workspace", request: "Request", run_id: str, file: Path, as_json: bool) -> None:
    """The answer is printed already, so with `--json` all else goes to standard error."""
    from asktrail.exports.export import CantExport

    try:
        _save(here, request, run_id, FORMATS[file.suffix.lower()], file, as_json)
    except CantExport as error:
        fail(str(error), 1, as_json=False)


def export_last(here: "Workspace", request: "Request", file: Path | None, as_json: bool) -> None:
    """Ends the command if the question only asks for the thread's last answer as a file."""
    if not request.thread:
        return
    from asktrail.exports.export import CantExport
    from asktrail.exports.request import export_asked, last_exportable

    if not (format := export_asked(request.question)):
        return
    try:
        if not (run_id := last_exportable(here, request.person(here.settings).email, request.thread)):
            raise CantExport(_voice(request), "no_answer")
        saved = _save(here, request, run_id, FORMATS[file.suffix.lower()] if file else format, file, as_json)
    except CantExport as error:
        fail(str(error), 1, as_json)
    if as_json:
        print_json(saved)
    raise typer.Exit


def _save(
    here: "Workspace", request: "Request", run_id: str, format: "Format", file: Path | None, as_json: bool
) -> dict[str, object]:
    from asktrail.clearance import Withheld
    from asktrail.cli.terminal import plain, show, warn
    from asktrail.exports.export import CantExport, export

    try:
        made = export(here, run_id, request.person(here.settings), format, via="cli")
    except Withheld:
        raise CantExport(_voice(request), "withheld") from None
    file = file or _unused(Path(made.name))
    try:
        _replace(file, made.content)
    except OSError as error:
        raise CantExport(_voice(request), "unwritten", file, error.strerror) from None
    for note in made.notes:
        warn(note)
    if not as_json:
        show(plain(_voice(request)("saved_one" if made.rows == 1 else "saved", rows=f"{made.rows:,}", file=file)))
    return {"run_id": run_id, "file": str(file), "rows": made.rows, "notes": made.notes}


def _voice(request: "Request") -> "Voice":
    from agent.language.lexicon import language_of
    from agent.language.wording.voice import Voice

    return Voice(language_of(request.question) or "en", "asktrail.exports")


def _unused(file: Path) -> Path:
    """Only a file that was named is replaced."""
    numbered = (file.with_stem(f"{file.stem}-{n}") if n > 1 else file for n in range(1, 10**6))
    return next(it for it in numbered if not it.exists())


def _replace(file: Path, content: bytes) -> None:
    """A failure leaves the old file as it was."""
    scratch = file.with_name(f".{os.urandom(8).hex()}.part")
    try:
        scratch.write_bytes(content)
        if file.exists():
            scratch.chmod(file.stat().st_mode)
        scratch.replace(file)
    finally:
        scratch.unlink(missing_ok=True)
