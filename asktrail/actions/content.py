"""The limits on what is written, and the tidying that makes what an approver sees all that there is."""

import unicodedata
import uuid

from asktrail.actions.wording import Refusal

MAX_TITLE_CHARS, MAX_TEXT_CHARS = 250, 3_000
_UNSEEN = ("Cc", "Cf", "Cs")  # controls, changes of direction, and letters that take no space


def checked_title(title: str) -> str:
    title = " ".join(_visible(title).split())
    if not 0 < len(title.encode("utf-16-le")) // 2 <= MAX_TITLE_CHARS:  # as Jira counts
        raise Refusal("bad_title", MAX_TITLE_CHARS)
    return title


def checked_text(text: str, *, is_comment: bool) -> str:
    text = _visible(text).strip()
    if len(text) > MAX_TEXT_CHARS:
        raise Refusal("long_text", f"{MAX_TEXT_CHARS:,}")
    if is_comment and not text:
        raise Refusal("empty_comment")
    return text


def new_marker() -> str:
    return f"asktrail{uuid.uuid4().hex[:16]}"


def _visible(text: str) -> str:
    lines = text.replace("\t", " ").splitlines()
    return "\n".join("".join(it for it in line if unicodedata.category(it) not in _UNSEEN).rstrip() for line in lines)
