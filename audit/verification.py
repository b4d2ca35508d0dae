"""Checks the whole trail, in one pass and one snapshot."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Engine, Select, exists, select

from audit.chain import NO_RUN, Head, Key, hash_of
from audit.checkpoints import Checkpoint
from audit.database import timestamp, transaction
from audit.engines import has_sound_indexes
from audit.schema import GENESIS, events, run_tags, signatures
from audit.tags import Tagger

REINDEX_ADVICE = "The events are whole, but lists and totals may miss runs until `asktrail audit verify --reindex`"


@dataclass(frozen=True)
class Verdict:
    ok: bool
    events: int  # how many were sound: all of them, or those before the first bad one
    first_bad_seq: int | None = None  # None when no one event is to blame, as with the wrong key
    reason: str = ""
    signatures: Literal["none", "checked", "unchecked"] = "none"
    pruned: int = 0  # how many events were removed on the record
    notes: tuple[str, ...] = ()  # what limits the proof
    checkpoint: Checkpoint | None = field(default=None, compare=False)  # of a whole trail


class Cut(NamedTuple):
    """Events in a row that were pruned, and the hashes on either side, which carry the chain across."""

    first: int
    last: int
    hash_before: str
    last_hash: str


class _Broken(Exception):
    def __init__(self, seq: int | None, reason: str) -> None:
        self.seq, self.reason = seq, reason


def verify(engine: Engine, key: Key | None, checkpoints: Sequence[Checkpoint] = ()) -> Verdict:
    with transaction(engine) as connection:
        walk = _Walk(connection, key, checkpoints)
        try:
            return walk.verdict()
        except _Broken as broken:
            return Verdict(False, walk.sound, broken.seq, broken.reason)


def recorded_cuts(connection: Connection) -> Iterator[tuple[int, Cut]]:
    """Each with the `seq` of the event that records it."""
    for seq, _, data in connection.execute(_about_the_trail("trail_pruned")).all():
        try:
            cuts = [Cut(int(first), int(last), *hashes) for first, last, *hashes in json.loads(data)["removed"]]
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            continue  # so its events count as missing
        yield from ((seq, cut) for cut in cuts if cut.first <= cut.last < seq)


class _Walk:
    def __init__(self, connection: Connection, key: Key | None, checkpoints: Sequence[Checkpoint]) -> None:
        self.sound = 0
        self._connection, self._key = connection, key
        self._head = Head.read(connection.connection.cursor())
        self._cuts = {cut.first: (by, cut) for by, cut in recorded_cuts(connection)}
        self._crossed: list[tuple[int, Cut]] = []
        self._wanted = defaultdict(set)
        for checkpoint in checkpoints:
            self._wanted[checkpoint.seq].add(checkpoint.hash)
        self._newest = max(self._wanted, default=0)
        self._next, self._hash, self._first_of_a_run, self._last_matched = 1, GENESIS, 0, 0
        # The first signature under a key covers all that went before, through its event's hash.
        self._signing = connection.execute(_about_the_trail("trail_signed")).all()[-1:]
        self._signed_from = self._signing[0].seq if self._signing else 1
        self._has_signatures = connection.scalar(select(exists().where(signatures.c.seq >= self._signed_from)))
        named = self._head.key_id if self._head else None
        self._checking = key if key and (named == key.id or (not named and self._has_signatures)) else None

    def verdict(self) -> Verdict:
        in_order = select(events, signatures.c.signature).outerjoin(signatures, signatures.c.seq == events.c.seq)
        with closing(_Index(self._connection)) as index, _stream(self._connection, in_order, events.c.seq) as rows:
            for *fields, hash, signature in rows:
                self._step(fields, hash, signature)
                index.expect(fields)
            head = self._end()
            notes = [*self._checkpoint_notes(), *self._notes(head)]
            index.end()
        if not has_sound_indexes(self._connection):
            raise _Broken(None, f"the database's own index of events is damaged. {REINDEX_ADVICE}")
        state: Any = "none" if not head.signature else "checked" if self._key else "unchecked"
        checkpoint = Checkpoint(head.seq, head.hash, timestamp())
        return Verdict(True, self.sound, None, "", state, head.seq - self.sound, tuple(notes), checkpoint)

    def _step(self, fields: list[Any], hash: str, signature: str | None) -> None:
        seq = fields[0]
        while self._next in self._cuts:
            self._cross(*self._cuts.pop(self._next))
        if not isinstance(seq, int):
            raise _Broken(self._next, f"an event without a number stands in the place of event {self._next}")
        if seq > self._next and not (self._head and self._next > self._head.seq):
            raise _Broken(self._next, _missing(self._next, min([seq, *(n for n in self._cuts if n > self._next)]) - 1))
        if seq < self._next or (self._head and seq > self._head.seq):
            raise _Broken(seq, f"event {seq} was inserted: it lies outside the trail")
        if {*map(type, fields[1:])} != {str} or hash != hash_of(self._hash, *fields):
            raise _Broken(seq, f"event {seq} does not match its hash: it was edited, inserted or moved")
        if self._checking and seq >= self._signed_from and signature != self._checking.sign_event(hash):
            which = "it or an earlier event" if seq == self._signed_from > 1 else "it"
            fault = "its signature was removed, or it was written without the key"
            raise _Broken(
                seq, f"event {seq} is not signed by the key: {f'{which} was rewritten' if signature else fault}"
            )
        if seq in self._wanted:
            if self._wanted[seq] != {hash}:
                first = max(self._last_matched + 1, self._first_of_a_run or seq)
                raise _Broken(first, f"a checkpoint differs: the chain was rewritten between events {first} and {seq}")
            self._last_matched = seq
        if not self._first_of_a_run and fields[1] != NO_RUN:
            self._first_of_a_run = seq
        self.sound, self._next, self._hash = self.sound + 1, seq + 1, hash

    def _cross(self, by: int, cut: Cut) -> None:
        if cut.hash_before != self._hash:
            seq = max(cut.first - 1, 1)
            raise _Broken(seq, f"event {seq} is not as it was at the prune in event {by}: it or an earlier one changed")
        self._crossed.append((by, cut))
        self._next, self._hash = cut.last + 1, cut.last_hash

    def _end(self) -> Head:
        head, last = self._head, self._next - 1
        if head is None:
            raise _Broken(self._next, "the record of the last event is missing, so the end may be cut")
        if head.seq > last:
            raise _Broken(self._next, _missing(self._next, head.seq))
        if (head.seq, head.hash) != (last, self._hash):
            raise _Broken(last, f"event {last} is not the last event that was recorded")
        if head.is_forged(self._key) or (self._has_signatures and not head.signature):
            raise _Broken(self._next, f"event {last} was not signed as the last: the events after it were removed")
        if self._newest > last:
            raise _Broken(self._next, f"{_missing(self._next, self._newest)}: a checkpoint shows that the end was cut")
        if self._key and (misfit := head.misfit(self._key)):
            raise _Broken(None, misfit)
        return head

    def _checkpoint_notes(self) -> Iterator[str]:
        """A prune after the newest checkpoint parts the chain that it vouches for, and anyone can record one."""
        later = [cut for by, cut in self._crossed if cut.first <= self._newest < by]
        if not later:
            return
        is_gone, is_signed = self._last_matched < self._newest, bool(self._checking)
        if not is_signed and (is_gone or 0 < self._first_of_a_run < later[-1].first):
            raise _Broken(
                None,
                "the newest checkpoint can't vouch for what is left after a later prune, and no key shows who pruned."
                " If that prune was yours, take a new checkpoint",
            )
        proof = "The prune is signed." if is_signed else "Without a key, nothing shows who pruned."
        reach = "its own event" if is_gone else f"events up to {later[-1].last}"
        yield f"A prune after the newest checkpoint removed {reach}. {proof}"

    def _notes(self, head: Head) -> Iterator[str]:
        if head.signature and not self._key:
            yield "It is signed, but audit.signing_key is not set here, so the signatures were not checked."
        elif self._key and self._signing:
            seq, time, data = self._signing[0]
            change = json.loads(data)
            lost = change.get("previous_key") and not change.get("previous_checked")
            past = "were not checked against the key before it" if lost else "are fixed as they stood then"
            yield f"This key has signed since event {seq} ({time[:10]}). Earlier events {past}."


class _Index:
    """Compares `run_tags` with what the events give. An altered event upsets it too, so its fault is told last."""

    def __init__(self, connection: Connection) -> None:
        columns = (run_tags.c.seq, run_tags.c.tag, run_tags.c.started, run_tags.c.run_id)
        self._stored = _stream(connection, select(*columns), *columns[:2])
        self._rows: Iterator[tuple[Any, ...]] = map(tuple, self._stored)  # which compare quicker than rows
        self._tagger = Tagger(connection)
        self._differs: list[Any] = []

    def expect(self, fields: list[Any]) -> None:
        for row in () if self._differs else self._tagger.rows(*fields):
            if (stored := next(self._rows, None)) != row:
                self._differs = [row[0], stored and stored[0]]
                return

    def end(self) -> None:
        if differs := self._differs or [row[0] for row in [next(self._rows, None)] if row]:
            seq = min((it for it in differs if isinstance(it, int)), default=None)
            raise _Broken(seq, f"the index of runs was altered{f' at event {seq}' if seq else ''}. {REINDEX_ADVICE}")

    def close(self) -> None:
        self._stored.close()


def _about_the_trail(type: str) -> Select[int, str, str]:
    query = select(events.c.seq, events.c.time, events.c.data).order_by(events.c.seq)
    return query.where(events.c.run_id == NO_RUN, events.c.type == type)


def _stream(connection: Connection, query: Any, *order: Any) -> Any:
    return connection.execute(query.order_by(*order).execution_options(yield_per=500))


def _missing(first: int, last: int) -> str:
    return f"event {first} is missing" if first == last else f"events {first} to {last} are missing"
