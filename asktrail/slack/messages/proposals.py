"""What a proposal looks like. A button names only the proposal, whose content never changes."""

from asktrail.actions.content import MAX_TITLE_CHARS
from asktrail.actions.wording import heading, standing, state_of, voice
from asktrail.answering.feedback import MAX_COMMENT_CHARS
from asktrail.slack.messages.blocks import Message, Part, buttons, pack, paragraphs, small_print, text_box
from audit.state.actions import Action
from config.settings import Settings

PREFIX = "proposal_"  # of the ids of these buttons and boxes


def proposal_parts(action: Action, settings: Settings) -> list[Part]:
    """All of its content, with the buttons after it."""
    say, it = voice(action.language), action.content
    parts = paragraphs(heading(action, say), "bold")
    parts += paragraphs(say("on_issue" if it.issue else "titled", it.title) if it.title else "")
    return [*parts, *paragraphs(it.text, quoted=True), *standing_parts(action, settings)]


def standing_parts(action: Action, settings: Settings) -> list[Part]:
    say, state = voice(action.language), state_of(action)
    parts = paragraphs(standing(action, settings, say))
    parts += small_print(action.url, {action.url: action.url} if action.url.startswith("http") else None)
    if state == "proposed":
        parts.append(buttons(str(action.id), {PREFIX + it: say(it) for it in ("approve", "edit", "reject")}))
    elif state == "unknown" and action.needs_person:
        parts.append(buttons(str(action.id), {f"{PREFIX}resend": say("resend"), f"{PREFIX}reject": say("give_up")}))
    return parts


def result_view(action: Action, settings: Settings) -> Message:
    if state_of(action) == "proposed" or (action.state == "unknown" and action.needs_person):
        return pack(proposal_parts(action, settings))  # no button that sends comes without the content
    return pack([*small_print(heading(action, voice(action.language))), *standing_parts(action, settings)])


def edit_view(action: Action) -> Message:
    """Slack wants each box to have an id of its own, so the part goes before the number."""
    say = voice(action.language)
    limits = ({} if action.content.issue else {"title": MAX_TITLE_CHARS}) | {"text": MAX_COMMENT_CHARS}
    boxes = [text_box(PREFIX + it, say(f"new_{it}"), f"{it} {action.id}", most) for it, most in limits.items()]
    return pack([*paragraphs(heading(action, say), "bold"), *boxes])
