"""Gathers the parts of a query from one cover of a clause. Every unit has to be put to use, or it is refused."""

from collections.abc import Sequence

from agent.planners.builtin.clause import QUANTITIES
from agent.planners.builtin.reading.grammar.bounds import read_bounds, read_gap
from agent.planners.builtin.reading.grammar.clause import SLIGHT, Clause
from agent.planners.builtin.reading.grammar.conditions import read_conditions, read_presence
from agent.planners.builtin.reading.grammar.subjects import read_groups, read_products, read_rank, read_subjects
from agent.planners.builtin.reading.grammar.times import read_dates, read_lengths, read_order_of_dates, read_periods
from agent.planners.builtin.reading.parts import Parts
from agent.planners.builtin.reading.units import Unit
from agent.planners.builtin.reading.vocabulary.senses import Echo, Holds, Quantity
from agent.planners.builtin.reading.vocabulary.sheet import Sheet

# What these ask for is settled when the query is composed, or a follow-up is laid over the last question.
_ASKING = (
    *QUANTITIES, "share", "rate", "ratio", "difference", "growth", "rose", "fell", "more", "fewer", "than", "compare",
    "list", "which", "what", "who", "when", "where", "yielding", "problem", "ascending", "each", "breakdown", "now", "everything",
    "also", "pronoun", "follow_up", "summary", "or", "length", "trading", "further",
)  # fmt: skip
_NOTED = ("each", "distinct", "combined", "or", "everything")  # wherever else they were used
_HARMLESS = ("glue", "filler", "verb", "break", "what_is", "and", "trend", "rows")


def gather(units: Sequence[Unit], home: Sheet) -> Parts:
    """Raises `NotUnderstood`."""
    clause = Clause(list(units), Parts(home))
    for read in (
        read_periods, read_order_of_dates, read_lengths, read_products, read_rank, read_gap, read_bounds, read_conditions, read_presence,
        read_groups, read_subjects, read_dates, _read_share,
    ):  # fmt: skip
        read(clause)
    parts = clause.parts
    parts.where = [it for each in clause.placed.values() for it in each if it not in parts.part]
    parts.concepts = frozenset().union(*(it.concepts for it in units))
    parts.asks |= {role: it.text for it in units for role in _NOTED if it.plays(role)}
    parts.read_as = [it for it in clause.units if it.is_inferred]
    for n in clause.free():
        if isinstance(echo := clause.sense(n), Echo):
            parts.passed.append((clause.units[n].text, echo))
            clause.use(n)
    clause.use(*(n for n in clause.free() if _is_idle(clause, n)))
    clause.ask(*_ASKING)
    if left := [n for n in clause.free() if not clause.plays(n, *_HARMLESS) or _joins_nothing(clause, n)]:
        raise clause.refuse(*left)
    return parts


def _read_share(clause: Clause) -> None:
    """Which conditions mark the part. The others hold for the whole too."""
    words, placed = clause.free("share", "rate"), {n: it for n, it in clause.placed.items() if it}
    if not words or not placed or (clause.free("growth", "rose", "fell", "difference") and not clause.free("rate")):
        return
    at = words[0]
    if clause.plays(at, "rate"):  # "the cancellation rate", "the rate of cancellations"
        marked = [n for n in (at - 1, clause.beside(at, 1, "of")) if n is not None and n in placed][:1]
    elif len(clause.parts.figures) > 1:
        return
    elif clause.plays(at, "of_whole") or clause.plays(at + 1, "of"):
        marked = [n for n in placed if n not in _whole(clause, at)] or [max(placed)]
    else:
        marked = [max((n for n in placed if n < at), default=max(placed))]
    clause.parts.part = [it for n in marked for it in placed[n]]


def _whole(clause: Clause, share: int) -> range:
    """The stretch after "share of" that names the whole, up to the verb."""
    ends = (
        n
        for n in range(share + 2, len(clause.units))
        if clause.plays(n, "copula", "verb", "yielding", "with", "from", "break", "relative")
    )
    return range(share, next(ends, len(clause.units)))


def _is_idle(clause: Clause, n: int) -> bool:
    """Whether a word that could matter elsewhere says nothing more here."""
    parts, unit = clause.parts, clause.units[n]
    before, after = clause.beside(n, -1, "glue"), clause.beside(n, 1, *SLIGHT)
    has_amount = any(isinstance(it.of, Quantity) for it in parts.figures) or any(
        not isinstance(it, Holds) for it in parts.where
    )
    follows_count = clause.plays(n - 1, *QUANTITIES, "which", "by", "pronoun", "countable") or (
        n > 0 and bool(clause.units[n - 1].amount)
    )
    return (
        (unit.plays("classifier") and follows_count and not unit.plays("currency"))
        or (unit.plays("currency") and follows_count and has_amount)
        or (
            unit.plays("magnitude")
            and has_amount
            and any(isinstance(clause.sense(it), Quantity) for it in (before, after))
        )
        or (
            unit.plays("by")
            and not unit.plays("per")
            and (
                after in clause.modifiers
                or after is None
                or clause.plays(after, "by", "what", *QUANTITIES)
                or after in clause.used
            )
        )
        or (unit.plays("beneath") and parts.home.is_tracker and isinstance(clause.sense(after), Holds))
        or (unit.plays("tail") and isinstance(clause.sense(n - 1), Holds))
        or (bool(unit.amount) and unit.text == "一" and clause.plays(n + 1, "classifier"))
        or (unit.plays("mention") and after in (None, *clause.free("break")) and parts.home.is_tracker)
        or (unit.plays("project") and parts.home.is_tracker and not clause.plays(n - 1, "which", "by", *QUANTITIES))
        or (unit.plays("as") and bool(clause.free("share", "ratio")))
        or (unit.plays("sum") and bool(parts.figures or parts.function))
    )


def _joins_nothing(clause: Clause, n: int) -> bool:
    """A Chinese "and" with nothing after it is a piece of some name that we don't know."""
    return (
        len(clause.units[n].text) == 1
        and clause.is_chinese(n)
        and clause.plays(n, "and")
        and clause.plays(n + 1, "glue")
    )
