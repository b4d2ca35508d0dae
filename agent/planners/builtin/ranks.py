"""Reads a clause's ranking: how many leaders it wants, and from which end."""

from dataclasses import replace
from typing import Literal

from agent.language.lexicon import lexicon
from agent.planners.builtin.clause import GRAINS, RANKS, Clause
from agent.planners.builtin.goals import choose
from agent.planners.builtin.subjects import Subject

Order = Literal["highest", "lowest"]
MAX_TOP = 24


def read_rank(clause: Clause) -> tuple[int | None, int]:
    """The position of the word that ranks, and how many leaders are wanted."""
    if not (words := clause.free(*RANKS)):
        return None, 0
    # "Top 3 by most ..." says one thing twice; "highest and lowest" asks for two.
    if len({role for n in words for role in RANKS if clause.plays(n, role)}) > 1:
        raise clause.refuse(*words)
    # 前三個月 is "the first three months" or "the last three", never the three highest.
    if len(words) == 1 and len(clause.spans[words[0]].text) == 1 and clause.free(*GRAINS):
        raise clause.refuse(words[0])
    near = [m for n in words for m in (n + 1, n - 1, clause.beside(n, 1))] + [n + 1 for n in clause.free("which")]
    counts = [m for m in near if m in clause.free() and clause.spans[m].number]
    top = (clause.spans[counts[0]].number or 1) if counts else 1
    if top > MAX_TOP:
        raise clause.refuse(counts[0])
    clause.use("rank", *words, *counts[:1])
    return words[0], top


def read_as_extreme(clause: Clause, rank: int) -> bool:
    """With nothing to rank, "the highest price" is a column's maximum. If so, the word is given that role."""
    column = clause.column(clause.beside(rank, 1)) or clause.column(clause.beside(rank, -1))
    if not (column and column.is_number and clause.plays(rank, "highest", "lowest")) or clause.plays(rank, "frequent"):
        return False
    asks_for_a_row = clause.free("which", "who") and not clause.free("what")
    if asks_for_a_row or list(clause.uses.values()).count("rank") > 1:
        return False
    extreme = replace(clause.spans[rank], roles=frozenset({"max" if clause.plays(rank, "highest") else "min"}))
    clause.spans = [*clause.spans[:rank], extreme, *clause.spans[rank + 1 :]]
    del clause.uses[rank]
    return True


def order_of(clause: Clause, rank: int, subject: Subject) -> Order:
    has_problem = bool(clause.free("problem"))
    if not clause.plays(rank, "worst", "best") and not has_problem:
        return "highest" if clause.plays(rank, "highest", "more") else "lowest"
    metric = clause.setting.catalog.metrics.get(subject.metric)
    # "Late orders" are bad whatever orders are, so the conditions have a say too.
    conditions = [clause.spans[n].text for n, use in clause.uses.items() if use.startswith("value")]
    bad, good = (lexicon().hinted(hint, *subject.names) for hint in ("bad", "good"))
    if metric and metric.worse and not (metric.worse == "lower" and lexicon().hinted("bad", *conditions)):
        high_is_bad = metric.worse == "higher"
    elif bad != good and not (good and lexicon().hinted("bad", *conditions)):
        high_is_bad = bad
    elif not good and (has_problem or clause.plays(rank, "severe")):
        high_is_bad = True
    else:
        say = clause.setting.say
        ends: dict[str, Order] = {say("direction_highest"): "highest", say("direction_lowest"): "lowest"}
        return choose(
            ends, clause.setting.chosen, say("which_end", word=clause.spans[rank].text, metric=subject.metric)
        )
    return "highest" if high_is_bad == clause.plays(rank, "worst", "highest", "more") else "lowest"
