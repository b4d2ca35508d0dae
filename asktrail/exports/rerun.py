"""Runs a step again for the rows that the trail doesn't hold, and tells whether they still agree with the answer."""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_core import to_jsonable_python

from agent.direct import Lookups
from agent.language.wording.voice import Voice
from agent.results import Call, Projects, Rows
from agent.tools.observations import observed, project_view
from asktrail.exports.sheet import MAX_ROWS, CantExport
from asktrail.exports.tables import PROJECT_FIELDS, is_whole, rows_in, top_of
from asktrail.request import Request
from asktrail.review.story import Step, Story
from asktrail.workspace import Workspace
from audit.state.memories import as_they_stood
from audit.trail.records import Observed, Seen
from config.access import Asker, public_sources
from config.settings import Settings

LOADING_SECONDS = 120


@dataclass(frozen=True)
class Exporter:
    person: Asker
    proxy_groups: tuple[str, ...]
    in_channel: bool


@dataclass(frozen=True)
class Rerun:
    """It is a run of its own on the trail, made with the exporter's present access and as of the answer's date."""

    run_id: str = ""  # empty if the trail held everything
    seen: dict[int, Observed] = field(default_factory=dict)  # by the answer's step
    changed: Sequence[int] = ()

    @staticmethod
    def of(steps: Sequence[Step], story: Story, workspace: Workspace, exporter: Exporter, say: Voice) -> "Rerun":
        if not (lacking := [it for it in steps if not is_whole(it.seen.result, top_of(it, story))]):
            return Rerun()
        for step in lacking:
            _check(step.seen, top_of(step, story), say)
        with workspace.run(_request(story, exporter, workspace.settings), "none", LOADING_SECONDS) as run:
            lookups = Lookups(replace(run, question=story.asked.question).with_memories())  # in the answer's language
            seen = {it.n: _whole(it, lookups) for it in lacking}
            lookups.finish()
        for step in lacking:
            _check(seen[step.n], top_of(step, story), say)
        return Rerun(run.id, seen, [it.n for it in lacking if not _agrees(it.seen.result, seen[it.n].result)])


def _request(story: Story, exporter: Exporter, settings: Settings) -> Request:
    """It reads no source that the answer could not, or it might pool in rows that the answer never had."""
    asked = story.asked
    bounds = [asked.readable, asked.only, public_sources(settings) if exporter.in_channel else None]
    only = frozenset(settings.sources).intersection(*(it for it in bounds if it is not None))
    question, email = f"Export the whole result of run {story.run_id}", exporter.person.email
    request = Request(question, "export", email, today=asked.today, only=only, proxy_groups=exporter.proxy_groups)
    return replace(request, as_taught=as_they_stood(story.stop.memories if story.stop else ()))


def _check(seen: Observed, top: int | None, say: Voice) -> None:
    """Too many rows are refused, since a file that stopped short would be taken for the whole."""
    gaps = seen.result.could_not_check
    if seen.outcome == "permission_denied":
        raise CantExport(say, "closed", say.join(dict.fromkeys(it.source for it in gaps)))
    if seen.outcome != "ok":
        faults = say.join(f"{it.source}: {it.detail or it.outcome}" for it in gaps)
        raise CantExport(say, "failed", seen.result.message or faults)
    if (top or seen.result.total_rows) > MAX_ROWS:
        raise CantExport(say, "too_many", f"{seen.result.total_rows:,}", f"{MAX_ROWS:,}")


def _whole(step: Step, lookups: Lookups) -> Observed:
    """As the trail would record it, if that had no bound."""
    result = lookups.whole(Call(step.call.tool, step.call.arguments), MAX_ROWS)
    seen = observed(lookups.run.steps[-1])
    match result.data:
        case Rows() as data:
            now = replace(seen.result, columns=data.columns, rows=data.rows)
            return replace(seen, result=replace(now, truncated=data.truncated, total_rows=data.total))
        case Projects(projects=projects):
            listed = to_jsonable_python([project_view(it, sys.maxsize, sys.maxsize) for it in projects])
            return replace(seen, result=replace(seen.result, projects=listed))
    return seen


def _agrees(then: Seen, now: Seen) -> bool:
    """As far as the trail can tell: in the count of rows, and in each row that it holds, in whatever order."""
    if then.projects:
        old, new = ([[it.get(name) for name in PROJECT_FIELDS] for it in seen.projects] for seen in (then, now))
        return (then.total or len(old)) == (now.total or len(new)) and _counted(old) <= _counted(new)
    is_alike = list(then.columns) == list(now.columns) and then.total_rows == now.total_rows
    return is_alike and _counted(rows_in(then)) <= _counted(rows_in(now))


def _counted(rows: Sequence[Sequence[Any]]) -> Counter[tuple[Any, ...]]:
    """The last digits of a sum depend on the order of adding."""
    return Counter(tuple(f"{it:.12g}" if isinstance(it, float) else it for it in row) for row in rows)
