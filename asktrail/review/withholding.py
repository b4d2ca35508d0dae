"""Whether someone may still see the steps and the answer of a run of their own."""

from agent.catalog.table_rules import rule_for
from asktrail.review.story import Story, story_of
from asktrail.review.words import Words, english
from audit.trail.writer import Event
from config.access import Asker
from config.loading import settings_digest
from config.settings import Settings


def why_withheld(events: list[Event], asker: Asker, settings: Settings, words: Words = english) -> str:
    """Empty if they may."""
    if not events or any(it.is_damaged for it in events):
        return words.say("withheld_damaged")
    story = story_of(events)
    has_changed = story.asked.settings != settings_digest(settings)
    kept = {name for name, it in settings.sources.items() if asker.may_read(it)}
    if has_changed:  # the trail doesn't say what the rules were then
        rules = (rule_for(asker, it, it.source_among(settings.sources)) for it in settings.tables.values())
        kept -= {rule.source for rule in rules if rule.restricts}
    if lost := [name for name in story.sources if name not in kept]:
        return words.say("withheld_drew_on", words.say.join(lost))
    if _says_only_what_it_found(story):
        return ""
    if story.asked.readable is None and has_changed:
        return words.say("withheld_any")
    were_open = [it for it in story.asked.readable or () if story.asked.only is None or it in story.asked.only]
    if lost := [name for name in were_open if name not in kept]:
        return words.say("withheld_may_name", words.say.join(lost))
    return ""


def _says_only_what_it_found(story: Story) -> bool:
    """Suggestions, near matches, memories and a model's words can come from any open source, and not from a step."""
    stop, steps = story.stop, story.steps.values()
    has_more = not stop or stop.asking or stop.proposal or stop.memories or stop.on_memories or story.model_calls
    is_plain = bool(stop and stop.status == "answered" and not has_more)
    return is_plain and all(it.seen.outcome == "ok" and it.seen.reached for it in steps)
