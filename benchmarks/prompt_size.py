"""The first request to the model with 200 tables, beside that with 5. Needs the `bench` extra.

    python -m benchmarks.prompt_size

Four questions need one table, and point to it by a metric, a column, a value or its description. Each ratio is that of
the largest of their requests, tool definitions included.
"""

import tempfile
from pathlib import Path

from asktrail.request import Request
from asktrail.workspace import Workspace
from benchmarks.measure import report
from benchmarks.scripted import TOKENIZER, scripted_model, tokens_in
from tests.agent.catalogs import NEEDED, QUESTIONS, catalog
from tests.fakes.model import FakeModel
from tests.workspaces import TODAY

SHAPES = [(8, 1), (120, 1), (8, 20), (120, 20)]  # columns of the tables that are shown, and metrics of every table
MOST_TOKENS = 4_000


def largest_request(model: FakeModel, tables: int, columns: int, metrics: int) -> tuple[int, int]:
    """Its tokens, and for how many of the questions the needed table was described."""
    model.requests.clear()
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(catalog(Path(folder), tables, columns, metrics))
        for question in QUESTIONS.values():
            model.script = ["I can not tell."]
            workspace.ask(Request(question, "benchmark", today=TODAY))
        workspace.close()
    assert len(model.bodies) == len(QUESTIONS)
    offered = sum(f"Table {NEEDED}:" in body["messages"][-1]["content"] for body in model.bodies)
    return max(map(tokens_in, model.bodies)), offered


def main() -> None:
    print(f"Tokens are those of {TOKENIZER}.")
    largest = offered = 0
    with scripted_model() as model:
        for columns, metrics in SHAPES:
            (few, _), (many, found) = (largest_request(model, tables, columns, metrics) for tables in (5, 200))
            report(f"Prompt, 200 tables beside 5: {columns} columns, {metrics} metrics", many, few, 1.5, "tokens")
            largest, offered = max(largest, many), offered + found
    report("The largest of those, beside the limit", largest, MOST_TOKENS, 1, "tokens")
    print(f"The needed table was offered for {offered} of {len(SHAPES) * len(QUESTIONS)} questions.")


if __name__ == "__main__":
    main()
