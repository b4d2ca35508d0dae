"""Checks the whole trail, in one pass and one snapshot."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Engine, Select, exists, func, select

from audit.integrity.checkpoints import Checkpoint
from audit.integrity.index_check import IndexCheck
from audit.store.database import fresh_snapshot
from audit.store.engines import has_sound_indexes, streamed
from audit.store.schema import GENESIS, events, signatures
from audit.store.values import timestamp
from audit.trail.chain import NO_RUN, Head, Key, hash_of
from audit.trail.events import Event

_REINDEX = "Lists and totals may miss runs until `asktrail audit verify --reindex`, which records what it changes"
Fault = Literal["missing", "inserted", "edited", "rewritten", "cut", "index", "key"]
Doubt = Literal["pruned", "unchecked", "signed_later", "lost_key", "reindexed"]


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
    can_reindex: bool = False  # only an index was found at fault, and it names no missing event
    fault: Fault | None = field(default=None, compare=False)  # the kind of `reason`, for other languages
    doubts: tuple[Doubt, ...] = field(default=(), compare=False)  # and the kind of each note

    def as_json(self) -> dict[str, Any]:
        return {name: it for name, it in asdict(self).items() if name not in ("fault", "doubts")}


class Cut(NamedTuple):
    """Events in a row that were pruned, and the hashes on either side, which carry the chain across."""

    first: int
    last: int
    hash_before: str
    last_hash: str


class _Unsigned(NamedTuple):
    """The first event that the key didn't sign."""

    seq: int
    has_signature: bool
    sound_before: int


class _Broken(Exception):
    def __init__(self, fault: Fault, seq: int | None, reason: str) -> None:
        self.fault, self.seq, self.reason = fault, seq, reason


def verify(engine: Engine, key: Key | None, checkpoints: Sequence[Checkpoint] = ()) -> Verdict:
    with fresh_snapshot(engine) as connection:
        walk = _Walk(connection, key, checkpoints)
        try:
            return walk.verdict()
        except _Broken as broken:
            return Verdict(
                False, walk.sound, broken.seq, broken.reason, can_reindex=broken.fault == "index", fault=broken.fault
            )


def recorded_cuts(connection: Connection) -> Iterator[tuple[int, Cut]]:
    """Each with the `seq` of the event that records it."""
    for seq, *_, data, _ in connection.execute(_about_the_trail("trail_pruned")).all():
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
        # Until something shows that this key was signing, a misfit may only mean that the event which began it is gone.
        self._was_signing = bool(key and self._signing and Event.of(self._signing[0]).data.get("key") == key.id)
        self._unsigned: _Unsigned | None = None

    def verdict(self) -> Verdict:
        in_order = select(events, signatures.c.signature).outerjoin(signatures, signatures.c.seq == events.c.seq)
        with (
            closing(IndexCheck(self._connection)) as index,
            streamed(self._connection, in_order.order_by(events.c.seq)) as rows,
        ):
            for *fields, hash, signature in rows:
                self._step(fields, hash, signature)
                index.expect(*fields)
            index.end()
        head = self._end(index)
        notes = [*self._checkpoint_notes(), *self._notes(head), *self._reindex_notes()]
        self._check_indexes(index)  # last, since an altered event upsets them too
        state: Any = "none" if not head.signature else "checked" if self._key else "unchecked"
        checkpoint = Checkpoint(head.seq, head.hash, timestamp())
        doubts, said = tuple(it for it, _ in notes), tuple(it for _, it in notes)
        return Verdict(True, self.sound, None, "", state, head.seq - self.sound, said, checkpoint, doubts=doubts)

    def _step(self, fields: list[Any], hash: str, signature: str | None) -> None:
        seq = fields[0]
        while self._next in self._cuts:
            self._cross(*self._cuts.pop(self._next))
        if not isinstance(seq, int):
            raise _Broken(
                "inserted", self._next, f"an event without a number stands in the place of event {self._next}"
            )
        if seq > self._next and not (self._head and self._next > self._head.seq):
            raise _Broken(
                "missing", self._next, _missing(self._next, min([seq, *(n for n in self._cuts if n > self._next)]) - 1)
            )
        if seq < self._next or (self._head and seq > self._head.seq):
            raise _Broken("inserted", seq, f"event {seq} was inserted: it lies outside the trail")
        if {*map(type, fields[1:])} != {str} or hash != hash_of(self._hash, *fields):
            raise _Broken("edited", seq, f"event {seq} does not match its hash: it was edited, inserted or moved")
        if self._checking and seq >= self._signed_from:
            if signature == self._checking.sign_event(hash):
                self._was_signing = True
            elif not self._unsigned:
                self._unsigned = _Unsigned(seq, bool(signature), self.sound)
            if self._unsigned and self._was_signing:
                raise self._blame(self._unsigned)
        if seq in self._wanted:
            if self._wanted[seq] != {hash}:
                first = max(self._last_matched + 1, self._first_of_a_run or seq)
                raise _Broken(
                    "rewritten",
                    first,
                    f"a checkpoint differs: the chain was rewritten between events {first} and {seq}",
                )
            self._last_matched = seq
        if not self._first_of_a_run and fields[1] != NO_RUN:
            self._first_of_a_run = seq
        self.sound, self._next, self._hash = self.sound + 1, seq + 1, hash

    def _cross(self, by: int, cut: Cut) -> None:
        if cut.hash_before != self._hash:
            seq = max(cut.first - 1, 1)
            raise _Broken(
                "rewritten",
                seq,
                f"event {seq} is not as it was at the prune in event {by}: it or an earlier one changed",
            )
        self._crossed.append((by, cut))
        self._next, self._hash = cut.last + 1, cut.last_hash

    def _blame(self, event: _Unsigned) -> _Broken:
        self.sound = event.sound_before
        fault = "its signature was removed, or it was written without the key"
        if event.has_signature:
            fault = f"{'it or an earlier event' if event.seq == self._signed_from > 1 else 'it'} was rewritten"
            fault += "" if self._was_signing else ", or the end was cut back to before a change of key"
        return _Broken("rewritten", event.seq, f"event {event.seq} is not signed by the key: {fault}")

    def _end(self, index: IndexCheck) -> Head:
        head, last = self._head, self._next - 1
        if head is None:
            raise _Broken("cut", self._next, "the record of the last event is missing, so the end may be cut")
        if head.seq > last:
            raise _Broken("cut", self._next, _missing(self._next, head.seq))
        if (head.seq, head.hash) != (last, self._hash):
            raise _Broken("rewritten", last, f"event {last} is not the last event that was recorded")
        self._hear_witnesses(index)
        is_forged = head.is_forged(self._key) or (self._has_signatures and not head.signature)
        if self._unsigned and (self._unsigned.has_signature or not is_forged):
            raise self._blame(self._unsigned)
        if is_forged:
            doubt = ", or the chain was rewritten and its signatures were removed" if self._unsigned else ""
            raise _Broken(
                "cut", self._next, f"event {last} was not signed as the last: the events after it were removed{doubt}"
            )
        if index.lost:
            first = index.lost[0]
            raise _Broken(
                "cut",
                first,
                f"the index of runs names events that are missing, from event {first}, where others now stand:"
                " the end may have been cut there, and written over since",
            )
        if self._key and (misfit := head.misfit(self._key)):
            raise _Broken("key", None, misfit)
        return head

    def _hear_witnesses(self, index: IndexCheck) -> None:
        """Whoever cuts the end and resets the head may leave other things that name the events."""
        last_signed = self._connection.scalar(select(func.max(signatures.c.seq)))
        witnesses = {
            "a checkpoint shows that the end was cut": self._newest,
            "later signatures are left, so the end may be cut": last_signed,
            "the index of runs still names them, so the end may be cut": index.lost and index.lost[1],
        }
        if beyond := {said: seq for said, seq in witnesses.items() if isinstance(seq, int) and seq >= self._next}:
            raise _Broken("cut", self._next, f"{_missing(self._next, max(beyond.values()))}: {next(iter(beyond))}")

    def _check_indexes(self, index: IndexCheck) -> None:
        if index.lacking or index.altered:
            seq = index.first_difference
            where = f" at event {seq}" if seq else ""
            doubt = ", or else that event was rewritten" if seq and index.altered and not self._checking else ""
            raise _Broken("index", seq, f"the index of runs was altered{where}{doubt}. {_REINDEX}")
        if not has_sound_indexes(self._connection):
            raise _Broken("index", None, f"the database's own index of events is damaged. {_REINDEX}")

    def _checkpoint_notes(self) -> Iterator[tuple[Doubt, str]]:
        """A prune after the newest checkpoint parts the chain that it vouches for, and anyone can record one."""
        later = [cut for by, cut in self._crossed if cut.first <= self._newest < by]
        if not later:
            return
        is_gone, is_signed = self._last_matched < self._newest, bool(self._checking)
        if not is_signed and (is_gone or 0 < self._first_of_a_run < later[-1].first):
            raise _Broken(
                "key",
                None,
                "the newest checkpoint can't vouch for what is left after a later prune, and no key shows who pruned."
                " If that prune was yours, take a new checkpoint",
            )
        proof = "The prune is signed." if is_signed else "Without a key, nothing shows who pruned."
        reach = "its own event" if is_gone else f"events up to {later[-1].last}"
        yield "pruned", f"A prune after the newest checkpoint removed {reach}. {proof}"

    def _notes(self, head: Head) -> Iterator[tuple[Doubt, str]]:
        if head.signature and not self._key:
            yield (
                "unchecked",
                "It is signed, but audit.signing_key is not set here, so the signatures were not checked.",
            )
        elif self._key and self._signing:
            seq, _, time, _, data, _ = self._signing[0]
            change = json.loads(data)
            lost = change.get("previous_key") and not change.get("previous_checked")
            past = "were not checked against the key before it" if lost else "are fixed as they stood then"
            yield (
                "lost_key" if lost else "signed_later",
                f"This key has signed since event {seq} ({time[:10]}). Earlier events {past}.",
            )

    def _reindex_notes(self) -> Iterator[tuple[Doubt, str]]:
        for event in map(Event.of, self._connection.execute(_about_the_trail("trail_reindexed"))):
            kept = " That event keeps the rows that disagreed with the events." if event.data.get("discarded") else ""
            yield (
                "reindexed",
                f"The index was found altered, and was rebuilt in event {event.seq} ({event.time:%Y-%m-%d}).{kept}",
            )


def _about_the_trail(type: str) -> Select[int, str, str, str, str, str]:
    return select(events).where(events.c.run_id == NO_RUN, events.c.type == type).order_by(events.c.seq)


def _missing(first: int, last: int) -> str:
    return f"event {first} is missing" if first == last else f"events {first} to {last} are missing"
