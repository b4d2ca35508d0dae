"""`asktrail eval`: a team's own questions, put to its own model."""

import hashlib
import os
import time
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from asktrail.cli.options import DEMO, DEMO_TODAY, AsJson, Asker, Demo, Folder, fail, opened, print_json

if TYPE_CHECKING:
    from asktrail.evaluation.cases import Case
    from asktrail.evaluation.report import Score
    from asktrail.workspace import Workspace

DEMO_CASES = DEMO / "cases.yaml"
VERDICT_STYLES = {"right": "green", "declined": "yellow", "wrong": "red", "error": "red"}

app = typer.Typer()


@app.command("eval")
def evaluate(
    file: Annotated[Path | None, typer.Argument(metavar="CASES", help="A .yaml or .jsonl file of cases.")] = None,
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
    asker: Asker = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Run only the cases with this id or tier. Repeatable.")
    ] = None,
    min_right: Annotated[float, typer.Option(min=0, max=1, help="Fail below this share of right answers.")] = 0,
    max_wrong: Annotated[int, typer.Option(min=0, help="Fail above this many wrong answers.")] = 0,
    last: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The file that keeps results, to compare with next time.")
    ] = None,
    verified: Annotated[
        bool, typer.Option("--verified", help="Ask the questions that a steward has verified, in place of a file.")
    ] = False,
) -> None:
    """Ask a file of questions, and count right, declined and wrong answers."""
    from asktrail.evaluation.cases import CasesError, load_cases
    from asktrail.evaluation.report import LastRun, compared, read_last, shortcomings, totals, write_last
    from asktrail.evaluation.verified import verified_cases

    if verified and file:
        fail("Give either a file of cases or --verified, not both.", 2, as_json)
    if not (verified or (file := file or (DEMO_CASES if demo else None))):
        fail("Give a file of cases, --verified for the verified questions, or --demo for the demo's own.", 2, as_json)
    with ExitStack() as stack:
        here = stack.enter_context(opened(workspace, demo, as_json))
        key = hashlib.sha256(os.fsencode(f"{here.folder}\n{file and file.resolve()}")).hexdigest()[:16]
        try:
            written, outdated = (load_cases(file), []) if file else verified_cases(here, asker)
            cases = _chosen(written, only or [])
            earlier = read_last(last := last or here.home / "eval" / f"{key}.json")
        except CasesError as error:
            fail(str(error), 2, as_json)
        places = {
            folder: here if folder == "." else stack.enter_context(opened(here.folder / folder, False, as_json))
            for folder in dict.fromkeys(case.folder for case in cases)
        }
        scores, results = {}, []
        for case in cases:
            filled = {"asker": case.asker or asker, "today": case.today or (DEMO_TODAY if demo else None)}
            scores[case.name], result = _try(case.model_copy(update=filled), places[case.folder], verified)
            results.append(result)
            if not as_json:
                _show_case(result)

    names, model, total = [case.name for case in written], here.settings.model.name, totals([*scores.values()])
    failures = [*shortcomings(total, min_right, max_wrong), *outdated]
    known = (earlier.scores if earlier else {}) | scores
    try:
        write_last(last, LastRun(model=model, scores={name: known[name] for name in names if name in known}))
    except OSError as error:
        failures.append(f"{last} can't be written: {error.strerror}")
    since = earlier and compared(earlier, scores, names)
    report = {"model": model, "failures": failures, "totals": total, "since_last": since, "cases": results}
    (print_json if as_json else _show_summary)(report)
    raise typer.Exit(1 if failures else 0)


def _chosen(cases: list["Case"], only: list[str]) -> list["Case"]:
    from asktrail.evaluation.cases import CasesError

    if unknown := set(only) - {name for case in cases for name in (case.name, case.tier)}:
        raise CasesError(f"No case has the id or tier {min(unknown)!r}.")
    return [case for case in cases if not only or case.name in only or case.tier in only]


def _try(case: "Case", here: "Workspace", is_verified: bool) -> tuple["Score", dict[str, Any]]:
    """A verified question would be answered by its own query, which tests nothing, so reuse is off for those."""
    from asktrail.evaluation.judge import judge
    from asktrail.evaluation.report import score
    from asktrail.request import Request
    from connectors.text import Glossary

    thread, answers, began = f"eval-{uuid.uuid4().hex}" if case.before else None, [], time.monotonic()
    for question in (*case.before, case.question):
        asked = question, "eval", case.asker, thread, case.today
        answers.append(answer := here.ask(Request(*asked, personal=not is_verified, use_verified=not is_verified)))
        if answer.stop_reason == "cancelled":
            raise typer.Exit(130)
    settings = here.settings
    verdict, reasons = judge(case, answers, Glossary(settings.glossary))
    scored = score(case, verdict, answers, time.monotonic() - began)
    said = {"reasons": reasons, "run_id": answer.run_id, "status": answer.status, "text": answer.text}
    return scored, {"id": case.name} | scored.model_dump(exclude={"digest"}) | said


def _show_case(result: dict[str, Any]) -> None:
    from rich.padding import Padding

    from asktrail.cli.terminal import plain, show

    verdict = result["verdict"]
    show(plain(f"{verdict:9}", VERDICT_STYLES[verdict]) + plain(result["id"]) + plain(f"  {_costs(result)}", "dim"))
    if verdict != "right":
        said = plain(f"\n{' '.join(result['text'].split())[:300]}\nrun {result['run_id']}", "dim")
        show(Padding(plain("\n".join(result["reasons"])) + said, (0, 0, 0, 9), expand=False))


def _show_summary(report: dict[str, Any]) -> None:
    from asktrail.cli.terminal import plain, show

    total, since = report["totals"], report["since_last"]
    show(plain(f"\n{_planner(report)}: {_verdicts(total)}; {_costs(total)}", "bold"))
    if since:
        was = since["was"]
        show(plain(f"Last run ({_planner(since)}), cases in common: {_verdicts(was)}; {_costs(was)}"))
        for it in since["changes"]:
            edited = " (the case was edited)" if it["edited"] else ""
            show(plain(f"  {it['was'] or 'new'} → {it['now'] or 'removed'}: {it['id']}{edited}"))
        if not since["changes"]:
            show(plain("  No verdict changed."))
    for failure in report["failures"]:
        show(plain(f"Failed: {failure}.", "red"))


def _planner(run: dict[str, Any]) -> str:
    return str(run["model"] or "built-in planner")


def _verdicts(total: dict[str, Any]) -> str:
    return ", ".join(f"{total[name]} {name}" for name in VERDICT_STYLES if total[name] or name != "error")


def _costs(it: dict[str, Any]) -> str:
    model = f"model calls {it['model_calls']:,}, tokens {it['input_tokens'] + it['output_tokens']:,}, "
    return f"{model if it['model_calls'] else ''}tool calls {it['tool_calls']:,}, {it['seconds']:.1f} s"
