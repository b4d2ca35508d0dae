import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event

from audit.state.job_state import JobState
from audit.store.database import StoreError, open_database, transaction
from audit.store.migrations import MIGRATIONS
from audit.trail.writer import Trail, Verdict
from config.loading import SettingsError, load_settings
from tests.audit.trails import alter, only_postgres, only_sqlite
from tests.postgres import scratch_database, server_url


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


@only_sqlite
def test_a_newer_schema_is_refused(engine, raw, tmp_path):
    raw.execute("UPDATE schema_version SET version = 99")
    with pytest.raises(StoreError, match=r"version 99.*Upgrade"):
        open_database(tmp_path)


@only_sqlite
def test_a_migration_runs_once_and_a_failed_one_changes_nothing(trail, raw, tmp_path, monkeypatch):
    def upgrade(*later):
        monkeypatch.setattr("audit.store.migrations.MIGRATIONS", [*MIGRATIONS, *later])
        monkeypatch.setattr("audit.store.database.VERSION", len(MIGRATIONS) + len(later))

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


@only_sqlite
@pytest.mark.parametrize(("pragma", "reason"), [("query_only = 1", "readonly"), ("max_page_count = 1", "full")])
def test_an_unwritable_store_says_why_without_quoting_the_event(engine, trail, pragma, reason):
    event.listen(engine, "checkout", lambda driver, *_: sqlite3.Connection.execute(driver, f"PRAGMA {pragma}"))
    with pytest.raises(StoreError, match=reason) as caught:
        trail.record("a", "run_started", {"question": "private " * 9000})
    assert "private" not in str(caught.value).replace(engine.url.database, "")
    assert trail.verify() == Verdict(True, 0)


@only_sqlite
def test_a_store_deleted_while_open_is_not_written_into_the_void(trail, tmp_path):
    trail.record("a", "run_started", {})
    (tmp_path / "audit.db").unlink()
    with pytest.raises(StoreError, match="removed"):
        trail.record("a", "run_stopped", {})


def test_writers_take_turns_and_a_reader_sees_one_snapshot(engine, tmp_path, url):
    def add_one(store):
        with transaction(store, write=True) as connection:
            seq = connection.exec_driver_sql("SELECT seq FROM trail_head").scalar()
            connection.exec_driver_sql(f"UPDATE trail_head SET seq = {seq + 1}")

    def count(connection):
        return connection.exec_driver_sql("SELECT seq FROM trail_head").scalar()

    other = open_database(tmp_path, url)
    with transaction(engine) as reader, ThreadPoolExecutor(24) as pool:
        assert count(reader) == 0
        list(pool.map(add_one, [engine, other] * 24))
        assert count(reader) == 0
    other.dispose()
    with transaction(engine) as reader:
        assert count(reader) == 48


def test_prefixes_mean_the_same_in_both_databases(engine):
    state = JobState(engine, "kind")
    for key in ("a_b:1", "A_b:1", "axb:1"):
        state.put(key, {})
    assert [it.key for it in state.starting("a_b")] == ["a_b:1"]


@pytest.mark.parametrize("same_process", [True, False])
def test_a_writer_gives_up_on_a_lock_that_is_never_released(tmp_path, url, monkeypatch, same_process):
    monkeypatch.setattr("audit.store.engines.LOCK_WAIT_SECONDS", 0.1)
    one, other = open_database(tmp_path, url), open_database(tmp_path, url)
    with transaction(one, write=True), pytest.raises(StoreError, match="can't be written"):
        Trail(one if same_process else other).record("a", "run_started", {})
    assert Trail(other).record("a", "run_started", {}).seq == 1
    one.dispose(), other.dispose()


@only_postgres
def test_a_refused_row_is_not_quoted(engine, trail):
    alter(engine, "ALTER TABLE events ADD CHECK (seq < 0)")
    with pytest.raises(StoreError, match="check constraint") as caught:
        trail.record("a", "run_started", {"question": "private"})
    assert "private" not in str(caught.value)


def test_a_database_that_could_not_hold_chinese_is_refused(tmp_path):
    with scratch_database(server_url(), "ENCODING LATIN1 LOCALE 'C'") as url, pytest.raises(StoreError, match="UTF8"):
        open_database(tmp_path, url)


@pytest.mark.parametrize(
    "form", ["postgres://me:hunter2@127.0.0.1:{}/db", "postgresql://127.0.0.1:{}/db?password=hunter2"]
)
def test_a_server_that_is_down_is_named_without_the_password(tmp_path, form):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(StoreError, match=r"127.0.0.1:\d+/db can't be read") as caught:
            open_database(tmp_path, form.format(closed.getsockname()[1]))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "address",
    [
        "mysql://me:hunter2@localhost/db",
        "postgres://me:hunter2@localhost",
        "postgres://me:hunter2/db",
        *(f"postgres://me:{it}hunter2@localhost/db" for it in ("x@", "1/", "1?", "1#", "[")),
    ],
)
def test_an_unclear_address_is_refused_without_repeating_it(tmp_path, monkeypatch, address):
    monkeypatch.setenv("ASKTRAIL_DATABASE", address)
    with pytest.raises(SettingsError, match="database") as caught:
        load_settings(tmp_path)
    assert "hunter2" not in str(caught.value)
