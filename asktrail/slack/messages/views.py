"""What an answer, a run in progress and a run's steps look like."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from agent.answer.answer import Answer, laid_out
from agent.language.lexicon import Language
from agent.language.wording.voice import Voice
from agent.tools.toolbox import TOOLS
from asktrail.answering.feedback import MAX_COMMENT_CHARS
from asktrail.cli.answer_view import source_line
from asktrail.slack.messages.blocks import Message, Part, buttons, clip, notice, pack, paragraphs, small_print, text_box
from asktrail.slack.messages.pictures import picture
from asktrail.slack.messages.proposals import proposal_parts
from asktrail.workspace import Workspace
from audit.state.actions import ActionStore
from audit.trail.records import Called, Observed, read
from audit.trail.writer import Event

SHOWN_STEPS = 12
COMMENTS = {"comment_up": "up", "comment_down": "down"}  # each box's verdict
_ADDRESS = re.compile(r"https?://[^\s<>|]{1,300}")


def voice(language: Language) -> Voice:
    return Voice(language, "asktrail.slack")


def answer_view(
    workspace: Workspace,
    answer: Answer,
    *,
    heading: Sequence[Part] = (),
    job: str | None = None,  # with one, it has buttons
    footnote: str = "",  # names a sentence
    ending: Sequence[Part] = (),
) -> Message:
    say = voice(answer.language)
    parts = [*heading, *_findings(answer, say)]
    parts += paragraphs("\n".join(answer.remarks), "italic")
    parts += paragraphs("\n".join(answer.shortfalls), quoted=True)
    if answer.proposal:
        action = ActionStore(workspace.database).get(answer.proposal.id)
        parts += proposal_parts(action, workspace.settings) if action else paragraphs(answer.proposal.text)
    parts += paragraphs(answer.asking)
    if job and answer.options:
        parts.append(buttons(job, {f"option_{n}": f"{n}. {option}" for n, option in enumerate(answer.options, 1)}))
    parts += _footer(workspace, answer, say, footnote)
    if job:
        parts.append(buttons(job, _labels(answer, say)))
    parts += ending
    message = pack(parts)
    if files := [part.file for part in parts if part.file]:
        message["files"], message["language"] = files, answer.language
    return message


def working_view(say: Voice, job: str, heading: str, events: Sequence[Event] = ()) -> Message:
    """It names each kind of step and no more, since nothing has checked a planner's arguments."""
    lines = []
    for call, outcome in _steps(events):
        name = say(f"tool_{call.tool if call.tool in TOOLS else 'unknown'}")
        lines.append(f"{call.step}. {name}{say.aside(say(f'outcome_{outcome}')) if outcome else '…'}")
    steps = small_print("\n".join(lines[-SHOWN_STEPS:]))
    return pack([*small_print(heading), *paragraphs(say("working")), *steps, buttons(job, {"stop": say("stop")})])


def steps_view(say: Voice, run_id: str, events: Sequence[Event]) -> Message:
    lines = []
    for call, outcome in _steps(events):
        arguments = ", ".join(
            f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            for name, value in call.arguments.items()
        )
        origins = say.join(f"[{n}]" for n in call.derived_from)
        aside = say.aside(say(f"outcome_{outcome or 'timeout'}"), origins and say("from_steps", origins))
        lines.append(f"[{call.step}] {clip(call.tool, 40)}{aside}\n      {clip(arguments, 1_000)}")
    if not lines:
        return notice(say("no_steps"))
    return pack([*paragraphs(say("steps", run_id), "bold"), *paragraphs("\n".join(lines))])


def feedback_view(say: Voice, job: str, verdict: str) -> Message:
    box = text_box(f"comment_{verdict}", say(f"comment_{verdict}"), job, MAX_COMMENT_CHARS)
    return pack([*paragraphs(say("noted")), box])


def _labels(answer: Answer, say: Voice) -> dict[str, str]:
    labels = {"steps": say("show_steps")}
    labels |= {"export": say("export")} if answer.parts else {}
    labels |= (
        {"subscribe": say("subscribe")} if answer.status in ("answered", "partial") and not answer.proposal else {}
    )
    return labels | {"up": f"👍 {say('helpful')}", "down": f"👎 {say('unhelpful')}"}


def _steps(events: Sequence[Event]) -> list[tuple[Called, str]]:
    """Each call, with its outcome if it has ended."""
    records = [read(event) for event in events if event.type in (Called.event, Observed.event)]
    outcomes = {it.step: it.outcome for it in records if isinstance(it, Observed)}
    return [(it, outcomes.get(it.step, "")) for it in records if isinstance(it, Called)]


def _findings(answer: Answer, say: Voice) -> Iterator[Part]:
    """Lines of one kind share a block, and each result stands under its title."""
    alike = groupby(laid_out(answer.parts, answer.results), lambda it: (it[1], it[0].basis, it[0].reading))
    for (shown, is_basis, is_reading), lines in alike:
        text = "\n".join(part.text for part, _ in lines)
        if shown:
            yield from (replace(it, is_title=True) for it in paragraphs(text))
            yield from picture(shown, say)
        else:
            yield from small_print(text) if is_basis else paragraphs(text, "italic" if is_reading else None)


def _footer(workspace: Workspace, answer: Answer, say: Voice, footnote: str) -> list[Part]:
    shortened = [(n, replace(cited, location=clip(cited.location, 320))) for n, cited in answer.sources]
    lines = [source_line(n, cited, say, workspace.zone) for n, cited in shortened]
    links = {cited.location: cited.location for _, cited in answer.sources if _ADDRESS.fullmatch(cited.location)}
    run = say("run", answer.run_id)
    if site := workspace.settings.server.public_url:
        links[run] = f"{site.rstrip('/')}/runs/{answer.run_id}"
    ending = f"{say(f'status_{answer.status}')} · {run}"
    return small_print("\n".join(filter(None, [*dict.fromkeys(lines), footnote and say(footnote), ending])), links)
