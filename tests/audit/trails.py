"""Made-up runs, and what someone who can write the database might do to them."""

from datetime import UTC, datetime
from unittest.mock import patch

import pytest
from pydantic import SecretStr
from sqlalchemy import select

from audit.store import tags
from audit.store.database import transaction
from audit.store.schema import GENESIS, events, trail_head
from audit.store.values import timestamp
from audit.trail.chain import hash_of

KEY, OTHER_KEY = SecretStr("k" * 32), SecretStr("o" * 32)


def day(number, hour=12):
    return datetime(2020, 1, number, hour, tzinfo=UTC)


def at(time):
    return patch("audit.trail.chain.timestamp", lambda: timestamp(time))


def step(outcome="ok", reached=(), cited=None, **failed):
    """`failed` gives sources with their outcomes."""
    citations = [{"source": it} for it in (reached if cited is None and outcome == "ok" else cited or ())]
    gaps = [{"source": source, "outcome": it} for source, it in failed.items()]
    data = {"outcome": outcome, "reached": list(reached), "sources": citations, "result": {"could_not_check": gaps}}
    return "tool_observed", data


def stop(status="answered", **data):
    return "run_stopped", {"status": status, "stop_reason": "final_answer", **data}


def add_run(trail, id, *news, time=None, **start):
    asked = {"asker": "ann@example.com", "front_door": "cli", "question": f"question {id}", "planner": "builtin"}
    with at(time):
        return trail.record_together(id, [("run_started", asked | start), *news])


def alter(engine, script):
    with transaction(engine, write=True) as connection:
        for statement in script.split(";"):
            connection.exec_driver_sql(statement)


def cut_back_to(engine, seq):
    """Removes the later events and resets the head, and leaves all else."""
    last = f"(SELECT hash FROM events WHERE seq = {seq})"
    alter(engine, f"DELETE FROM events WHERE seq > {seq}; UPDATE trail_head SET seq = {seq}, hash = {last}")


def rechain(engine, key=None):
    """Computes every hash anew, with the head and the index. Only with a key are the signatures made anew too."""
    with transaction(engine, write=True) as connection:
        seq, hash = 0, GENESIS
        for seq, *fields, _ in connection.execute(select(events).order_by(events.c.seq)).all():
            hash = hash_of(hash, seq, *fields)
            connection.execute(events.update().where(events.c.seq == seq).values(hash=hash))
            if key:
                connection.exec_driver_sql(
                    f"UPDATE signatures SET signature = '{key.sign_event(hash)}' WHERE seq = {seq}"
                )
        signed = {"signature": key.sign_head(seq, hash)} if key else {}
        connection.execute(trail_head.update().values(seq=seq, hash=hash, **signed))
        tags.rebuild(connection)


def fault(verdict):
    assert not verdict.ok
    return verdict.first_bad_seq


only_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)
only_postgres = pytest.mark.parametrize("url", ["postgres"], indirect=True)
