"""Reads a clause's ranking: the word that ranks, and how many leaders are wanted."""

from agent.language.lexicon import lexicon
from agent.language.tokens import key
from agent.planners.builtin.clause import RANKS
from agent.planners.builtin.reading.grammar.clause import Clause
from agent.planners.builtin.reading.vocabulary.senses import Holds

MAX_TOP = 100
_ENDS = (*RANKS, "latest", "earliest")


def read_rank(clause: Clause) -> None:
    if not (words := clause.free(*_ENDS)):
        return
    # "The top 3 with the fewest" goes by the second word; "highest and lowest" asks for two things.
    telling = [n for n in words if not clause.plays(n, "top")] or words
    if len({clause.units[n].roles.intersection(_ENDS) for n in telling}) > 1:
        raise clause.refuse(*words)
    near = [at for n in words for at in (n + 1, n - 1, clause.beside(n, 1, "glue"))]
    near += [n + 1 for n in clause.free("which")]
    amounts = {n: it for n in clause.free() if (it := clause.units[n].amount) and it.scale == 1}
    at = next((n for n in near if n in amounts), None)
    top = 0 if at is None else amounts[at].value
    # 前三個月 is "the first three months" or "the last three", never the three highest.
    is_period = len(clause.units[telling[0]].text) == 1 and clause.grain(clause.beside(at, 1, "classifier"))
    if not isinstance(top, int) or top > MAX_TOP or is_period:
        raise clause.refuse(*words, at)
    clause.parts.rank, clause.parts.top = clause.units[telling[-1]], top
    if word := _receiving(clause, telling[-1]):
        clause.parts.asks["receiving"] = word
    clause.pass_over(at, *(n for n in words if not clause.sense(n)))  # "the cheapest" names a figure too


def _receiving(clause: Clause, rank: int) -> str:
    """The verb of "gets the most" or "paid the least", where no word says of what."""
    verb, after = clause.beside(rank, -1, "article", "glue"), clause.beside(rank, 1, "of")
    if verb is None or not clause.plays(rank, "mass") or isinstance(clause.sense(after), Holds):
        return ""
    text = clause.units[verb].text  # which may be read as a status
    return text if "receiving" in lexicon().roles.get(key(text), ()) and not clause.plays(after, "classifier") else ""
