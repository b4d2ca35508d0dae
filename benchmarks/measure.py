"""What the benchmarks share: fair timing, and a ratio printed beside its target."""

import statistics
import time
from collections.abc import Callable, Mapping


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians(rivals: Mapping[str, Callable[[], object]], rounds: int, warm_up: int = 1) -> dict[str, float]:
    """Each rival's median seconds. They take turns, in rotating order, so that a busy spell slows them all alike."""
    names = list(rivals)
    times: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(warm_up + rounds):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            times[name].append(seconds(rivals[name]))
    return {name: statistics.median(taken[warm_up:]) for name, taken in times.items()}


def report(what: str, ours: float, theirs: float, target: float | None = None, unit: str = "s") -> None:
    """`target` is the largest ratio that will do. Seconds are shown as milliseconds."""
    ratio = ours / theirs
    scale, unit = (1_000, "ms") if unit == "s" else (1, unit)
    verdict = "" if target is None else f"  target {target:g}: {'met' if ratio <= target else 'MISSED'}"
    print(
        f"{what:<56}{ours * scale:>10,.1f} beside{theirs * scale:>10,.1f} {unit:<6}{ratio:>6.2f}{verdict}", flush=True
    )
