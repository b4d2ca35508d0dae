"""What 5,000 verified questions add to a question's time, and examples to the largest prompt. Needs the `bench` extra.

    python -m benchmarks.verified_questions

The 5,000 are one real verified question, copied with another made-up word in each. They all share its table, its
period and its value, so every one of them is weighed for each question.
"""

import shutil
import tempfile
from dataclasses import replace
from functools import partial
from itertools import islice, product
from pathlib import Path

from asktrail.cli.options import DEMO, DEMO_TODAY
from asktrail.memory.managing import Memories
from asktrail.request import Request
from asktrail.stewards.steward import Steward
from asktrail.stewards.verifying import verify
from asktrail.workspace import Workspace
from audit.state.memories import Memory
from benchmarks.measure import medians, report
from benchmarks.prompt_size import MOST_TOKENS
from benchmarks.scripted import scripted_model, tokens_in
from config.access import identify
from tests.agent.catalogs import QUESTIONS, catalog
from tests.workspaces import TODAY

COPIES, ROUNDS = 5_000, 60
STEWARD = "analyst@example.com"
VERIFIED = "How many requests were there in Macau in Q3?"
ASKED = {
    "a near miss": "How many requests were there outside Macau in Q3?",
    "one that is reused": "How many requests were there in Taiwan in Q2?",
}


def with_steward(folder: Path) -> Workspace:
    workspace = Workspace(folder)
    workspace.home = folder / ".asktrail"
    workspace.settings = workspace.settings.model_copy(update={"stewards": [STEWARD]})
    return workspace


def verified(workspace: Workspace, question: str, wording: str = "") -> Memory:
    workspace.preview(Request("", "benchmark"), 600).await_sources()
    answer = workspace.ask(Request(question, "benchmark", STEWARD, today=DEMO_TODAY, use_model=False))
    return verify(Steward(Memories(workspace, identify(workspace.settings, STEWARD))), answer.run_id, wording)


def time_taken(folder: Path) -> None:
    none, many = (with_steward(Path(shutil.copytree(DEMO, folder / it))) for it in ("none", "many"))
    first = verified(many, VERIFIED)
    for word in islice(map("".join, product("bdfgklmnpr", repeat=4)), COPIES - 1):
        body = first.body | {"reads": f"{word} {VERIFIED}", "cues": [*first.body["cues"], word], "plain_words": [word]}
        many.memories.add(replace(first, words=body["reads"], body=body))
    for name, question in ASKED.items():
        request = Request(question, "benchmark", today=DEMO_TODAY, use_model=False)
        assert bool(many.ask(request).memories) == ("reused" in name)
        rivals = {"none": partial(none.ask, request), "many": partial(many.ask, request)}
        taken = medians(rivals, ROUNDS)
        report(f"{COPIES:,} verified questions beside none: {name}", taken["many"], taken["none"], 1.2)
    none.close()
    many.close()


def main() -> None:
    with scripted_model() as model, tempfile.TemporaryDirectory() as folder:
        time_taken(Path(folder))
        workspace = with_steward(catalog(Path(folder, "wide"), 200, 120, 20))
        for month in ("January", "February", "March", "April"):
            verified(
                workspace,
                f"spoilage by region in {month} 2025",
                f"{month} 2025 各 region 的 spoilage 大致上是怎樣的情形？",
            )
        for question in QUESTIONS.values():
            model.script = ["I can not tell."]
            workspace.ask(Request(question, "benchmark", today=TODAY))
        workspace.close()
        assert any("Verified queries" in it["messages"][-1]["content"] for it in model.bodies)
        report(
            "The largest prompt with examples, beside the limit",
            max(map(tokens_in, model.bodies)),
            MOST_TOKENS,
            1,
            "tokens",
        )


if __name__ == "__main__":
    main()
