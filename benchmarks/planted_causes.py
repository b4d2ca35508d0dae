"""How often explain_change names a planted cause first, and how often it names one where there is none.

    python -m benchmarks.planted_causes [FIRST_SEED] [TABLES]

Each table is written as CSV and loaded with no settings. tests/agent/changes/planted.py describes them.
"""

import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from asktrail.logs import configure_logs
from tests.agent.changes.planted import named_first, planted

OUTCOMES = {
    (True, True): "cause stands out",
    (True, False): "cause, may be chance",
    (False, True): "another stands out",
    (False, False): "neither",
}


def tally(title: str, seeds: range, **how: float) -> None:
    by_kind: dict[str, Counter[str]] = defaultdict(Counter)
    for seed in seeds:
        it = planted(seed, **how)
        with tempfile.TemporaryDirectory() as folder:
            named, stands_out = named_first(it, Path(folder))
        is_cause = it.cause is not None and named == it.cause
        for kind in ("all", it.kind):
            by_kind[kind][OUTCOMES[is_cause, stands_out]] += 1
    print(f"{title:<32}" + "".join(f"{it:>22}" for it in OUTCOMES.values()))
    for kind, counts in by_kind.items():
        print(f"  {kind:<30}" + "".join(f"{counts[it]:>22}" for it in OUTCOMES.values()), flush=True)


def main(first: int = 2_000, tables: int = 200) -> None:
    configure_logs()
    seeds = range(first, first + tables)
    tally("With a cause (target: 95%)", seeds, has_cause=True)
    tally("With none (target: 5% alarms)", seeds, has_cause=False)
    tally("With a cause half as strong", seeds, has_cause=True, strength=0.5)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
