"""What a model is told of memories. Taught names are replaced in the question already, so they need no line."""

from agent.memory.precedence import is_choice, names_rows
from agent.planners.model.outline import LINE_CHARS
from agent.run import Run

MOST_LINES, DEFAULTS_OF_TABLES = 8, 3


def taught_tables(run: Run) -> str:
    """Their names, so that the tables behind the question's taught words are among those that the model is shown."""
    return " ".join(dict.fromkeys(it.table for memory in run.memories.named for it in memory.mentions))


def taught_lines(run: Run, tables: list[str]) -> str:
    """Only those that the question calls for, so the prompt doesn't grow with the number of memories."""
    taught, near = run.catalog.taught, tables[:DEFAULTS_OF_TABLES]
    lines = [f"- {it.words}: use the metric {it.name}, which is {it.formula}" for it in taught.metrics]
    lines += [f"- {it.words}: the rows of {it.table} where {' and '.join(it.where)}" for it in taught.named_rows]
    for it in run.memories.named:
        if is_choice(it):
            lines.append(f"- {it.words}: take it as {it.meaning}")
        elif "reads" in it.body and "where" in it.body and not names_rows(it):
            lines.append(f"- {it.body['reads']}: where {' and '.join(it.body['where'])}")
    lines += [
        f"- {it.table}: query_metric adds {' and '.join(it.where)} unless you filter on that. In SQL, add it"
        for it in taught.rows
        if it.table in near
    ]
    lines += [f"- {it.table}: dated by {it.column}" for it in taught.dates if it.table in near]
    return "\n".join(["Taught", *(it[: 2 * LINE_CHARS] for it in lines[:MOST_LINES])]) if lines else ""
