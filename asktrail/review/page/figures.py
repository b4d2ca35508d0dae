"""Splits an answer into plain text and links: each figure to its cell, and each marker to its step."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from agent.answer.checks.figures import MARKER, Figure, cited_steps, figures_in
from agent.language.calendars import Calendar
from agent.results import is_number
from asktrail.review import words
from asktrail.review.story import Fact, Story
from connectors.text import mentions

MAX_LINKED_CHARS = 20_000


@dataclass(frozen=True)
class Piece:
    text: str
    kind: str = ""  # "figure" or "marker"; empty for plain text
    target: str = ""
    title: str = ""


def linked_answer(story: Story) -> list[list[Piece]]:
    """Line by line."""
    text = story.stop.text if story.stop else ""
    head = text[:MAX_LINKED_CHARS]
    links = sorted([*_figures(head, story), *_markers(head, story), (len(text), Piece(""))], key=lambda it: it[0])
    lines, done = [list[Piece]()], 0
    for start, link in links:
        first, *others = text[done:start].split("\n")
        lines[-1].append(Piece(first))
        lines += [[Piece(line)] for line in others]
        lines[-1].append(link)
        done = start + len(link.text)
    return lines


def target(fact: Fact) -> str:
    return fact.cell.id if fact.cell else f"step-{fact.step}"


def _markers(text: str, story: Story) -> Iterator[tuple[int, Piece]]:
    for marker in MARKER.finditer(text):
        numbers = list(re.finditer(r"\d+", marker[0]))
        for it in (it for it in numbers if int(it[0]) in story.steps):
            start, said = (0, marker[0]) if len(numbers) == 1 else (it.start(), it[0])
            yield marker.start() + start, Piece(said, "marker", f"step-{int(it[0])}", f"Step {it[0]}")


def _figures(text: str, story: Story) -> Iterator[tuple[int, Piece]]:
    texts = {
        it.value
        for step in story.steps.values()
        for it in step.cells
        if it.kind != "passage" and isinstance(it.value, str)
    }
    names = [
        it for it in texts if any(map(str.isdigit, it)) and any(map(str.isalpha, it))
    ]  # their digits are no figures
    in_names = [found.span() for name in names if name in text for found in re.finditer(re.escape(name), text)]
    figures = figures_in(text, Calendar(story.asked.today or story.time.date()))
    stating = {it: _facts(it, text, story) for it in figures if not any(a <= it.start < b for a, b in in_names)}
    claims = Counter(id(fact) for facts in stating.values() for fact in facts)
    since = 0
    for figure, facts in stating.items():
        clause, since = text[since : figure.start].rpartition("\n")[2], figure.end
        if len(facts) == 1 and (claims[id(facts[0])] == 1 or not _has_a_twin(facts[0], story)):
            sure = facts
        else:
            sure = [it for it in facts if it.cell and it.cell.kind == "row" and _is_named(it.cell.owner, clause)]
        if len(sure) == 1:
            fact = sure[0]
            yield figure.start, Piece(figure.text, "figure", target(fact), f"{fact.label}: {words.place(fact)}")
        elif len({it.step for it in facts}) == 1:
            yield figure.start, Piece(figure.text, "figure", f"step-{facts[0].step}", f"From step {facts[0].step}")


def _facts(figure: Figure, text: str, story: Story) -> list[Fact]:
    """Those that it can state; of the step that it cites, if there are any."""
    facts = [
        it
        for it in story.facts
        if it.step in story.steps and it.value is not None and abs(it.value) < 1e300
        if figure.states(it.value, in_percent=True)
    ]
    marker = MARKER.search(text[figure.end :].partition("\n")[0])
    return [it for it in facts if marker and it.step in cited_steps(marker[0])] or facts


def _has_a_twin(fact: Fact, story: Story) -> bool:
    return sum(is_number(it.value) and it.value == fact.value for it in story.steps[fact.step].cells) > 1


def _is_named(owner: str, clause: str) -> bool:
    return mentions(clause, owner.partition(", ")[0])
