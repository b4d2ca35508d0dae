"""Keeps the glossary's to-do list current."""

from dataclasses import replace

from asktrail.workspace import Workspace
from audit.queries.filters import RunFilter
from audit.queries.runs import SUMMED_UP, Runs
from audit.queries.stats import Stats
from config.loading import settings_digest
from connectors.text import stems


def without_taught(totals: Stats, filter: RunFilter, workspace: Workspace) -> Stats:
    """A term is taught if the glossary or a metric names it, unless it has failed under these very settings."""
    settings, runs = workspace.settings, Runs(workspace.database)
    names = [it for term, others in settings.glossary.items() for it in (term, *others)]
    names += [it for name, metric in settings.metrics.items() for it in (name, *metric.synonyms)]
    known, digest = set(map(stems, names)), settings_digest(settings)

    def is_taught(term: str, failures: RunFilter) -> bool:
        latest = next(runs.each(failures, SUMMED_UP, batch=10), None) if stems(term) in known else None
        return bool(latest and latest.events[0].data.get("settings") != digest)

    words = {it: n for it, n in totals.not_understood.items() if is_taught(it, replace(filter, not_understood=it))}
    things = {it: n for it, n in totals.not_found.items() if is_taught(it, replace(filter, not_found=it))}
    return replace(
        totals,
        not_understood={it: n for it, n in totals.not_understood.items() if it not in words},
        not_found={it: n for it, n in totals.not_found.items() if it not in things},
        since_taught=sorted(words | things),
    )
