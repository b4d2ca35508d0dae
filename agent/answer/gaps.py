"""Works out, from the steps alone, what a run could not find or could not check."""

from collections.abc import Iterable, Sequence

from agent.catalog.sources import Sources
from agent.catalog.withheld import Withheld
from agent.results import Missing, Schema, Step
from agent.tools.toolbox import TOOLS
from connectors.outcomes import Gap, Kind, Outcome
from connectors.text import stems


def still_missing(steps: Sequence[Step]) -> tuple[Missing, ...]:
    """What was not found and not made good later, for a planner that doesn't say which step served which part."""
    open_steps = [step for step in steps if not any(_makes_good(later, step) for later in steps)]
    return tuple(dict.fromkeys(step.result.missing for step in open_steps if step.result.missing))


def in_vain(search: Step) -> Missing:
    """Of a search whose hits turned out not to answer."""
    what = str(next(iter(search.call.as_object().values())))
    return Missing(Kind.DOCUMENTS, "passage", what, search.result.reached, unread=search.result.unread)


def gaps_of(steps: Sequence[Step], missing: Iterable[Missing], sources: Sources) -> list[Gap]:
    failed: dict[tuple[str, Kind | None], list[Gap]] = {}
    for step in steps:
        for source in step.result.reached:
            failed[source, _kind(step)] = [gap for gap in failed.get((source, _kind(step)), []) if _is_part(gap)]
        for gap in step.result.gaps:
            failed.setdefault((gap.source, _kind(step)), []).append(gap)
    gaps = [gap for found in failed.values() for gap in found]
    for it in missing:
        gaps += [Gap(source, Outcome.NOT_FOUND, may_be_hidden=it.may_be_hidden) for source in it.sources]
        # Had a closed source a file of that metric's table, the lookup would have been denied.
        bare = sources.bare() if it.reason == "metric" else ()
        gaps += [*it.unread, *(bare or sources.denials(it.kind))]
    return list(dict.fromkeys(gaps))


def failed_kinds(steps: Sequence[Step], missing: Iterable[Missing]) -> set[Kind]:
    """The kinds of source in which some lookup came to nothing."""
    return {it.kind for it in missing} | {kind for step in steps if step.result.gaps and (kind := _kind(step))}


def _is_part(gap: Gap) -> bool:
    """Then an answer from the rest of the source doesn't close it."""
    return bool(gap.item) or isinstance(gap, Withheld)


def _makes_good(later: Step, step: Step) -> bool:
    """Whether `later` is a successful refinement of `step`, and not a look at something else."""
    missing = step.result.missing
    if not missing or later.turn < step.turn or later.result.outcome not in (Outcome.OK, Outcome.AMBIGUOUS):
        return False
    if missing.kind is Kind.PROJECTS and _kind(later) is not Kind.PROJECTS:
        return False
    if isinstance(later.result.data, Schema):
        return missing.reason == "table"
    if later.turn == step.turn:  # guesses tried side by side, from the same earlier result
        return bool(step.derived_from) and step.derived_from == later.derived_from
    if _kind(later) is missing.kind and (later.derived_from or missing.reason in ("table", "metric", "passage")):
        return True
    return bool(set(stems(missing.what)) & set(stems(str(later.call.arguments)))) and missing.reason != "period"


def _kind(step: Step) -> Kind | None:
    return TOOLS[step.call.tool].kind if step.call.tool in TOOLS else None
