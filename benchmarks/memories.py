"""A question with 5,000 memories in the store, beside the same with none. Needs the `bench` extra.

    python -m benchmarks.memories [ROUNDS]

All are in force for the asker. Half are names and half are metrics.
Times are CPU seconds of this process, since the query itself is the same on both sides. The side with memories asks in
taught words, and the side with none asks the same in the data's own words.
"""

import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from asktrail.cli.options import DEMO, DEMO_TODAY
from asktrail.memory.managing import Memories
from asktrail.request import Request
from asktrail.workspace import Workspace
from benchmarks.measure import report
from benchmarks.prompt_size import MOST_TOKENS
from benchmarks.scripted import TOKENIZER, scripted_model, tokens_in
from config.access import identify
from tests.workspaces import run

MEMORIES, ROUNDS, COMMAND_ROUNDS, TARGET = 5_000, 40, 3, 1.2
TAUGHT = ("my patch means Macau", "desk load means sum(requests.hours_to_resolve) / 8")
PLAIN = "How many requests by channel last month?"
QUESTIONS = {  # with memories, and with none
    "no taught word": (PLAIN, PLAIN),
    "a taught name": ("How many requests in my patch last month?", "How many requests in Macau last month?"),
    "a taught metric": ("Desk load by market last month", "Total hours to resolve by market last month"),
}


def opened(home: Path) -> Workspace:
    os.environ["ASKTRAIL_HOME"] = str(home)
    return Workspace(DEMO)


def fill(workspace: Workspace) -> None:
    """Two are taught in words, and the rest are copies under other names, since trying each would take minutes."""
    memories = Memories(workspace, identify(workspace.settings, None), today=DEMO_TODAY, use_model=False)
    patterns = [memories.teach_sentence(it) for it in TAUGHT]
    for n in range(MEMORIES - len(patterns)):
        words = f"{('desk', 'my', 'requests', '客服')[n % 4]} term{n}"
        workspace.memories.add(replace(patterns[n % 2], words=words, scope="shared"))


def asking(workspace: Workspace, question: str) -> Callable[[], float]:
    def once() -> float:
        began = time.process_time()
        answer = workspace.ask(Request(question, "benchmark", today=DEMO_TODAY, use_model=False))
        assert answer.status == "answered" and bool(answer.memories) == (question not in _WITHOUT), answer.text
        return time.process_time() - began

    return once


def commanding(home: Path) -> Callable[[], float]:
    def once() -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        assert run("ask", "--demo", "--no-model", PLAIN, env=os.environ | {"ASKTRAIL_HOME": str(home)}).returncode == 0
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    return once


def in_turn(sides: list[Callable[[], float]], rounds: int) -> list[float]:
    """Each side's median, after a round to warm up."""
    taken = [[side() for side in sides] for _ in range(rounds + 1)][1:]
    return [statistics.median(it) for it in zip(*taken, strict=True)]


_WITHOUT = {it for _, it in QUESTIONS.values()}


def main(rounds: int = ROUNDS) -> None:
    with scripted_model() as model, tempfile.TemporaryDirectory() as folder:
        homes = Path(folder, "full"), Path(folder, "empty")
        sides = [opened(it) for it in homes]
        fill(sides[0])
        for name, questions in QUESTIONS.items():
            many, none = in_turn(list(map(asking, sides, questions)), rounds)
            report(f"A question with {name}: {MEMORIES:,} memories, beside none", many, none, TARGET)
        many, none = in_turn(list(map(commanding, homes)), COMMAND_ROUNDS)
        report("The same as a command, which reads them all afresh", many, none, TARGET)
        print(f"Tokens are those of {TOKENIZER}.")
        for side, question in zip(sides, ("Desk load in my patch", "Total hours to resolve in Macau"), strict=True):
            model.script = ["I can not tell."]
            side.ask(Request(question, "benchmark", today=DEMO_TODAY))
            side.close()
        many, none = map(tokens_in, model.bodies)
    report(f"Prompt: {MEMORIES:,} memories, beside none", many, none, 1.5, "tokens")
    report("The same, beside the limit", many, MOST_TOKENS, 1, "tokens")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
