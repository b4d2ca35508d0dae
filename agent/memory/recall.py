"""The memories that one run applies, and what its answer says of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from agent.catalog.catalog import Catalog
from agent.catalog.linker import Span, says
from agent.catalog.sources import Sources
from agent.catalog.taught import DefaultDate, DefaultRows, Taught, TaughtMetric, TaughtRows
from agent.language.tokens import key, tidy
from agent.memory.corrections import Corrections
from agent.memory.index import MemoryIndex
from agent.memory.mentions import Standing, standing
from agent.memory.precedence import Subject, agree, is_choice, names_rows, rival_setting, subject
from agent.query.plan import Query
from audit.state.memories import Memory
from audit.state.threads import Turn
from config.settings import Settings
from connectors.deadline import Deadline
from connectors.text import fold, has_han


@dataclass(frozen=True)
class Available:
    """The memories that a run may draw on, before access and precedence are applied."""

    index: MemoryIndex = field(default_factory=MemoryIndex)
    owner: str | None = None  # whose personal ones count; None when others will see the answer
    trying: tuple[Memory, ...] = ()  # these come before any other
    is_fixed: bool = False  # all of `trying` apply, whatever the question says, as in a replay
    can_teach: bool = False  # the asker can teach a word here, and it would apply here
    can_keep: bool = False  # the asker can reply here, and have something kept
    use_verified: bool = True
    left_out: str = ""  # words that keep their everyday meaning


@dataclass(frozen=True)
class Rival:
    """What a personal memory was put before."""

    memory: Memory
    setting: str = ""
    shared: Memory | None = None


@dataclass
class Recall:
    """Empty until `applied` makes one for a question. It then notes what the run goes on to use."""

    available: Available = field(default_factory=Available)
    typed: tuple[str, list[Turn]] | None = None  # the question and the thread, as the asker wrote them
    question: str = ""  # and as they are read
    turns: list[Turn] = field(default_factory=list)
    named: list[Memory] = field(default_factory=list)  # by the question
    earlier: list[Memory] = field(default_factory=list)  # by the thread
    defaults: list[Memory] = field(default_factory=list)
    stale: list[Memory] = field(default_factory=list)
    rivals: list[Rival] = field(default_factory=list)
    queries: list[Query] = field(default_factory=list)  # that the run has planned to run
    chosen: list[Memory] = field(default_factory=list)  # the kept choices that settled a doubt
    standing_of: Callable[[Memory], Standing] = lambda _: "hidden"

    @property
    def verified(self) -> tuple[Memory, ...]:
        """Everyone's, so ask `usable` of any that is to be used. It is one object until a memory changes."""
        return self.available.index.verified if self.available.use_verified else ()

    def usable(self, memory: Memory) -> bool:
        return self.standing_of(memory) == "usable"

    def is_visible(self, memory: Memory) -> bool:
        return self.standing_of(memory) != "hidden"

    def as_typed(self, question: str, turns: list[Turn]) -> tuple[str, list[Turn]]:
        return self.typed if self.typed and question == self.question and turns is self.turns else (question, turns)

    def choice_among(self, options: Sequence[str]) -> str | None:
        for it in (*self.named, *self.earlier):
            if is_choice(it) and it.body["chosen"] in options:
                self.chosen.append(it)
                return str(it.body["chosen"])
        return None

    def applied(
        self,
        question: str,
        turns: list[Turn],
        settings: Settings,
        sources: Sources,
        link: Callable[[str], list[Span]],
        deadline: Deadline,
    ) -> "Recall":
        """It also adds the taught metrics and defaults to the catalog of `sources`."""
        question, turns = self.as_typed(question, turns)
        recall = Recall(self.available, (question, turns), standing_of=lambda it: _standing(it, sources, deadline))
        reader = _Reader(recall, settings, link)
        corrections = Corrections(link, lambda: sources.cataloguer.current(deadline))
        options: Sequence[str] = ()
        for turn in [*turns, Turn("", question, date.min, "", "", (), ())]:
            text = turn.question
            found = recall.earlier if len(recall.turns) < len(turns) else recall.named
            if key(text) not in map(key, options):
                text = reader.read(corrections.read(text), found)
            recall.turns.append(turn if text == turn.question else replace(turn, question=text))
            options = turn.options
        recall.question = recall.turns.pop().question
        available = self.available
        recall.defaults = reader.winners([*available.index.defaults(available.owner), *_defaults(available.trying)])
        if available.is_fixed:
            recall.named = reader.winners(it for it in available.trying if it.kind == "metric")
        recall.defaults[:0] = corrections.dates
        sources.cataloguer.teach(_taught([*recall.named, *recall.earlier, *recall.defaults]))
        return recall


class _Reader:
    def __init__(self, recall: Recall, settings: Settings, link: Callable[[str], list[Span]]) -> None:
        self._recall, self._settings, self._link = recall, settings, link
        self._available = recall.available
        self._trying = MemoryIndex(replace(it, scope="shared") for it in self._available.trying)

    def read(self, text: str, found: list[Memory]) -> str:
        """With each taught name replaced by what it stands for, so that no planner can overlook one."""
        read, done, plain = "", 0, tidy(text)
        for start, end, it in self._taught_in(plain):
            found += [it] * (it not in found)
            # A phrase such as "orders over 100" would fall apart after "not" or beside "or", so its name stays.
            if "reads" in it.body and not (names_rows(it) and self._has_logic(plain, start, end)):
                read, done = _joined(_joined(read, plain[done:start]), it.body["reads"]), end
        if not done:
            return text
        read = _joined(read, plain[done:])
        found += [it for *_, it in self._taught_in(read) if (it.kind == "metric" or names_rows(it)) and it not in found]
        return read

    def winners(self, memories: Iterable[Memory]) -> list[Memory]:
        by_subject: dict[Subject, list[Memory]] = defaultdict(list)
        for it in memories:
            by_subject[subject(it)].append(it)
        return list(filter(None, map(self._winner, by_subject.values())))

    def _taught_in(self, text: str) -> Iterator[tuple[int, int, Memory]]:
        places: dict[tuple[int, int], list[Memory]] = defaultdict(list)
        for index in (self._available.index, self._trying):
            for place in index.places(text, self._available.owner):
                places[place.start, place.end] += place.memories
        done = 0
        for start, end in sorted(places, key=lambda it: (it[0], -it[1])):
            is_wanted = start >= done and key(text[start:end]) != key(self._available.left_out)
            if is_wanted and not self._is_part_of_a_name(text, start, end):
                for it in self.winners(it for it in places[start, end] if self._is_meant(it, text[start:end])):
                    done = done if is_choice(it) else end
                    yield start, end, it

    def _has_logic(self, text: str, start: int, end: int) -> bool:
        return says((it for it in self._link(text) if it.end <= start or end <= it.start), "not", "or")

    def _is_meant(self, memory: Memory, written: str) -> bool:
        """Singular and plural are alike, but a taught "takings" leaves alone the verb "taking", or such a column.

        So too a taught "US" leaves "us" alone."""
        is_as_taught = written == memory.words if memory.words.isupper() else fold(written) == fold(memory.words)
        spans = [] if is_as_taught else self._link(written)
        return len(spans) != 1 or not (spans[0].is_grammar or spans[0].linked("column"))

    def _is_part_of_a_name(self, text: str, start: int, end: int) -> bool:
        """A taught "north" leaves "North Star Project" alone."""
        around = (it for it in self._link(text) if it.start <= start and end <= it.end and len(it.text) > end - start)
        return any(not link.partial for it in around for link in it.links)

    def _winner(self, rivals: list[Memory]) -> Memory | None:
        """One that is stale still wins, and then none is applied: another would change the meaning unannounced."""
        recall, tried = self._recall, {(it.id, it.digest) for it in self._available.trying}
        seen = [it for it in rivals if recall.is_visible(it)]
        if not seen:
            return None
        first = max(seen, key=lambda it: (bool(tried) and (it.id, it.digest) in tried, it.scope != "shared", it.id))
        setting = "" if self._available.is_fixed else rival_setting(first, self._settings)
        shared = next((it for it in seen if it.scope == "shared" and not agree(it, first)), None)
        if first.scope == "shared" and setting:
            return None
        if not recall.usable(first):
            recall.stale += [first] * (first not in recall.stale)
            return None
        if first.scope != "shared" and (setting or shared):
            recall.rivals.append(Rival(first, setting, shared))
        return first


def catalog_for(memory: Memory, sources: Sources, deadline: Deadline) -> Catalog:
    """Waits for a slow source, or brings in a document's table, only if the memory needs it."""
    cataloguer = sources.cataloguer
    catalog = cataloguer.current(deadline)
    if any(it.source in catalog.pending for it in memory.mentions):
        catalog = cataloguer.complete(deadline)
    if absent := {it.table for it in memory.mentions if it.table and it.table not in catalog.tables}:
        cataloguer.bring_named_in(" ".join(absent), deadline)
        catalog = cataloguer.current(deadline)
    return catalog


def _standing(memory: Memory, sources: Sources, deadline: Deadline) -> Standing:
    return standing(memory, sources, catalog_for(memory, sources, deadline))


def _defaults(memories: Iterable[Memory]) -> list[Memory]:
    return [it for it in memories if it.kind in ("default", "date")]


def taught_rows(memory: Memory) -> TaughtRows:
    return TaughtRows(memory.words, memory.body["table"], tuple(memory.body["where"]))


def _taught(memories: list[Memory]) -> Taught:
    def of(kind: str) -> list[Memory]:
        return [it for it in memories if it.kind == kind]

    return Taught(
        tuple(dict.fromkeys(TaughtMetric(it.words, it.body["table"], it.body["formula"]) for it in of("metric"))),
        tuple(DefaultRows(it.id, it.body["table"], tuple(it.body["where"])) for it in of("default")),
        tuple(DefaultDate(it.id, it.body["table"], it.body["column"]) for it in of("date")),
        tuple(dict.fromkeys(map(taught_rows, filter(names_rows, memories)))),
    )


def _joined(left: str, right: str) -> str:
    """Two Latin words must not run together where a Chinese one stood."""
    would_fuse = all(it.isalnum() and not has_han(it) for it in (left[-1:], right[:1]))
    return f"{left} {right}" if would_fuse else left + right
