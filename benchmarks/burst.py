"""200 Slack questions at once from 50 people, with a model that takes a second a call.

Set TEST_POSTGRES_URL to a server where databases may be created, to measure workers on PostgreSQL too."""

import os
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from tests.asktrail.serving.servers import QUESTION, SteadyModel, serving
from tests.fakes.slack import FakeSlack
from tests.postgres import VARIABLE, scratch_database
from tests.workspaces import library

PEOPLE, QUESTIONS = 50, 200
SOURCES = {"desk": {"type": "files", "path": "desk", "public": True}}
METRICS = {"borrowing": {"table": "loans", "sql": "count(*)"}}


def megabytes(pid: int) -> float:
    """With the SQL sandbox's processes. A page that several share is counted once."""
    server = psutil.Process(pid)
    return sum(it.memory_full_info().pss for it in [server, *server.children(recursive=True)]) / 1e6


def burst(label: str, workers: int, mode: str, **database: str) -> None:
    with ExitStack() as stack:
        slack, model = stack.enter_context(FakeSlack()), stack.enter_context(SteadyModel(seconds=1))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        library(folder, sources=SOURCES, metrics=METRICS, slack=slack.settings(mode), model=model.settings, **database)
        homes = [str(folder / f".home{n}") for n in range(workers)]
        servers = [stack.enter_context(serving(folder, ASKTRAIL_HOME=home)) for home in homes]
        urls = [f"{server.url}/slack/events" for server in servers]
        slack.events.urls = urls if mode == "http" else []
        people = [slack.add_user(f"reader{n}@example.com") for n in range(PEOPLE)]

        began = time.monotonic()
        questions = [slack.mention(people[n % PEOPLE], QUESTION) for n in range(QUESTIONS)]
        waiting = {f"slack:{it['channel']}:{it['ts']}" for it in questions}
        waits = []
        while waiting and time.monotonic() - began < 300:
            time.sleep(0.25)
            answered = waiting & {post.buttons.get("steps", {}).get("value") for post in slack.posts()}
            waits += [time.monotonic() - began] * len(answered)
            waiting -= answered
        memory = sum(megabytes(server.process.pid) for server in servers)
        for server in servers:
            server.process.terminate()
            server.wait()

    acks = [delivery.wait().ack_seconds or float("inf") for delivery in slack.events.deliveries]
    replies = [slack.replies_to(question) for question in questions]
    lost = sum(not any("590" in reply.shown for reply in found) for found in replies)
    doubled = sum(len(found) > 1 for found in replies)
    is_met = max(acks) <= 3 and not lost and not doubled
    print(
        f"{label:<34}slowest of {len(acks)} acks {max(acks):.2f} s, lost {lost}, doubled {doubled}: "
        f"{'met' if is_met else 'MISSED'}; {len(waits) / max(waits):.1f} answers/s, "
        f"p95 {statistics.quantiles(waits, n=20)[-1]:.1f} s, {memory:.0f} MB",
        flush=True,
    )


def main() -> None:
    burst("one worker, SQLite, Socket Mode", 1, "socket")
    burst("one worker, SQLite, HTTP", 1, "http")
    if not (server := os.environ.get(VARIABLE)):
        print(f"Set {VARIABLE} to measure workers on PostgreSQL.")
        return
    for label, workers in (("one worker, PostgreSQL", 1), ("two workers, PostgreSQL", 2)):
        with scratch_database(server) as url:
            burst(label, workers, "socket", database=url)


if __name__ == "__main__":
    main()
