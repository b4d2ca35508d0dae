"""The tool `answer`, and the draft that a call to it, or plain prose in its place, comes to."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints, ValidationError

from agent.answer.draft import Draft, Written
from agent.answer.gaps import failed_kinds, in_vain, still_missing
from agent.answer.write_request import WriteRequest
from agent.planners.model.oversights import denials_of
from agent.results import Passages
from agent.run import Run
from agent.tools.arguments import Arguments, Listed, Texts, faults_in
from agent.tools.grounding import harmless
from agent.tools.toolbox import TOOLS
from connectors.text import stems

MAX_PARTS, MAX_PART_CHARS, MAX_REMARK_CHARS = 100, 2_000, 300
# The ways in which models write [1] in prose.
_MARKER = re.compile(
    r"\s*(?:[\[(（【](?:step|步驟)\s*([\d.]+)[\])）】]|(?:【|［|\[\^?)(\d{1,3}(?:[.,，、 ]+\d{1,3})*)[\]】］])", re.I
)
_SENTENCE = re.compile(
    rf".+?(?:(?<!\b[A-Z][a-z])(?<!\b[A-Z])(?<!\bLtd)(?<!\bInc)[.!?](?= +[A-Z]|$)|[。！？]|$)(?:{_MARKER.pattern})*"
)
_MARKDOWN = re.compile(r"\*\*|^#+ |^\s*\|[-:| ]+$|^\s*\| ?| ?\|\s*$", re.MULTILINE)
_LIST_NUMBER = re.compile(r"^\s*\d\d?[.)] ", re.MULTILINE)


class AnswerPart(Arguments):
    text: Annotated[str, StringConstraints(max_length=MAX_PART_CHARS)] = ""
    cite: Annotated[str, BeforeValidator(lambda it: ",".join(map(str, it)) if isinstance(it, list) else it)] = Field(
        "", description="Rows or passages, as 1.2; or a step"
    )
    show: int | None = Field(None, description="A step to draw as a table; use it for lists")


class FinalAnswer(Arguments):
    """Each part is a line. Write cells as placeholders, which code formats with the result's unit: {column} of the
    cited row, {1.3.column} of another, {row_count}, {column:%} for a fraction. Type no other figure, except from a
    cited passage. A cited passage with no text is quoted. Code adds each query's conditions, and any failure."""

    tool = "answer"
    parts: Annotated[
        list[Annotated[AnswerPart, BeforeValidator(lambda it: {"text": it} if isinstance(it, str) else it)]], Listed
    ] = Field([], max_length=MAX_PARTS)
    assumed: Texts = Field([], max_length=10, description="How you read vague words")
    unconfirmed: Texts = Field([], max_length=10, description="What was asked and not answered; not caveats")


class ProposedWrite(Arguments):
    """Only if the person asks for a ticket or a comment. It is a draft that a person must approve, so never say that it
    was written. Code looks for an open ticket on the same thing, and adds this answer's findings."""

    tool = "propose"
    title: Annotated[str, StringConstraints(max_length=MAX_PART_CHARS)] = Field("", description="Of a new ticket")
    text: Annotated[str, StringConstraints(max_length=MAX_PART_CHARS)] = Field("", description="What should be done")
    issue: Annotated[str, StringConstraints(max_length=MAX_REMARK_CHARS)] = Field("", description="A key, to comment")
    project: Annotated[str, StringConstraints(max_length=MAX_REMARK_CHARS)] = ""
    quotes_last_answer: bool = Field(False, description="If it is about your previous answer; then give no parts")


class ProposingAnswer(FinalAnswer):
    propose: ProposedWrite | None = None


@cache
def specifications(writable: tuple[str, ...] = ()) -> list[dict[str, Any]]:
    """Only a model whose asker may propose writes to some projects hears of proposing."""
    answer = FinalAnswer.specification()
    if writable:
        write = ProposedWrite.specification()
        write["parameters"]["properties"]["project"]["enum"] = list(writable)
        answer["parameters"]["properties"][write["name"]] = write["parameters"] | {"description": write["description"]}
    return [*(it.specification() for it in TOOLS.values() if it.is_offered), answer]


def draft_of(said: dict[str, Any] | str, run: Run, *, is_call: bool) -> Draft:
    """A small model may write the call's arguments, or only prose, as its reply."""
    try:
        answer = (ProposingAnswer if run.writable else FinalAnswer).model_validate(
            said if is_call or isinstance(said, dict) else {"parts": list(_prose(said))}
        )
    except ValidationError as error:
        return Draft(written=(), malformed=f"{faults_in(error)}. Call answer with parts of text, cite or show.")
    written = [
        Written(
            _MARKER.sub("", _tidy(it.text)), _cites(it.cite, *(a or b for a, b in _MARKER.findall(it.text))), it.show
        )
        for it in answer.parts
    ]
    assumed = tuple(harmless(it[:MAX_REMARK_CHARS], run).rstrip(".。") for it in answer.assumed)
    missing, gaps = still_missing(run.steps), denials_of(run)
    if answer.unconfirmed and not any(it.cites or it.show for it in written):  # so a closed source may yet hold it
        missing += tuple(in_vain(step) for step in run.steps if isinstance(step.result.data, Passages))[-1:]
    is_closed = bool(
        gaps
        or any(step.result.gaps for step in run.steps)
        or any(map(run.sources.denials, failed_kinds(run.steps, missing)))
    )
    unanswered = tuple(dict.fromkeys(_admission(it, run, is_closed=is_closed) for it in answer.unconfirmed))
    write = WriteRequest(**dict(answer.propose)) if isinstance(answer, ProposingAnswer) and answer.propose else None
    return Draft(
        written=tuple(written), assumptions=assumed, missing=missing, unanswered=unanswered, gaps=gaps, write=write
    )


def _prose(text: str) -> Iterator[str]:
    """A sentence with no marker takes the next one on its line."""
    for line in _tidy(text[: MAX_PARTS * MAX_PART_CHARS]).splitlines():
        for found in _SENTENCE.finditer(line):
            later = None if _MARKER.search(found[0]) else _MARKER.search(line, found.end())
            yield found[0].strip() + (later[0] if later else "")


def _tidy(text: str) -> str:
    return _LIST_NUMBER.sub("- ", _MARKDOWN.sub("", text))


def _cites(*texts: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(re.findall(r"\d+(?:\.\d+)?", " ".join(texts))))


def _admission(text: str, run: Run, *, is_closed: bool) -> str:
    """Where something could not be looked at, a model may point at its part of the question, and may not explain."""
    if is_closed and not set(stems(text)) <= set(stems(run.question)):
        return run.say("part_unconfirmed")
    return run.say("unconfirmed", harmless(text[:MAX_REMARK_CHARS], run))
