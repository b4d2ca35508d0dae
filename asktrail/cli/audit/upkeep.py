"""Commands that prove the trail whole, and keep it so."""

import sys
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asktrail.cli.options import AsJson, Demo, Folder, fail, opened, print_json

if TYPE_CHECKING:
    from asktrail.workspace import Workspace

app = typer.Typer()


@app.command()
def verify(
    checkpoint: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Also check against the checkpoints in this file.")
    ] = None,
    reindex: Annotated[
        bool, typer.Option("--reindex", help="Rebuild the search index if it is the only thing that is wrong.")
    ] = False,
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
) -> None:
    """Check that no event was edited, removed, inserted or moved."""
    from asktrail.cli.audit.trail_view import show_verdict
    from audit.integrity import upkeep
    from audit.integrity.affected_runs import run_at
    from audit.integrity.checkpoints import CheckpointError, read_checkpoints

    try:
        checkpoints = [it for file in checkpoint or [] for it in read_checkpoints(file)]
    except CheckpointError as error:
        fail(str(error), 2, as_json)
    with opened(workspace, demo, as_json) as here:
        verdict = here.trail.verify(checkpoints)
        if reindex and verdict.can_reindex:
            upkeep.reindex(here.database, here.trail.key)
            verdict = here.trail.verify(checkpoints)
        suspect = run_at(here.database, verdict.first_bad_seq)
    if as_json:
        print_json(verdict.as_json())
    else:
        show_verdict(verdict, checkpoints, suspect)
    raise typer.Exit(0 if verdict.ok else 1)


@app.command("checkpoint")
def print_checkpoint(workspace: Folder = None, demo: Demo = False, as_json: AsJson = False) -> None:
    """Verify the trail, and print a line to keep elsewhere for `verify --checkpoint`."""
    with opened(workspace, demo, as_json) as here:
        verdict = here.trail.verify()
    if not verdict.checkpoint:
        fail(f"No checkpoint was taken, since the trail does not verify: {verdict.reason}.", 1, as_json)
    print_json(asdict(verdict.checkpoint))


@app.command()
def sign(
    lost_key: Annotated[bool, typer.Option("--lost-key", help="Go on without checking the old signatures.")] = False,
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
) -> None:
    """Start signing an existing trail with audit.signing_key, or change its key.

    To change keys, also set audit.previous_key to the old one, for this command only.
    """
    from asktrail.cli.terminal import plain, show
    from audit.integrity import upkeep
    from audit.trail.chain import Key

    with opened(workspace, demo, as_json) as here:
        key, previous = here.trail.key, here.settings.audit.previous_key
        if not (key or previous):
            fail("No key is set. Set ASKTRAIL_AUDIT__SIGNING_KEY; `openssl rand -hex 32` makes one.", 2, as_json)
        changed = upkeep.sign(here.database, key, Key(previous) if previous else None, lost_key=lost_key)
    if as_json:
        return print_json({"key": key.id if key else None, "changed": changed})
    state = f"signed with the key {key.id}" if key else "not signed"
    return show(plain(f"The trail is {'now' if changed else 'already'} {state}."))


@app.command()
def prune(
    before: Annotated[
        str | None,
        typer.Option(
            metavar="WHEN",
            help="Remove runs older than this, such as 2026-01-01 or 400d.",
            show_default="audit.keep_days",
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be removed.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask first.")] = False,
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
) -> None:
    """Permanently remove old runs and conversations. The rest of the trail can still be verified."""
    from asktrail.cli.audit.trail_view import pruned_text
    from asktrail.cli.terminal import plain, show
    from audit.integrity import upkeep

    with opened(workspace, demo, as_json) as here:
        cutoff = _cutoff(before, here, as_json)
        if dry_run or not yes:
            counts = upkeep.prunable(here.database, cutoff)
            said = f"This would remove {pruned_text(counts, cutoff, here.zone)}."
        if not dry_run:
            if not yes and counts != upkeep.Pruned():
                if as_json or not sys.stdin.isatty():
                    fail(f"{said} Add --yes to go ahead.", 2, as_json)
                if not typer.confirm(f"{said} It can't be undone. Go ahead?"):
                    fail("Nothing was removed.", 1, as_json)
            counts = upkeep.prune(here.database, here.trail.key, cutoff)
            said = f"Removed {pruned_text(counts, cutoff, here.zone)}."
            said += " If you keep checkpoints, take a new one now." if counts.events else ""
    if as_json:
        return print_json({"before": cutoff.isoformat(), **asdict(counts), "dry_run": dry_run})
    return show(plain(said))


def _cutoff(before: str | None, here: "Workspace", as_json: bool) -> datetime:
    from audit.queries.filters import FilterError, period

    if before is None and not here.settings.audit.keep_days:
        fail(
            "Say which runs to remove: give a date or an age, as in --before 400d, or set audit.keep_days.", 2, as_json
        )
    try:
        cutoff, _ = period(f"{here.settings.audit.keep_days}d" if before is None else before, here.zone)
    except FilterError as error:
        fail(str(error), 2, as_json)
    if cutoff > datetime.now(UTC):
        fail(f"{before} is in the future, so every run would go. If that is meant, give --before 0d.", 2, as_json)
    return cutoff
