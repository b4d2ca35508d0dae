"""Asks the built-in planner everyday questions about two invented handbooks, one English and one Chinese.

    python -m benchmarks.policies [--local] [--half {0,1}] [-v]

The handbooks and questions are model-written and model-labelled. A question with an empty `says` has no answer in them.
The planner was developed on the half numbered 0.
"""

import argparse
import json
import os
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from asktrail.logs import configure_logs
from asktrail.request import Request
from asktrail.workspace import Workspace

FOLDER = Path(__file__).parent / "handbooks"


def verdict(says: str, status: str, findings: str, text: str) -> str:
    if status in ("answered", "partial"):
        return "right" if says and says in findings else "wrong"
    if not says:
        return "rightly declined"
    return "declined, showing it as the closest" if says in text else "declined"


def main(questions: Path, half: int | None, verbose: bool) -> None:
    cases = [json.loads(line) for line in questions.read_text("utf-8").splitlines()]
    cases = cases if half is None else cases[half::2]
    for folder in dict.fromkeys(case["folder"] for case in cases):
        verdicts, started = Counter[str](), time.process_time()
        with closing(Workspace(questions.parent / folder)) as workspace:
            for case in (it for it in cases if it["folder"] == folder):
                answer = workspace.ask(Request(case["question"], "cli"))
                verdicts[found := verdict(case["says"], answer.status, answer.findings, answer.text)] += 1
                if verbose and not found.startswith("right"):
                    print(f"{found}: {case['question']}\n    {answer.text[:300]!r}")
        each = (time.process_time() - started) / verdicts.total()
        print(f"{folder}: {dict(sorted(verdicts.items()))}; {each:.2f} s of CPU time a question")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--questions", type=Path, default=FOLDER / "questions.jsonl")
    parser.add_argument("--local", action="store_true")
    parser.add_argument("--half", type=int, choices=(0, 1))
    parser.add_argument("-v", action="store_true")
    options = parser.parse_args()
    configure_logs()
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"ASKTRAIL_HOME": home, "ASKTRAIL_LOCAL_SEARCH": "true" * options.local}
        main(options.questions, options.half, options.v)
