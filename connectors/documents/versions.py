"""Which documents are versions of each other, and which of them applies."""

from collections.abc import Iterable
from datetime import date

from connectors.documents.model import Document
from connectors.text import stems


def is_version_of(one: Document, other: Document) -> bool:
    words = [{word for word in stems(it.title) if not any(map(str.isdigit, word))} for it in (one, other)]
    return len(words[0] & words[1]) >= 0.6 * max(map(len, words)) > 0


def in_force_instead(document: Document, others: Iterable[Document], today: date) -> Document | None:
    """The latest of its versions that has taken effect, if that is another one."""
    versions = [it for it in others if it.date and it.date <= today and is_version_of(it, document)]
    latest = max(versions, key=lambda it: it.date or date.min, default=None)
    return latest if latest and document.date and latest.date != document.date else None
