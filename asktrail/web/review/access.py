"""Which runs a viewer may see, and how much of each."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

from asktrail.review.story import Story, story_of
from asktrail.review.withholding import why_withheld
from asktrail.review.words import Words, english
from asktrail.web.viewer import Viewer
from asktrail.workspace import Workspace
from audit.queries.runs import BATCH, SUMMED_UP, FilterError, Run, RunFilter, Runs, RunSummary
from audit.store.database import StoreError
from audit.trail.writer import AmbiguousRunError

MIN_SHORT_ID_CHARS = 4
SUGGESTED_ASKERS = 300


class Visible:
    """Every page reads runs through this."""

    def __init__(self, workspace: Workspace, viewer: Viewer) -> None:
        self._workspace, self._viewer, self._runs = workspace, viewer, Runs(workspace.database)

    def narrowed(self, filter: RunFilter) -> RunFilter:
        return filter if self._viewer.is_auditor else replace(filter, asker=self._viewer.asker.email, seen_by=None)

    def runs(self, filter: RunFilter, types: Collection[str] = SUMMED_UP, batch: int = BATCH) -> Iterator[Run]:
        """Newest first."""
        if self._viewer.is_auditor:  # its messages name the sources and askers of all runs
            self._runs.check(filter, self._workspace.settings.sources)
        if filter.before and not self.summary(filter.before):
            raise FilterError("That page of runs no longer exists.", "page")
        filter = self.narrowed(filter)
        is_search = filter.text or filter.not_found
        for run in self._runs.each(filter, types, batch=batch):
            # Or a search would tell what a withheld answer holds.
            is_by_answer = is_search and not run.meets(filter, with_answer=False)
            if self._may_know_of(run.summary) and not (is_by_answer and self.why_withheld(run.summary.run_id)):
                yield run

    def summary(self, run_id: str) -> RunSummary | None:
        """None alike for someone else's run and for none. It takes a whole id: a prefix could be another's too."""
        try:
            found = self._runs.get(run_id) if self._workspace.trail.whole_id(run_id) == run_id else None
        except AmbiguousRunError:
            return None
        except StoreError:
            if self._viewer.is_auditor:
                raise
            return None
        return found if found and self._may_know_of(found) else None

    def named(self, start_of_id: str) -> list[RunSummary]:
        """At most two. Only the viewer's runs count, so that nobody else's makes an id unclear."""
        if found := self.summary(start_of_id):
            return [found]
        if len(start_of_id.strip()) < MIN_SHORT_ID_CHARS:
            return []
        return [it.summary for it in islice(self.runs(RunFilter(id=start_of_id)), 2)]

    def next_attempt(self, run: RunSummary) -> RunSummary | None:
        """It has the same asker, so whoever may know of the one may know of the other."""
        return self._runs.next_attempt(run)

    def conversation(self, run: RunSummary) -> list[RunSummary]:
        return list(filter(self._may_know_of, self._runs.conversation(run)))

    def asked_back(self, run: RunSummary) -> str:
        """Its question to the asker, with the options that the next turn may have chosen from."""
        stop = None if self.why_withheld(run.run_id) else self.story(run.run_id).stop
        return (stop.asking or stop.text * (stop.status == "needs_input")) if stop else ""

    def askers(self) -> list[str]:
        return self._runs.askers(SUGGESTED_ASKERS) if self._viewer.is_auditor else []

    def story(self, run_id: str) -> Story:
        return story_of(self._workspace.trail.events(run_id, even_damaged=True))

    def why_withheld(self, run_id: str, words: Words = english) -> str:
        """Empty if they may see the steps and the answer of this run of theirs."""
        if self._viewer.is_auditor:
            return ""
        events = self._workspace.trail.events(run_id, even_damaged=True)
        return why_withheld(events, self._viewer.asker, self._workspace.settings, words)

    def _may_know_of(self, run: RunSummary) -> bool:
        return self._viewer.is_auditor or run.asker.lower() == self._viewer.asker.email
