"""50 people ask on the page at the same moment, each about a shop of their own, and the built-in planner answers.

Each makes the requests that the page's script makes. Beside each time is the processor time that the server had used
by then, without its sandbox's. On a busy machine that is too high as well, since more polls run out of time.
Set TEST_POSTGRES_URL to measure PostgreSQL too."""

import os
import re
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import psutil
import yaml

from tests.asktrail.serving.browsing import PENDING, Visitor, logins
from tests.asktrail.serving.servers import serving
from tests.postgres import VARIABLE, scratch_database
from tests.workspaces import as_csv, write

SHOPS = [
    start + end
    for start, end in product(
        ("Ash", "Birch", "Elm", "Fern", "Hazel", "Larch", "Maple", "Oak", "Pine", "Yew"),
        ("brook", "dale", "ford", "gate", "wick"),
    )
]
EMAILS = {shop: f"{shop.lower()}@example.com" for shop in SHOPS}
DAYS = [f"2026-{month:02}-{day:02}" for month in range(1, 7) for day in range(1, 11)]
AMOUNTS = {shop: 1_009 + 7 * n for n, shop in enumerate(SHOPS)}  # on each day
POLL_SECONDS = 0.1  # as in static/ask.js
MOMENTS = ("the question, in progress", "a first lookup", "the answer")


@dataclass
class Visit:
    shop: str
    saw: dict[str, tuple[float, float]] = field(default_factory=dict)  # by moment: the time, and the processor's
    text: str = ""
    polls: int = 0

    @property
    def totals(self) -> list[str]:
        """The shops whose total it was shown."""
        return [shop for shop in SHOPS if f"{AMOUNTS[shop] * len(DAYS):,}" in self.text]


def clocks(servers: list[psutil.Process]) -> tuple[float, float]:
    return time.monotonic(), max(sum(it.cpu_times()[:2]) for it in servers)


def visit(url: str, shop: str, servers: list[psutil.Process], together: threading.Barrier) -> Visit:
    with closing(Visitor(url, EMAILS[shop])) as visitor:
        visited = Visit(shop)
        visitor.get("/ask")
        together.wait()
        conversation = visitor.ask(f"What is the total amount for {shop}?")
        seen, give_up = visitor.get(conversation), time.monotonic() + 120
        while time.monotonic() < give_up and seen.states:
            is_over = seen.states[0] not in PENDING
            has_step = bool(re.search(r'class="step-title">\s*<strong>', seen.html))
            for moment in MOMENTS[: 3 if is_over else 2 if has_step else 1]:
                visited.saw.setdefault(moment, clocks(servers))
            if is_over:
                visited.text = seen.text
                visitor.get(f"{conversation}?part=suggestions")
                break
            time.sleep(POLL_SECONDS if visited.polls else 0)
            visited.polls += 1
            seen = visitor.get(f"{conversation}?exchange={conversation.rpartition('/')[2]}")
        return visited


def burst(label: str, workers: int, **database: str) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        rows = [("day", "shop", "amount"), *((day, shop, AMOUNTS[shop]) for day in DAYS for shop in SHOPS)]
        settings = {"sources": {"tills": {"type": "files", "path": "tills"}}, "server": logins(*EMAILS.values())}
        write(folder, {"tills/takings.csv": as_csv(rows), "asktrail.yaml": yaml.safe_dump(settings | database)})
        servers = [stack.enter_context(serving(folder, ASKTRAIL_HOME=f"{folder}/.home{n}")) for n in range(workers)]
        processes, began = [psutil.Process(it.process.pid) for it in servers], []
        for server in servers:  # a server that has answered once, as any has by the time that 50 people use it
            visit(server.url, SHOPS[0], processes, threading.Barrier(1))
        together = threading.Barrier(len(SHOPS), lambda: began.extend(clocks(processes)))
        with ThreadPoolExecutor(len(SHOPS)) as pool:
            urls = [servers[n % workers].url for n in range(len(SHOPS))]
            visits = list(pool.map(lambda url, shop: visit(url, shop, processes, together), urls, SHOPS))
        used = clocks(processes)[1] - began[1]
        for server in servers:
            server.process.terminate()
            server.wait()

    lost = sum(it.shop not in it.totals for it in visits)
    crossed = sum(bool(set(it.totals) - {it.shop}) for it in visits)
    print(f"{label}: of {len(visits)}, lost {lost}, crossed {crossed}")
    for it in [it for it in visits if it.shop not in it.totals][:3]:
        print(f"  {it.shop} was told: {it.text[:300] or 'nothing within two minutes'}")
    polls = statistics.mean(it.polls for it in visits)
    print(f"  each took {1000 * used * workers / len(visits):.0f} ms of the server's processor, with {polls:.1f} polls")
    for moment in MOMENTS:
        waits, work = ([it.saw[moment][n] - began[n] for it in visits if moment in it.saw] for n in (0, 1))
        print(
            f"  {moment:<27}median {statistics.median(waits):.2f} s ({statistics.median(work):.2f}), "
            f"slowest {max(waits):.2f} s ({max(work):.2f}); {sum(it <= 1 for it in waits)} within a second",
            flush=True,
        )


def main() -> None:
    burst("one worker, SQLite", 1)
    if not (server := os.environ.get(VARIABLE)):
        print(f"Set {VARIABLE} to measure workers on PostgreSQL.")
        return
    for label, workers in (("one worker, PostgreSQL", 1), ("two workers, PostgreSQL", 2)):
        with scratch_database(server) as url:
            burst(label, workers, database=url)


if __name__ == "__main__":
    main()
