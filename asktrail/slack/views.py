"""What an answer, a run in progress and a run's steps look like."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from agent.answer.answer import Answer
from agent.language.lexicon import Language
from agent.language.wording.voice import Voice, source_line
from agent.results import Rows
from agent.tools.toolbox import TOOLS
from asktrail.slack.blocks import File, Message, Part, buttons, clip, notice, pack, paragraphs, small_print
from asktrail.slack.pictures import chart, table
from asktrail.workspace import Workspace
from audit.trail import Event

SHOWN_STEPS = 12
_ADDRESS = re.compile(r"https?://[^\s<>|]{1,300}")


def voice(language: Language) -> Voice:
    return Voice(language, "asktrail.slack")


def answer_view(
    workspace: Workspace,
    answer: Answer,
    *,
    heading: Sequence[Part] = (),
    rows: Rows | None = None,
    job: str | None = None,  # with one, it has buttons
    footnote: str = "",  # names a sentence
) -> Message:
    say = voice(answer.language)
    picture, file = table(rows, say, workspace.settings) if rows else _picture(workspace, answer, say)
    parts = [*heading, *paragraphs(answer.findings), *picture]
    parts += paragraphs("\n".join(answer.remarks), "italic")
    parts += paragraphs("\n".join(answer.shortfalls), quoted=True)
    parts += paragraphs(answer.asking)
    if job and answer.options:
        parts.append(buttons(job, {f"option_{n}": f"{n}. {option}" for n, option in enumerate(answer.options, 1)}))
    parts += _footer(workspace, answer, say, footnote)
    if job:
        labels = {"steps": say("show_steps"), "up": f"👍 {say('helpful')}", "down": f"👎 {say('unhelpful')}"}
        parts.append(buttons(job, labels))
    message = pack(parts)
    if file:
        message["file"], message["language"] = file, answer.language
    return message


def working_view(say: Voice, job: str, heading: str, events: Sequence[Event] = ()) -> Message:
    """It names each kind of step and no more, since nothing has checked a planner's arguments."""
    outcomes = _outcomes(events)
    lines = []
    for call in (event.data for event in events if event.type == "tool_called"):
        name = say(f"tool_{call['tool'] if call['tool'] in TOOLS else 'unknown'}")
        outcome = outcomes.get(call["step"])
        lines.append(f"{call['step']}. {name}{say.aside(say(f'outcome_{outcome}')) if outcome else '…'}")
    steps = small_print("\n".join(lines[-SHOWN_STEPS:]))
    return pack([*small_print(heading), *paragraphs(say("working")), *steps, buttons(job, {"stop": say("stop")})])


def steps_view(say: Voice, run_id: str, events: Sequence[Event]) -> Message:
    outcomes = _outcomes(events)
    lines = []
    for call in (event.data for event in events if event.type == "tool_called"):
        arguments = ", ".join(
            f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            for name, value in call["arguments"].items()
        )
        origins = say.join(f"[{n}]" for n in call.get("derived_from", []))
        outcome = say(f"outcome_{outcomes.get(call['step'], 'timeout')}")
        lines.append(
            f"[{call['step']}] {clip(call['tool'], 40)}{say.aside(outcome, origins and say('from_steps', origins))}"
            f"\n      {clip(arguments, 1_000)}"
        )
    if not lines:
        return notice(say("no_steps"))
    return pack([*paragraphs(say("steps", run_id), "bold"), *paragraphs("\n".join(lines))])


def _outcomes(events: Sequence[Event]) -> dict[int, str]:
    return {event.data["step"]: event.data["outcome"] for event in events if event.type == "tool_observed"}


def _picture(workspace: Workspace, answer: Answer, say: Voice) -> tuple[list[Part], File | None]:
    """Of the last result with several rows that the answer rests on. Slack takes one table to a message."""
    if not answer.listings:
        return [], None
    rows = answer.listings[-1]
    drawn = chart(rows, say, workspace.settings)
    return ([drawn], None) if drawn else table(rows, say, workspace.settings)


def _footer(workspace: Workspace, answer: Answer, say: Voice, footnote: str) -> list[Part]:
    shortened = [(n, replace(cited, location=clip(cited.location, 320))) for n, cited in answer.sources]
    lines = [source_line(n, cited, say, workspace.zone) for n, cited in shortened]
    links = {cited.location: cited.location for _, cited in answer.sources if _ADDRESS.fullmatch(cited.location)}
    run = say("run", answer.run_id)
    if site := workspace.settings.server.public_url:
        links[run] = f"{site.rstrip('/')}/runs/{answer.run_id}"
    ending = f"{say(f'status_{answer.status}')} · {run}"
    return small_print("\n".join(filter(None, [*dict.fromkeys(lines), footnote and say(footnote), ending])), links)
