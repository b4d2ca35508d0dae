"""What `ask` does with a message that is no question, such as one that teaches."""

import typer

from agent.language.lexicon import language_of
from asktrail.answering.requests import Message, handle
from asktrail.cli.options import print_json
from asktrail.request import Request
from asktrail.workspace import Workspace
from audit.trail.records import Stopped


def reply_unless_question(here: Workspace, request: Request, as_json: bool) -> None:
    """Ends the command if there is nothing more to answer."""
    text, asker = request.question, request.person(here.settings).email
    language, thread = language_of(text) or "en", request.thread or ""
    handled = handle(here, Message(text, asker, thread, language, "inbox", request.today, use_model=request.use_model))
    if not handled or handled.is_also_asking:
        return
    if as_json:  # in the shape of an answer, so that a script can read both alike
        status = "unanswered" if handled.kind == "notice" or handled.detail.get("refused") else "answered"
        reply = Stopped(handled.run_id, "none", status, "final_answer", handled.text).as_json()
        print_json(reply | {"run_id": handled.run_id, "steps": [], "request": handled.kind, "detail": handled.detail})
    else:
        from asktrail.cli.terminal import plain, show

        show(plain(handled.text))
    raise typer.Exit
