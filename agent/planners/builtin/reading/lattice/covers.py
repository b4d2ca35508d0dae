"""Lists the ways to cover a clause with units."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from agent.planners.builtin.reading.lattice.units import Unit

EACH = 0.4  # added for each unit, so that the longer phrase wins
Cover = tuple[Unit, ...]


def covers(units: list[Unit], size: int) -> Iterator[tuple[float, Cover]]:
    """Of a clause of that many pieces, each with its cost and the cheapest first."""
    starting: dict[int, list[Unit]] = defaultdict(list)
    for unit in units:
        starting[unit.first].append(unit)
    rest = [0.0] * (size + 1)  # the least that it can cost from each place to the end
    for at in reversed(range(size)):
        rest[at] = EACH + min(it.cost + rest[it.after] for it in starting[at])
    turn = count(0, -1)  # of equal ones the latest, so that a cover is finished before another is begun
    waiting: list[tuple[float, int, float, Cover]] = [(rest[0], 0, 0, ())]
    while waiting:
        _, _, cost, taken = heapq.heappop(waiting)
        if (at := taken[-1].after if taken else 0) == size:
            yield cost, taken
        for it in starting[at]:
            so_far = cost + it.cost + EACH
            heapq.heappush(waiting, (round(so_far + rest[it.after], 6), next(turn), so_far, (*taken, it)))
