"""Real processes, killed without warning."""

import random
import subprocess
import sys
import time
from pathlib import Path

import pytest

from audit.queries.runs import RunFilter, Runs
from audit.trail.writer import Trail
from tests.audit.trails import KEY, add_run, only_postgres

WRITER = """
import itertools, sys, time
from pathlib import Path
from pydantic import SecretStr
from audit.store.database import open_database
from audit.trail.writer import Trail
home, url, key, name = sys.argv[1:]
print("ready", flush=True)
input()
trail = Trail(open_database(Path(home), url), SecretStr(key))
with trail.running(name):
    for type in itertools.chain(["run_started"], itertools.cycle(["tool_called", "tool_observed"])):
        sys.stdout.write(f"{trail.record(name, type, {}).seq}\\n")
        sys.stdout.flush()
        time.sleep(0.001)
"""


def statuses(engine):
    return {run.run_id: run.status for run in Runs(engine).find(RunFilter(), 10)}


@pytest.fixture
def writers(tmp_path, url):
    """Started together, so that they also race to create the store."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": Path(__file__).parents[2]}
    command = [sys.executable, "-c", WRITER, str(tmp_path), url or "", KEY.get_secret_value()]
    started = {name: subprocess.Popen([*command, name], **pipes) for name in "abcd"}
    try:
        assert [writer.stdout.readline() for writer in started.values()] == ["ready\n"] * 4
        for writer in started.values():
            print(file=writer.stdin, flush=True)
        yield started
    finally:
        for writer in started.values():
            writer.kill()
            writer.wait()


def test_four_writers_killed_at_random_lose_nothing_and_show_as_interrupted(writers, request):
    rng, confirmed = random.Random(3), {name: [int(it.stdout.readline())] for name, it in writers.items()}
    engine = request.getfixturevalue("engine")
    trail, expected = Trail(engine, KEY), dict.fromkeys(writers, "running")
    for name in rng.sample(list(writers), 4):
        assert statuses(engine) == expected
        time.sleep(rng.uniform(0, 0.1))
        writers[name].kill()
        writers[name].wait()
        confirmed[name] += map(int, writers[name].stdout.read().split())
        expected[name] = "interrupted"
        for _ in range(200):  # a server takes a moment to see a connection close
            if statuses(engine) == expected or engine.dialect.name == "sqlite":
                break
            time.sleep(0.01)
    assert statuses(engine) == expected
    assert trail.verify().ok
    for name, seqs in confirmed.items():
        stored = [it.seq for it in trail.events(name)]
        assert seqs in (stored, stored[:-1])
    assert trail.record("later", "run_started", {}).seq == trail.verify().events


def test_a_run_that_ends_in_an_exception_is_interrupted_while_its_process_lives(engine, trail):
    with trail.running("other"):
        add_run(trail, "other")
        with pytest.raises(ZeroDivisionError), trail.running("a"):
            add_run(trail, "a")
            assert statuses(engine) == {"a": "running", "other": "running"}
            raise ZeroDivisionError
        assert statuses(engine) == {"a": "interrupted", "other": "running"}
        assert [it.run_id for it in Runs(engine).find(RunFilter(status="running"), 5)] == ["other"]


def test_a_run_that_stops_while_it_is_being_listed_is_not_called_interrupted(engine, trail, monkeypatch):
    add_run(trail, "a")
    monkeypatch.setattr(
        "audit.trail.liveness.alive", lambda *_: trail.record("a", "run_stopped", {"status": "partial"}) and set()
    )
    assert statuses(engine) == {"a": "partial"}


@only_postgres
def test_after_its_connections_are_cut_a_process_writes_on_and_its_runs_are_live_again(engine, trail, url):
    import psycopg

    with trail.running("a"):
        add_run(trail, "a")
        with psycopg.connect(url) as other:
            other.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid != pg_backend_pid()"
            )
        with trail.running("b"):
            add_run(trail, "b")
            assert statuses(engine) == {"a": "running", "b": "running"}
    assert set(statuses(engine).values()) == {"interrupted"}
