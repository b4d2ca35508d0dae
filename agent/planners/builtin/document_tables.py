"""A second try at a question, on the tables inside documents, once neither a spreadsheet nor a quote has answered."""

from agent.answer.draft import Draft
from agent.catalog.document_tables import best_fitting
from agent.catalog.linker import says
from agent.planners.builtin.clause import AGGREGATES, QUANTITIES, RANKS, WEAK
from agent.planners.builtin.conversation import understand
from agent.planners.builtin.goals import Goal, Measure, NotUnderstood
from agent.run import Run, StopReason

TRIED = 6
OVER_ROWS = (*AGGREGATES, *RANKS, "list", "by", "share", "above", "below", "largest", "top")


def goals_in_documents(first_try: Draft, run: Run) -> list[Goal]:
    """Empty unless their tables answer all of the question. May raise `Unclear`."""
    spans, cataloguer = run.link(run.asked), run.sources.cataloguer
    # A question about a rule wants what a row says: the steps of a scale are not to be added up. Rows may be counted.
    is_about_records = first_try.reason is StopReason.NOT_UNDERSTOOD and says(spans, *QUANTITIES, "per", "each")
    may_compute = not first_try.blocks and (is_about_records or says(spans, *OVER_ROWS))
    if not (may_compute or says(spans, "how_many")) or any(it.linked("metric") for it in spans):
        return []
    words = [it.text for it in spans if not it.plays(*WEAK)]
    if not (tables := best_fitting(cataloguer.in_documents(run.deadline), words, TRIED)):
        return []
    cataloguer.bring(tables, run.deadline)
    try:
        goals = understand(run)
    except NotUnderstood:
        return []
    names = {it.name for it in tables}
    measures = [it for it in goals if isinstance(it, Measure) and it.table in names]
    is_allowed = may_compute or all(it.metric.startswith("count") for it in measures)
    return goals if measures == goals and is_allowed else []
