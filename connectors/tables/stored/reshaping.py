"""Makes one table's columns out of others': parts stacked, or a column for each period turned into rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from connectors.tables.cells import Array
from connectors.tables.cleaning.columns.typed import Typed
from connectors.tables.model import Added, Column, Table
from connectors.tables.stored.opening import cells_of


def stacked(parts: Sequence[Table], names: Sequence[str], added: Sequence[Added]) -> list[Typed]:
    """A part that lacks a column has blanks there. Each added column has one value for each part."""
    cells = [cells_of(it, names) for it in parts]
    columns = []
    for name in names:
        held = [column for it in parts if (column := it.column(name))]
        values = [own.get(name, pa.nulls(it.rows)) for it, own in zip(parts, cells, strict=True)]
        columns.append(_described(held, _end_to_end(values)))
    places = pa.concat_arrays([pa.repeat(n, it.rows) for n, it in enumerate(parts)])
    return [*columns, *(Typed(it.name, it.name, pa.array(it.values).take(places), grain=it.grain) for it in added)]


def unpivoted(
    table: Table, kept: Sequence[str], measures: Mapping[str, Sequence[str | None]], added: Sequence[Added]
) -> list[Typed]:
    """A row for each row and period. Each measure lists its column for each period, and each added column its value."""
    cells = cells_of(table, [it.name for it in table.columns])
    periods = len(next(iter(measures.values())))
    amounts = []
    for name, sources in measures.items():
        values = _end_to_end([cells[it] if it else pa.nulls(table.rows) for it in sources])
        held = [it for it in table.columns if it.name in sources]
        amounts.append(replace(_described(held, values), name=name, header=name, names=()))
    is_filled = pa.repeat(False, periods * table.rows)
    for it in amounts:
        is_filled = pc.or_(is_filled, it.values.is_valid())
    places = pc.indices_nonzero(is_filled).cast(pa.int64())
    period = pc.divide(places, table.rows)
    row = pc.subtract(places, pc.multiply(period, table.rows))
    return [
        *(Typed.like(it, cells[it.name].take(row)) for it in table.columns if it.name in kept),
        *(Typed(it.name, it.name, _period_values(it, period, row, cells), grain=it.grain) for it in added),
        *(replace(it, values=it.values.take(places)) for it in amounts),
    ]


def common_rows(tables: Sequence[Table], names: Sequence[str]) -> list[list[int]]:
    """[first, second, count]: how many of the first table's rows are next met, in these columns, in the second.

    A row that leaves the first of the columns blank tells nothing, as an order's later lines do.
    """
    *columns, places = stacked(tables, names, [Added("place", range(len(tables)))])
    texts = (it.values.cast(pa.string()).fill_null("") for it in columns)
    codes = pc.binary_join_element_wise(*texts, "\x1f").dictionary_encode().indices
    telling = pa.table({"row": codes, "place": places.values}).filter(columns[0].values.is_valid())
    counted = telling.group_by(["row", "place"]).aggregate([([], "count_all")])
    row, place, count = (
        counted.sort_by([("row", "ascending"), ("place", "ascending")]).select(["row", "place", "count_all"]).columns
    )
    pairs = pa.table({"first": place[:-1], "second": place[1:], "count": pc.min_element_wise(count[:-1], count[1:])})
    found = pairs.filter(pc.equal(row[:-1], row[1:])).group_by(["first", "second"]).aggregate([("count", "sum")])
    return sorted([it["first"], it["second"], it["count_sum"]] for it in found.to_pylist())


def sums(table: Table, names: Sequence[str]) -> list[float]:
    cells, numbers = cells_of(table, names), {it.name for it in table.columns if it.is_number}
    return [float((it in numbers and pc.sum(cells[it].cast(pa.float64(), safe=False)).as_py()) or 0) for it in names]


def overlap(many: Table, pointing: Sequence[str], one: Table, key: Sequence[str]) -> list[int]:
    """How many different values point, how many of those the key holds, and how many rows it doesn't hold."""
    ours, theirs = cells_of(many, pointing), cells_of(one, key)
    values, keys = (_as_keys([cells[it] for it in names]) for cells, names in ((ours, pointing), (theirs, key)))
    counts = pc.value_counts(values.drop_null())
    is_held = pc.is_in(counts.field("values"), keys)
    return [len(counts), is_held.true_count, pc.sum(counts.field("counts").filter(pc.invert(is_held))).as_py() or 0]


def _period_values(added: Added, period: Array, row: Array, cells: Mapping[str, Array]) -> Array:
    values = pa.array(added.values).take(period)
    if not added.year_from:
        return values
    years = pc.add(cells[added.year_from].take(row).cast(pa.int64()), added.year_offset)
    written = pc.binary_join_element_wise(years.cast(pa.string()), values.cast(pa.string()), "1", "-")
    return pc.strptime(written, "%Y-%m-%d", "s").cast(pa.date32())


def _as_keys(columns: Sequence[Array]) -> Array:
    return pc.utf8_lower(pc.binary_join_element_wise(*(it.cast(pa.string()) for it in columns), "\x1f"))


def _described(held: Sequence[Column], values: Array) -> Typed:
    """As the first of its sources that has values. A unit or a grain holds only if they all have it."""
    held = [it for it in held if it.distinct] or held
    typed = replace(Typed.like(held[0], values), cased=any(it.cased for it in held))
    if len({(it.percent, it.scale) for it in held}) > 1 or len({it.currency for it in held} - {""}) > 1:
        typed = replace(typed, percent=False, currency="", unit="", scale=1)
    return typed if len({it.grain for it in held}) == 1 else replace(typed, grain="day")


def _end_to_end(arrays: Sequence[Array]) -> Array:
    """In the narrowest type that loses nothing, which is text if they disagree."""
    kinds = {it.type for it in arrays if it.null_count < len(it)} or {pa.string()}
    if len(kinds) == 1:
        kind = kinds.pop()
    elif all(map(pa.types.is_temporal, kinds)):
        kind = pa.timestamp("us")
    elif all(pa.types.is_integer(it) or pa.types.is_decimal(it) for it in kinds):
        kind = pa.decimal128(38, max(getattr(it, "scale", 0) for it in kinds))
    elif all(pa.types.is_integer(it) or pa.types.is_decimal(it) or pa.types.is_floating(it) for it in kinds):
        kind = pa.float64()
    else:
        kind = pa.string()
    return pa.concat_arrays([pa.nulls(len(it), kind) if it.null_count == len(it) else it.cast(kind) for it in arrays])
