"""Which runs a viewer may see, and how much of each."""

from collections.abc import Iterator
from dataclasses import replace

from asktrail.review.story import Story, story_of
from asktrail.review.withholding import why_withheld
from asktrail.web.viewer import Viewer
from asktrail.workspace import Workspace
from audit.database import StoreError
from audit.runs import SUMMED_UP, FilterError, RunFilter, Runs, RunSummary


class Visible:
    """Every page reads runs through this."""

    def __init__(self, workspace: Workspace, viewer: Viewer) -> None:
        self._workspace, self._viewer, self._runs = workspace, viewer, Runs(workspace.database)

    def narrowed(self, filter: RunFilter) -> RunFilter:
        return filter if self._viewer.is_auditor else replace(filter, asker=self._viewer.asker.email)

    def runs(self, filter: RunFilter) -> Iterator[RunSummary]:
        if self._viewer.is_auditor:  # its messages name the sources and askers of all runs
            self._runs.check(filter, self._workspace.settings.sources)
        if filter.before and not self.summary(filter.before):
            raise FilterError("That page of runs no longer exists.")
        for run in self._runs.each(self.narrowed(filter), SUMMED_UP):
            # Or a search would tell what a withheld answer holds.
            is_by_answer = filter.text and filter.text not in run.summary.question.lower()
            if self._may_know_of(run.summary) and not (is_by_answer and self.why_withheld(run.summary.run_id)):
                yield run.summary

    def summary(self, run_id: str) -> RunSummary | None:
        """None alike for someone else's run and for none. It takes a whole id: a prefix could be another's too."""
        try:
            found = self._runs.get(run_id) if self._workspace.trail.whole_id(run_id) == run_id else None
        except StoreError:
            if self._viewer.is_auditor:
                raise
            return None
        return found if found and self._may_know_of(found) else None

    def next_attempt(self, run: RunSummary) -> RunSummary | None:
        """It has the same asker, so whoever may know of the one may know of the other."""
        return self._runs.next_attempt(run)

    def story(self, run_id: str) -> Story:
        return story_of(self._workspace.trail.events(run_id, even_damaged=True))

    def why_withheld(self, run_id: str) -> str:
        """Empty if they may see the steps and the answer of this run of theirs."""
        if self._viewer.is_auditor:
            return ""
        events = self._workspace.trail.events(run_id, even_damaged=True)
        return why_withheld(events, self._viewer.asker, self._workspace.settings)

    def _may_know_of(self, run: RunSummary) -> bool:
        return self._viewer.is_auditor or run.asker.lower() == self._viewer.asker.email
