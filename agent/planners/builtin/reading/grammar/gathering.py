"""Gathers the parts of a query from one cover of a clause. Every unit has to be put to use, or it is refused."""

from collections.abc import Sequence

from agent.language.lexicon import lexicon
from agent.language.thesaurus import terms_of
from agent.planners.builtin.clause import QUANTITIES, RANKS
from agent.planners.builtin.reading.grammar.bounds import read_bounds, read_gap
from agent.planners.builtin.reading.grammar.clause import SLIGHT, Clause
from agent.planners.builtin.reading.grammar.conditions import read_conditions, read_presence
from agent.planners.builtin.reading.grammar.figures import read_products
from agent.planners.builtin.reading.grammar.groups import read_groups
from agent.planners.builtin.reading.grammar.likenesses import check_likenesses
from agent.planners.builtin.reading.grammar.omissions import check_absence, check_pairs
from agent.planners.builtin.reading.grammar.ranks import read_rank
from agent.planners.builtin.reading.grammar.subjects import read_subjects
from agent.planners.builtin.reading.grammar.times import read_dates, read_lengths, read_order_of_dates, read_periods
from agent.planners.builtin.reading.lattice.units import CHANGING, Unit
from agent.planners.builtin.reading.parts import Parts
from agent.planners.builtin.reading.vocabulary.amounts import is_money
from agent.planners.builtin.reading.vocabulary.senses import Echo, Holds, Property, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import Sheet

# What these ask for is settled when the query is composed, or a follow-up is laid over the last question.
_ASKING = (
    *QUANTITIES, *CHANGING, "share", "rate", "ratio", "difference", "more", "fewer", "than", "compare", "list", "which",
    "what", "who", "when", "where", "yielding", "trading", "problem", "ascending", "each", "breakdown", "now",
    "everything", "also", "further", "pronoun", "follow_up", "summary", "or", "length", "closing",
)  # fmt: skip
_STEPS = (
    read_periods, read_order_of_dates, read_lengths, read_products, read_rank, read_gap, read_bounds, read_conditions,
    read_presence, read_groups, read_subjects, read_dates,
)  # fmt: skip
_NOTED = (
    "avg",
    "which_row",
    "any",
    "each",
    "distinct",
    "combined",
    "or",
    "everything",
    "of_those",
    "overview",
    "who_is",
    "asking",
    "classifier",
    "rows",
)  # wherever else they were used
_FLOWS = {"revenue": ("revenue", "sell"), "spend": ("spend",)}
_HARMLESS = ("glue", "filler", "verb", "break", "what_is", "and", "trend", "rows")


def gather(units: Sequence[Unit], home: Sheet) -> Parts:
    """Raises `NotUnderstood`."""
    clause = Clause(list(units), Parts(home))
    for read in (*_STEPS, _read_part_over_all, _read_share):
        read(clause)
    parts = clause.parts
    parts.where = [it for each in clause.placed.values() for it in each if it not in parts.part]
    parts.concepts = frozenset().union(*(it.concepts for it in units))
    parts.flows = {side: it.text for n, it in enumerate(units) for side in _flows(it, units[:n])}
    parts.asks |= {role: it.text for it in units for role in _NOTED if it.plays(role)}
    for n in (n for n in clause.free("classifier") if clause.plays(n - 1, "countable")):  # 最多件
        parts.asks["by_number"] = units[n].text
    if any(it.plays("currency") for it in units):
        parts.forget("asking")  # "how many dollars" counts nothing
    parts.read_as = [it for it in clause.units if it.is_inferred]
    for n in clause.free():
        if isinstance(echo := clause.sense(n), Echo):
            if _is_what_is_counted(clause, n):
                raise clause.refuse(n - 1, n)
            parts.passed.append((clause.units[n].text, echo))
            clause.use(n)
    clause.use(*(n for n in clause.free() if _is_idle(clause, n)))
    clause.use(*(n for n in clause.free("pronoun") if clause.plays(n, "filler") and _only_says_is(clause, n)))
    if odd := [n for n in clause.free("compare") if _compares_unlike_things(clause, n)]:
        raise clause.refuse(*odd)
    clause.ask(*_ASKING)
    if left := [n for n in clause.free() if not clause.plays(n, *_HARMLESS) or _joins_nothing(clause, n)]:
        raise clause.refuse(*left)
    check_likenesses(clause)
    check_pairs(clause)
    check_absence(clause)
    return parts


def _flows(unit: Unit, before: Sequence[Unit]) -> set[str]:
    """Which ways of money it speaks of, in words that are no value's or column's own."""
    if isinstance(unit.sense, Holds | Property):
        return set()
    is_ours = not any(it.sense or it.plays("who") for it in before)  # what someone else paid may have gone either way
    if not unit.sense and (ways := {it for it in _FLOWS if lexicon().is_one_of(f"{it}_verb", unit.text)}):
        return ways if is_ours else set(_FLOWS)
    own = terms_of(unit.sense.name) if isinstance(unit.sense, Quantity) else ()
    said = [it for it in terms_of(unit.text) if it not in own and not it.means("actual")]
    return {side for side, concepts in _FLOWS.items() if any(it.means(*concepts) for it in said)}


def _read_part_over_all(clause: Clause) -> None:
    """Late orders divided by all orders is their share."""
    parts, units = clause.parts, clause.units
    for n in clause.free("ratio")[:1] if not (parts.figures[1:] or parts.sides) else ():
        before, after = (
            {it.sense for it in side if isinstance(it.sense, Thing | Quantity)} for side in (units[:n], units[n:])
        )
        marked = [at for at, it in clause.placed.items() if it]
        is_of_all = clause.plays(clause.beside(n, 1, "article"), "everything", "sum")
        if is_of_all and before == after and marked and max(marked) < n and not any(it.period for it in units[:n]):
            parts.part = [it for at in marked for it in clause.placed[at]]
            parts.asks["share"] = units[n].text
            clause.use(n)


def _read_share(clause: Clause) -> None:
    """Which conditions mark the part. The others hold for the whole too."""
    words, placed = clause.free("share", "rate"), {n: it for n, it in clause.placed.items() if it}
    if not words or not placed or (clause.free("growth", "rose", "fell", "difference") and not clause.free("rate")):
        return
    at = words[0]
    among = [n for n in range(min(placed), max(placed)) if lexicon().is_one_of("among", clause.units[n].text)]
    if clause.plays(at, "rate"):  # "the cancellation rate", "the rate of cancellations"
        marked = [n for n in (at - 1, clause.beside(at, 1, "of")) if n is not None and n in placed][:1]
    elif len(clause.parts.figures) > 1:
        return
    elif among and max(placed) < at:  # what comes before 裡 is the whole
        marked = [n for n in placed if n > among[-1]]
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


def _only_says_is(clause: Clause, there: int) -> bool:
    """As "are there" and "there have been" do. Any other "there" is a place that was spoken of."""
    is_shortened = any(it.text == "s" for it in clause.units[there + 1 : there + 3])
    return is_shortened or any(clause.plays(n, "copula") for n in (there - 1, there + 1, there + 2))


def _is_idle(clause: Clause, n: int) -> bool:
    """Whether a word that could matter elsewhere says nothing more here."""
    parts, unit, is_tracker = clause.parts, clause.units[n], clause.parts.home.is_tracker
    before, after = clause.beside(n, -1, "glue", "mass"), clause.beside(n, 1, *SLIGHT)
    has_amount = bool(parts.amounts or parts.bounds)
    follows_count = clause.plays(n - 1, *QUANTITIES, "which", "by", "pronoun", "countable")
    follows_count |= n > 0 and bool(clause.units[n - 1].amount)
    leads_nothing = after is None or after in clause.modifiers or clause.plays(after, "by", "what", *QUANTITIES)
    idle_as = {
        "classifier": follows_count and not unit.plays("currency"),
        "currency": follows_count and has_amount,
        "magnitude": has_amount and any(isinstance(clause.sense(it), Quantity) for it in (before, after)),
        "by": leads_nothing and not unit.plays("per"),
        "as": bool(clause.free("share", "ratio")),
        "sum": bool(parts.figures or parts.function),
        "relative": clause.sense(n - 1) is not None and not unit.plays("who"),
        "range": clause.plays(n + 1, "which"),  # 到哪個階段
        "party": bool(parts.figures or parts.noun)
        and not (follows_count or clause.plays(n - 1, "per", *RANKS) or clause.plays(n + 1, *QUANTITIES, "classifier"))
        and bool(parts.home.time)
        and not parts.home.is_register
        and not is_tracker,
        "tail": isinstance(clause.sense(n - 1), Holds),
        "beneath": is_tracker and isinstance(clause.sense(after), Holds),  # "under that epic"
        "mention": is_tracker and (after is None or clause.plays(after, "break")),  # "what is it about?"
        "project": is_tracker and not clause.plays(n - 1, "which", "by", *QUANTITIES),
    }
    is_of_a_thing = isinstance(clause.sense(n + 2), Thing | Property) or parts.rank is not None
    is_article = unit.amount is not None and unit.amount.is_spelled and unit.amount.value == 1  # 一筆
    return any(idle_as.get(it) for it in unit.roles) or (
        is_article and clause.plays(n + 1, "classifier") and is_of_a_thing
    )


def _is_what_is_counted(clause: Clause, n: int) -> bool:
    """In "how many clubs got grants", no grants are counted or added up, though only a title knows of clubs."""
    has_classifier = clause.plays(n - 1, "classifier") and clause.plays(n - 2, *QUANTITIES)
    is_counted = has_classifier or (clause.plays(n - 1, "how_many") and not clause.plays(n - 1, "quantity"))
    if not is_counted or clause.sense(n + 1):
        return False
    later = [it.sense for it in clause.units[n + 1 :]]
    return any(isinstance(it, Thing) or (isinstance(it, Quantity) and is_money(it)) for it in later)


def _compares_unlike_things(clause: Clause, n: int) -> bool:
    """In "budget vs actuals", both are figures, though a department or a table may be called Budget."""
    parts, sides = clause.parts, {type(clause.sense(it)) for it in (n - 1, n + 1)}
    has_two = parts.figures[1:] or parts.sides or parts.compares or any(it.alternatives for it in parts.states)
    return sides in ({Holds, Quantity}, {Thing, Quantity}) and not has_two and not clause.is_chinese(n)


def _joins_nothing(clause: Clause, n: int) -> bool:
    """A Chinese "and" with nothing after it is a piece of some name that we don't know."""
    return (
        len(clause.units[n].text) == 1
        and clause.is_chinese(n)
        and clause.plays(n, "and")
        and clause.plays(n + 1, "glue")
    )
