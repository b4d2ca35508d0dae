"""Opens a loaded table's file in this process."""

import os
from collections.abc import Iterable

import pyarrow as pa

from connectors.tables.cells import Array
from connectors.tables.model import Table


def cells_of(table: Table, names: Iterable[str]) -> dict[str, Array]:
    """Those of the named columns that it has. Codes are spelled out, since they carry the texts of every row."""
    whole = pa.ipc.open_file(pa.memory_map(os.fsencode(table.data))).read_all()
    cells = {it: whole[it].combine_chunks() for it in names if it in whole.column_names}
    return {name: it.dictionary_decode() if pa.types.is_dictionary(it.type) else it for name, it in cells.items()}
