"""How each event is bound to those before it, and to the signing key. The manual's audit-format.md fixes this."""

import hashlib
import hmac
from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import SecretStr
from sqlalchemy import Engine
from sqlalchemy.engine.interfaces import DBAPICursor

from audit.store.database import StoreError
from audit.store.engines import is_sqlite
from audit.store.tags import tags_of
from audit.store.values import timestamp
from audit.trail.events import Event, EventType

HASH_FORMAT = "asktrail-1"
NO_RUN = ""  # the `run_id` of events about the trail itself

# Plain SQL on the driver's cursor: every step of every run waits for these.
_STATEMENTS = (
    "INSERT INTO events (seq, run_id, time, type, data, hash) VALUES (?, ?, ?, ?, ?, ?)",
    "INSERT INTO run_tags (seq, tag, started, run_id) SELECT ?, ?, time, run_id FROM events"
    " WHERE run_id = ? AND type = 'run_started' ORDER BY seq DESC LIMIT 1",
    "INSERT INTO signatures (seq, signature) VALUES (?, ?)",
    "UPDATE trail_head SET seq = ?, hash = ?, signature = ?",
)
_FOR_POSTGRES = tuple(statement.replace("?", "%s") for statement in _STATEMENTS)


class Key:
    def __init__(self, secret: SecretStr) -> None:
        self._keyed = hmac.new(secret.get_secret_value().encode(), digestmod="sha256")
        self.id = self._sign("key")[:8]  # tells another key from a false signature

    def sign_event(self, hash: str) -> str:
        return self._sign(f"event {hash}")

    def sign_head(self, seq: int, hash: str) -> str:
        """Unlike an event's signature, this one is overwritten, so the trail can't be cut back to it."""
        return f"{self.id}:{self._sign(f'head {seq} {hash}')}"

    def _sign(self, message: str) -> str:
        mac = self._keyed.copy()  # quicker than keying another
        mac.update(f"{HASH_FORMAT} {message}".encode(errors="replace"))
        return mac.hexdigest()


@dataclass(frozen=True)
class Head:
    seq: int
    hash: str
    signature: str | None

    @staticmethod
    def read(cursor: DBAPICursor) -> "Head | None":
        cursor.execute("SELECT seq, hash, signature FROM trail_head")
        rows = cursor.fetchall()
        return Head(*rows[0]) if len(rows) == 1 and isinstance(rows[0][0], int) else None

    @property
    def key_id(self) -> str | None:
        return None if self.signature is None else str(self.signature).partition(":")[0][:8]

    def misfit(self, key: Key | None) -> str | None:
        """Why this key is not the one that the trail is signed with."""
        if self.key_id == (key.id if key else None) or (self.seq, self.signature) == (0, None):
            return None
        if not key:
            return "it is signed, and audit.signing_key is not set"
        if not self.key_id:
            return (
                "a key is set, but the trail is not signed. If the key is new, run `asktrail audit sign`."
                " If it is not, someone removed the signatures"
            )
        return (
            f"it is signed with the key {self.key_id}, and the one that is set is {key.id}. Either this key is wrong,"
            " or someone signed the trail with their own. To change keys, see `asktrail audit sign --help`"
        )

    def is_forged(self, key: Key | None) -> bool:
        return bool(key and self.key_id == key.id and self.signature != key.sign_head(self.seq, self.hash))


def hash_of(previous: str, *fields: object) -> str:
    parts = [str(field).encode(errors="surrogatepass") for field in (HASH_FORMAT, previous, *fields)]
    return hashlib.sha256(b"".join([b"%d:%b," % (len(part), part) for part in parts])).hexdigest()


def head_to_extend(cursor: DBAPICursor, key: Key | None) -> Head:
    """To go on from any other head would be to sign whatever had been done to the trail."""
    head = Head.read(cursor)
    if head is None or head.is_forged(key):
        raise StoreError("The audit trail is damaged at its end, so nothing can be added. Run `asktrail audit verify`.")
    if misfit := head.misfit(key):
        raise StoreError(f"The audit trail can't be written: {misfit}.")
    return head


def append(
    engine: Engine, cursor: DBAPICursor, head: Head, key: Key | None, run_id: str, news: Iterable[tuple[EventType, str]]
) -> list[Event]:
    """Within a writer's transaction. `news` are types, each with its data as JSON."""
    add_event, add_tag, add_signature, move_head = _STATEMENTS if is_sqlite(engine) else _FOR_POSTGRES
    seq, hash, added = head.seq, head.hash, []
    for type, data in news:
        seq, time = seq + 1, timestamp()
        hash = hash_of(hash, seq, run_id, time, type, data)
        cursor.execute(add_event, row := (seq, run_id, time, type, data, hash))
        added.append(Event.of(row))
        if tags := tags_of(type, added[-1].data):
            cursor.executemany(add_tag, [(seq, tag, run_id) for tag in tags])
        if key:
            cursor.execute(add_signature, (seq, key.sign_event(hash)))
    cursor.execute(move_head, (seq, hash, key.sign_head(seq, hash) if key else None))
    return added
