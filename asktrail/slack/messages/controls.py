"""The buttons for taking an answer away. Each stands for words that its owner could have typed."""

from agent.language.wording.voice import Voice
from asktrail.slack.messages.blocks import Message, Part, button, buttons, pack, paragraphs, row, small_print

ABOUT_ANSWER = ("export", "daily", "weekly", "on_change")  # their value is the answer's job
ABOUT_SUBSCRIPTION = ("pause", "resume", "end")  # their value is the words themselves


def subscribe_menu(say: Voice, job: str) -> Message:
    choices = buttons(job, {name: say(name) for name in ("daily", "weekly", "on_change")})
    return pack([*paragraphs(say("how_often")), choices, *small_print(say("or_type"))])


def subscription_buttons(say: Voice, id: int, *, is_paused: bool = False) -> Part:
    actions = "resume" if is_paused else "pause", "end"
    return row([button(it, say(it), say(f"says_{it}", id)) for it in actions])
