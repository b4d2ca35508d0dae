"""A line's sentences, in English or Chinese."""

import re

_END = re.compile(r"(?<=[。！？；])|(?<=[.!?;])\s+")


def sentences(line: str) -> list[str]:
    return [part for part in _END.split(line) if part.strip()]
