"""Finds the few verified questions that are nearest to a question, without reading them all."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from agent.planners.verified.terms import cues_of, terms_of
from agent.run import Run
from audit.state.memories import Memory
from connectors.caches.memory import Latest

CANDIDATES = 6
MIN_LIKENESS = 0.2


class _Index:
    """A set of questions is an integer with one bit for each, so thousands are weighed in a few operations."""

    def __init__(self, memories: Sequence[Memory]) -> None:
        self._memories = memories
        self._with_cue: dict[str, int] = defaultdict(int)
        self._of_size: dict[int, int] = defaultdict(int)
        for n, memory in enumerate(memories):
            self._of_size[len(memory.body["cues"])] |= 1 << n
            for cue in memory.body["cues"]:
                self._with_cue[cue] |= 1 << n

    def nearest(self, cues: set[str]) -> Iterator[Memory]:
        """By the share of their cues that the two have in common, and then the newest first."""
        sharing = [-1]  # those that share exactly none of the cues so far, exactly one, and so on
        for holders in filter(None, map(self._with_cue.get, cues)):
            pairs = zip([*sharing, 0], [0, *sharing], strict=True)
            sharing = [same & ~holders | fewer & holders for same, fewer in pairs]
        groups = [
            (likeness, found)
            for common in range(1, len(sharing))
            for size, sized in self._of_size.items()
            if (found := sharing[common] & sized) and (likeness := common / (len(cues) + size - common)) >= MIN_LIKENESS
        ]
        for _, found in sorted(groups, reverse=True):
            while found:
                yield self._memories[n := found.bit_length() - 1]
                found ^= 1 << n


_indexes = Latest[_Index]()


def candidates(question: str, run: Run) -> list[Memory]:
    """The nearest first. The asker may not be allowed to see them."""
    if not (memories := run.memories.verified):
        return []
    index = _indexes.get("verified", (id(memories), memories), lambda: _Index(memories))
    return list(islice(index.nearest(cues_of(terms_of(question, run.link(question)))), CANDIDATES))
