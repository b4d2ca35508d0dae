"""Puts an issue's sprints in order, so that the last is the one that it is in, or ended in."""

import re
from collections.abc import Iterable
from typing import Any

# Data Center gives a Java object as text. A name may hold commas, so it ends where the next attribute starts.
_ATTRIBUTE = re.compile(r"[\[,](state|name|completeDate)=(.*?)(?=,[a-zA-Z]+=|\]$)", re.DOTALL)
_STAGES = {"active": 1, "future": 2}  # an issue is in at most one sprint that isn't closed


def by_name(names: Iterable[str]) -> tuple[str, ...]:
    """An export has no dates, and its columns may be in any order. Names that differ in one number follow that."""
    given = tuple(dict.fromkeys(names))
    pieces = {name: re.split(r"([0-9]{1,9})", name) for name in given}
    if len({len(it) for it in pieces.values()}) == 1:
        differing = [n for n, column in enumerate(zip(*pieces.values(), strict=True)) if len(set(column)) > 1]
        if len(differing) == 1 and differing[0] % 2:
            return tuple(sorted(given, key=lambda name: int(pieces[name][differing[0]])))
    return given


def from_reply(value: Any) -> tuple[str, ...]:
    sprints = [sprint for it in (value if isinstance(value, list) else [value]) if (sprint := _attributes(it))]
    sprints.sort(key=lambda it: (_STAGES.get(it.get("state", "").lower(), 0), it.get("completeDate", "")))
    return tuple(dict.fromkeys(it["name"].strip() for it in sprints if it.get("name")))


def _attributes(sprint: Any) -> dict[str, str]:
    if isinstance(sprint, str):
        # The goal, which comes after these, may hold anything.
        return dict(reversed(_ATTRIBUTE.findall(sprint))) or {"name": sprint}
    return {name: str(it) for name, it in sprint.items() if it} if isinstance(sprint, dict) else {}
