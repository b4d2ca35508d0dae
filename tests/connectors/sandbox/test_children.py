import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from connectors.background import start
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError
from connectors.sandbox.runner import _early, start_early

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
ROOT = str(Path(__file__).parents[3])
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def one(sandbox):
    return sandbox.query("SELECT 1", [], Deadline(60), 1).rows


def processes(sandbox):
    return [child.process for child in sandbox._children]


def eventually(condition):
    deadline = Deadline(30)
    while not condition():
        deadline.check()
        time.sleep(0.01)


def test_a_warmed_child_is_reused_and_survives_signals_to_stop(sandbox):
    sandbox.warm()
    sandbox.warm()
    [child] = processes(sandbox)
    assert one(sandbox) == [[1]]
    child.send_signal(signal.SIGINT)
    child.send_signal(signal.SIGTERM)
    assert one(sandbox) == one(sandbox) == [[1]]
    assert processes(sandbox) == [child]
    sandbox.close()
    assert child.poll() is not None


@pytest.mark.parametrize("ended_early", [False, True])
def test_a_query_past_its_deadline_is_killed_and_its_child_replaced(sandbox, ended_early):
    one(sandbox)
    [child] = processes(sandbox)
    deadline = Deadline(86_400 if ended_early else 0.2)
    if ended_early:
        threading.Timer(0.2, deadline.end).start()
    with pytest.raises(SourceError) as caught:
        start(lambda: sandbox.query(ENDLESS, [], deadline, 1)).result(30)
    assert caught.value.outcome == Outcome.TIMEOUT
    assert child.poll() is not None
    assert one(sandbox) == [[1]]


def test_a_child_that_died_while_idle_is_replaced(sandbox):
    one(sandbox)
    [child] = processes(sandbox)
    child.kill()
    child.wait()
    assert one(sandbox) == [[1]]


def test_a_slow_query_holds_up_no_other_and_close_ends_it(sandbox):
    slow = start(lambda: sandbox.query(ENDLESS, [], Deadline(86_400), 1))
    eventually(lambda: processes(sandbox))
    assert one(sandbox) == [[1]]
    assert not slow.done()
    sandbox.close()
    assert slow.exception(30).outcome == Outcome.UNAVAILABLE


def test_more_callers_than_children_each_get_their_own_answer(sandbox, monkeypatch):
    monkeypatch.setattr("connectors.sandbox.runner.MAX_CHILDREN", 2)
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda n: sandbox.query(f"SELECT {n}", [], Deadline(60), 1).rows[0][0], range(18)))
    assert found == list(range(18))
    assert len(processes(sandbox)) == 2


@on_linux
def test_children_get_no_secrets(sandbox, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-children")
    one(sandbox)
    environment = Path(f"/proc/{processes(sandbox)[0].pid}/environ").read_bytes()
    assert b"PYTHONPATH" in environment
    assert b"not-for-children" not in environment


def test_a_workspace_cannot_shadow_imports(sandbox, tmp_path, monkeypatch):
    for name in ("config", "connectors", "duckdb", "json"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit(3)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert one(sandbox) == [[1]]


@on_linux
def test_a_busy_child_dies_with_a_parent_that_never_imported_the_engine():
    script = f"""
import sys
from connectors.sandbox.runner import Deadline, Sandbox
sandbox = Sandbox()
sandbox.query("SELECT 1", [], Deadline(60), 1)
print(sandbox._idle[0].process.pid, *{{"duckdb", "pyarrow"}} & set(sys.modules), flush=True)
sandbox.query({ENDLESS!r}, [], Deadline(60), 1)
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE, text=True) as parent:
        pid, *imported = parent.stdout.readline().split()
        time.sleep(0.3)
        parent.kill()

    def gone():
        try:
            return " Z " in Path(f"/proc/{pid}/stat").read_text()
        except OSError:
            return True

    try:
        eventually(gone)
    finally:
        if not gone():
            os.kill(int(pid), signal.SIGKILL)
    assert imported == []


@on_linux
def test_a_query_outlasts_signals_to_its_parents_whole_group():
    script = """
import os, signal, threading
from connectors.sandbox.runner import Deadline, Sandbox
sandbox, stops = Sandbox(), (signal.SIGINT, signal.SIGTERM)
for stop in stops:
    signal.signal(stop, lambda *_: print("signalled"))
sandbox.query("SELECT 1", [], Deadline(60), 1)
threading.Timer(0.02, lambda: [os.killpg(os.getpid(), stop) for stop in stops]).start()
print(sandbox.query("SELECT count(*) FROM range(30000000) WHERE hash(range) >= 0", [], Deadline(60), 1).rows)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True, start_new_session=True)
    assert sorted(printed.split()) == ["[[30000000]]", "signalled", "signalled"]


def test_a_child_started_early_is_taken_over(sandbox):
    start_early()
    start_early()
    [child] = _early
    assert one(sandbox) == [[1]]
    assert (processes(sandbox), _early) == ([child.process], [])
