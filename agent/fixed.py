"""Answers with a query that was written beforehand: no planner, but the same access rules, wording and trail."""

from dataclasses import replace

from agent.answer.answer import Answer
from agent.answer.checks.verdict import check
from agent.answer.wording import Evidence
from agent.direct import MAX_ROWS, run_sql
from agent.language.wording.voice import Voice
from agent.loop import record_stop
from agent.results import Rows
from agent.run import Draft, Run


def answer_with_sql(run: Run, sql: str) -> Answer:
    result, say = run_sql(run, sql), Voice(run.language)
    draft = Draft(Evidence(run).of(run.steps[-1]), missing=(result.missing,) if result.missing else ())
    if result.message:
        draft = replace(draft, unanswered=(say("query_refused", result.message),))
    elif isinstance(result.data, Rows) and result.data.truncated:
        draft = replace(draft, unanswered=(say("query_too_long", f"{MAX_ROWS:,}"),))
    return record_stop(run, check(draft, run), "builtin")
