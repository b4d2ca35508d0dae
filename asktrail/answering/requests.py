"""Messages that ask for something to be done, and are not questions. Every front door has them handled here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from agent.language.lexicon import Language
from agent.language.wording.voice import Voice
from agent.memory.lessons import is_reply
from asktrail.actions.requests import write_requested
from asktrail.exports.request import export_asked, last_exportable
from asktrail.memory import requests as about_memories
from asktrail.review.story import story_of
from asktrail.subscriptions.requests import Subscribe, Via, recognise
from asktrail.workspace import Workspace
from audit.state.threads import Turn
from config.access import identify


@dataclass(frozen=True)
class Message:
    text: str
    asker: str
    thread: str
    language: Language
    via: Via  # where this front door's subscriptions go, unless the words name a place
    today: date | None = None
    about: str | None = None  # the run whose button was pressed; otherwise it is about the thread's last answer
    proxy_groups: tuple[str, ...] = ()
    is_private: bool = True  # nobody else can see the reply
    use_model: bool = True


@dataclass(frozen=True)
class Handled:
    """What came of a request. It is kept with the job, so a new field needs a default."""

    kind: str  # "export", "subscription", "memory", or "notice" when there is nothing but the text
    text: str  # for the asker, in their language
    run_id: str = ""  # of the answer that it draws on; only someone who may have that may be shown this
    detail: dict[str, Any] = field(default_factory=dict)  # an export's `format`; a subscription's `id` and `state`
    is_also_asking: bool = False  # then it is answered as a question too, and that answer says what was done


def handle(workspace: Workspace, message: Message) -> Handled | None:
    """None for a question."""
    last = next(iter(workspace.threads.history(message.asker, message.thread, 1)), None)
    if _is_for_a_run(workspace, message.text, None if message.about else last):
        return None
    return next(filter(None, (handler(workspace, message, last) for handler in _HANDLERS)), None)


def is_request(workspace: Workspace, asker: str, thread: str, text: str) -> bool:
    """For a front door that must refuse them. A planner might answer "Send me this weekly" as if it were done."""
    last = next(iter(workspace.threads.history(asker, thread, 1)), None)
    if _is_for_a_run(workspace, text, last):
        return False
    return bool(recognise(text) or export_asked(text) or about_memories.recognise_after(last, text))


def _is_for_a_run(workspace: Workspace, text: str, last: Turn | None) -> bool:
    """The word "Export" may be a choice that was just offered, and a ticket's title may seem to ask anything."""
    is_choice = last and text.casefold() in map(str.casefold, last.options)
    return bool(is_choice or (workspace.settings.writes and write_requested(text)))


def _export(workspace: Workspace, message: Message, _: Turn | None) -> Handled | None:
    """The file is made only as it is sent, so that access is decided then."""
    if not (format := export_asked(message.text)):
        return None
    run_id = message.about or last_exportable(workspace, message.asker, message.thread)
    if not (run_id and (events := workspace.trail.events(run_id, even_damaged=True))):
        return Handled("notice", Voice(message.language, "asktrail.exports")("no_answer"))
    text = Voice(message.language, __package__)("exported", story_of(events).asked.question)
    return Handled("export", text, run_id, {"format": format})


def _subscription(workspace: Workspace, message: Message, last: Turn | None) -> Handled | None:
    if not (request := recognise(message.text)):
        return None
    from asktrail.schedules.roster import subscriptions  # every `ask` comes this way, and few need these
    from asktrail.subscriptions.managing import Manager

    run_id = message.about or (last.run_id if last else None)
    reply = Manager(workspace, message.asker, request.language, message.today).respond(request, run_id, message.via)
    draws_on = run_id if isinstance(request, Subscribe) and (reply.id or reply.figures) else None
    live = [{"id": it.id, "state": it.state} for it in subscriptions(workspace, message.asker) if it.id == reply.id]
    return Handled("subscription", reply.text, draws_on or "", live[0] if live else {})


def _memory(workspace: Workspace, message: Message, last: Turn | None) -> Handled | None:
    """Only a person's own message comes here, which is why nothing that a source says can teach."""
    term = about_memories.term_asked_about(message.text) if message.is_private else ""
    is_about_one = about_memories.recognise(message.text) or about_memories.amendment(message.text)
    if not (term or is_about_one or (last and is_reply("agreeing", message.text))):
        return None
    from asktrail.memory.conversation import Conversation
    from asktrail.memory.managing import Memories, outline

    person = identify(workspace.settings, message.asker, message.proxy_groups)
    memories = Memories(workspace, person, message.language, message.today, use_model=message.use_model)
    turns = workspace.threads.history(message.asker, message.thread, 2)
    conversation = Conversation(workspace, memories, turns)
    if not (said := conversation.respond(message.text) or (term and conversation.explain(term, message.text))):
        return None
    detail = outline(said.memory) if said.memory else {"refused": said.is_refusal}
    return Handled("memory", said.text, memories.last_run, detail, said.goes_on)


# Each gives None for a message that is not its own, and is safe to repeat. The first to take a message has it.
_HANDLERS: tuple[Callable[[Workspace, Message, Turn | None], Handled | None], ...] = (_subscription, _export, _memory)
