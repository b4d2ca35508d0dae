"""Oversized inputs beside a good file, through the command line, with every process capped at 2 GB. Linux only.

    python -m benchmarks.oversized

Each must be refused within 5 seconds, while its neighbour still answers. The second question shows what is paid again.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tests.oversized import aliased_yaml, long_text_ods, nested_html, repeated_ods

CAP_BYTES = 2 * 10**9
TARGET_SECONDS = 5
GIVE_UP_SECONDS = 30
NEIGHBOURS = {"orders.csv": "town,cost\nAlby,100\nBree,250\n", "notes.md": "# Notes\n\nThe kiln is relined in May.\n"}


class Case(NamedTuple):
    what: str
    file: str
    contents: Callable[[], bytes]
    command: tuple[str, ...]
    shows: tuple[str, ...]  # the neighbour's answer, and the refusal


class Run(NamedTuple):
    seconds: float
    processor_seconds: float  # of the command and its children
    peak_mb: float  # of the largest process
    output: str


def wide_csv() -> bytes:
    return ",".join(f"c{n}" for n in range(31)).encode() + b"\n" + (b"7," * 30 + b"7\n") * 1_000_000


def jira_export() -> bytes:
    rows = (
        f"OPS-{n},{n},Task number {n},{'Task' if n % 100 else 'Epic'},To Do,Ann,OPS-{n - n % 100},2026-01-05,2026-03-01"
        for n in range(100, 50_100)
    )
    header = "Issue key,Issue id,Summary,Issue Type,Status,Assignee,Parent key,Created,Due date"
    return "\n".join([header, *rows, ""]).encode()


TABLES, SEARCH, ASK = ("tables",), ("search", "kiln"), ("ask", "What is the total cost?")
CASES = [
    Case("An ods of 90,000 by 1,024 repeats", "grid.ods", repeated_ods, TABLES, ("orders", "30,000,000 cells")),
    Case("An ods of one long text, repeated", "long.ods", long_text_ods, TABLES, ("orders", "needs more memory")),
    Case("HTML 200,000 elements deep", "deep.html", nested_html, SEARCH, ("relined", "nested too deeply")),
    Case("A CSV of 31 million cells", "wide.csv", wide_csv, TABLES, ("orders", "30,000,000 cells")),
    Case("Settings with nested aliases", "asktrail.yaml", aliased_yaml, ASK, ("asktrail.yaml",)),
]


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))


def run(folder: Path, command: tuple[str, ...]) -> Run:
    words = [sys.executable, "-c", "from asktrail.cli import main; main()", *command, "-w", str(folder)]
    environment = os.environ | {"ASKTRAIL_HOME": str(folder / ".state"), "COLUMNS": "300"}
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(words, stdout=output, stderr=output, env=environment, preexec_fn=cap)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            if time.perf_counter() - started > GIVE_UP_SECONDS:
                process.kill()
            time.sleep(0.01)
        seconds, used = time.perf_counter() - started, ended[2]
        output.seek(0)
        return Run(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1_000, output.read())


def twice(file: str, contents: bytes, command: tuple[str, ...]) -> tuple[Run, Run]:
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in NEIGHBOURS.items():
            Path(scratch, name).write_text(text)
        Path(scratch, file).write_bytes(contents)
        return run(Path(scratch), command), run(Path(scratch), command)


def show(what: str, first: Run, again: Run, verdict: str = "") -> None:
    times = f"{first.seconds:5.1f} s ({first.processor_seconds:4.1f} of processor){first.peak_mb:>7,.0f} MB"
    print(f"{what:<36}{times}   again {again.seconds:4.1f} s ({again.processor_seconds:3.1f})  {verdict}", flush=True)


def main() -> None:
    missed = False
    show("No bad file", *twice("other.txt", b"Nothing.", ASK))
    for case in CASES:
        runs = twice(case.file, case.contents(), case.command)
        is_refused = all(text in it.output and "Traceback" not in it.output for it in runs for text in case.shows)
        is_met = is_refused and runs[0].seconds <= TARGET_SECONDS
        show(case.what, *runs, f"target {TARGET_SECONDS} s: {'met' if is_met else 'MISSED'}")
        if not is_refused:
            print(runs[0].output[-1_000:])
        missed |= not is_met
    runs = twice("jira.csv", jira_export(), (*ASK, "--json"))
    assert [json.loads(it.output)["facts"][0]["value"] for it in runs] == [350, 350], runs[0].output
    show("Beside an export of 50,000 issues", *runs)
    sys.exit(missed)


if __name__ == "__main__":
    main()
