"""Lookups with no planner, under the same access rules and on the same trail."""

import re
from collections.abc import Callable
from dataclasses import replace

from agent.answer.answer import Account, Answer, conclude
from agent.answer.draft import Draft
from agent.answer.gaps import gaps_of
from agent.answer.wording import Wording
from agent.catalog.catalog import WORK_ITEMS
from agent.language.wording.voice import Voice
from agent.loop import Loop
from agent.results import Call, Result, Rows, Step
from agent.run import Run, Stop, StopReason
from agent.tools.documents import search
from agent.tools.metric import QueryMetric
from agent.tools.projects import GetProjectStatus
from agent.tools.tables import MAX_ROWS as SHOWN_ROWS
from agent.tools.tables import QueryTables, listing, no_tables, select
from agent.tools.toolbox import execute, unless_unread, validate
from audit.trail.records import Stopped
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError

MAX_ROWS = 10_000
_NO_COLUMN = re.compile(r'Binder Error: .*?[Cc]olumn (?:named "(.+?)"|"(.+?)".* (?:not found|does not exist))')


class Lookups(Loop):
    def tables(self) -> Result:
        def load() -> Result:
            self.run.await_sources()
            unlisted = self.run.sources.cataloguer.bring_largest(self.run.deadline)
            said = f"{unlisted:,} smaller tables inside documents are not listed; questions still find them"
            return replace(listing(self.run), warnings=(said,) * bool(unlisted))

        return self._step(Call("list_tables", {}), load)

    def sql(self, sql: str, max_rows: int = MAX_ROWS) -> Result:
        def query() -> Result:
            self.run.await_sources(projects=WORK_ITEMS in sql.lower())
            self.run.sources.cataloguer.bring_named_in(sql, self.run.deadline)
            if not self.run.catalog.tables and (failed := no_tables(self.run, sql)).gaps:
                return failed
            return select(self._in_usual_time(), sql, max_rows)

        return self._step(Call("query_tables", {"sql": sql}), query)

    def search(self, query: str, hits: int) -> Result:
        return self._step(Call("search_documents", {"query": query, "k": hits}), lambda: search(self.run, query, hits))

    def call(self, call: Call, *, after_loading: bool = False) -> Result:
        if after_loading:
            self.run.await_sources()
        return self._step(call, lambda: execute(validate(call), self._in_usual_time() if after_loading else self.run))

    def whole(self, call: Call, max_rows: int) -> Result:
        """Past the bounds on what a planner is shown."""
        tool = validate(call)
        if isinstance(tool, QueryTables):
            return self.sql(tool.sql, max_rows)
        if not isinstance(tool, QueryMetric | GetProjectStatus):
            return self.call(call, after_loading=True)

        def unbounded() -> Result:
            try:
                if isinstance(tool, QueryMetric):
                    self.run.await_sources()
                    self.run.sources.cataloguer.bring_named_in(" ".join(str(it) for _, it in tool), self.run.deadline)
                return unless_unread(tool, tool.run(self._in_usual_time(), max_rows), self.run)
            except SourceError as error:
                return Result(error.outcome, message=error.detail)

        return self._step(call, unbounded)

    def only(self, call: Call) -> None:
        """A whole run of one call, which the time limit and a cancellation stop as they stop a planner's."""
        try:
            self._act([call])
        except Stop as stop:
            self.finish(stop.reason)
        else:
            self.finish()
        finally:
            self.run.deadline.end()

    def finish(self, reason: StopReason = StopReason.FINAL_ANSWER) -> None:
        steps = self.run.steps
        found = [step.result.outcome is Outcome.OK for step in steps]
        status = "unanswered" if not any(found) else "answered" if all(found) else "partial"
        gaps = gaps_of(steps, [step.result.missing for step in steps if step.result.missing], self.run.sources)
        self.run.record(Stopped(status=status, stop_reason=str(reason), gaps=[gap.as_json() for gap in gaps]))

    def answer_with_sql(self, sql: str) -> Answer:
        """For a query that was written beforehand."""
        result, say, wording = self.sql(sql), self.run.say, Wording(self.run)
        step, rows = self.run.steps[-1], result.data
        draft = Draft(missing=(result.missing,) if result.missing else ())
        if isinstance(rows, Rows):
            blocks = [wording.table(step, rows, SHOWN_ROWS)] if len(rows.rows) > SHOWN_ROWS else wording.of(step)
            draft = Draft(tuple(blocks), unanswered=(say("query_too_long", f"{MAX_ROWS:,}"),) * rows.truncated)
        elif result.message:
            draft = replace(draft, unanswered=(_refusal(result.message, say),))
        return conclude(self.run, draft, Account("builtin"))

    def _in_usual_time(self) -> Run:
        """Loading may take long, but a query has the usual time limit."""
        return replace(self.run, deadline=Deadline(self.run.settings.limits.seconds))

    def _step(self, call: Call, work: Callable[[], Result]) -> Result:
        step = Step(len(self.run.steps) + 1, 0, call, Result(Outcome.TIMEOUT))
        self.record_call(step)
        self.record_result(replace(step, result=work()))
        return self.run.steps[-1].result


def _refusal(error: str, say: Voice) -> str:
    """The engine's error, for someone who is not at a SQL prompt."""
    if absent := _NO_COLUMN.match(error):
        return say("query_lacks_column", absent[1] or absent[2])
    return say("query_refused", re.sub(r"^\w+ Error: ", "", error.partition("\n")[0]))
