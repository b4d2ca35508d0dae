"""Pairs the rows of a result with those that the same lookup gave before. A row follows its label, not its place."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from agent.language.figures import is_number

Row = Sequence[Any]
HALF_A_CENT = 0.005


@dataclass(frozen=True)
class Pair:
    """A row's place then and now. An old row is `unclear` if none equals it and several share its label."""

    state: Literal["same", "changed", "new", "gone", "unclear"]
    old: int | None = None
    new: int | None = None
    changed: tuple[int, ...] = ()  # columns


def key_of(rows: Sequence[Sequence[Row]], labels: int | None, codes: Collection[int] = ()) -> list[int]:
    """The columns that name a row in each of these results. Unless `labels` says how many lead, they are those that
    hold no figures, or else as few of the first as tell the rows apart. `codes` hold numbers that are no figures."""
    if labels is not None:
        return list(range(labels))
    columns = list(range(max((len(row) for each in rows for row in each), default=0)))
    names = [n for n in columns if n in codes or not any(is_number(row[n]) for each in rows for row in each)]
    tried = (names, *(columns[:n] for n in columns[1:]), [])
    return next((key for key in tried if key != columns and all(is_key(key, each) for each in rows)), names)


def is_key(key: Sequence[int], rows: Sequence[Row]) -> bool:
    return len({_label(row, key) for row in rows}) == len(rows)


def paired(old: Sequence[Row], new: Sequence[Row], key: Sequence[int]) -> list[Pair]:
    """Each row is in one pair: the new ones in order, and then the old ones that are left."""
    then, now = (Counter(_label(row, key) for row in rows) for rows in (old, new))

    def identity(row: Row) -> Hashable:
        label = _label(row, key)
        return label if then[label] == now[label] == 1 else (label, _label(row, range(len(row))))

    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for n, row in enumerate(old):
        waiting[identity(row)].append(n)
    pairs = []
    for n, row in enumerate(new):
        if alike := waiting[identity(row)]:
            was = alike.popleft()
            changed = tuple(at for at, cell in enumerate(row) if not _is_same(old[was][at], cell))
            pairs.append(Pair("changed" if changed else "same", was, n, changed))
        else:
            pairs.append(Pair("new", new=n))
    left = sorted(n for places in waiting.values() for n in places)
    return pairs + [Pair("unclear" if now[_label(old[n], key)] else "gone", n) for n in left]


def _label(row: Row, key: Sequence[int]) -> Hashable:
    return tuple(repr(row[n]) if isinstance(row[n], list | dict) else row[n] for n in key)


def _is_same(old: Any, new: Any) -> bool:
    """A sum of floats can differ in its last digits with the order of the rows."""
    is_close = isinstance(old, float) and isinstance(new, float) and abs(old - new) < min(abs(old) * 1e-13, HALF_A_CENT)
    return is_close or bool(old == new)
