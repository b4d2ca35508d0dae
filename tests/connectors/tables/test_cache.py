import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import duckdb
import pyarrow as pa
import pytest

from config.settings import FilesSettings, TableSettings
from connectors.deadline import Deadline
from connectors.outcomes import Outcome
from connectors.sources.files.listing import list_files
from connectors.sources.files.tables import TableFiles
from connectors.tables.naming import may_hold, name_apart
from connectors.tables.stored.cache import TableCache

TEXT = "Month,Town,Cost\n2025-01,Alby,$1.50\n2025-02,Bree,\n2025-03,Bree,$20\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files/Crop Costs.csv").write_text(TEXT)
    return tmp_path / "files"


def load(folder, settings=None, seconds=60):
    source = TableFiles(list_files(folder, folder), FilesSettings(type="files", path="."))
    return TableCache(folder.parent / "cache").load("farm", source, settings or {}, Deadline(seconds))


def test_a_table_is_described_as_duckdb_sees_it(folder):
    [table], gaps = load(folder)
    month, town, cost = table.columns
    assert (table.name, table.source, table.file, table.rows, gaps) == ("crop_costs", "farm", "Crop Costs.csv", 3, [])
    assert (month.grain, month.low, month.high) == ("month", "2025-01-01", "2025-03-01")
    assert (town.values, town.distinct) == (("Bree", "Alby"), 2)
    assert (cost.header, cost.blanks, cost.currency, cost.low, cost.high) == ("Cost", 1, "$", "1.50", "20.00")
    seen = duckdb.connect().from_arrow(pa.ipc.open_file(table.data).read_all())
    assert [*map(str, seen.types)] == [column.type for column in table.columns]


def test_an_unreadable_file_is_a_gap_and_the_rest_load(folder):
    (folder / "Broken.xlsx").write_text("not a workbook")
    [_], [gap] = load(folder)
    assert (gap.source, gap.item, gap.outcome) == ("farm", "Broken.xlsx", Outcome.MALFORMED)


def test_changes_reload_and_old_files_go_once_no_run_can_need_them(folder):
    [first], _ = load(folder)
    (folder / "Crop Costs.csv").write_text(TEXT + "2025-04,Cray,$3\n")
    [second], _ = load(folder)
    assert (second.rows, first.data.exists()) == (4, True)
    for path in first.data.parent.iterdir():
        os.utime(path, (0, path.stat().st_mtime - 3600))
    [third], _ = load(folder, {"crop_costs": TableSettings(range="A1:C3")})
    assert (third.rows, len(list(third.data.parent.glob("*.arrow")))) == (2, 1)


def test_a_hit_needs_no_time_and_a_miss_minds_the_deadline(folder):
    assert load(folder, seconds=0)[1][0].outcome is Outcome.TIMEOUT
    [table], _ = load(folder)
    assert load(folder, seconds=0)[0][0].columns == table.columns


def test_a_damaged_entry_is_rebuilt(folder):
    [table], _ = load(folder)
    table.data.write_bytes(b"")
    assert pa.ipc.open_file(load(folder)[0][0].data).read_all().num_rows == 3


def test_a_hit_imports_no_reader(folder):
    load(folder)
    TableCache(folder.parent / "cache").store("items", "s", {"n": "BIGINT"}, [(1,)])
    script = """
import sys
from pathlib import Path
from config.settings import FilesSettings
from connectors.deadline import Deadline
from connectors.sources.files.listing import list_files
from connectors.tables.stored.cache import TableCache
from connectors.sources.files.tables import TableFiles
folder = Path(sys.argv[1])
cache = TableCache(folder.parent / "cache")
source = TableFiles(list_files(folder, folder), FilesSettings(type="files", path="."))
[table], _ = cache.load("farm", source, {}, Deadline(9))
cache.store("items", "s", {"n": "BIGINT"}, [(1,)])
assert not {"pyarrow", "duckdb", "python_calamine"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, folder], check=True)


def test_loads_at_once_agree(folder):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(load, [folder] * 8))
    assert {pa.ipc.open_file(tables[0].data).read_all().num_rows for tables, _ in results} == {3}


def test_typed_rows_are_stored_by_content(tmp_path):
    def store(rows):
        return TableCache(tmp_path).store("items", "s", {"due": "DATE", "done": "BOOLEAN"}, rows)

    rows = [(date(2025, 1, 9), True), (None, False)]
    assert pa.ipc.open_file(store(rows).data).read_all()["due"].to_pylist() == [date(2025, 1, 9), None]
    assert store(rows).data == store(list(rows)).data != store([]).data


def test_names_that_clash_get_a_suffix_and_their_own_settings(folder):
    for name in ("crop-costs.csv", "crop_costs_2.csv"):
        (folder / name).write_text(TEXT)
    tables, _ = load(folder, {"crop_costs_3": TableSettings(range="A1:C2")})
    assert [(table.name, table.rows) for table in tables] == [
        ("crop_costs", 3),
        ("crop_costs_3", 1),
        ("crop_costs_2", 3),
    ]
    again = name_apart([tables[0], *tables])
    assert [table.name for table in again] == ["crop_costs", "crop_costs_4", "crop_costs_3", "crop_costs_2"]
    assert "another table" in again[1].notes[-1].text


def test_which_tables_a_file_may_hold():
    assert [may_hold("Crop Costs", name) for name in ("crop_costs", "crop_costs_q1", "crop", "crop_costsx")] == [
        1,
        1,
        0,
        0,
    ]


def test_questions_asked_together_share_one_read(folder, monkeypatch):
    reads, read = [], TableFiles._read
    monkeypatch.setattr(TableFiles, "_read", lambda *given: reads.append(time.sleep(0.1)) or read(*given))
    with ThreadPoolExecutor(8) as pool:
        assert [tables[0].rows for tables, _ in pool.map(load, [folder] * 8)] == [3] * 8
    assert len(reads) == 1


@pytest.mark.parametrize("seed", range(3))
def test_tables_have_the_same_names_in_whatever_order_their_files_are_read(folder, seed):
    two_tables = f"{TEXT}\n\nPlot,Yield,Seed\nA,1,2\nB,3,5\n"
    for name in ("a/crop.csv", "b/crop.csv", "b/crop 2.csv", "c/Crop.csv", "crop 3 x.csv", "crop.csv"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(two_tables)
    source = TableFiles(list_files(folder, folder), FilesSettings(type="files", path="."))
    workbooks = TableCache(folder.parent / "shuffled").workbooks("farm", source, {}, Deadline(60))
    for place in random.Random(seed).sample(range(7), 3):
        workbooks.load([place], Deadline(60))
    workbooks.load(range(7), Deadline(60))
    named = [(it.file, it.name) for it in workbooks.loaded()[0]]
    assert named == [(it.file, it.name) for it in load(folder)[0]]
    assert len({name for _, name in named}) == 13
