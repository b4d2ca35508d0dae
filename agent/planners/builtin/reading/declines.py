"""Says why a clause has no reading, and what it would be without the words that stand in the way."""

from agent.planners.builtin.goals import NotUnderstood
from agent.planners.builtin.reading.grammar.clause import Unplaced
from agent.planners.builtin.reading.grammar.gathering import gather
from agent.planners.builtin.reading.lattice.covers import Cover, covers
from agent.planners.builtin.reading.lattice.lattice import Lattice
from agent.planners.builtin.reading.vocabulary.sheet import Sheet


def why_not(lattice: Lattice, failures: list[NotUnderstood]) -> NotUnderstood:
    """Words that nothing knows explain it best, and then the first reading that came to a reason."""
    pieces = lattice.pieces
    known = [*pieces.plain, *(it for table in lattice.tables for it in lattice.own(table))]
    _, cover = next(covers([*known, *pieces.strange], len(pieces.extents)))
    if strange := [it.text for it in cover if it.is_strange and not lattice.is_in_a_title(it)]:
        terms = [it.text for it in pieces.spans if not it.roles and {link.kind for link in it.links} == {"term"}]
        return NotUnderstood("only_in_glossary" if set(strange) <= set(terms) else "unknown_words", *strange)
    reasons = [it for it in failures if it.words and it.template not in ("unknown_words", "cannot_query")]
    unplaced = [NotUnderstood("unplaced_words", *it.words) for it in failures if it.template == "unknown_words"]
    return next(iter(reasons or unplaced), NotUnderstood("not_a_question"))


def without_strays(cover: Cover, home: Sheet) -> Cover:
    """Raises `NotUnderstood` if more would go than there is left that names something."""
    kept = tuple(it for it in cover if not it.is_strange)
    try:
        gather(kept, home)
    except Unplaced as failure:
        kept = tuple(it for it in kept if it not in failure.units)
    if not any(it.sense for it in kept) or sum(bool(it.sense or it.period) for it in kept) < len(cover) - len(kept):
        raise NotUnderstood("not_a_question")
    return kept
