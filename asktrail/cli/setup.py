"""Commands that set a workspace up."""

from dataclasses import asdict

import typer

from asktrail.cli.options import AsJson, Asker, Demo, Folder, fail, opened, print_json

STATUS_STYLES = {"ok": "green", "warning": "yellow", "failed": "red"}

app = typer.Typer()


@app.command()
def init(workspace: Folder = None, demo: Demo = False, as_json: AsJson = False) -> None:
    """Write a commented settings file from what the folder holds."""
    from asktrail.cli.terminal import grid, indexing_bar, plain, show, warn
    from asktrail.setup.starter import date_columns, starter_settings
    from asktrail.setup.survey import survey
    from config.access import identify
    from config.loading import FILE_NAME

    with opened(workspace, demo, as_json) as here, indexing_bar() as progress:
        file = here.folder / FILE_NAME
        exists = f"{file} exists already, and was left as it is. `asktrail doctor` checks it."
        if file.exists():
            fail(exists, 1, as_json)
        found = survey(here.site(identify(here.settings, None)), progress)
    tables = list(found.tables.values())
    try:
        with file.open("x", encoding="utf-8") as out:
            out.write(starter_settings(found.tables, found.profiler))
    except OSError as error:
        fail(
            exists if isinstance(error, FileExistsError) else f"{file} can't be written: {error.strerror}.", 1, as_json
        )
    for gap in (gap for held in found.sources.values() for gap in held.gaps):
        warn(f"warning: {gap.item or gap.source}: {gap.detail}")
    if as_json:
        listed = [{"name": it.name, "rows": it.rows, "date_columns": date_columns(it)} for it in tables]
        return print_json({"file": str(file), "tables": listed})
    if tables:
        show(
            grid(["table", "rows", "date columns"], [[it.name, it.rows, ", ".join(date_columns(it))] for it in tables])
        )
    return show(plain(f"\nWrote {file}. After editing it, run `asktrail doctor`.", "green"))


@app.command()
def doctor(workspace: Folder = None, demo: Demo = False, as_json: AsJson = False, asker: Asker = None) -> None:
    """Try every source, the metrics, the trail and the model, and say how to mend what fails."""
    from asktrail.cli.terminal import grid, indexing_bar, plain, show
    from asktrail.setup.doctor import examine
    from config.access import identify

    with opened(workspace, demo, as_json) as here, indexing_bar() as progress:
        findings = examine(here, identify(here.settings, asker), progress)
    failed = sum(finding.status == "failed" for finding in findings)
    if as_json:
        print_json({"ok": not failed, "checks": [asdict(finding) for finding in findings]})
    else:
        rows = [[plain(it.status, STATUS_STYLES[it.status]), it.subject, it.detail] for it in findings]
        show(grid(["status", "check", "detail"], rows))
        show(plain(f"\nFailed checks: {failed:,}.", "red") if failed else plain("\nNothing failed.", "green"))
    raise typer.Exit(1 if failed else 0)
