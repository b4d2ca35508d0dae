"""The allowlist: every call is looked up and validated here before anything runs."""

from functools import cache
from typing import Any

from pydantic import Field, ValidationError

from agent.answer.checks.cells import is_grounded
from agent.answer.checks.links import without_links
from agent.catalog.catalog import WORK_ITEMS
from agent.results import Call, Question, Result
from agent.run import Run
from agent.tools.arguments import Text, Texts, Tool
from agent.tools.calculator import Calculate
from agent.tools.documents import ReadDocument, SearchDocuments
from agent.tools.metric import QueryMetric
from agent.tools.projects import GetProjectStatus
from agent.tools.tables import DescribeTable, QueryTables
from connectors.outcomes import Kind, Outcome, SourceError

_LACKING = (Outcome.INVALID_REQUEST, Outcome.TIMEOUT)


class AskUser(Tool):
    """Ask the person, which ends this run. Only when their answer would change the result and no tool can tell you:
    several projects or metrics fit, or a name can't be found."""

    tool = "ask_user"
    question: Text = Field(description="One short question, in their language")
    options: Texts = Field([], max_length=10, description="The candidates, named as the results name them")

    def run(self, run: Run) -> Result:
        # It reaches the asker as it is, so it may not carry what an answer may not.
        if not is_grounded(" ".join([self.question, *self.options]), run):
            return Result.invalid("A question may only hold figures that are in the results.")
        return Result(Outcome.OK, Question(without_links(self.question), tuple(map(without_links, self.options))))


TOOLS: dict[str, type[Tool]] = {
    tool.tool: tool
    for tool in (
        QueryMetric, QueryTables, DescribeTable, SearchDocuments, ReadDocument, GetProjectStatus, Calculate, AskUser,
    )
}  # fmt: skip


def validate(call: Call) -> Tool | Result:
    """The tool, ready to run; or the `invalid_request` that says how to mend the call."""
    if call.tool not in TOOLS:
        return Result.invalid(f"There is no tool {call.tool[:80]!r}. The tools are: {', '.join(TOOLS)}.")
    tool = TOOLS[call.tool]
    takes = f"{call.tool} takes: {', '.join(tool.model_fields)}."
    if isinstance(call.arguments, str):
        return Result.invalid(f"The arguments are not a JSON object. {takes}")
    try:
        return tool.model_validate(call.arguments)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))[:80]}: {fault['msg']}" for fault in error.errors()[:5]]
        return Result.invalid(f"{'; '.join(faults)}. {takes}")


def execute(tool: Tool | Result, run: Run) -> Result:
    if isinstance(tool, Result):
        return tool
    try:
        result = tool.run(run)
        # What it lacked may be in a source that was still loading.
        may_gain = tool.kind is Kind.TABLES and _may_be_pending(result)
        if may_gain and run.await_sources(projects=_reads_work_items(tool, run)):
            return tool.run(run)
        return result
    except SourceError as error:
        sources = run.sources.readable(tool.kind) if tool.kind else []
        if error.outcome in (Outcome.INVALID_REQUEST, Outcome.AMBIGUOUS) or not sources:
            return Result(error.outcome, message=error.detail)
        return Result.failed(tuple(error.gap(source) for source in sources))


def _reads_work_items(tool: Tool, run: Run) -> bool:
    name = run.catalog.metric_named(tool.metric) if isinstance(tool, QueryMetric) else None
    metric = run.settings.metrics.get(name or "")
    return WORK_ITEMS in (metric.table if metric else str(tool)).lower()


def _may_be_pending(result: Result) -> bool:
    return result.missing.reason in ("table", "metric") if result.missing else result.outcome in _LACKING


@cache
def specifications() -> list[dict[str, Any]]:
    """Name, description and JSON schema of each tool, in the plain form that every compatible server accepts."""
    return [
        {"name": name, "description": " ".join((tool.__doc__ or "").split()), "parameters": _parameters(tool)}
        for name, tool in TOOLS.items()
    ]


def _parameters(tool: type[Tool]) -> dict[str, Any]:
    schema = tool.model_json_schema()
    properties = {name: _plain(field) for name, field in schema["properties"].items()}
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    schema = schema.get("anyOf", [{}])[0] | schema
    nested = {name: _plain(schema[name]) for name in ("items", "additionalProperties") if name in schema}
    return {name: schema[name] for name in ("type", "enum", "description") if name in schema} | nested
