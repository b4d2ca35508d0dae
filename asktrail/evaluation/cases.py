"""Reads a team's evaluation cases: a YAML list, or JSON Lines."""

import json
import re
from collections import Counter
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import yaml
from pydantic import AliasChoices, BeforeValidator, Field, StringConstraints, ValidationError, model_validator

from agent.answer.answer import Status
from config.loading import TextLoader, explain
from config.sections import Section
from connectors.outcomes import Outcome

MAX_BYTES = 5_000_000
MAX_CASES = 5_000
MAX_ITEMS = 100
MAX_ERRORS = 10
_NUMBER = re.compile(r"[-+]?(\d{1,3}(,\d{3})+|\d+)(\.\d+)?(e[-+]?\d\d?)?%?")
_DESCRIPTIVE = {"id", "question", "asker", "today", "before", "tier", "folder"}


class CasesError(Exception):
    """The cases can't be run as they are written; the message says how to mend them."""


class Expected(NamedTuple):
    label: str
    written: str

    @property
    def value(self) -> Decimal:
        """Keeps the precision that it was written to."""
        return Decimal(self.written.replace(",", "").rstrip("%")).scaleb(-2 if self.written.endswith("%") else 0)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _day(value: Any) -> Any:
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)):
        raise ValueError("write the date as 2026-01-31")
    return value


def _figures(value: Any) -> list[Expected]:
    pairs = [it for item in _listed(value) for it in (item.items() if isinstance(item, dict) else [("", item)])]
    for _, number in pairs:
        if not isinstance(number, str | int | float) or not _NUMBER.fullmatch(str(number)):
            raise ValueError("each must be a number, or a label and a number, written as 1640, 17.25 or 12.5%")
        if re.match(r"0\d", str(number)):  # what YAML makes of [1,050]
            raise ValueError("inside brackets or braces a comma splits a number; write it without one")
    return [Expected(label, str(number)) for label, number in pairs]


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2_000)]
OneOrMore = BeforeValidator(_listed)
Texts = Annotated[list[Text], Field(max_length=MAX_ITEMS), OneOrMore]


class Lead(Section):
    first: Texts = Field(alias="is")
    later: Texts = Field(alias="not")


class Case(Section):
    question: Text
    id: Text | None = None
    asker: Text | None = Field(None, alias="as")
    today: Annotated[date, BeforeValidator(_day)] | None = None
    before: Texts = []
    tier: Text | None = None
    folder: Text = "."
    status: Annotated[list[Status], Field(min_length=1), OneOrMore] = ["answered"]
    figures: Annotated[list[Expected], BeforeValidator(_figures)] = Field(
        [], validation_alias=AliasChoices("figures", "numbers")
    )
    includes: Annotated[list[Texts], Field(max_length=MAX_ITEMS), OneOrMore] = []  # each: any one of these
    excludes: Texts = []
    secrets: Texts = []
    first: Lead | None = None
    gaps: Annotated[list[Outcome], OneOrMore] = []
    no_gaps: Annotated[list[Outcome], OneOrMore] = []
    steps: list[tuple[Text, Outcome]] = []

    @property
    def name(self) -> str:
        return self.id or self.question

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not any(getattr(self, key) for key in self.model_fields_set - _DESCRIPTIVE):
            raise ValueError("it expects nothing; give `figures`, `includes`, `gaps` or `status`")
        if Path(self.folder).is_absolute() or ".." in Path(self.folder).parts:
            raise ValueError("`folder` must be inside the workspace")
        return self


def load_cases(file: Path) -> list[Case]:
    cases, errors = [], []
    for place, item in _items(file):
        try:
            cases.append(Case.model_validate(item))
        except ValidationError as error:
            why = explain(error) if isinstance(item, dict) else "  it must hold keys, such as `question:`"
            errors.append(f"{file.name}, {place}:\n{why}")
    repeated = [name for name, times in Counter(case.name for case in cases).items() if times > 1]
    errors += [f"{file.name}: several cases are called {name!r}. Give each an `id` of its own." for name in repeated]
    if errors:
        raise CasesError("\n".join(errors[:MAX_ERRORS]))
    return cases


def _items(file: Path) -> list[tuple[str, Any]]:
    # Under another suffix, a file of expected answers inside a workspace might be indexed as a document.
    if (suffix := file.suffix.lower()) not in (".yaml", ".yml", ".jsonl"):
        raise CasesError(f"{file.name} must end in .yaml or .jsonl.")
    try:
        if file.stat().st_size > MAX_BYTES:
            raise CasesError(f"{file.name} is larger than {MAX_BYTES:,} bytes.")
        text = file.read_text("utf-8-sig")
        items = _json_lines(text, file) if suffix == ".jsonl" else _yaml_list(text, file)
    except OSError as error:
        raise CasesError(f"{file} can't be read: {error.strerror}.") from None
    except (UnicodeError, yaml.YAMLError):
        raise CasesError(f"{file.name} must be saved as UTF-8 text.") from None
    except RecursionError:
        raise CasesError(f"{file.name} is nested too deeply.") from None
    if not 0 < len(items) <= MAX_CASES:
        raise CasesError(f"{file.name} must hold between 1 and {MAX_CASES:,} cases.")
    return items


def _yaml_list(text: str, file: Path) -> list[tuple[str, Any]]:
    try:
        items = yaml.load(text, TextLoader) or []
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        hint = " Text that holds a colon needs quotes." if "mapping values" in str(error.problem) else ""
        raise CasesError(f"{file.name}, line {line}: {error.problem}.{hint}") from None
    if not isinstance(items, list):
        raise CasesError(f"{file.name} must be a list, each case starting with `- question:`.")
    return [(f"case {n}", item) for n, item in enumerate(items, 1)]


def _json_lines(text: str, file: Path) -> list[tuple[str, Any]]:
    items = []
    for n, line in enumerate(text.split("\n"), 1):
        try:
            items += [(f"line {n}", json.loads(line, parse_float=str, parse_int=str))] if line.strip() else []
        except json.JSONDecodeError as error:
            raise CasesError(f"{file.name}, line {n}: it is not JSON ({error.msg}).") from None
    return items
