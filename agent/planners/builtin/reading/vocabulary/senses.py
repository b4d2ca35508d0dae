"""What a word can stand for in a table."""

import dataclasses
from dataclasses import dataclass
from typing import Literal

from agent.language.thesaurus import Term
from agent.query.notation import notation
from agent.query.plan import Condition, Constant, Field, Test, Value


@dataclass(frozen=True)
class Thing:
    """What a table lists, such as its orders."""

    table: str
    metric: str = ""  # the declared metric that counts them, if the word was its name
    as_lines: bool = False  # its rows, where several make one thing


@dataclass(frozen=True)
class Property:
    """A column of labels or dates."""

    field: Field
    only_groups: bool = dataclasses.field(default=False, compare=False)  # elsewhere its name is a figure or a state

    @property
    def table(self) -> str:
        return self.field.table


@dataclass(frozen=True)
class Quantity:
    """A figure that each row has, or one that is already worked out over rows."""

    table: str
    name: str  # what the data calls it
    row: Value | None = None
    usual: Literal["sum", "avg", "single"] = "sum"  # single: it can be read off one row, and means nothing over several
    whole: Value | None = None  # used in place of the usual aggregate
    where: tuple[Condition, ...] = ()  # the rows that hold it
    unit: str = ""  # a concept, if its name doesn't give it
    alias: str = ""  # a word of the wording, for a formula that has no name of its own


@dataclass(frozen=True)
class Holds:
    """A condition on rows: a value, or a state such as overdue."""

    table: str
    condition: Condition
    date: Field | None = None  # when it came to hold
    is_present: bool = False  # the table says nothing of whether it held at an earlier time
    alternatives: tuple["Holds", ...] = ()  # the values that were listed to make it

    @property
    def listed(self) -> tuple[Value | None, tuple[Value, ...]]:
        """What it tests and the values that it keeps, if it is a plain list of them."""
        test = self.condition
        is_list = isinstance(test, Test) and test.operator == "in" and not test.negated
        return (test.subject, test.operands) if is_list and isinstance(test, Test) else (None, ())


@dataclass(frozen=True)
class Echo:
    """A word that only repeats a part of some name. It may be passed over if the query uses that name."""

    term: Term
    table: str = ""


Sense = Thing | Property | Quantity | Holds | Echo


def having(field: Field, *values: str | bool | int) -> Test:
    return Test(field, "in", tuple(map(Constant, values)))


def identity(sense: Sense) -> str:
    """Short, and the same from one question to the next."""
    match sense:
        case Property(field):
            return f"property {notation(field)}"
        case Quantity(row=row, whole=whole, where=where):
            return " ".join(["quantity", *(notation(it) for it in (whole or row, *where) if it)])
        case Holds(condition=condition):
            return notation(condition)
    return repr(sense)
