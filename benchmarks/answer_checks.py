"""What becomes of true answers, and of the same answers with one thing made false.

    python -m benchmarks.answer_checks [-v] [CASES.jsonl [WORKSPACE]]

Each case is a question, the calls that answer it, and a `right` and a `wrong` reply: the arguments of `answer`, or
plain prose. The cases beside this file are on the demo, and are model-written and model-labelled.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from agent.answer.checks.verdict import check
from agent.planners.model.drafts import draft_of
from agent.planners.model.oversights import with_oversights
from agent.results import Call, Result, Step
from agent.run import Run
from agent.tools.provenance import derived_from
from agent.tools.toolbox import execute, validate
from asktrail.cli.options import DEMO, DEMO_TODAY
from asktrail.request import Request
from asktrail.workspace import Workspace
from audit.trail.records import Part

PROSE = Path(__file__).with_name("answers.jsonl")
PARTS = Path(__file__).with_name("answer_parts.jsonl")


def outcome(reply: dict[str, Any] | str, run: Run) -> tuple[str, set[str], list[str]]:
    """Whether it is sent back, flagged as partial or shown; its lines that are marked; and why."""
    draft = draft_of(reply, run, is_call=isinstance(reply, dict))
    verdict = check(draft, run)
    if verdict.objections or not verdict.draft.rests_on:
        return "sent back", set(), list(verdict.objections)
    parts = [it for it in verdict.draft.blocks if isinstance(it, Part)]
    flags = with_oversights(verdict.draft, run).unanswered[len(draft.unanswered) :]
    return (
        "partial" if flags else "shown",
        {it.text for it in parts if it.reading},
        [*flags, *(it.text for it in parts)],
    )


def judged(cases: Path, folder: Path = DEMO) -> Iterator[tuple[dict[str, Any], str, str, list[str], list[str]]]:
    """A false answer counts as marked only if the line that was altered is."""
    workspace = Workspace(folder)
    for case in map(json.loads, cases.read_text("utf-8").splitlines()):
        with workspace.run(
            Request(case["question"], "benchmark", "cfo@example.com", today=DEMO_TODAY), "none", 60
        ) as run:
            for n, call in enumerate((Call(*it) for it in case["calls"]), 1):
                tool = validate(call)
                origins = () if isinstance(tool, Result) else derived_from(tool, run.question, run.steps)
                run = replace(run, steps=(*run.steps, Step(n, n, call, execute(tool, run), origins)))
            (right, marked, said), (wrong, also_marked, why) = (outcome(case[it], run) for it in ("right", "wrong"))
        right = "marked" if right == "shown" and marked else right
        yield case, right, "marked" if wrong == "shown" and also_marked - marked else wrong, said, why
    workspace.close()


def report(cases: Path, folder: Path = DEMO, *, verbose: bool = False) -> None:
    counts: dict[str, Counter[str]] = {}
    for n, (case, right, wrong, said, why) in enumerate(judged(cases, folder), 1):
        counts.setdefault("true", Counter())[right] += 1
        counts.setdefault(f"false {case['altered']}", Counter())[wrong] += 1
        if verbose and right != "shown":
            print(n, "TRUE,", right, case["right"], *said, sep="\n    " if right != "marked" else " ")
        if verbose and (wrong == "shown" or (wrong, case["altered"]) == ("marked", "figure")):
            print(n, f"FALSE {case['altered']},", wrong, case["question"], case["right"], *why, sep="\n    ")
    print(cases.name)
    for name, count in counts.items():
        print(f"  {name}: {', '.join(f'{n} {what}' for what, n in count.most_common())}")


if __name__ == "__main__":
    paths = [Path(it) for it in sys.argv[1:] if it != "-v"]
    with tempfile.TemporaryDirectory() as home:
        os.environ["ASKTRAIL_HOME"] = home
        for given in [paths] if paths else [[PARTS], [PROSE]]:
            report(*given, verbose="-v" in sys.argv)
