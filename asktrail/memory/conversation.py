"""Teaching in passing: replies to a message about memories, in its thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from difflib import SequenceMatcher

from agent.catalog.catalog import names_in
from agent.language.tokens import key, tidy
from agent.language.wording.voice import Voice, sentence
from agent.memory.lessons import Lesson, is_reply, lesson_in, picked
from agent.memory.mentions import mentions_of
from agent.query.joins import Joinable
from asktrail.memory.managing import Memories, Refused
from asktrail.memory.meanings import Meanings
from asktrail.memory.requests import Command, amendment, recognise_after
from asktrail.review.story import Story, story_of
from asktrail.workspace import Workspace
from audit.state.memories import Memory, Mention
from audit.state.threads import Turn
from connectors.text import TOKEN, mentions

LISTED = 20
JUST_NOW = timedelta(minutes=15)


@dataclass(frozen=True)
class Said:
    text: str
    memory: Memory | None = None  # that was kept or changed
    is_refusal: bool = False
    goes_on: bool = False  # the message asks something too, or corrects an answer, and so is to be answered


@dataclass(frozen=True)
class Conversation:
    workspace: Workspace
    memories: Memories
    turns: Sequence[Turn]  # the thread's last two

    def respond(self, text: str) -> Said | None:
        """None for a question."""
        try:
            match self._request(text):
                case Lesson() as lesson:
                    return self._learn(lesson, text)
                case Command() as command:
                    return self._obey(command, text)
        except Refused as refusal:
            return Said(str(refusal), is_refusal=True)
        return None

    def explain(self, term: str, question: str) -> Said | None:
        """None if no memory gives it a meaning."""
        memories = self.memories
        if not (it := memories.meaning_of(term)):
            return None
        with memories.running(question) as (_, outcome):
            outcome.append(it)
        say = Voice(memories.language, "agent.memory")
        said = say("used_shared" if it.scope == "shared" else "used_own", id=it.id, what=memories.described(it))
        return Said(say.join([said, memories.notes_on(it)], "space"), it)

    def _request(self, text: str) -> Lesson | Command | None:
        last = self.turns[-1] if self.turns else None
        if last and is_reply("agreeing", text) and _has_offered(last):
            return Command("keep_last")
        if (
            (lesson := amendment(text))
            and not (last and mentions(last.question, lesson.words))
            and self._own(lesson.words)
        ):
            return lesson
        request = recognise_after(last, text)
        return None if isinstance(request, Command) and request.is_vague and not self._just_taught() else request

    def _own(self, words: str) -> Memory | None:
        it = self.memories.meaning_of(words)
        return it if it and it.scope != "shared" else None

    def _just_taught(self) -> Memory | None:
        """Unless a question has been asked since, which "that" would then be about."""
        store, story = self.workspace.memories, self._last_story()
        it = store.live().get(store.changed_last(self.memories.person.email))
        if not it or it.scope == "shared" or not (changes := store.history(it.id)):
            return None
        changed = datetime.fromisoformat(changes[-1].time)
        return it if datetime.now(UTC) - changed < JUST_NOW and not (story and story.time > changed) else None

    def _learn(self, lesson: Lesson, text: str) -> Said | None:
        if lesson.form == "unclear" and not lesson.keeps:
            return Said(self.memories.say("what_was_wrong"))
        before = self.workspace.memories.live()
        try:
            memory = self.memories.learn(lesson, text, self._last_tables())
        except Refused as refusal:
            if lesson.is_bare and refusal.reason in ("unknown_words", "not_understood", "everyday_words"):
                return None  # a statement that has nothing to do with the data may be meant as a question
            raise
        goes_on = bool(lesson.question or (lesson.corrects and self.turns))
        return Said(self._kept(memory, before.get(memory.id)), memory, goes_on=goes_on)

    def _obey(self, command: Command, text: str) -> Said:
        memories, say, id = self.memories, self.memories.say, command.id
        if command.verb == "keep_last":
            before = self.workspace.memories.live()
            memory = self._keep_last(text)
            return Said(self._kept(memory, before.get(memory.id)), memory)
        if command.verb == "list":
            return Said(self._list(text))
        what = ""  # said back where no number was given, so that a slip is seen
        if not id:
            if not (meant := self._own(command.words) if command.words else self._just_taught()):
                raise Refused(memories.language, "which_memory")
            id = meant.id
            what = say("it_said" if command.verb == "forget" else "it_says", memories.described(memories.get(id)))
        if command.verb == "forget":
            memories.forget(id)
            return Said(say.join([say("forgotten", id), what], "space"))
        with memories.running(text) as (_, outcome):
            outcome.append(memory := memories.share(id) if command.verb == "share" else memories.approve(id))
        return Said(say.join([say("approved" if memory.scope == "shared" else "proposed", id), what], "space"), memory)

    def _keep_last(self, text: str) -> Memory:
        """What is kept comes from the asker's own earlier message, never from the answer to it."""
        last = self.turns[-1] if self.turns else None
        if last and len(self.turns) > 1 and (chosen := picked(last.question, self.turns[-2])):
            return self._keep_choice(text, self.turns[-2], chosen)
        if last and (lesson := lesson_in(last.question)) and lesson.can_be_kept and not lesson.keeps:
            return self.memories.learn(lesson, last.question, self._last_tables())
        raise Refused(self.memories.language, "nothing_to_keep")

    def _keep_choice(self, text: str, asked: Turn, chosen: str) -> Memory:
        story = self._last_story()
        if not story or self.turns[-1].status not in ("answered", "partial"):
            raise Refused(self.memories.language, "nothing_to_keep")
        with self.memories.running(text) as (run, outcome):
            meanings, found = Meanings(run, self.memories.language), [Mention(it) for it in story.sources]
            for step in (
                it for it in story.steps.values() if (it.call.tool, it.seen.outcome) == ("query_metric", "ok")
            ):
                found += mentions_of(meanings.query(step.call.arguments), run.catalog)
            words = _in_doubt(asked.question, asked.options)
            body = {"chosen": chosen}
            outcome.append(self.memories.keep(Memory("preference", words, chosen, tuple(found), body)))
        return outcome[0]

    def _kept(self, memory: Memory, old: Memory | None) -> str:
        memories, say = self.memories, self.memories.say
        said = [say("kept", id=memory.id, what=memories.described(memory))]
        said += [say("kept_instead", memories.described(old))] if old and old.meaning != memory.meaning else []
        undo = "how_to_undo_or_share" if self.workspace.settings.stewards else "how_to_undo"
        return say.join([*said, memories.notes_on(memory), say(undo, id=memory.id)], "space")

    def _list(self, text: str) -> str:
        memories, say = self.memories, self.memories.say
        listed = sorted(memories.listed(), key=lambda it: (it.memory.scope == "shared", -it.memory.id))
        with memories.running(text) as (_, outcome):
            outcome += (it.memory for it in listed[:LISTED])
        lines = [
            say.join(
                [
                    say("line", id=it.id, what=sentence(memories.described(it)), scope=say(f"scope_{it.scope}")),
                    each.note,
                ],
                "space",
            )
            for it, each in zip(outcome, listed, strict=False)
        ]
        return "\n".join(lines + [say("more", f"{len(listed) - LISTED:,}")] * (len(listed) > LISTED)) or say("none")

    def _last_story(self) -> Story | None:
        events = self.workspace.trail.events(self.turns[-1].run_id) if self.turns else []
        return story_of(events) if events else None

    def _last_tables(self) -> list[str]:
        """The one whose rows lead to the others comes first."""
        if not (story := self._last_story()):
            return []
        catalog, names = (
            self.memories.view.catalog,
            names_in(" ".join(it.seen.result.sql for it in story.steps.values())),
        )
        tables = [it for it in catalog.tables.values() if it.name in names]
        return [it.name for it in sorted(tables, key=lambda it: -len(Joinable(it, catalog).paths))]


def _has_offered(turn: Turn) -> bool:
    return any(Voice(language, "agent.memory")("offer") in turn.text for language in ("en", "zh"))


def _in_doubt(question: str, options: Sequence[str]) -> str:
    """The longest stretch of the question that an option repeats, or failing that the whole question."""
    text = tidy(question)
    tokens = list(TOKEN.finditer(text))
    words = ["".join(key(it[0])) for it in tokens]
    shared = (SequenceMatcher(None, words, list(key(it)), autojunk=False).find_longest_match() for it in options)
    stretches = [text[tokens[it.a].start() : tokens[it.a + it.size - 1].end()] for it in shared if it.size]
    return max((it for it in stretches if len(it.encode()) > 3), key=len, default=text.strip(" ?.。"))
