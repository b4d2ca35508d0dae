from datetime import UTC, date, datetime

import pyarrow as pa
import pytest

from connectors.deadline import Deadline
from connectors.sandbox.runner import Sandbox
from connectors.tables.model import Table


@pytest.fixture(scope="session")
def make_table(tmp_path_factory):
    def make(name, /, **columns):
        data, file = pa.table(columns), tmp_path_factory.mktemp("tables") / "data.arrow"
        with pa.ipc.new_file(file, data.schema) as writer:
            writer.write(data)
        return Table(name, "source", f"{name}.csv", None, data.num_rows, (), (), file, datetime.now(UTC))

    return make


@pytest.fixture(scope="session")
def tables(make_table):
    days = [date(2030, 1, 5), date(2030, 1, 9), date(2030, 2, 1)]
    return [
        make_table("birds", kind=["Wren", "Robin", "Wren"], seen=[2, 5, 4], day=days),
        make_table("colours", kind=["WREN", "robin"], colour=["brown", "red"]),
        make_table("鳥類", 名稱=["麻雀"]),
    ]


@pytest.fixture(scope="session")
def shared_sandbox():
    sandbox = Sandbox()
    yield sandbox
    sandbox.close()


@pytest.fixture
def sandbox():
    sandbox = Sandbox()
    yield sandbox
    sandbox.close()


@pytest.fixture(scope="session")
def query(shared_sandbox, tables):
    return lambda sql, tables=tables, max_rows=100, **options: shared_sandbox.query(
        sql, tables, Deadline(60), max_rows, **options
    )
