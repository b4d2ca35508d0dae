"""How many true answers the checks let through unchanged, and how many altered ones they stop.

    python -m benchmarks.answer_checks [CASES.jsonl]

Each case is a question on the demo, the calls that answer it, a true answer, and that answer with one thing made
false. The cases in answers.jsonl are model-written and model-labelled.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from agent.answer.checks.figures import MARKER
from agent.answer.checks.verdict import Verdict, check
from agent.results import Call, Result, Step
from agent.run import Draft
from agent.tools.provenance import derived_from
from agent.tools.toolbox import execute, validate
from asktrail.options import DEMO, DEMO_TODAY
from asktrail.workspace import Request, Workspace

CASES = Path(__file__).with_name("answers.jsonl")


def _is_shown(verdict: Verdict) -> bool:
    return bool(verdict.rests_on) and not verdict.objections


def measure(cases: Path = CASES) -> Counter[str]:
    counts: Counter[str] = Counter()
    workspace = Workspace(DEMO)
    for case in map(json.loads, cases.read_text("utf-8").splitlines()):
        request = Request(case["question"], "benchmark", "cfo@example.com", today=DEMO_TODAY)
        with workspace.run(request, "none", 60) as run:
            for n, call in enumerate((Call(*it) for it in case["calls"]), 1):
                tool = validate(call)
                origins = () if isinstance(tool, Result) else derived_from(tool, run.question, run.steps)
                run.steps.append(Step(n, n, call, execute(tool, run), origins))
            true = Draft(case["right"], is_free_prose=True)
            verdict = check(true, run)
            stopped = bool(check(replace(true, text=case["wrong"]), run).objections)
            right, wrong = (check(replace(true, text=MARKER.sub("", case[it])), run) for it in ("right", "wrong"))
        counts.update({"passed with no markers": _is_shown(right), "stopped with no markers": not _is_shown(wrong)})
        counts.update(cases=1, passed=not verdict.objections and verdict.draft == true, stopped=stopped)
        counts.update({case["altered"]: 1, f"{case['altered']} stopped": stopped})
    workspace.close()
    return counts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["ASKTRAIL_HOME"] = home
        found = measure(*map(Path, sys.argv[1:2]))
    for name in ("passed with no markers", "stopped with no markers", "passed", "stopped"):
        print(f"{name}: {found[name]} of {found['cases']} ({found[name] / found['cases']:.1%})")
    for kind in ("figure", "label", "ranking", "period"):
        print(f"  {kind}: {found[f'{kind} stopped']} of {found[kind]}")
