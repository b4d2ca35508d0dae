"""Reviewing a trail of 100,000 events and one of 1,000,000: `python -m benchmarks.audit [--postgres]`.

The option uses the server at TEST_POSTGRES_URL in place of SQLite. It needs about 1 GB of disk."""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import SecretStr
from sqlalchemy import Engine

from audit.queries.runs import RunFilter, Runs
from audit.queries.stats import stats
from audit.store import tags
from audit.store.database import open_database, transaction
from audit.store.schema import GENESIS, events, signatures, trail_head
from audit.store.values import timestamp, to_json
from audit.trail.chain import Key, hash_of
from audit.trail.writer import Trail
from benchmarks.measure import medians, report

SIZES = (100_000, 1_000_000)
KEY = SecretStr("a key for the benchmark, and no secret")
START, BETWEEN_EVENTS = datetime(2025, 1, 1, tzinfo=UTC), timedelta(seconds=30)
EARLY = 60  # only so many runs, the oldest, have what the rare filters look for
FILTERS = {
    "list": RunFilter(),
    "list, one asker": RunFilter(asker="person7@example.com"),
    "list, a source seen only long ago": RunFilter(source="archive", outcome="ok"),
    "list, source, outcome and an old month": RunFilter(source="desk", outcome="ok", until=START + timedelta(days=31)),
    "list, common text": RunFilter(text="branch"),
}
SCANS = {  # these have no index, and read back until the page is full
    "list, text seen only long ago": RunFilter(text="archive"),
    "list, interrupted (there are none)": RunFilter(status="interrupted"),
}


def one_run(number: int, rng: random.Random) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Ten events, of about the size of the demo's."""
    source = "archive" if number < EARLY else rng.choice(["desk", "notes", "plans"])
    question = f"Which branch had the most loans in week {number % 52}, going by {source}?"
    yield (
        "run_started",
        {"asker": f"person{rng.randrange(50)}@example.com", "front_door": "slack", "question": question},
    )
    for step in (1, 2, 3):
        yield (
            "tool_called",
            {"step": step, "tool": "query_metric", "arguments": {"metric": "loans"}, "derived_from": []},
        )
        cited = [{"source": source, "location": f"{source}/loans.csv", "retrieved_at": timestamp(START)}]
        result = {"columns": ["branch", "loans"], "rows": [[f"Branch {n}", rng.randrange(9_999)] for n in range(12)]}
        yield "tool_observed", {"step": step, "outcome": "ok", "reached": [source], "sources": cited, "result": result}
    text = "Branch 4 had the most loans in that week: 1,234 [1]. " * 8
    yield "answer_checked", {"passed": True, "checks": {}, "draft": text}
    yield "run_stopped", {"status": "answered", "stop_reason": "final_answer", "text": text, "sources": cited}
    yield "delivered", {"via": "slack", "to": "C123", "public": True, "state": "sent"}


def chain(size: int) -> Iterator[dict[str, Any]]:
    rng, seq, hash = random.Random(0), 0, GENESIS
    for number in range(size // 10):
        run_id = rng.randbytes(8).hex()
        for type, data in one_run(number, rng):
            seq += 1
            when = timestamp(START + seq * BETWEEN_EVENTS)
            row = {"seq": seq, "run_id": run_id, "time": when, "type": type, "data": to_json(data)}
            yield row | {"hash": (hash := hash_of(hash, *row.values()))}


def build(home: Path, url: str | None, size: int) -> None:
    engine, key, rows = open_database(home, url), Key(KEY), chain(size)
    with transaction(engine, write=True) as connection:
        while batch := list(islice(rows, 5_000)):
            connection.execute(events.insert(), batch)
            signed = [{"seq": it["seq"], "signature": key.sign_event(it["hash"])} for it in batch]
            connection.execute(signatures.insert(), signed)
            hash = batch[-1]["hash"]
        connection.execute(trail_head.update().values(seq=size, hash=hash, signature=key.sign_head(size, hash)))
        tags.rebuild(connection)
        if url:  # as autovacuum would have done by the time a trail is this long
            connection.exec_driver_sql("ANALYZE")
    engine.dispose()


def command(home: Path, url: str | None, *words: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of the real command."""
    settings = {"HOME": str(home), "DATABASE": url or "", "AUDIT__SIGNING_KEY": KEY.get_secret_value()}
    line = [sys.executable, "-c", "from asktrail.cli import main; main()", "audit", *words, "-w", str(home)]
    environment = os.environ | {f"ASKTRAIL_{name}": value for name, value in settings.items()}
    started, child = time.perf_counter(), subprocess.Popen(line, env=environment, stdout=subprocess.DEVNULL)
    _, child.returncode, used = os.wait4(child.pid, 0)
    if child.returncode:
        raise SystemExit(f"audit {words[0]} failed")
    return time.perf_counter() - started, used.ru_maxrss / 1024


def queries(small: Engine, large: Engine) -> None:
    for what, filter in (FILTERS | SCANS).items():
        find = {"small": partial(Runs(small).find, filter, 50), "large": partial(Runs(large).find, filter, 50)}
        assert {len(it()) for it in find.values()} == {0 if filter.status else 50}
        taken = medians(find, rounds=3 if what in SCANS else 21, warm_up=0)
        report(what, taken["large"], taken["small"], None if what in SCANS else 1.5)
    month = RunFilter(since=START, until=START + timedelta(days=30))
    totals = {name: partial(stats, it, month, {}, ZoneInfo("UTC")) for name, it in (("small", small), ("large", large))}
    taken = medians(totals, rounds=3, warm_up=0)
    report("stats of 30 days (8,640 runs)", taken["large"], taken["small"], 1.5)
    run_id = Runs(small).find(FILTERS["list, a source seen only long ago"], 1)[0].run_id
    show = {"small": partial(Trail(small).events, run_id[:8]), "large": partial(Trail(large).events, run_id[:8])}
    assert {len(it()) for it in show.values()} == {10}
    taken = medians(show, rounds=101)
    report("show", taken["large"], taken["small"], 1.5)
    record = {name: partial(record_a_run, Trail(it, KEY)) for name, it in (("small", small), ("large", large))}
    taken = medians(record, rounds=31)
    report("record a run of ten events, each to disk", taken["large"], taken["small"], 1.5)


def record_a_run(trail: Trail) -> None:
    run_id = os.urandom(8).hex()
    with trail.running(run_id):
        for type, data in one_run(EARLY, random.Random(0)):
            trail.record(run_id, type, data)


def main() -> None:
    with ExitStack() as stack:
        homes = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in SIZES]
        urls: list[str | None] = [None, None]
        if "--postgres" in sys.argv:
            from tests.postgres import VARIABLE, scratch_database

            urls = [stack.enter_context(scratch_database(os.environ[VARIABLE])) for _ in SIZES]
        with ProcessPoolExecutor(2) as pool:  # a child's peak memory counts from its parent's, so this one stays small
            list(pool.map(build, homes, urls, SIZES))
        print(f"{SIZES[1]:,} events beside {SIZES[0]:,}, signed, on {'PostgreSQL' if urls[0] else 'SQLite'}")
        for name in ("verify", "export"):
            small, large = (command(home, url, name) for home, url in zip(homes, urls, strict=True))
            report(f"{name}, the whole command", large[0], small[0], 1.2 * SIZES[1] / SIZES[0])
            report(f"{name}, peak memory", large[1], small[1], 1.2, "MB")
        engines = list(map(open_database, homes, urls))
        for engine in engines:
            stack.callback(engine.dispose)
        queries(*engines)


if __name__ == "__main__":
    main()
