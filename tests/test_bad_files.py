"""A bad file costs that file only, once. A damaged cache costs a rebuild, and never a wrong figure."""

import os
import signal
import struct
import sys
import threading
import time
from functools import partial
from operator import mul

import pytest

from asktrail.request import Request
from asktrail.workspace import Workspace
from connectors.caches import folder as cache_folder
from connectors.deadline import Deadline
from connectors.documents.search import indexer
from connectors.outcomes import SourceError
from connectors.processes import isolation
from connectors.processes.isolation import Allowance, Refusal, isolated
from connectors.sources.files import listing as files
from connectors.sources.files import tracker_exports as exports
from connectors.sources.files import unfinished as writers
from connectors.sources.files.tables import read_grids
from connectors.tables.stored import cache
from tests.oversized import long_text_ods, nested_html, repeated_ods
from tests.workspaces import as_csv, ask, gaps, run, values, write

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="memory limits and leases are Linux's")
ORDERS = {"orders.csv": "town,cost\nAlby,1001\nBree,2502\nAlby,70\n"}
TOTAL = "What is the total cost?"
ISSUES = as_csv(
    [
        ("Issue key", "Summary", "Issue Type", "Status", "Parent key"),
        ("OPS-1", "Kiln Renewal", "Epic", "In Progress", ""),
        ("OPS-2", "Order bricks", "Task", "Done", "OPS-1"),
    ]
)


@pytest.fixture
def state(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_HOME", str(home := tmp_path_factory.mktemp("state")))
    return home


@pytest.fixture
def readings(monkeypatch):
    """One item for each file that is handed to a reader."""
    seen = []
    for module in (cache, indexer, exports):
        monkeypatch.setattr(module, "isolated", lambda *given: seen.append(given[0]) or isolated(*given))
    return seen


def in_a_reader(work):
    return isolated(work, Allowance(0), Deadline(60))


def as_in_a_new_process(monkeypatch):
    monkeypatch.setattr(exports, "_exports", exports.Latest())


@on_linux
@pytest.mark.parametrize(
    ("work", "reason"),
    [
        (partial(mul, b"x", 2 * 10**9), "more memory"),
        (os.abort, "crashes its reader"),
        (partial(int, "x"), "ValueError"),
    ],
)
def test_work_that_breaks_its_reader_is_refused_and_the_next_is_done(work, reason):
    with pytest.raises(Refusal, match=reason):
        in_a_reader(work)
    assert in_a_reader(partial(mul, 6, 7)) == 42


@on_linux
def test_work_that_never_ends_is_stopped_inside_native_code(monkeypatch):
    monkeypatch.setattr(isolation, "BASE_SECONDS", 0.2)
    with pytest.raises(Refusal, match="seconds to read"):
        in_a_reader(partial(sum, range(10**18)))


@on_linux
def test_a_reader_that_is_killed_does_not_blame_the_file():
    with pytest.raises(SourceError) as caught:
        in_a_reader(partial(signal.raise_signal, signal.SIGKILL))
    assert caught.value.outcome == "unavailable"


def test_a_reader_sees_no_secret(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    isolation.end_idle()
    assert in_a_reader(partial(os.getenv, "OPENAI_API_KEY")) is None


@on_linux
@pytest.mark.parametrize(("contents", "reason"), [(repeated_ods, "30,000,000 cells"), (long_text_ods, "more memory")])
def test_a_small_ods_that_expands_is_refused_beside_its_neighbour(tmp_path, contents, reason):
    listed = run("tables", "-w", write(tmp_path, ORDERS | {"grid.ods": contents()}))
    assert "orders" in listed.stdout and reason in " ".join((listed.stdout + listed.stderr).split())


def test_an_ods_may_repeat_a_few_cells():
    [grid] = read_grids(repeated_ods(4, 2))
    assert [column.to_pylist() for column in grid.columns] == [["x"] * 4] * 2


def test_deep_html_is_refused_once_and_its_neighbour_is_searched(tmp_path, readings):
    write(tmp_path, {"deep.html": nested_html(), "notes.md": "# Notes\n\nThe kiln is relined in May."})
    for _ in range(2):
        answer = ask(tmp_path, "When is the kiln relined?")
        assert "relined in May" in answer["text"]
    assert len(readings) == 2
    assert "nested too deeply" in " ".join(run("search", "zebra", "-w", tmp_path).stderr.split())


def test_a_refusal_stands_until_the_file_or_the_memory_cap_changes(tmp_path, readings, monkeypatch):
    write(tmp_path, ORDERS | {"wide.csv": "a," * 3_000})
    assert [values(ask(tmp_path, TOTAL, thread=str(n))) for n in range(2)] == [[3573]] * 2
    assert len(readings) == 2
    monkeypatch.setattr(cache_folder, "memory_caps", lambda: [10**12, 10**12])
    ask(tmp_path, TOTAL)
    assert len(readings) == 3
    write(tmp_path, {"wide.csv": "kind,weight\nOak,5\nElm,6\n"})
    assert values(ask(tmp_path, "What is the total weight?", thread="new")) == [11]


def test_an_export_is_parsed_once_and_opened_only_for_its_projects(tmp_path, state, readings, monkeypatch):
    write(tmp_path, ORDERS | {"jira.csv": ISSUES, "board.json": '{"idBoard": "cut off'})
    before = ask(tmp_path, "How is Kiln Renewal going?")
    as_in_a_new_process(monkeypatch)
    again = ask(tmp_path, "How is Kiln Renewal going?", thread="other")
    assert "Kiln Renewal" in again["text"] and again["text"] == before["text"] and len(readings) == 3
    as_in_a_new_process(monkeypatch)
    for path in state.rglob("exports/*"):
        path.unlink()
    assert values(ask(tmp_path, TOTAL, thread="third")) == [3573] and len(readings) == 3


def changed_value(data):
    return data.replace(struct.pack("<q", 2502), struct.pack("<q", 9502)).replace(b"Bree", b"Brie")


@pytest.mark.parametrize("damage", [changed_value, lambda data: bytes(len(data)), lambda data: data[: len(data) // 2]])
@pytest.mark.parametrize("pattern", ["tables/*.arrow", "tables/*.json", "tables/*", "exports/*"])
def test_a_damaged_cache_is_rebuilt(tmp_path, state, monkeypatch, pattern, damage):
    write(tmp_path, ORDERS | {"jira.csv": ISSUES})
    questions = ("What is the total cost in Bree?", "How is Kiln Renewal going?", "Count of work items by status")
    before = [ask(tmp_path, it, thread=it)["text"] for it in questions]
    paths = list(state.rglob(pattern))
    assert "2,502" in before[0] and paths
    for path in paths:
        path.write_bytes(damage(path.read_bytes()))
    as_in_a_new_process(monkeypatch)
    assert [ask(tmp_path, it, thread=f"{it} again")["text"] for it in questions] == before


def test_a_running_process_notices_damage_under_a_kept_catalog(tmp_path, state):
    workspace = Workspace(write(tmp_path, ORDERS))
    try:
        assert values(workspace.ask(Request(TOTAL, "test")).as_json()) == [3573]
        [path] = state.rglob("*.arrow")
        path.write_bytes(changed_value(path.read_bytes()))
        assert values(workspace.ask(Request(TOTAL, "test")).as_json()) == [3573]
    finally:
        workspace.close()


BEING_WRITTEN = pytest.mark.parametrize(
    ("text", "question", "shown"),
    [(ORDERS["orders.csv"], TOTAL, "3,573"), (ISSUES, "How is Kiln Renewal going?", "1 of 1")],
)


@on_linux
@BEING_WRITTEN
def test_a_file_that_is_being_written_is_a_gap_until_it_is_closed(tmp_path, monkeypatch, text, question, shown):
    monkeypatch.setitem(writers.QUIET_SECONDS, True, 600)
    monkeypatch.setattr(files, "PATIENCE_SECONDS", 0)
    with (tmp_path / "saved.csv").open("w", buffering=1) as file:
        file.write(text)
        answer = ask(tmp_path, question)
        assert not answer["facts"] and "unavailable" in dict(gaps(answer)).values()
    assert shown in ask(tmp_path, question, thread="later")["text"]


@on_linux
@BEING_WRITTEN
@pytest.mark.parametrize("written", [0, 2])
def test_a_question_waits_for_a_writer_to_finish(tmp_path, monkeypatch, text, question, shown, written):
    monkeypatch.setitem(writers.QUIET_SECONDS, True, 600)
    monkeypatch.setattr(files, "PATIENCE_SECONDS", 50)
    looked, lines = threading.Event(), text.splitlines(keepends=True)
    monkeypatch.setattr(files, "is_being_written", lambda *it: (writers.is_being_written(*it), looked.set())[0])
    file = (tmp_path / "saved.csv").open("w", buffering=1)
    file.writelines(lines[:written])

    def finish():
        with file:
            looked.wait(50)
            file.writelines(lines[written:])

    threading.Thread(target=finish).start()
    assert shown in ask(tmp_path, question)["text"]


def test_a_file_that_is_held_open_and_left_alone_is_read(tmp_path, monkeypatch):
    monkeypatch.setitem(writers.QUIET_SECONDS, True, 600)
    with (write(tmp_path, ORDERS) / "orders.csv").open("r+"):
        os.utime(tmp_path / "orders.csv", (0, time.time() - 700))
        assert values(ask(tmp_path, TOTAL)) == [3573]
