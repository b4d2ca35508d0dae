"""False alarms and detection of "Is anything unusual?" on seeded tables, with no settings and no model.

    python -m benchmarks.unusual [TABLES [FIRST_SEED]]

Each seed gives a quiet table, and the same table with one region's last whole period multiplied by a factor.
"""

import math
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from agent.language.calendars import Period, shifted
from agent.results import Standouts
from asktrail.logs import configure_logs
from asktrail.request import Request
from asktrail.workspace import Workspace
from connectors.sandbox.runner import Sandbox
from tests.workspaces import as_csv, write

REGIONS = ("Alder", "Birch", "Cedar", "Hazel", "Larch", "Maple", "Rowan", "Willow")
CHANNELS, LINES = ("Shop", "Web", "Phone"), ("Lamps", "Rugs", "Chairs", "Desks", "Shelves", "Clocks")
FACTORS = (0.3, 0.5, 1.5, 2)
Table = list[tuple[object, ...]]


@dataclass(frozen=True)
class World:
    """A business with a trend, a season, a peak in December and a level that wanders."""

    seed: int
    today: date
    days: int
    shares: dict[str, float]  # by region
    target: str  # one of the three largest
    growth: float  # in a year
    season: float
    peak: float
    noise: float

    @staticmethod
    def of(seed: int) -> "World":
        pick = random.Random(seed)
        sizes = {it: 1 / (n + 1) ** 0.7 for n, it in enumerate(pick.sample(REGIONS, pick.randint(3, 8)))}
        return World(
            seed, date(2026, 1, 1) + timedelta(pick.randrange(365)), pick.choice((200, 450, 800)),
            {it: size / sum(sizes.values()) for it, size in sizes.items()}, pick.choice(list(sizes)[:3]),
            pick.uniform(-0.2, 0.4), pick.uniform(0, 0.3), pick.choice((1, 1, 1.5)), pick.uniform(0.02, 0.1),
        )  # fmt: skip

    def level(self, day: date) -> float:
        wave = math.sin(2 * math.pi * (day.toordinal() / 365.25 + self.seed / 7))
        trend = math.exp(self.growth * (day - self.today).days / 365)
        return trend * (1 + self.season * wave) * (self.peak if day.month == 12 else 1)

    def factor(self, region: str, day: date, period: Period, planted: float) -> float:
        return planted if region == self.target and period.start <= day <= period.end else 1


def orders(world: World, planted: float) -> Table:
    """One row an order, with quiet weekends and amounts that have a long tail."""
    pick, week = random.Random(world.seed), shifted(world.today, "week", -1)
    daily, weekend, wander = pick.choice((15, 30, 60)), pick.choice((0, 0.4, 1.5)), 0.0
    rows: Table = [("date", "region", "channel", "product line", "sales")]
    for day in (world.today - timedelta(n) for n in range(world.days, 0, -1)):
        wander = 0.9 * wander + pick.gauss(0, world.noise / 2)
        rate = daily * world.level(day) * math.exp(wander) * (weekend if day.weekday() > 4 else 1)
        for region, share in world.shares.items():
            for _ in range(_poisson(pick, rate * share * world.factor(region, day, week, planted))):
                line = pick.choices(LINES, range(len(LINES), 0, -1))[0]
                rows.append((day, region, pick.choice(CHANNELS), line, round(pick.lognormvariate(4, 0.8), 2)))
    return rows


def monthly_results(world: World, planted: float) -> Table:
    """One row for each month, region and channel."""
    pick, last = random.Random(world.seed), shifted(world.today, "month", -1)
    rows: Table = [("month", "region", "channel", "sales", "cost")]
    for day in (shifted(world.today, "month", -n).start for n in range(world.days // 20 + 4, 0, -1)):
        common = pick.gauss(0, world.noise / 2)
        for region, share in world.shares.items():
            size = 1e6 * share * world.level(day) * world.factor(region, day, last, planted)
            for channel in CHANNELS:
                sales = size * pick.lognormvariate(common, world.noise)
                rows.append((f"{day:%Y-%m}", region, channel, round(sales), round(sales * pick.gauss(0.6, 0.02))))
    return rows


def _poisson(pick: random.Random, mean: float) -> int:
    count, time = 0, pick.expovariate(1)
    while time < mean:
        count, time = count + 1, time + pick.expovariate(1)
    return count


def segments_found(table: Table, today: date, sandbox: Sandbox) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(write(Path(folder), {"sales.csv": as_csv(table)}))
        workspace.sandbox = sandbox
        found = workspace.ask(Request("Is anything unusual?", "benchmark", today=today)).steps[0].result.data
        workspace.database.dispose()
    assert isinstance(found, Standouts)
    return [row[found.columns.index("segment")] or "" for row in found.rows]


def outcomes(shape: Callable[[World, float], Table], seed: int, sandbox: Sandbox) -> Iterator[str]:
    world, factor = World.of(seed), FACTORS[seed // 2 % len(FACTORS)]
    yield "quiet"
    if segments_found(shape(world, 1), world.today, sandbox):
        yield "quiet, alarm"
    yield f"x{factor}"
    if found := segments_found(shape(world, factor), world.today, sandbox):
        yield f"x{factor}, alarm"
        yield from [f"x{factor}, named first"] * (world.target in found[0])


def main(tables: int = 400, first_seed: int = 1_000) -> None:
    configure_logs()
    sandbox = Sandbox()
    for parity, shape in enumerate((orders, monthly_results)):
        seeds = range(first_seed + parity, first_seed + tables, 2)
        counts = Counter(it for seed in seeds for it in outcomes(shape, seed, sandbox))
        print(f"{shape.__name__}: {counts['quiet, alarm']} false alarms in {counts['quiet']} quiet tables")
        for it in (f"x{factor}" for factor in FACTORS):
            alarms, named = counts[f"{it}, alarm"], counts[f"{it}, named first"]
            print(f"  {it}: of {counts[it]}, {alarms} raised an alarm and {named} named the region first", flush=True)
    sandbox.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
