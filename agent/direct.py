"""Single lookups with no planner, under the same access rules and on the same trail."""

from collections.abc import Callable
from dataclasses import replace

from agent.answer.gaps import gaps_of
from agent.catalog.catalog import WORK_ITEMS
from agent.loop import record_call, record_result
from agent.results import Call, Result, Rows, Step
from agent.run import Run
from agent.tools.documents import search
from agent.tools.tables import no_tables, select
from agent.tools.toolbox import execute, validate
from connectors.deadline import Deadline
from connectors.outcomes import Outcome
from connectors.tables.model import Table

MAX_ROWS = 10_000


def list_tables(run: Run) -> tuple[list[Table], Result]:
    def load() -> Result:
        run.await_sources()
        sources = {source for table in run.catalog.tables.values() for source in run.sources.behind(table)}
        rows = [[table.name, table.rows] for table in run.catalog.tables.values()]
        listed = Rows(("table", "rows"), rows, len(rows), "")
        return Result(Outcome.OK, listed, gaps=run.catalog.gaps, reached=tuple(sorted(sources)))

    result = _step(run, Call("list_tables", {}), load)
    return list(run.catalog.tables.values()), result


def run_sql(run: Run, sql: str) -> Result:
    def query() -> Result:
        run.await_sources(projects=WORK_ITEMS in sql.lower())
        if not run.catalog.tables and (failed := no_tables(run, sql)).gaps:
            return failed
        # Loading may take long, but the query itself has the usual time limit.
        return select(replace(run, deadline=Deadline(run.settings.limits.seconds)), sql, MAX_ROWS)

    return _step(run, Call("query_tables", {"sql": sql}), query)


def run_search(run: Run, query: str, hits: int) -> Result:
    return _step(run, Call("search_documents", {"query": query, "k": hits}), lambda: search(run, query, hits))


def find_project(run: Run, name: str) -> Result:
    return run_call(run, Call("get_project_status", {"name": name}))


def run_call(run: Run, call: Call) -> Result:
    return _step(run, call, lambda: execute(validate(call), run))


def finish(run: Run) -> None:
    found = [step.result.outcome is Outcome.OK for step in run.steps]
    status = "unanswered" if not any(found) else "answered" if all(found) else "partial"
    missing = [step.result.missing for step in run.steps if step.result.missing]
    gaps = [gap.as_json() for gap in gaps_of(run.steps, missing, run.sources)]
    run.record("run_stopped", {"status": status, "stop_reason": "final_answer", "gaps": gaps})


def _step(run: Run, call: Call, work: Callable[[], Result]) -> Result:
    step = Step(len(run.steps) + 1, 0, call, Result(Outcome.TIMEOUT))
    record_call(step, run)
    record_result(replace(step, result=work()), run)
    return run.steps[-1].result
