"""The memory of `asktrail serve` after 2,000 Slack questions, beside that after the first 100."""

import shutil
import tempfile
from itertools import cycle, islice
from pathlib import Path

import yaml

from asktrail.cli.options import DEMO
from benchmarks.burst import megabytes
from benchmarks.measure import report
from tests.asktrail.serving.servers import serving
from tests.fakes.slack import FakeSlack

BATCH = 20
QUESTIONS = [
    "Which market has the worst demand problem, and is an improvement project under way?",
    "Requests by category in {month} 2026",
    "What was revenue in {month} 2026?",
    "What is the returns policy?",
    "香港的平均處理時間是多少？",
]
MONTHS = "January February March April May June July August September October November".split()


def main() -> None:
    questions = (question.format(month=month) for question, month in zip(cycle(QUESTIONS), cycle(MONTHS)))
    with tempfile.TemporaryDirectory() as scratch, FakeSlack() as slack:
        folder = Path(shutil.copytree(DEMO, Path(scratch, "demo")))
        settings = yaml.safe_load((folder / "asktrail.yaml").read_text("utf-8"))
        settings["groups"] = {
            group: [f"reader{n}@example.com" for n in range(0, 2_000, 2)] for group in settings["groups"]
        }
        (folder / "asktrail.yaml").write_text(yaml.safe_dump(settings | {"slack": slack.settings()}), "utf-8")
        with serving(folder, ASKTRAIL_HOME=str(Path(scratch, "home"))) as server:
            server.logged("serving")
            sizes = {}
            for asked in range(0, 2_000, BATCH):  # each from someone new, and every other one may read everything
                batch = enumerate(islice(questions, BATCH), asked)
                for question in [slack.dm(slack.add_user(f"reader{n}@example.com"), text) for n, text in batch]:
                    slack.answer_to(question, 120)
                slack.messages.clear()
                if asked + BATCH in (100, 2_000):
                    sizes[asked + BATCH] = megabytes(server.process.pid)
    report("serve after 2,000 questions, beside after 100", sizes[2_000], sizes[100], 1.2, "MB")


if __name__ == "__main__":
    main()
