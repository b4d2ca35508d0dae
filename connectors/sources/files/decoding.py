"""Bytes as text, for every file reader."""

import codecs
import unicodedata
from contextlib import suppress

from connectors.outcomes import Outcome, SourceError

USUAL_ENCODINGS = ["cp1252", "cp950", "gb18030"]  # what Windows saves in western, Taiwanese and mainland locales
SETTLE = "set the source's `encoding`"


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and a doubt if its encoding was a guess. SETTLE is the advice that goes with it."""
    text, guess = decode_or_guess(data, encoding)
    return text, guess and f"not UTF-8, so read as {guess}, a guess"


def decode_or_guess(data: bytes, encoding: str | None, declared: str | None = None) -> tuple[str, str]:
    """The text, and its encoding if that was a guess. `declared` is what the file says of itself, rightly or not."""
    # A source's setting is for its legacy files, and must not garble one that is plainly Unicode.
    unicode = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    if (text := _text(data, unicode)) is not None:
        return text, ""
    if declared and not encoding and (text := _text(data, declared)) is not None:
        return text, ""
    name = encoding or _guess(data)
    if not name or (text := _text(data, name)) is None:
        raise SourceError(Outcome.MALFORMED, f"it is not text in {encoding or 'a usual encoding'}; {SETTLE}")
    return text, "" if encoding else name


def _text(data: bytes, name: str) -> str | None:
    with suppress(UnicodeError, LookupError):
        # What people call Big5 is Microsoft's superset of it.
        text = data.decode("cp950" if codecs.lookup(name).name == "big5" else name).rstrip("\0")
        kept = text.replace("\0", "")
        if len(kept) >= 0.95 * len(text):  # more zeros are the mark of a binary file, or of unmarked UTF-16
            return unicodedata.normalize("NFC", kept)
    return None


def _guess(data: bytes) -> str | None:
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=USUAL_ENCODINGS, threshold=1).best()
    return best.encoding if best else None
