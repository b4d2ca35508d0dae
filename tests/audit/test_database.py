import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from sqlalchemy import event

from audit.database import StoreError, open_database
from audit.migrations import MIGRATIONS
from audit.trail import Trail, Verdict

WRITER = """
import sys
from pathlib import Path
from audit.database import open_database
from audit.trail import Trail
print("ready", flush=True)
input()
trail = Trail(open_database(Path(sys.argv[1])))
for n in range(int(sys.argv[3])):
    print(trail.record(sys.argv[2], "tool_called", {"n": n}).seq, flush=True)
"""


def writers(home, counts):
    """Started together, so that they also race to create the store."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": Path(__file__).parents[2]}
    command = [sys.executable, "-c", WRITER, str(home)]
    started = [subprocess.Popen([*command, f"run{n}", str(count)], **pipes) for n, count in enumerate(counts)]
    for writer in started:
        assert writer.stdout.readline() == "ready\n"
    for writer in started:
        print(file=writer.stdin, flush=True)
    return started


def test_processes_share_one_chain_and_a_killed_one_loses_nothing(tmp_path):
    doomed, *others = writers(tmp_path / "new", [10**6, 25, 25, 25])
    confirmed = [int(doomed.stdout.readline()) for _ in range(10)]
    doomed.kill()
    doomed.communicate()
    printed = [list(map(int, writer.communicate()[0].split())) for writer in others]
    trail = Trail(open_database(tmp_path / "new"))
    stored = [[it.seq for it in trail.events(f"run{n}")] for n in range(4)]
    assert [writer.returncode for writer in others] == [0, 0, 0]
    assert (stored[0][:10], stored[1:]) == (confirmed, printed)
    assert trail.verify() == Verdict(True, len(stored[0]) + 75)


def test_threads_may_open_and_write_at_once(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: Trail(open_database(tmp_path)).record(str(n), "run_started", {}), range(8)))
    assert Trail(open_database(tmp_path)).verify() == Verdict(True, 8)


def test_only_the_owner_can_read_it_wherever_it_is(tmp_path):
    home = tmp_path / "狀態 ?#%20"
    trail = Trail(open_database(home))
    trail.record("a", "run_started", {})
    modes = {file.name: file.stat().st_mode & 0o777 for file in home.iterdir()}
    assert modes == dict.fromkeys(["audit.db", "audit.db-shm", "audit.db-wal"], 0o600)


def test_a_newer_schema_is_refused(engine, raw, tmp_path):
    raw.execute("UPDATE schema_version SET version = 99")
    with pytest.raises(StoreError, match=r"version 99.*Upgrade"):
        open_database(tmp_path)


def test_a_migration_runs_once_and_a_failed_one_changes_nothing(trail, raw, tmp_path, monkeypatch):
    def upgrade(*later):
        monkeypatch.setattr("audit.migrations.MIGRATIONS", [*MIGRATIONS, *later])
        monkeypatch.setattr("audit.database.VERSION", len(MIGRATIONS) + len(later))

    def adding(table):
        return lambda connection: connection.exec_driver_sql(f"CREATE TABLE {table} (a)")

    trail.record("a", "run_started", {})
    upgrade(adding("later"), adding("events"))
    with pytest.raises(StoreError):
        open_database(tmp_path)
    upgrade(adding("later"))
    open_database(tmp_path)
    assert Trail(open_database(tmp_path)).verify() == Verdict(True, 1)
    assert raw.execute("SELECT version FROM schema_version").fetchall() == [(len(MIGRATIONS) + 1,)]


def test_a_file_that_is_no_database_is_reported_and_left_alone(tmp_path):
    (tmp_path / "audit.db").write_text("notes " * 100)
    with pytest.raises(StoreError, match="not a database"):
        open_database(tmp_path)
    assert (tmp_path / "audit.db").read_text() == "notes " * 100


def test_a_home_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="ASKTRAIL_HOME"):
        open_database(tmp_path / "file" / "home")


@pytest.mark.parametrize(("pragma", "reason"), [("query_only = 1", "readonly"), ("max_page_count = 1", "full")])
def test_an_unwritable_store_says_why_without_quoting_the_event(engine, trail, pragma, reason):
    event.listen(engine, "checkout", lambda driver, *_: sqlite3.Connection.execute(driver, f"PRAGMA {pragma}"))
    with pytest.raises(StoreError, match=reason) as caught:
        trail.record("a", "run_started", {"question": "private " * 9000})
    assert "private" not in str(caught.value).replace(engine.url.database, "")
    assert trail.verify() == Verdict(True, 0)


def test_a_store_deleted_while_open_is_not_written_into_the_void(trail, tmp_path):
    trail.record("a", "run_started", {})
    (tmp_path / "audit.db").unlink()
    with pytest.raises(StoreError, match="removed"):
        trail.record("a", "run_stopped", {})
