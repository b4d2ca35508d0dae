"""Finds the few verified questions that are nearest to a question, without reading them all."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence

from agent.planners.verified.terms import cues_of, terms_of
from agent.run import Run
from audit.state.memories import Memory
from connectors.caches.memory import Latest

CANDIDATES = 6
MIN_LIKENESS = 0.2


class _Index:
    def __init__(self, memories: Sequence[Memory]) -> None:
        self._memories, self._sizes = memories, [len(it.body["cues"]) for it in memories]
        self._holders: dict[str, list[int]] = defaultdict(list)
        for n, memory in enumerate(memories):
            for cue in memory.body["cues"]:
                self._holders[cue].append(n)

    def nearest(self, cues: set[str]) -> list[Memory]:
        """By the share of their cues that the two have in common."""
        shared = Counter[int]()
        for cue in cues:
            shared.update(self._holders.get(cue, ()))
        scored = [(common / (len(cues) + self._sizes[n] - common), n) for n, common in shared.items()]
        return [self._memories[n] for likeness, n in heapq.nlargest(CANDIDATES, scored) if likeness >= MIN_LIKENESS]


_indexes = Latest[_Index]()


def candidates(question: str, run: Run) -> list[Memory]:
    """The nearest first. The asker may not be allowed to see them."""
    if not (memories := run.memories.verified):
        return []
    index = _indexes.get("verified", (id(memories), memories), lambda: _Index(memories))
    return index.nearest(cues_of(terms_of(question, run.link(question))))
