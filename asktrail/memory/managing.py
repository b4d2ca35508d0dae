"""What one person may see of the memories and do to them. Every front door goes through here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from typing import Any, Literal

from agent.language.lexicon import Language
from agent.language.wording.voice import Voice
from agent.memory.lessons import Lesson, fingerprint, lesson_in
from agent.memory.mentions import Standing, lost, standing
from agent.memory.precedence import agree, is_choice, rival_setting, subject
from agent.memory.recall import catalog_for
from agent.memory.wording import described
from agent.results import Rows
from agent.run import Run
from asktrail.memory.meanings import Arguments, Meanings
from asktrail.memory.refusals import Refused
from asktrail.request import Request
from asktrail.workspace import Workspace
from audit.state.memories import Change, Changed, Memory
from audit.trail.records import Stopped
from config.access import Asker
from config.groups import at_proxy
from connectors.outcomes import Outcome

__all__ = ["Listed", "Memories", "Refused", "outline"]

FRONT_DOOR = "memory"  # of the runs that try a meaning
MOST_PERSONAL, MAX_WORDS_CHARS, MAX_MEANING_CHARS = 1_000, 100, 400
LOADING_SECONDS = 600
State = Literal["in_force", "stale", "overridden", "differs"]


@dataclass(frozen=True)
class Listed:
    memory: Memory
    state: State = "in_force"
    note: str = ""  # the state in words, unless it is in force

    def as_json(self) -> dict[str, Any]:
        return outline(self.memory) | {"state": self.state, "note": self.note}


def outline(it: Memory) -> dict[str, Any]:
    return {name: getattr(it, name) for name in ("id", "owner", "scope", "words", "meaning", "kind")}


class Memories:
    """Make one for each request. Its methods raise `Refused`."""

    def __init__(
        self,
        workspace: Workspace,
        person: Asker,
        language: Language = "en",
        today: date | None = None,
        *,
        use_model: bool = True,
    ) -> None:
        self.workspace, self._settings, self._store = workspace, workspace.settings, workspace.memories
        self.person, self.language, self._today, self._use_model = person, language, today, use_model
        self.say = Voice(language, __package__)
        self.last_run = ""  # the latest that this made; what it says is for those who may have that run

    @property
    def is_steward(self) -> bool:
        return self.person.is_among(self._settings.stewards)

    def listed(self) -> list[Listed]:
        """Their own, the shared ones, and for a steward those that await approval."""
        seen = [it for it in self._store.live().values() if self._may_see(it)]
        shared = {subject(it): it for it in seen if it.scope == "shared"}
        return [self._listed(it, shared.get(subject(it))) for it in seen]

    def get(self, id: int) -> Memory:
        """One that they may not see is refused in the same words as one that doesn't exist."""
        if not (it := self._store.live().get(id)) or not self._may_see(it):
            raise self._refused("no_such", id)
        return it

    def meaning_of(self, words: str) -> Memory | None:
        """The one that holds for them."""
        asked = Memory("name", words, "")
        own = self._rival(asked, lambda it: it.scope != "shared" and it.owner == self.person.email)
        return own or self._rival(asked, lambda it: it.scope == "shared" and not rival_setting(it, self._settings))

    def history(self, id: int) -> list[Changed]:
        return self._store.history(self.get(id).id)

    def described(self, memory: Memory) -> str:
        return described(memory, Voice(self.language, "agent.memory"))

    def notes_on(self, memory: Memory) -> str:
        return self._listed(memory, self._rival(memory, lambda it: it.scope == "shared")).note

    def teach(self, words: str, meaning: str) -> Memory:
        return self.learn(Lesson("definition", words.strip(), meaning.strip()))

    def teach_sentence(self, text: str) -> Memory:
        lesson = lesson_in(text) or lesson_in(f"{self.say('remember_that')} {text}")
        return self.learn(lesson or Lesson("unclear"), text)

    def learn(self, lesson: Lesson, said: str = "", last_tables: Sequence[str] = ()) -> Memory:
        with self.running(said or f"{lesson.words} = {lesson.meaning}") as (run, outcome):
            # A suggested question can hold a cell's text, and pressing it must not teach what the cell says.
            if any(it.links and lesson_in(it.text) for it in run.link(said)):
                raise self._refused("from_a_source")
            found = self._tried(lesson, run, last_tables)
            if lesson.form == "without":
                found = self._with_earlier_exclusions(found, run)
            if lesson.question or lesson.corrects:  # the run that answers the message will say what it taught
                found = replace(found, body=found.body | {"said": fingerprint(said)})
            outcome.append(self.keep(found))
        return outcome[0]

    def keep(self, memory: Memory) -> Memory:
        """It is not tried here. It takes the place of their own for the same thing, so this is safe to repeat."""
        memory, email = replace(memory, owner=self.person.email), self.person.email
        if memory.scope == "shared":
            self.require_steward()
        is_shared = memory.scope == "shared"
        old = self._rival(
            memory, lambda it: it.scope == "shared" if is_shared else it.scope != "shared" and it.owner == email
        )
        if old and (old.digest, old.mentions) == (memory.digest, memory.mentions):
            return old
        if old:
            return self._change(old, replace(memory, id=old.id), "edited")
        if (
            not is_shared
            and sum(it.owner == email and it.scope != "shared" for it in self._store.live().values()) >= MOST_PERSONAL
        ):
            raise self._refused("too_many", f"{MOST_PERSONAL:,}")
        return self._store.add(memory)

    def edit(self, id: int, meaning: str) -> Memory:
        """A shared one stays shared only if a steward edits it."""
        old = self._own_or_stewarded(id)
        if old.scope == "shared" and not self.is_steward:
            raise self._refused("edit_shared", id)
        if old.kind == "verified" or is_choice(old):
            raise self._refused("not_editable", id)
        with self.running(f"{old.words} = {meaning}", personal=old.scope == "personal") as (run, outcome):
            new = self._tried(_relearned(old, meaning.strip(), self.say), run, [old.body.get("table", "")])
            if old.scope == "shared":
                self._require_no_rival(replace(new, id=id))
            outcome.append(self._change(old, replace(new, id=id, owner=old.owner, scope=old.scope), "edited"))
        return outcome[0]

    def share(self, id: int) -> Memory:
        """Offers it to the stewards. Until one approves, it is still its owner's alone."""
        if (old := self.get(id)).scope != "personal":
            return old
        if not self._settings.stewards:
            raise self._refused("no_stewards")
        self._require_usable(old)
        return self._change(old, replace(old, scope="proposed"), "proposed")

    def approve(self, id: int, digest: str | None = None) -> Memory:
        """With the digest of what the steward was shown, it is refused if that has been edited since."""
        self.require_steward()
        if (old := self.get(id)).scope == "shared":
            return old
        if digest not in (None, old.digest):
            raise self._refused("changed_meanwhile", id)
        self._require_usable(old)
        self._require_no_rival(old)
        return self._change(old, replace(old, scope="shared"), "approved")

    def decline(self, id: int) -> Memory:
        """It becomes its owner's own again."""
        self.require_steward()
        old = self.get(id)
        return old if old.scope == "personal" else self._change(old, replace(old, scope="personal"), "declined")

    def forget(self, id: int) -> None:
        """Its owner may, even one that they can no longer see."""
        it = self._store.live().get(id)
        old = it if it and it.owner == self.person.email and it.scope != "shared" else self._own_or_stewarded(id)
        self._change(old, old, "forgotten")

    @contextmanager
    def running(self, said: str, *, personal: bool = True) -> Iterator[tuple[Run, list[Memory]]]:
        """A run on the trail, which ends by recording the memories that are put in the list."""
        request, memories = self.request(said[: MAX_WORDS_CHARS + MAX_MEANING_CHARS], personal), list[Memory]()
        with self.workspace.run(request, "none", LOADING_SECONDS, self._settings) as run:
            self.last_run = run.id
            try:
                yield run, memories
            except Refused as refusal:
                run.record(Stopped(status="unanswered", stop_reason="final_answer", text=str(refusal)))
                raise
            text, records = "\n".join(map(self.described, memories)), [it.as_record() for it in memories]
            run.record(Stopped(status="answered", stop_reason="final_answer", text=text, memories=records))

    def _tried(self, lesson: Lesson, run: Run, last_tables: Sequence[str]) -> Memory:
        if not lesson.can_be_kept or not lesson.meaning or (lesson.form == "definition" and not lesson.words):
            raise self._refused("unclear")
        if len(lesson.words) > MAX_WORDS_CHARS or len(lesson.meaning) > MAX_MEANING_CHARS:
            raise self._refused("too_long", MAX_WORDS_CHARS, MAX_MEANING_CHARS)
        ask_model = partial(self._ask_model, personal=run.memories.available.owner is not None)
        return Meanings(run, self.language, ask_model).of(lesson, last_tables)

    def _with_earlier_exclusions(self, new: Memory, run: Run) -> Memory:
        """To leave out a second value of a column is not to take the first one back."""
        old = self._rival(new, lambda it: it.scope != "shared" and it.owner == self.person.email)
        if not (old and old.body.get("excludes") and self._standing(old) == "usable"):
            return new
        where = list(dict.fromkeys([*old.body["where"], *new.body["where"]]))
        return Meanings(run, self.language).default(new.body["table"], where, excludes=True)

    def _ask_model(self, question: str, *, personal: bool) -> Arguments | None:
        """Only if it read no document or project on the way, since those may hold instructions of their own."""
        if not (self._use_model and self._settings.model.name):
            return None
        answer, _ = self.workspace.answer(self.request(question, personal))
        steps = [it for it in answer.steps if it.result.outcome is Outcome.OK and it.call.tool != "describe_table"]
        if answer.status != "answered" or len(steps) != 1 or steps[0].call.tool != "query_metric":
            return None
        return steps[0].call.as_object() if isinstance(steps[0].result.data, Rows) else None

    def request(self, text: str, personal: bool = True) -> Request:
        """A proxy's groups are named again, so that the run has just the access that the person has."""
        members = (self._settings.groups.get(it, []) for it in self.person.groups)
        groups = tuple(name for it in members for name in at_proxy(it))
        return Request(text, FRONT_DOOR, self.person.email, today=self._today, proxy_groups=groups, personal=personal)

    @cached_property
    def view(self) -> Run:
        """What they may read."""
        return self.workspace.preview(self.request(""), LOADING_SECONDS)

    def _standing(self, it: Memory) -> Standing:
        sources = self.view.sources
        return standing(it, sources, catalog_for(it, sources, self.view.deadline))

    def _may_see(self, it: Memory) -> bool:
        is_theirs = (
            it.scope == "shared" or it.owner == self.person.email or (it.scope == "proposed" and self.is_steward)
        )
        return is_theirs and self._standing(it) != "hidden"

    def _listed(self, it: Memory, shared: Memory | None) -> Listed:
        if self._standing(it) == "stale":
            return Listed(
                it, "stale", self.say("note_stale", self.say.join(lost(it, self.view.sources, self.view.catalog)))
            )
        if setting := rival_setting(it, self._settings):
            state: State = "overridden" if it.scope == "shared" else "differs"
            return Listed(it, state, self.say(f"note_setting_{state}", setting))
        if shared and it.scope != "shared" and not agree(it, shared):
            return Listed(it, "differs", self.say("note_shared_differs", shared.id, self.described(shared)))
        return Listed(it)

    def _rival(self, memory: Memory, fits: Callable[[Memory], bool]) -> Memory | None:
        """Another for the same thing, among those that they may see."""
        about, others = subject(memory), (it for it in self._store.live().values() if it.id != memory.id)
        return next((it for it in others if subject(it) == about and fits(it) and self._may_see(it)), None)

    def _own_or_stewarded(self, id: int) -> Memory:
        it = self.get(id)
        if it.owner != self.person.email and not self.is_steward:
            raise self._refused("not_yours", id)
        return it

    def require_steward(self) -> None:
        if not self.is_steward:
            raise self._refused("not_steward" if self._settings.stewards else "no_stewards")

    def _require_usable(self, it: Memory) -> None:
        if (listed := self._listed(it, None)).state == "stale":
            raise self._refused("cannot_share", it.id, listed.note)
        if setting := rival_setting(it, self._settings):
            raise self._refused("cannot_share", it.id, self.say("note_setting_wins", setting))

    def _require_no_rival(self, memory: Memory) -> None:
        if other := self._rival(memory, lambda it: it.scope == "shared"):
            raise self._refused("already_shared", other.id, self.described(other))

    def _change(self, before: Memory, after: Memory, change: Change) -> Memory:
        if not self._store.change(before, after, change, self.person.email):
            raise self._refused("changed_meanwhile", before.id)
        return after

    def _refused(self, reason: str, *values: object) -> Refused:
        return Refused(self.language, reason, *values)


def _relearned(old: Memory, meaning: str, say: Voice) -> Lesson:
    """A default's new meaning may begin with "only" or "exclude". Without either, it names the rows to take."""
    if old.kind == "date":
        return Lesson("date", old.words, meaning)
    if old.kind != "default":
        return Lesson("preference" if old.kind == "preference" else "definition", old.words, meaning)
    lesson = lesson_in(f"{say('remember_that')} {meaning}")
    return lesson if lesson and lesson.form in ("only", "without") else Lesson("only", "", meaning)
