"""The scan as a tool."""

from collections.abc import Callable
from functools import partial

from pydantic import Field

from agent.query.dating import one_period
from agent.query.refusals import Invalid
from agent.results import Result
from agent.run import Run
from agent.tools.arguments import Text, Texts, Tool
from agent.tools.metric import Failed
from agent.tools.scan.coverage import Coverage
from agent.tools.scan.focus import focus_on
from agent.tools.scan.looking import Look, compared, judged, opened, without_old
from agent.tools.scan.rows import comparison_rows, standout_rows
from agent.tools.scan.subjects import Subject
from agent.tools.tables import no_tables
from connectors.outcomes import Kind


class ScanMetrics(Tool):
    """What is unusual against its own history, in all metrics and segments."""

    tool = "scan_metrics"
    kind = Kind.TABLES
    period: Text | None = None
    only: Texts = Field([], max_length=12, description="Metrics, tables or values")
    overview: bool = Field(False, description="Instead, main metrics against the period before")

    def run(self, run: Run) -> Result:
        run.await_sources(projects=False)
        if not run.catalog.tables:
            return no_tables(run, run.say("scan_metrics"))
        try:
            asked = one_period(self.period, run.calendar) if self.period else None
            choice = focus_on(self.only, run)
        except Invalid as error:
            return Result.invalid(str(error))
        except Failed as failure:
            return failure.result
        looks = [_tried(it, partial(opened, it, asked, run)) for it in choice.subjects]
        looks = looks if asked or self.only else without_old(looks, run.today)
        examine = compared if self.overview else judged
        looks = [it if it.lack else _tried(it.subject, partial(examine, it, run)) for it in looks]
        coverage = Coverage(run, choice, looks, asked, is_narrowed=bool(self.only))
        if not coverage.done:
            return coverage.nothing()
        return coverage.around((comparison_rows if self.overview else standout_rows)(coverage.done, run))

    def inputs(self) -> list[str]:
        return self.only


def _tried(subject: Subject, step: Callable[[], Look]) -> Look:
    """One table's failure does not stop the others."""
    try:
        return step()
    except Failed as failure:
        return Look(subject, lack="failed", results=[failure.result])
