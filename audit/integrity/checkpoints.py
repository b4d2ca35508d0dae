"""A checkpoint names the last event at some time. Kept elsewhere, it shows any later change up to that event."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

MAX_BYTES = 50_000_000  # one every minute is about this much in half a year


class CheckpointError(ValueError):
    """A file of checkpoints can't be read; the message says where."""


@dataclass(frozen=True)
class Checkpoint:
    seq: Annotated[int, Field(ge=0, strict=True)]
    hash: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    time: str = ""  # when it was taken, for people


def read_checkpoints(file: Path) -> list[Checkpoint]:
    """One a line, as `audit checkpoint` prints them."""
    try:
        with file.open("rb") as opened:
            raw = opened.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise CheckpointError(f"{file} is larger than {MAX_BYTES:,} bytes. Keep only its later lines.")
        lines = raw.decode("utf-8-sig").splitlines()
    except OSError as error:
        raise CheckpointError(f"{file} can't be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise CheckpointError(f"{file} must be saved as UTF-8 text.") from None
    found, adapter = [], TypeAdapter(Checkpoint)
    for number, line in enumerate(lines, 1):
        try:
            found += [adapter.validate_json(line.strip())] if line.strip() else []
        except ValidationError:
            raise CheckpointError(f"Line {number} of {file} is not what `asktrail audit checkpoint` prints.") from None
    if not found:
        raise CheckpointError(f"{file} holds no checkpoint. `asktrail audit checkpoint` prints one.")
    return found
