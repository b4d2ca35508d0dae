"""The typed query on the trackers, for a briefing."""

from dataclasses import replace

from agent.results import Result, Rows
from agent.run import Run
from agent.tools.metric import QueryMetric
from connectors.outcomes import Kind


class QueryOpenTrackers(QueryMetric):
    """A briefing is about what the asker may read, so a closed tracker is a note and leaves no gap in it."""

    tool = "query_open_trackers"
    is_offered = False

    def run(self, run: Run, max_rows: int | None = None) -> Result:
        result, closed = super().run(run, max_rows), run.sources.denials(Kind.PROJECTS)
        if not closed or not isinstance(rows := result.data, Rows):
            return result
        note = run.say("scan_closed", run.say.join(it.source for it in closed))
        gaps = tuple(it for it in result.gaps if it not in closed)
        return replace(result, data=replace(rows, notes=(*rows.notes, note)), gaps=gaps)
