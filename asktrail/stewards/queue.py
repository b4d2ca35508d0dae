"""The steward's queue: words that were not understood, and answers that were marked unhelpful.

It is read afresh from the trail, and holds only runs whose answers the steward may read. It never says who asked."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any, Literal

from asktrail.clearance import Withheld, cleared
from asktrail.review.story import Story
from asktrail.stewards.steward import Steward
from audit.queries.filters import TERMS, RunFilter
from audit.queries.runs import SUMMED_UP, Run, Runs, RunSummary
from audit.state.job_state import JobState
from connectors.text import stems

DAYS = 90
LATEST_RUNS = 300  # of each way of going wrong
PEOPLES_DOORS = ("cli", "web", "slack", "mcp")  # a schedule or a test repeats itself
Kind = Literal["word", "question", "answer"]  # a question is one that a model could not answer


@dataclass(frozen=True)
class Item:
    kind: Kind
    text: str  # the word, or the question
    stories: list[Story]  # the newest first

    @property
    def id(self) -> str:
        return _id(self.kind, self.text)

    @property
    def questions(self) -> list[str]:
        return list({wording_key(it.asked.question): it.asked.question for it in self.stories}.values())

    @property
    def comments(self) -> list[str]:
        return list(dict.fromkeys(it.feedback.comment for it in self.stories if it.feedback and it.feedback.comment))

    @property
    def example(self) -> str:
        return self.questions[0] if self.kind == "word" else next(iter(self.comments), "")

    def as_json(self) -> dict[str, Any]:
        said = {"kind": self.kind, "text": self.text, "questions": self.questions, "comments": self.comments}
        return said | {"runs": [it.run_id for it in self.stories]}


def queue(steward: Steward) -> list[Item]:
    """The most frequent first. What was mended or set aside comes back if it happens again."""
    settled = {it.key: it.time for it in _set_aside(steward).starting()}
    stories: dict[tuple[Kind, str], list[Story]] = defaultdict(list)
    for kind, text, run in _troubles(steward):
        happened = max(it.time for it in run.events) if kind == "answer" else run.summary.time
        if (since := settled.get(_id(kind, text))) and happened <= since:
            continue
        try:
            story = cleared(steward.workspace, run.summary.run_id, steward.person)
        except Withheld:
            continue
        stories[kind, wording_key(text)].append(story)
    items = []
    for (kind, text), its in stories.items():
        its.sort(key=lambda it: it.time, reverse=True)
        items.append(Item(kind, text if kind == "word" else its[0].asked.question, its))
    return sorted(items, key=lambda it: (len(it.stories), it.stories[0].time), reverse=True)


def set_aside(steward: Steward, item_id: str) -> None:
    if item_id not in {it.id for it in queue(steward)}:
        raise steward.refusal("not_in_queue")
    _settle(steward, item_id)


def note_verified(steward: Steward, question: str) -> None:
    _settle(steward, _id("answer", question))
    _settle(steward, _id("question", question))


def _settle(steward: Steward, item_id: str) -> None:
    state = _set_aside(steward)
    state.forget_before(datetime.now(UTC) - timedelta(DAYS))
    state.put(item_id, {"by": steward.person.email})


def _troubles(steward: Steward) -> Iterator[tuple[Kind, str, Run]]:
    runs, since = Runs(steward.workspace.database), datetime.now(UTC) - timedelta(DAYS)

    def latest(filter: RunFilter) -> Iterator[Run]:
        found = islice(runs.each(filter, SUMMED_UP), LATEST_RUNS)
        return (it for it in found if it.summary.front_door in PEOPLES_DOORS)

    known = _defined_words(steward)
    for status in ("unanswered", "partial", "needs_input"):
        for run in latest(RunFilter(status=status, since=since)):
            words = {word for kind in TERMS for word in run.terms(kind)}
            yield from (("word", word, run) for word in sorted(words) if stems(word) not in known)
            if not words and _defeated_a_model(run.summary):
                yield "question", run.summary.question, run
    yield from (("answer", it.summary.question, it) for it in latest(RunFilter(feedback="down", since=since)))


def _defeated_a_model(run: RunSummary) -> bool:
    """A model doesn't say which word it lacked. A refusal or a source that failed is not for a steward to mend."""
    could_look = all(it.outcome in ("ok", "not_found", "invalid_request") for it in run.looks)
    return (run.planner, run.status, run.stop_reason) == ("model", "unanswered", "final_answer") and could_look


def _defined_words(steward: Steward) -> set[tuple[str, ...]]:
    settings = steward.workspace.settings
    names = [it for term, others in settings.glossary.items() for it in (term, *others)]
    names += [it for name, metric in settings.metrics.items() for it in (name, *metric.synonyms)]
    shared = (it.memory for it in steward.memories.listed() if it.memory.scope == "shared")
    return set(map(stems, [*names, *(it.words for it in shared if it.kind != "verified")]))


def _set_aside(steward: Steward) -> JobState:
    return JobState(steward.workspace.database, "set aside")


def _id(kind: Kind, text: str) -> str:
    return hashlib.sha256(f"{kind} {wording_key(text)}".encode(errors="replace")).hexdigest()[:12]


def wording_key(question: str) -> str:
    """Without regard to case, spacing or the mark at its end."""
    return " ".join(question.casefold().split()).rstrip("?？.。! ")
