"""Decides the outcome of a look at every readable source of one kind."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from agent.catalog.sources import Sources
from agent.results import Citation, Data, Missing, Result
from connectors.outcomes import Gap, Kind, Outcome


@dataclass(frozen=True)
class SearchedSources:
    reached: tuple[str, ...]
    failed: tuple[Gap, ...]  # whole sources
    unread: tuple[Gap, ...]  # single files
    closed: tuple[Gap, ...]

    @staticmethod
    def of(sources: Sources, kind: Kind, gaps: Iterable[Gap]) -> "SearchedSources":
        unread = tuple(gap for gap in gaps if gap.item)
        failed = tuple(gap for gap in gaps if not gap.item)
        reached = tuple(name for name in sources.readable(kind) if name not in {gap.source for gap in failed})
        return SearchedSources(reached, failed, unread, sources.denials(kind))

    def found(self, outcome: Outcome, data: Data, citations: tuple[Citation, ...]) -> Result:
        return Result(outcome, data, gaps=self.failed, reached=self.reached, unread=self.unread, citations=citations)

    def nothing(self, missing: Missing, *, unreadable: bool = False) -> Result:
        """Only a source that was really searched can be said not to hold something."""
        if self.reached and unreadable:
            return Result.failed(self.unread + self.failed + self.closed)
        if not self.reached and (self.failed or self.closed):
            return Result.failed(self.failed + self.closed)
        return Result.not_found(replace(missing, sources=self.reached, unread=self.unread), self.failed)
