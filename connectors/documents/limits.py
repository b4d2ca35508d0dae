"""How large a document may be."""

from connectors.outcomes import Outcome, SourceError

MAX_BYTES = 200_000_000  # most of a large file is pictures
MAX_MARKUP_BYTES = 30_000_000  # a text file, or the XML inside an Office file: parsed, it takes many times this
MAX_PAGES = 5_000
MAX_PIXELS = 80_000_000  # of a picture file; an A3 page at 600 dots an inch has 70 million
TOO_DEEP = "its markup is nested too deeply"


def check_pages(count: int) -> None:
    if count > MAX_PAGES:
        raise SourceError(Outcome.MALFORMED, f"it has {count:,} pages, and the limit is {MAX_PAGES:,}")
