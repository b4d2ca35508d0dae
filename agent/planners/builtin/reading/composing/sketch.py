"""A query being composed: what it has named so far, what was assumed, and the choices that were made."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from agent.catalog.profiles.naming import subjects
from agent.planners.builtin.clause import Setting
from agent.planners.builtin.goals import NotUnderstood
from agent.planners.builtin.reading.parts import Figure, Group, Parts, Subject
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity, Sense, Thing
from agent.planners.builtin.reading.vocabulary.sheet import Sheet
from agent.planners.builtin.reading.vocabulary.tables import Vocabulary, vocabulary
from agent.query.notation import notation
from agent.query.plan import Condition, Field, Test, Value, fields_in

SHOWN_VALUES = 3  # in an option
NAMED_CODES = 0.8  # a column of names has about as many values as their codes
T = TypeVar("T")
S = TypeVar("S", bound=Sense)


class Fork(Exception):
    """The clause leaves a choice open. It is composed again with each option picked."""

    def __init__(self, options: list[str]) -> None:
        self.options = options


@dataclass
class Sketch:
    parts: Parts
    setting: Setting
    picked: frozenset[str] = frozenset()
    assumptions: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)  # named or implied
    cost: float = 0  # of guessing
    fields: list[Field] = field(default_factory=list)  # all that it uses
    implied_filters: set[Field] = field(default_factory=set)  # those that are tested though no word asked for it

    @property
    def home(self) -> Sheet:
        return self.parts.home

    @property
    def vocabulary(self) -> Vocabulary:
        return vocabulary(self.home.name, self.home.catalog, self.setting.calendar.today)

    def pick(self, options: dict[str, T]) -> T:
        """By words that tell them apart."""
        names = [it for it in options if it in self.picked] or list(options)
        if len(names) > 1:
            raise Fork(names)
        return options[names[0]]

    def pick_sense(self, senses: Sequence[S]) -> S:
        return self.pick({told_apart(it, self.setting): it for it in senses})

    def assume(self, word: str, meaning: str, cost: float = 0) -> None:
        self.assumptions.append(self.setting.say("assume_name", word=word, name=meaning))
        self.cost += cost

    def refuse(self, *roles: str) -> NotUnderstood:
        words = self.parts.word(*roles)
        return NotUnderstood("unplaced_words", *words) if words else NotUnderstood("not_a_question")

    def refuse_rank(self) -> NotUnderstood:
        return NotUnderstood("unplaced_words", *([self.parts.rank.text] if self.parts.rank else []))

    def refuse_function(self, function: str) -> NotUnderstood:
        return NotUnderstood("unplaced_words", self.setting.say(function, "").strip())

    def written(self, node: Value | Condition, alias: str = "") -> str:
        """`alias` is a word of the wording, so that a heading is in the asker's language."""
        self.fields += fields_in(node)
        text = notation(node, self.setting.calendar.today)
        return f"{text} as {self.alias(alias)}" if alias else text

    def alias(self, word: str) -> str:
        return self.setting.say(f"alias_{word}").replace(" ", "_")

    def column(self, it: Field) -> str:
        self.fields.append(it)
        return it.column.name if it.table == self.home.name else notation(it)

    def label(self, subject: Subject) -> tuple[Field, ...]:
        """The columns that name it."""
        found = self.home.at(subject.table).label if isinstance(subject, Thing) else self._with_name(subject)
        if not found or subject.table not in self.home.reach.paths:
            raise NotUnderstood("not_a_question")
        return found

    def _with_name(self, subject: Property) -> tuple[Field, ...]:
        """A code that is asked for comes after the name that it stands for, if one column has those."""
        sheet, code = self.home.at(subject.table), subject.field.column
        if subject != self.parts.noun or sheet.role(subject.field) != "id":
            return (subject.field,)
        names = [
            it
            for it in sheet.fields
            if sheet.role(it) == "label" and NAMED_CODES * code.distinct <= it.column.distinct <= code.distinct
            if any(own and each[-len(own) :] == own for own in subjects(code) for each in subjects(it.column))
        ]
        return (*names[: len(names) == 1], subject.field)

    def fields_of(self, *groups: Group) -> list[Field]:
        return [field for it in groups if not isinstance(it, str) for field in self.label(it)]

    def groups(self, *groups: Group) -> list[str]:
        return list(dict.fromkeys(name for it in groups for name in self._group(it)))

    def _group(self, group: Group) -> list[str]:
        if not isinstance(group, str):
            return list(map(self.column, self.label(group)))
        time = self.parts.dated_by or self.home.time
        if group != "hourly":
            return [group]
        if not time or not time.column.type.startswith("TIMESTAMP"):
            raise NotUnderstood("not_a_question")
        return [f"hour({self.written(time)})"]


def is_fixed(sketch: Sketch, subject: Group | None) -> bool:
    """Whether a condition leaves only one of them."""
    if not isinstance(subject, Thing | Property):
        return False
    home, sheet = sketch.home, sketch.home.at(subject.table)
    pointers = [home.field(name) for name, it in home.parents.items() if it.name == subject.table]
    fields = (
        [subject.field]
        if isinstance(subject, Property)
        else [*sheet.label[:1], *sheet.key[: len(sheet.key) == 1], *pointers]
    )
    tests = (it.listed for it in sketch.parts.where if isinstance(it, Holds))
    return any(tested in fields and len(values) == 1 for tested, values in tests)


def told_apart(sense: Sense, setting: Setting) -> str:
    """As an option, with its table if there are several."""
    said = (
        setting.say(f"alias_{sense.alias}")
        if isinstance(sense, Quantity) and sense.alias
        else described(sense, setting)
    )
    if isinstance(sense, Holds) and isinstance(test := sense.condition, Test) and test.operands[SHOWN_VALUES:]:
        said = setting.words.condition(replace(test, operands=test.operands[:SHOWN_VALUES])) + "…"
    is_alone = isinstance(sense, Thing) or len(setting.catalog.tables) == 1
    return said if is_alone else setting.say("column_of", column=said, table=setting.words.table(sense.table))


def described(sense: Sense, setting: Setting) -> str:
    """In the asker's language."""
    words = setting.words
    match sense:
        case Thing(table):
            return words.table(table)
        case Property(it):
            return words.value(it)
        case Quantity(row=row, whole=whole, where=where) if value := whole or row:
            said = words.value(value)
            return setting.say("limited", said, words.condition(where[0])) if where and not whole else said
        case Holds(condition=condition):
            return words.condition(condition)
    return ""
