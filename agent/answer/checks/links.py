"""Takes links and mentions out of text that a source or a model wrote. Only code may add those."""

import re

_LABELLED = re.compile(r"!?\[([^\[\]\n]*)\]\([^()\s]*[./:][^()\n]*\)|<[a-z]+:[^<>|\n]*\|([^<>\n]*)>", re.IGNORECASE)
_ADDRESS = re.compile(
    r"<?(?:\b[a-z][a-z0-9+]{1,15}://|\b(?:mailto|tel|data|javascript):(?=\S)|\bwww\.)[!-;=?-~]*[\w/=#]>?"
    r"|(?<![\w@./-])(?:[a-z0-9-]+\.)+(?:[a-z]{2,}[/?][\w/?=&%#~+.-]*\w|(?:com|net|org|io|co|ai|app|dev|ly|example)\b)"
    r"|<[!@#][^<>\n]*>|(?<![\w.])@(?:channel|here|everyone)\b",
    re.IGNORECASE | re.ASCII,
)


def without_links(text: str) -> str:
    return _ADDRESS.sub("[…]", _LABELLED.sub(lambda it: it[1] or it[2] or "", text))
