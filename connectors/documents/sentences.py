"""A line's sentences, in English or Chinese."""

import re

_END = re.compile(r"(?<=[。！？；])|(?<=[.!?;])(?<!\be\.g\.)(?<!\bi\.e\.)\s+")
# A clause's or an item's own number, with its full stop.
_LABEL = re.compile(r"\s*(?:(?:article|art\.|clause|section|rule|§) ?)?(?:[\d.]{1,12}|[a-z]|[ivx]{1,6})\.\s+", re.I)


def sentences(line: str) -> list[str]:
    label = found[0] if (found := _LABEL.match(line)) else ""
    first, *rest = _END.split(line[len(label) :])
    return [part for part in (label + first, *rest) if part.strip()]
