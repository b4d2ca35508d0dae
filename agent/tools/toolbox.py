"""The allowlist: every call is looked up and validated here before anything runs."""

from dataclasses import replace

from pydantic import Field, ValidationError

from agent.catalog.backlog import StillReading
from agent.catalog.catalog import WORK_ITEMS
from agent.results import Call, Question, Result
from agent.run import Run
from agent.tools.arguments import Text, Texts, Tool, faults_in
from agent.tools.calculator import Calculate
from agent.tools.changes import ExplainChange
from agent.tools.documents import ReadDocument, SearchDocuments
from agent.tools.grounding import harmless, is_grounded
from agent.tools.metric import QueryMetric
from agent.tools.projects import GetProjectStatus
from agent.tools.scan.tool import ScanMetrics
from agent.tools.scan.work import QueryOpenTrackers
from agent.tools.sources import ListSources
from agent.tools.tables import DescribeTable, QueryTables
from connectors.outcomes import Kind, Outcome, SourceError

_LACKING = (Outcome.INVALID_REQUEST, Outcome.TIMEOUT)


class AskUser(Tool):
    """Ask the person, which ends the run. Only if no tool can settle it and no reading is the likely one."""

    tool = "ask_user"
    question: Text
    options: Texts = Field([], max_length=10)

    def run(self, run: Run) -> Result:
        # It reaches the asker as it is, so it may not carry what an answer may not.
        if not is_grounded(" ".join([self.question, *self.options]), run):
            return Result.invalid("A question may only hold figures that are in the results.")
        return Result(
            Outcome.OK, Question(harmless(self.question, run), tuple(harmless(it, run) for it in self.options))
        )


TOOLS: dict[str, type[Tool]] = {
    tool.tool: tool
    for tool in (
        QueryMetric, ExplainChange, QueryTables, DescribeTable, SearchDocuments, ReadDocument, GetProjectStatus,
        Calculate, AskUser, ScanMetrics, QueryOpenTrackers, ListSources,
    )
}  # fmt: skip


def validate(call: Call) -> Tool | Result:
    """The tool, ready to run; or the `invalid_request` that says how to mend the call."""
    if call.tool not in TOOLS:
        offered = ", ".join(name for name, it in TOOLS.items() if it.is_offered)
        return Result.invalid(f"There is no tool {call.tool[:80]!r}. The tools are: {offered}.")
    tool = TOOLS[call.tool]
    takes = f"{call.tool} takes: {', '.join(tool.model_fields)}."
    if isinstance(call.arguments, str):
        return Result.invalid(f"The arguments are not a JSON object. {takes}")
    try:
        return tool.model_validate(call.arguments)
    except ValidationError as error:
        return Result.invalid(f"{faults_in(error)}. {takes}")


def execute(tool: Tool | Result, run: Run) -> Result:
    if isinstance(tool, Result):
        return tool
    try:
        if tool.kind is Kind.TABLES:
            run.sources.cataloguer.bring_named_in(" ".join(str(value) for _, value in tool), run.deadline)
        result = unless_unread(tool, tool.run(run), run)
        # What it lacked may be in a source that was still loading.
        may_gain = tool.kind is Kind.TABLES and _may_be_pending(result)
        if may_gain and run.await_sources(projects=_reads_work_items(tool, run)):
            return unless_unread(tool, tool.run(run), run)
        return result
    except SourceError as error:
        sources = run.sources.readable(tool.kind) if tool.kind else []
        if error.outcome in (Outcome.INVALID_REQUEST, Outcome.AMBIGUOUS) or not sources:
            return Result(error.outcome, message=error.detail)
        return Result.failed(tuple(error.gap(source) for source in sources))


def _reads_work_items(tool: Tool, run: Run) -> bool:
    measures = (
        tool.metric if isinstance(tool, QueryMetric) else [tool.metric] if isinstance(tool, ExplainChange) else []
    )
    named = map(run.catalog.metric_named, measures)
    tables = [run.settings.metrics[name].table for name in named if name]
    return WORK_ITEMS in f"{tables} {tool}".lower()


def unless_unread(tool: Tool, result: Result, run: Run) -> Result:
    """Nothing is called absent while files that may hold it are still being read."""
    if tool.kind is not Kind.TABLES or not (reading := run.sources.cataloguer.still_reading):
        return result
    if result.outcome is Outcome.INVALID_REQUEST:  # the fault may be the call's own
        return replace(result, message=f"{result.message} {reading[0].source}: {reading[0].detail}.", gaps=reading)
    return Result.failed(reading) if result.missing else result


def _may_be_pending(result: Result) -> bool:
    if any(isinstance(it, StillReading) for it in result.gaps):
        return True
    return result.missing.reason in ("table", "metric") if result.missing else result.outcome in _LACKING
