"""Describes typed columns and writes them as Arrow files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from connectors.tables.cells import Array
from connectors.tables.cleaning.columns.numbers import MAX_DIGITS, unscaled
from connectors.tables.cleaning.columns.typed import Typed
from connectors.tables.model import MAX_LISTED_VALUES, Column
from connectors.tables.parallel import each_column

BATCH_ROWS = 122_880  # DuckDB scans batches in parallel
MIN_CODED_ROWS = 50_000  # below this, every query is quick anyway
MIN_ROWS_PER_CODE = 20
ARROW_TYPES = {
    "VARCHAR": pa.string(),
    "BOOLEAN": pa.bool_(),
    "INTEGER": pa.int32(),
    "BIGINT": pa.int64(),
    "DOUBLE": pa.float64(),
    "DATE": pa.date32(),
    "TIMESTAMP": pa.timestamp("us"),
}


def typed_rows(types: Mapping[str, str], rows: Sequence[Sequence[object]]) -> list[Typed]:
    return [
        Typed(name, name, pa.array([row[place] for row in rows], _arrow_type(kind)))
        for place, (name, kind) in enumerate(types.items())
    ]


def write(columns: Sequence[Typed], file: IO[bytes]) -> list[Column]:
    stored = each_column(_stored, columns, len(columns[0].values) if columns else 0)
    table = pa.table({it.name: values for it, values in stored})
    with pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table, BATCH_ROWS)
    return [it for it, _ in stored]


def _stored(column: Typed) -> tuple[Column, Array]:
    values = column.values
    if not pa.types.is_string(values.type):
        return _describe(column, _distinct(values)), values
    if _is_rising(values):
        return _describe(column, values), values
    codes = values.dictionary_encode()
    counts = pc.value_counts(codes.indices.drop_null()).field("counts")  # in the dictionary's order
    described = _describe(column, codes.dictionary.take(pc.sort_indices(pc.negate(counts))))
    if len(codes.dictionary) and _is_worth_coding(codes.dictionary, len(values)):
        return replace(described, coded=True), codes
    return described, values


def _distinct(values: Array) -> Array:
    """Decimals come back as integers, which hash several times faster."""
    if pa.types.is_decimal(values.type) and values.type.precision <= MAX_DIGITS:
        values = unscaled(values)
    return values if _is_rising(values) else values.unique().drop_null()


def _is_rising(values: Array) -> bool:
    """Keys mostly come in order, which proves them distinct without hashing."""
    return len(values) > 1 and pc.less(values[:-1], values[1:]).true_count == len(values) - 1


def _describe(column: Typed, distinct: Array) -> Column:
    """Distinct texts come commonest first."""
    values = column.values
    listed, low, high = [], None, None
    if pa.types.is_string(values.type):
        listed = distinct[:MAX_LISTED_VALUES].to_pylist()
    elif len(distinct) and not pa.types.is_boolean(values.type):
        ends = pc.min_max(values).as_py()
        low, high = (f"{end:f}" if pa.types.is_decimal(values.type) else str(end) for end in (ends["min"], ends["max"]))
    return Column(
        column.name,
        column.header,
        _duckdb_type(values.type),
        distinct=len(distinct),
        blanks=values.null_count,
        values=tuple(listed),
        low=low,
        high=high,
        percent=column.percent,
        currency=column.currency,
        unit=column.unit,
        scale=column.scale,
        names=column.names,
        cased=column.cased,
        grain="month" if column.grain == "day" and _is_monthly(distinct) else column.grain,
    )


def _is_worth_coding(texts: Array, rows: int) -> bool:
    return rows >= max(MIN_CODED_ROWS, MIN_ROWS_PER_CODE * len(texts)) and len(pc.utf8_lower(texts).unique()) == len(
        texts
    )


def _is_monthly(days: Array) -> bool:
    if not pa.types.is_date(days.type) or len(days) < 2:
        return False
    following = pc.add(days.cast(pa.int32()), pa.scalar(1, pa.int32())).cast(pa.date32())
    return any(pc.all(pc.equal(pc.day(each), 1)).as_py() for each in (days, following))


def _arrow_type(name: str) -> object:
    if name.startswith("DECIMAL("):
        return pa.decimal128(*map(int, name.removeprefix("DECIMAL(").removesuffix(")").split(",")))
    return ARROW_TYPES[name]


def _duckdb_type(kind: Array) -> str:
    if pa.types.is_decimal(kind):
        return f"DECIMAL({kind.precision},{kind.scale})"
    return next(name for name, known in ARROW_TYPES.items() if known == kind)
