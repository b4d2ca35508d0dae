"""Changes to the trail as a whole. Signing and pruning need a trail that verifies, so they cover up no alteration."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Engine, bindparam, func, select

from audit.integrity.index_check import IndexCheck
from audit.integrity.verification import Cut, recorded_cuts, verify
from audit.state.actions import prune_actions
from audit.state.threads import EXCHANGES
from audit.store import engines, tags
from audit.store.database import StoreError, explained, transaction
from audit.store.engines import streamed
from audit.store.schema import GENESIS, events, inbox, job_state, run_tags, signatures, turns
from audit.store.values import timestamp, to_json
from audit.trail import liveness
from audit.trail.chain import NO_RUN, Head, Key, append, hash_of, head_to_extend

BATCH = 2_000  # events in one transaction, about: runs that are going on wait for each


@dataclass(frozen=True)
class Pruned:
    runs: int = 0
    events: int = 0
    turns: int = 0

    def __add__(self, other: "Pruned") -> "Pruned":
        return Pruned(self.runs + other.runs, self.events + other.events, self.turns + other.turns)


def sign(engine: Engine, key: Key | None, previous: Key | None, *, lost_key: bool = False) -> bool:
    """Puts the trail under `key`, or under none. False if it already was."""
    with transaction(engine) as connection:
        head = Head.read(connection.connection.cursor())
    if head and head.key_id == (key.id if key else None):
        _require_whole(engine, key, "signed")
        return False
    if head and head.key_id and not (previous or lost_key):
        raise StoreError(
            f"The trail is signed with the key {head.key_id}. Set audit.previous_key to that one,"
            " or if it is lost, add --lost-key."
        )
    _require_whole(engine, previous, "signed")
    with transaction(engine, write=True) as connection:
        cursor = connection.connection.cursor()
        head = (Head.read(cursor) if lost_key and not previous else None) or head_to_extend(cursor, previous)
        change = {"key": key.id if key else None, "previous_key": head.key_id, "previous_checked": bool(previous)}
        append(engine, cursor, head, key, NO_RUN, [("trail_signed", to_json(change))])
    return True


def reindex(engine: Engine, key: Key | None) -> None:
    """What the old index said otherwise may be all that is left of a rewritten event, so it goes on the trail."""
    with transaction(engine, write=True) as connection:
        cursor = connection.connection.cursor()
        head = head_to_extend(cursor, key)
        if engines.is_sqlite(engine):
            connection.exec_driver_sql("REINDEX events")
        in_order = select(events).order_by(events.c.seq)
        with closing(IndexCheck(connection)) as old, streamed(connection, in_order) as stored:
            for *fields, _ in stored:
                old.expect(*fields)
            old.end()
        if old.lost:
            raise StoreError(
                f"The index was not rebuilt, since it is the evidence that event {old.lost[0]} is missing."
            )
        tags.rebuild(connection)
        discarded = [[it if isinstance(it, int | str) else repr(it) for it in row] for row in old.altered]
        record = {"first_difference": old.first_difference, "added": old.lacking, "discarded": discarded}
        append(engine, cursor, head, key, NO_RUN, [("trail_reindexed", to_json(record))])


def prunable(engine: Engine, before: datetime) -> Pruned:
    """What `prune` would remove."""
    cutoff = timestamp(before)
    with transaction(engine) as connection:
        total = Pruned(turns=connection.scalar(select(func.count()).where(turns.c.time < cutoff)) or 0)
    return sum((Pruned(len(batch), sum(batch.values())) for batch in _old_runs(engine, cutoff)), total)


def prune(engine: Engine, key: Key | None, before: datetime) -> Pruned:
    """Removes each run whose events are all older than `before`, and conversations and inbox items of that age.
    It can be stopped anywhere."""
    cutoff, total = timestamp(before), Pruned()
    _require_whole(engine, key, "pruned")
    with transaction(engine) as connection:
        hashes = {0: GENESIS} | {cut.last: cut.last_hash for _, cut in recorded_cuts(connection)}
    batches = _old_runs(engine, cutoff)
    total += _remove(engine, key, cutoff, list(next(batches, {})), hashes, with_turns=True)
    for batch in batches:
        total += _remove(engine, key, cutoff, list(batch), hashes, with_turns=False)
    with explained(engine, write=True):
        engines.drop_old_pages(engine)
    return total


def _require_whole(engine: Engine, key: Key | None, action: str) -> None:
    if not (verdict := verify(engine, key)).ok:
        raise StoreError(f"The trail was not {action}, since it does not verify: {verdict.reason}.")


def _old_runs(engine: Engine, cutoff: str) -> Iterator[dict[str, int]]:
    """Ids, each with its number of events, oldest first. A run that is still going is left, whatever its age."""
    old = select(events.c.seq, events.c.run_id).where(events.c.time < cutoff, events.c.run_id != NO_RUN)
    per_run = select(events.c.run_id, func.count()).group_by(events.c.run_id)
    after = 0
    while True:
        with transaction(engine) as connection:
            rows = connection.execute(old.where(events.c.seq > after).order_by(events.c.seq).limit(BATCH)).all()
            query = per_run.where(events.c.run_id.in_({row.run_id for row in rows}))
            whole = query.having(func.max(events.c.time) < cutoff, func.min(events.c.seq) > after)
            found = {row[0]: row[1] for row in connection.execute(whole)}
        if not rows:
            return
        after, alive = rows[-1].seq, liveness.alive(engine, found)
        yield {run_id: count for run_id, count in found.items() if run_id not in alive}


def _remove(
    engine: Engine, key: Key | None, cutoff: str, ids: list[str], hashes: dict[int, str], *, with_turns: bool
) -> Pruned:
    with transaction(engine, write=True) as connection:
        cursor = connection.connection.cursor()
        head = head_to_extend(cursor, key)
        by_run = defaultdict(list)
        for row in connection.execute(select(events).where(events.c.run_id.in_(ids))):
            by_run[row.run_id].append(tuple(row))
        old = [its for its in by_run.values() if all(it[2] < cutoff for it in its)]  # it may have had feedback since
        rows = sorted(it for its in old for it in its)
        cuts = _cuts(connection, rows, hashes)
        tagger = tags.Tagger(connection)
        if tagged := [dict(zip(tags.COLUMNS, it, strict=True)) for row in rows for it in tagger.rows(*row[:-1])]:
            connection.execute(run_tags.delete().where(*(it == bindparam(it.name) for it in run_tags.c)), tagged)
        for table in (events, signatures) if cuts else ():
            within = table.c.seq.between(bindparam("first"), bindparam("last"))
            connection.execute(table.delete().where(within), [{"first": it.first, "last": it.last} for it in cuts])
        gone = connection.execute(turns.delete().where(turns.c.time < cutoff)).rowcount if with_turns else 0
        if with_turns:  # these hold questions and answers too
            connection.execute(inbox.delete().where(inbox.c.time < cutoff))
            connection.execute(job_state.delete().where(job_state.c.kind == EXCHANGES, job_state.c.time < cutoff))
            prune_actions(connection, cutoff)
        done = Pruned(len(old), len(rows), gone)
        if done != Pruned():
            record = to_json({"before": cutoff, **vars(done), "removed": cuts})
            append(engine, cursor, head, key, NO_RUN, [("trail_pruned", record)])
    hashes |= {cut.last: cut.last_hash for cut in cuts}
    return done


def _cuts(connection: Connection, rows: list[tuple[Any, ...]], hashes: dict[int, str]) -> list[Cut]:
    """Checks each event once more, under the lock: after this, only its neighbours' hashes are left of it."""
    cuts: list[Cut] = []
    for *fields, hash in rows:
        seq = fields[0]
        if not cuts or cuts[-1].last != seq - 1:
            before = hashes.get(seq - 1) or connection.scalar(select(events.c.hash).where(events.c.seq == seq - 1))
            cuts.append(Cut(seq, seq - 1, before or "", before or ""))
        if hash != hash_of(cuts[-1].last_hash, *fields):
            raise StoreError(
                f"Pruning stopped: event {seq}, or the one before it, changed meanwhile. Verify the trail."
            )
        cuts[-1] = cuts[-1]._replace(last=seq, last_hash=hash)
    return cuts
