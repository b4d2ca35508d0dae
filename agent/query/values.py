"""Gives the values in a condition as their column holds them. One that it doesn't hold is not found, and no zero."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from agent.language.lexicon import lexicon
from agent.query.plan import WEEKDAYS, Constant, DatePart, Field, Test, Value, is_day
from agent.query.refusals import Absent, Invalid
from connectors.text import Glossary, fold, near_matches


@dataclass(frozen=True)
class Speller:
    glossary: Glossary
    held: Callable[[Test], list[object]]  # the different values of the test's column that pass it

    def __call__(self, test: Test, *, must_occur: bool = False) -> Test:
        """A text must always occur. `must_occur` asks the same of a number, which is then a code and no amount."""
        spelled = (it for operand in test.operands for it in self._spellings(test, operand, must_occur))
        return replace(test, operands=tuple(dict.fromkeys(spelled)))

    def _spellings(self, test: Test, operand: Value, must_occur: bool) -> list[Value]:
        subject = test.subject
        if not isinstance(operand, Constant) or test.operator in ("contains", "starts", "ends"):
            return [operand]
        text = str(operand.value).strip()
        if isinstance(subject, DatePart) and subject.part == "weekday":
            if not (days := [it for it in WEEKDAYS if lexicon().cued(it.lower(), text)]) or test.operator != "in":
                raise Invalid("Give weekdays by name, as in weekday(day) in ('Saturday', 'Sunday').")
            return list(map(Constant, days))
        if is_day(subject):
            with suppress(ValueError):
                return [Constant(date.fromisoformat(text))]
            raise Invalid(f"{text!r} is not a day. Use period, or a date such as '2024-03-31' in `where`.")
        if not isinstance(subject, Field):
            return [Constant(number(text)) if isinstance(subject, DatePart) else operand]
        column = subject.column
        if column.type == "BOOLEAN":
            if not (lexicon().cued("yes", text) or lexicon().cued("no", text)):
                raise Invalid(f"{column.name} is true or false.")
            return [Constant(lexicon().cued("yes", text))]
        if column.is_number:
            amount = Constant(number(text))
            if must_occur and not self.held(Test(subject, "in", (amount,))):
                raise Absent("value", text, subject.table, column.name)
            return [amount]
        if test.operator != "in" and not isinstance(operand.value, str):
            raise Invalid(f"{column.name} holds text, not numbers. Use query_tables to convert it.")
        return list(map(Constant, self._texts(subject, text) if test.operator == "in" else [text]))

    def _texts(self, field: Field, text: str) -> list[str]:
        column, names = field.column, self.glossary.names_for(text)
        wanted = {fold(name.strip()) for name in names}
        found = [held for held in column.values if fold(held.strip()) in wanted]
        if not found and len(column.values) < column.distinct:
            found = list(map(str, self.held(Test(field, "in", tuple(map(Constant, names))))))
        if not found:
            near = column.values if column.distinct <= 8 else near_matches(text, column.values)
            raise Absent("value", text, field.table, column.name, tuple(near))
        return found


def number(text: str) -> int | float:
    with suppress(ValueError):
        if abs(found := float(text)) < 1e30:
            return int(text) if text.removeprefix("-").isdecimal() else found
    raise Invalid(
        f"{text[:60]!r} is not a number that it can use. filters match exact values; a range goes in `where`."
    )
