"""Workspaces with any number of alike tables, one of which each question needs."""

import random
from itertools import product

import yaml

from tests.workspaces import as_csv, write

TEAMS = "harbour orchard foundry studio clinic depot quarry nursery bakery garage".split()
TOPICS = "visits repairs bookings claims permits audits leases grants samples shifts".split()
TRAITS = "gross net planned actual opening closing peak spare billed waived".split()
AMOUNTS = "cost weight hours volume distance margin deposit charge length output".split()
NEEDED = "x_0417"
# The needed table's name says nothing, so each question reaches it by one other thing.
QUESTIONS = {
    "metric": "What was the spoilage by region last year?",
    "column": "What is the total kiln temperature by region?",
    "value": "How many are there for Tamarind Wharf, by region and status?",
    "description": "How many pottery firings were there by region?",
}


def catalog(folder, tables, columns=8, metrics=1):
    """The needed table comes last, and so do its telling column and metric.

    Each table has `metrics`. The needed one and the first ten, which are shown beside it, have `columns`.
    """
    chance = random.Random(3)
    names = sorted(map("_".join, product(TEAMS, TOPICS, ("2024", "2025"))))[: tables - 1]
    figures = [f"{trait}_{amount}{n or ''}" for n, trait, amount in product(range(3), TRAITS, AMOUNTS)]
    files, declared = {}, {"tables": {}, "metrics": {}}
    for position, name in enumerate([*names, NEEDED]):
        last, site = ("kiln_temperature", "Tamarind Wharf") if name == NEEDED else ("quantity", "Main Yard")
        own = [*figures[: (columns if position < 10 or name == NEEDED else 8) - 5], last]
        rows = [("day", "region", "status", "site", *own)]
        for month in range(1, 7):
            labels = (chance.choice(["North", "South"]), chance.choice(["Open", "Closed"]), site)
            rows.append((f"2025-{month:02}-15", *labels, *(chance.randrange(1, 900) for _ in own)))
        files[f"{name}.csv"] = as_csv(rows)
        subject = "pottery firings" if name == NEEDED else " ".join(name.split("_")[:2])
        declared["tables"][name] = {"description": f"One row for each of the {subject}"}
        for n in range(metrics):
            metric = "spoilage" if (name, n) == (NEEDED, metrics - 1) else f"{name}_measure_{n}"
            sql = f"sum({own[n % len(own)]}) / count(*)"
            declared["metrics"][metric] = {"table": name, "sql": sql, "description": "As the monthly report gives it"}
    return write(folder, files | {"asktrail.yaml": yaml.safe_dump(declared, sort_keys=False)})
