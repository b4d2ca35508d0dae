"""Plain text in the forms that Jira takes, so that none of it becomes a mention, a picture, a macro or a style."""

import re
from typing import Any

_ADDRESS = re.compile(r"https?://[A-Za-z0-9.:/-]+")
_WIKI_SIGNS = re.compile(
    r"[\\{}\[\]|!*_^~+#&<>]|\?(?=\?)|(?<!\w)-|-(?!\w)"  # a hyphen inside a word or a date strikes nothing out
    r"|\((?=[^\s\d()]{1,7}\))|[:;](?=[()PpD])|(?<=\bh[1-6])\.|(?<=\bbq)\."  # emoticons, headings and quotations
)


def as_document(text: str) -> dict[str, Any]:
    """For Cloud. A line that is one bare address is a link to that very address."""

    def paragraph(line: str) -> dict[str, Any]:
        link = {"marks": [{"type": "link", "attrs": {"href": line}}]} if _ADDRESS.fullmatch(line) else {}
        return {"type": "paragraph", "content": [{"type": "text", "text": line} | link]}

    return {"type": "doc", "version": 1, "content": [paragraph(it) for it in text.splitlines() if it.strip()]}


def as_wiki(text: str) -> str:
    """For Data Center. A backslash can't escape itself there, so signs are written as character references."""
    return _WIKI_SIGNS.sub(lambda sign: f"&#{ord(sign[0])};", text)
