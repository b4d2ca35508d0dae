"""Times loading and profiling a CSV of formatted values against DuckDB's own read_csv, each in a fresh process.

python -m benchmarks.load_csv [ROWS ...]
"""

import csv
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from benchmarks.measure import report

RUNS = 5
READERS = ("asktrail", "duckdb")


def write(path: Path, rows: int) -> None:
    chance = random.Random(1)
    days = [f"{date(2023, 1, 1) + timedelta(n):%d/%m/%Y}" for n in range(1_000)]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["Reference", "Day", "Town", "Buyer", "Units", "Cost", "Adjustment", "Share"])
        for n in range(rows):
            change = chance.randint(-99_999, 99_999)
            writer.writerow(
                [
                    f"R{n:08}",
                    chance.choice(days),
                    f"Town {chance.randrange(40)}",
                    f"Buyer {chance.randrange(20_000)}",
                    f"{chance.randrange(50_000):,}",
                    f"${chance.randrange(10**8) / 100:,.2f}",
                    f"({-change:,})" if change < 0 else f"{change:,}",
                    f"{chance.randrange(1_000) / 10}%",
                ]
            )


def measure(reader: str, path: Path) -> None:
    """Prints seconds, CPU seconds and peak megabytes. Ours include the reader's process and its imports."""
    if reader == "duckdb":
        import duckdb

        started = _clocks()
        duckdb.connect().execute("CREATE TABLE t AS FROM read_csv(?)", [str(path)])
    else:
        from agent.catalog.profiles.kinship import with_kin
        from agent.catalog.profiles.profiler import Profiler
        from config.settings import FilesSettings
        from connectors.deadline import Deadline
        from connectors.processes.isolation import end_idle
        from connectors.sources.files.listing import list_files
        from connectors.sources.files.tables import TableFiles
        from connectors.tables.stored.derived import DerivedCache
        from connectors.text import Glossary

        source = TableFiles(list_files(path, path.parent), FilesSettings(type="files", path="."))
        with tempfile.TemporaryDirectory() as folder:
            started = _clocks()
            cache = DerivedCache(Path(folder))
            [table], _ = cache.load("files", source, {}, Deadline(600))
            tables = with_kin({table.name: table}, {}, cache, (), {})
            profile = Profiler(tables, {}, Glossary({}), cache).profile(table)
        end_idle()  # a child is counted only once it has ended
        assert [column.is_number for column in table.columns] == [False] * 4 + [True] * 4
        assert (profile.time, profile.key) == (table.columns[1], ("reference",))
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    peak = max(it.ru_maxrss for it in used) / (10**6 if sys.platform == "darwin" else 10**3)
    print(*(now - then for now, then in zip(_clocks(), started, strict=True)), peak)


def _clocks() -> tuple[float, float]:
    return time.perf_counter(), sum(os.times()[:4])


def run(reader: str, path: Path) -> list[float]:
    command = [sys.executable, "-m", "benchmarks.load_csv", "--measure", reader, str(path)]
    return list(map(float, subprocess.check_output(command).split()[-3:]))


def main() -> None:
    for rows in map(int, sys.argv[1:] or [100_000, 1_000_000]):
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder).resolve() / "rows.csv", rows)
            rounds = [[run(it, path) for it in READERS] for _ in range(RUNS)]
        ours, theirs = ([*map(min, zip(*runs, strict=True))] for runs in zip(*rounds, strict=True))
        peak = max(it[0][-1] for it in rounds)
        target = 5 if rows >= 1_000_000 else None  # in a short file, what is done once outweighs the rows
        report(f"Loading {rows:,} rows (peak {peak:,.0f} MB), beside DuckDB", ours[0], theirs[0], target)
        report("The same in CPU time", ours[1], theirs[1])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(sys.argv[2], Path(sys.argv[3]))
    else:
        main()
