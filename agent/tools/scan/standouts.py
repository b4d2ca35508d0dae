"""Of all that was judged, the few that matter."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from agent.query.kinds import ADDITIVE
from agent.tools.scan.series import Judged

FALSE_ALARMS = 0.02  # the share of scans of quiet data that may report something
MOST_OF_IT = 0.6


def standouts(judged: Sequence[Judged]) -> list[Judged]:
    """The surest first. Totals share half of the allowance for false alarms, and the many segments the rest."""
    counts = Counter(it.divider is None for it in judged)
    alike: dict[object, list[Judged]] = defaultdict(list)
    totals = {(it.table, it.heading.name, it.period): it for it in judged if not it.divider}
    for it in sorted(judged, key=lambda it: it.surprise.chance):
        if it.surprise.chance * counts[it.divider is None] * len(counts) < FALSE_ALARMS:
            alike[it.table, it.heading.name, it.period, it.gap > 0].append(it)
    found = (
        it
        for group in alike.values()
        for it in _told_once(group, totals.get((group[0].table, group[0].heading.name, group[0].period)))
    )
    return sorted(found, key=lambda it: it.surprise.chance)


def _told_once(group: list[Judged], total: Judged | None) -> Iterator[Judged]:
    """One event shows in its total and in every column's segments. It is told where it is most marked."""
    segments = [it for it in group if it.divider]
    if not segments:
        yield from group
        return
    lead = max(segments, key=_markedness)
    if total and any(it is total for it in group) and not _accounts_for(lead, total):
        yield total
    else:
        yield from (it for it in segments if it.divider == lead.divider)


def _markedness(it: Judged) -> float:
    """Large both in itself and for its size."""
    return it.gap**2 / (abs(it.value) + abs(it.surprise.expected))


def _accounts_for(segment: Judged, total: Judged) -> bool:
    """Whether the rest hardly moved beside it."""
    own, whole = segment.surprise.expected, total.surprise.expected
    if segment.heading.kind not in ADDITIVE:
        return abs(segment.gap * whole) > 1.5 * abs(total.gap * own)
    rest = (total.gap - segment.gap) / total.gap
    return rest < 1 - MOST_OF_IT and rest * abs(total.gap * own) < abs(segment.gap * (whole - own)) / 4
