"""Times a whole drive of workbooks: reading it, a first question about one file in it, and a later question.

python -m benchmarks.drive [WORKBOOKS]

Every command runs in a fresh process. On Linux, CPU time includes its file readers and its SQL engine.
"""

import ctypes
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from benchmarks.measure import report

ROUNDS = 3
ADOPT_ORPHANS = 36  # PR_SET_CHILD_SUBREAPER
COMMAND, READ = ("-c", "from asktrail.cli import main; main()"), ("-m", "benchmarks.drive", "--read")
Times = tuple[float, float]  # elapsed seconds, and CPU seconds


def read_with_calamine(folder: Path) -> None:
    from python_calamine import CalamineWorkbook

    for path in sorted(folder.rglob("*.xlsx")):
        book = CalamineWorkbook.from_path(path)
        for name in book.sheet_names:
            book.get_sheet_by_name(name, load_merged_cells=False).to_python()


def read_with_asktrail(folder: Path) -> None:
    from config.settings import FilesSettings
    from connectors.deadline import Deadline
    from connectors.sources.files.listing import list_files
    from connectors.sources.files.tables import TableFiles
    from connectors.tables.stored.cache import TableCache

    source = TableFiles(files := list_files(folder / "data", folder), FilesSettings(type="files", path="data"))
    with tempfile.TemporaryDirectory() as cache:
        tables, gaps = TableCache(Path(cache)).load("drive", source, {}, Deadline(3_600))
    assert (len(tables), gaps) == (4 * len(files), [])


def timed(*arguments: object) -> tuple[Times, bytes]:
    started, used = time.perf_counter(), sum(os.times()[2:4])
    output = subprocess.run([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, check=True).stdout
    elapsed = time.perf_counter() - started
    with suppress(ChildProcessError):
        while True:  # a process is counted once it has been waited for
            os.wait()
    return (elapsed, sum(os.times()[2:4]) - used), output


def compare(what: str, ours: Callable[[], Times], theirs: Callable[[], Times], target: float, rounds: int) -> None:
    turns = [(ours(), theirs()) for _ in range(rounds)]
    own, other = ([*map(statistics.median, zip(*each, strict=True))] for each in zip(*turns, strict=True))
    report(what, own[0], other[0], target)
    report("The same in CPU time", own[1], other[1])


def main(books: int) -> None:
    from benchmarks.workbooks import QUESTION, write_drive  # not at the top, where the timed readers would pay for it

    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(ADOPT_ORPHANS, 1, 0, 0, 0)  # a command doesn't wait for its children
    with tempfile.TemporaryDirectory() as scratch:
        drive, few, alone = folders = [Path(scratch).resolve() / name for name in ("drive", "few", "alone")]
        for folder, size in zip(folders, (books, 5, 1), strict=True):
            total = write_drive(folder / "data", size)
            (folder / "asktrail.yaml").write_text("sources:\n  drive: {type: files, path: data}\n")

        def ask(folder: Path, *, is_first: bool = False) -> Callable[[], Times]:
            def asking() -> Times:
                if is_first:
                    shutil.rmtree(folder / ".asktrail", ignore_errors=True)
                times, output = timed(*COMMAND, "ask", QUESTION, "--workspace", folder, "--json")
                answer = json.loads(output)
                assert answer["status"] == "answered" and f"{total:,}" in answer["text"], answer["text"]
                return times

            return asking

        ask(few)()
        reading = (lambda: timed(*READ, "asktrail", drive)[0]), (lambda: timed(*READ, "calamine", drive)[0])
        compare(f"Reading {books} workbooks, beside python-calamine", *reading, 5, rounds=1)
        first = ask(drive, is_first=True), ask(alone, is_first=True)
        compare("A first question, beside its file alone", *first, 3, ROUNDS)
        timed(*COMMAND, "sql", "SELECT 1", "--workspace", drive)  # reads the rest
        compare("A later question, beside a folder of 5", ask(drive), ask(few), 1.5, ROUNDS)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--read"]:
        {"asktrail": read_with_asktrail, "calamine": read_with_calamine}[sys.argv[2]](Path(sys.argv[3]))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 500)
