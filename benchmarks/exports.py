"""The CPU time of the largest export, beside that of writing the same rows with the csv module alone."""

import csv
import io
import random
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from asktrail.exports.export import export
from asktrail.exports.sheet import MAX_ROWS
from asktrail.logs import configure_logs
from asktrail.request import Request
from asktrail.workspace import Workspace
from config.access import identify


def main() -> None:
    configure_logs()
    chance, text = random.Random(1), io.StringIO()
    rows = [
        (
            f"{n:07}",
            date(2025, 1, 1) + timedelta(n % 500),
            f"Customer {n % 5_000}",
            f"R{n % 7}",
            chance.randrange(9_000),
        )
        for n in range(MAX_ROWS)
    ]
    began = time.process_time()
    csv.writer(text).writerows([("order_id", "date", "customer", "region", "amount"), *rows])
    print(f"csv module alone: {time.process_time() - began:.1f} s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data").mkdir()
        (folder / "data/orders.csv").write_text(text.getvalue(), newline="")
        (folder / "asktrail.yaml").write_text("sources: {data: {type: files, path: data}}")
        workspace = Workspace(folder)
        run_id = workspace.ask(Request("list orders", "cli", use_model=False)).run_id
        for format in ("csv", "xlsx"):
            began = time.process_time()
            made = export(workspace, run_id, identify(workspace.settings, None), format, via="cli")
            print(
                f"{format}: {made.rows:,} rows in {time.process_time() - began:.1f} s, without the sandbox's own time"
            )
        workspace.close()


if __name__ == "__main__":
    main()
