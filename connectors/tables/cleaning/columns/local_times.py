"""Moves a column's times from the zones that they were taken in to the workspace's."""

from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from connectors.tables.cells import Array
from connectors.tables.cleaning.columns import zones
from connectors.tables.cleaning.columns.dates import Dates
from connectors.tables.cleaning.columns.typed import Typed

UNSET = "UTC"  # the workspace's timezone when it names none


@dataclass(frozen=True)
class Clock:
    """What is known of a column's zone, apart from its cells."""

    home: str
    said: str = ""  # in its header or title
    chosen: str = ""  # in the settings
    drops_midnight: bool = False  # a workbook gives midnight as a bare date


def move_home(column: Typed, dates: Dates, clock: Clock) -> None:
    written = [zone for zone in dates.zones.dictionary.to_pylist() if zone]
    if not written and not (pa.types.is_timestamp(column.values.type) and (clock.said or clock.chosen)):
        return
    moments, labels = column.values.cast(pa.timestamp("us")), dates.zones.dictionary_decode()
    found = {zone: zones.of_cell(zone, written, clock.home) for zone in written}
    is_bare = pc.equal(labels, "")
    timed = pc.not_equal(dates.times.dictionary_decode(), "")
    if not (clock.drops_midnight and timed.true_count > timed.false_count):
        labels = pc.if_else(timed, labels, None)
    if (clock.said or clock.chosen) and pc.and_(is_bare, timed).true_count:
        found[""] = clock.chosen or zones.of_column(clock.said, clock.home)
    if clock.chosen:
        overruled = _is_one_zone(moments, labels, {zone: found[zone] for zone in written})
        found = {label: clock.chosen if overruled else zone or clock.chosen for label, zone in found.items()}
    elif clock.home == UNSET and _is_one_zone(moments, labels, found):
        if set(found.values()) != {zones.UTC}:
            column.note("times_as_written")
        return
    if unknown := [label or clock.said for label, zone in found.items() if not zone]:
        column.note("zone_open", zones=unknown)
    column.values = _moved(moments, labels, found, clock.home)
    if not column.values.equals(moments):
        origins = dict.fromkeys(clock.chosen or label or clock.said for label, zone in found.items() if zone)
        column.note("times_moved", zones=list(origins)[:4], home=clock.home)


def _is_one_zone(moments: Array, labels: Array, found: Mapping[str, str | None]) -> bool:
    """Whether one place's clocks showed all these times."""
    offsets = {zone or label for label, zone in found.items()}
    return len(offsets) < 2 or any(
        _moved(moments, labels, found, place).equals(moments) for place in zones.with_summer_time(offsets)
    )


def _moved(moments: Array, labels: Array, found: Mapping[str, str | None], to: str) -> Array:
    moved = moments
    for zone in set(filter(None, found.values())) - {to}:
        here = pc.is_in(labels, pa.array([label for label in found if found[label] == zone]))
        placed = pc.assume_timezone(moments.filter(here), zone, ambiguous="earliest", nonexistent="latest")
        moved = pc.replace_with_mask(moved, here, pc.local_timestamp(placed.cast(pa.timestamp("us", to))))
    return moved
