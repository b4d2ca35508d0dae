"""Seeded tables in which one segment is behind a change, or none is. Decoys surround it either way."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

from agent.language.calendars import whole_months
from agent.results import Call
from agent.tools.toolbox import execute, validate
from tests.agent.query.desks import desk

METRICS = {
    "count": "count(visits)",
    "total": "sum(visits.spend)",
    "average": "avg(visits.spend)",
    "rate": "count(visits) filter (where refunded = 'yes') / count(visits)",
    "mix": "avg(visits.spend)",
    "monthly totals": "sum(visits.spend)",
}
MONTHS = [whole_months(2025, 11 + n, 1) for n in range(6)]
SUMMARY = ("area", "town", "route", "tier")


@dataclass(frozen=True)
class Planted:
    kind: str
    files: dict
    cause: tuple[str, str] | None  # the column and the value


def planted(seed, *, has_cause, strength=1.0):
    """Towns lie in areas, items in families, and the tier often follows the route. In the last month everything
    drifts, one rare item triples and one row is huge. In every third table, rows come in bunches."""
    chance, kind = random.Random(f"{seed} {has_cause}"), list(METRICS)[seed % len(METRICS)]
    sizes = {"town": chance.randint(9, 18), "route": chance.randint(3, 5), "item": chance.randint(15, 40)}
    sizes |= {"tier": sizes["route"], "shift": 2, "clerk": chance.randint(8, 60)}
    weights = {name: [chance.lognormvariate(0, 0.7) for _ in range(size)] for name, size in sizes.items()}
    weights["item"][0] = sum(weights["item"]) / 400
    prices = {name: [chance.lognormvariate(0, 0.2) for _ in range(size)] for name, size in sizes.items()}

    def drawn(count):
        for values in zip(*(chance.choices(range(sizes[it]), weights[it], k=count) for it in sizes), strict=True):
            it = dict(zip(sizes, values, strict=True))
            it["tier"] = it["route"] if chance.random() < 0.5 else it["tier"]
            yield it | {"area": it["town"] // 3, "family": it["item"] % 5}

    sample, columns = (
        list(drawn(1_000)),
        SUMMARY if kind == "monthly totals" else (*sizes, "area", "family"),
    )
    counts = Counter((name, it[name]) for it in sample for name in columns)
    column, value = chance.choice([it for it, count in counts.items() if 100 <= count <= 350])
    is_up = chance.random() < 0.5
    factor = (chance.uniform(1.6, 2.2) ** (1 if is_up else -1)) ** (
        strength * has_cause * (1.5 if kind == "rate" else 1)
    )
    drift = chance.uniform(1, 1.05 if has_cause else 1.3) ** (1 if is_up else -1)
    each_month, bunch = chance.randint(2_000, 4_000), 3 if seed // len(METRICS) % 3 == 0 else 1

    rows = []
    for month in MONTHS:
        is_last, moves_rows = month is MONTHS[-1], kind in ("count", "total", "mix")
        for it in drawn(round(each_month * 2 / (1 + bunch) * (drift if is_last and moves_rows else 1))):
            is_cause = it[column] == value
            effect = factor if is_last and is_cause else 1
            often = (effect if moves_rows else 1) * (3 if is_last and it["item"] == 0 else 1)
            level = effect * drift if is_last and not moves_rows else 1
            price = (
                50 * prices["item"][it["item"]] * prices["town"][it["town"]] * (3 if kind == "mix" and is_cause else 1)
            )
            for _ in range(int(often + chance.random())):
                day = month.start + timedelta(chance.randrange(month.days))
                for _ in range(chance.randint(1, bunch)):
                    spend, refunded = price * level * chance.lognormvariate(0, 0.6), chance.random() < 0.15 * level
                    rows.append(it | {"day": day, "spend": spend, "refunded": "yes" if refunded else "no"})
    if kind == "monthly totals":
        return Planted(kind, _summary(rows), (column, _name(column, value)) if has_cause else None)
    rows[-1]["spend"] *= 40
    own = [name for name in columns if name != "family"]
    visits = [
        (it["day"], *(_name(name, it[name]) for name in own), f"{it['spend']:.2f}", it["refunded"]) for it in rows
    ]
    items = [(_name("item", n), _name("family", n % 5)) for n in range(sizes["item"])]
    files = {"visits": [("date", *own, "spend", "refunded"), *visits], "items": [("item", "family"), *items]}
    return Planted(kind, files, (column, _name(column, value)) if has_cause else None)


def named_first(it, folder):
    """The column and the value that are named first, if any are, and whether they are said to stand out."""
    with desk(folder, it.files) as here:
        result = execute(validate(Call("explain_change", {"metric": METRICS[it.kind]})), here.run)
    data = result.data
    assert data, result
    named = [(data.columns[0], data.rows[n - 1][0]) for n in data.explanation.leaders]
    return next(iter(named), None), data.explanation.verdict == "stands_out"


@cache
def _name(column, n):
    return f"{column.title()} {chr(65 + n // 26)}{chr(97 + n % 26)}"


def _summary(rows):
    totals = defaultdict(float)
    for it in rows:
        month = date(it["day"].year, it["day"].month, 1)
        totals[month, *(_name(name, it[name]) for name in SUMMARY)] += it["spend"]
    return {"visits": [("month", *SUMMARY, "spend"), *((*key, f"{it:.2f}") for key, it in sorted(totals.items()))]}
