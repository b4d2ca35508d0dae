"""A folder of what was worked out from files, and of the reasons why some files were refused.

An entry's files are named SLOT-KEY and an ending. The slot stands for a file, and the key for one version of it.
"""

import hashlib
import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from connectors.caches.checksums import intact_bytes, replacing
from connectors.caches.memory import lock_for
from connectors.processes.children import memory_caps
from connectors.processes.isolation import Refusal

SUPERSEDED_SECONDS = 15 * 60  # a run that started before its file changed may still be reading the old entry
UNUSED_SECONDS = 7 * 86_400
_CONNECTORS = Path(__file__).parents[1]


class CacheFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()

    def kept(self, entry: str, make: Callable[[], bytes], is_usable: Callable[[bytes], bool] = bool) -> bytes:
        """What `make` gave for this entry, or the `Refusal` that it raised. It runs again only if that is damaged."""
        # Reading a large file takes many times its size in memory, so questions asked together share one read.
        with lock_for(self.path / entry):
            if (data := self.read(entry)) and is_usable(data):
                return data
            refused = self.path / f"{entry}.refused"
            if record := intact_bytes(refused):
                detail, caps = json.loads(record)
                if caps == memory_caps():  # with more memory, it may yet be read
                    raise Refusal(detail)
            try:
                data = make()
            except Refusal as refusal:
                with replacing(refused) as scratch:
                    scratch.write_text(json.dumps([refusal.detail, memory_caps()]))
                raise
            self.write(entry, data)
            return data

    def has(self, entry: str) -> bool:
        """Whether it was made or refused. It may have been damaged since."""
        return any((self.path / f"{entry}.{ending}").exists() for ending in ("json", "refused"))

    def read(self, entry: str) -> bytes | None:
        return intact_bytes(self.path / f"{entry}.json")

    def write(self, entry: str, data: bytes) -> None:
        with replacing(self.path / f"{entry}.json") as scratch:
            scratch.write_bytes(data)

    def sweep_slot(self, entry: str) -> None:
        self.sweep([entry], f"{entry.partition('-')[0]}-*")

    def sweep(self, entries: Sequence[str], among: str = "*") -> None:
        """Removes the versions that these entries replace, and whatever has long been unused."""
        current = dict(entry.split("-") for entry in entries)
        now = time.time()
        for path in self.path.glob(among):
            slot, key, *_ = [*path.name.partition(".")[0].split("-"), ""]
            if current.get(slot) != key:
                with suppress(OSError):  # another process may be sweeping too
                    if now - path.stat().st_mtime > (SUPERSEDED_SECONDS if slot in current else UNUSED_SECONDS):
                        path.unlink()


def entry_name(slot: object, key: object) -> str:
    parts = slot, (key, code_digest(_CONNECTORS))
    return "-".join(hashlib.sha256(ascii(part).encode()).hexdigest()[:24] for part in parts)


@cache
def code_digest(package: Path) -> str:
    """An upgrade may read the same file differently."""
    paths = sorted(path for path in package.rglob("*") if path.suffix in (".py", ".toml"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
