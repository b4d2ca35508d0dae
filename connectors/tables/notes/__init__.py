"""What was decided or left in doubt while a table was read. The sentences are in the TOML files beside this one."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Literal, TypedDict

Language = Literal["en", "zh"]
MAX_QUOTED = 20
MAX_QUOTED_CHARS = 60
MAX_NUMBERED = 6
_LISTS = {"en": ('"{}"', ", ", " and {:,} more"), "zh": ("「{}」", "、", "及其他 {:,} 項")}
_NUMBERED = {"en": ("row {}", "rows {}"), "zh": ("第 {} 列", "第 {} 列")}


class Rows(TypedDict):
    """Some rows of a sheet. It is a dictionary because notes are cached as JSON."""

    labels: list[str]
    numbers: list[int]  # as the sheet numbers them
    more: int  # how many are not listed


Value = str | int | Sequence[str] | Rows  # a list holds cells or labels, which are quoted


@dataclass(frozen=True)
class Note:
    """Its entry's `level` says who hears of it.

    An `aside` is only listed with the table. A `told` note reaches answers that rest on its column or table, and so
    does a `doubt`, as a warning.
    """

    key: str
    values: Mapping[str, Value] = field(default_factory=dict)
    column: str | None = None  # None: the whole table

    @property
    def is_warning(self) -> bool:
        return self._entry["level"] == "doubt"

    @property
    def is_told(self) -> bool:
        return self._entry["level"] == "told"

    @property
    def text(self) -> str:
        """As the table's listing gives it."""
        return "warning: " * self.is_warning + self.with_advice("en")

    def finding(self, language: Language = "en") -> str:
        return self._filled(language, language)

    def advice(self, language: Language = "en") -> str:
        """For whoever can mend the file or the settings, which a model can't."""
        return self._filled(f"advice_{language}", language)

    def with_advice(self, language: Language) -> str:
        return ("；" if language == "zh" else "; ").join(filter(None, [self.finding(language), self.advice(language)]))

    @property
    def _entry(self) -> Mapping[str, str]:
        return entries()[self.key]

    def _filled(self, name: str, language: Language) -> str:
        values = {key: _written(value, language) for key, value in self.values.items()}
        return self._entry.get(name, "").format_map({"column": self.column} | values)


def about_rows(key: str, numbers: Sequence[int], labels: Sequence[str], column: str | None = None) -> Note:
    """A note whose `rows` names rows by label, or by number if they have none, and whose `where` numbers them.

    `labels` may cover only the first of the rows.
    """
    named = list(dict.fromkeys(filter(None, labels)))[:MAX_QUOTED]
    bare = [number for number, label in zip(numbers, labels, strict=False) if not label][:MAX_NUMBERED]
    rest = len(numbers) - len(bare) - sum(label in named for label in labels)
    rows = Rows(labels=[label[: MAX_QUOTED_CHARS + 1] for label in named], numbers=bare, more=rest)
    where = Rows(labels=[], numbers=sorted(numbers)[:MAX_NUMBERED], more=max(0, len(numbers) - MAX_NUMBERED))
    return Note(key, {"rows": rows, "where": where}, column)


@cache
def entries() -> dict[str, dict[str, str]]:
    lists = (it for it in files(__name__).iterdir() if it.name.endswith(".toml"))
    return {key: entry for it in lists for key, entry in tomllib.loads(it.read_text("utf-8")).items()}


def _written(value: Value, language: Language) -> str:
    if isinstance(value, str | int):
        return value if isinstance(value, str) else f"{value:,}"
    if not isinstance(value, dict):
        value = Rows(labels=list(value[:MAX_QUOTED]), numbers=[], more=max(0, len(value) - MAX_QUOTED))
    quotes, comma, more = _LISTS[language]
    cut = [it if len(it) <= MAX_QUOTED_CHARS else f"{it[:MAX_QUOTED_CHARS]}…" for it in value["labels"]]
    parts = [quotes.format(" ".join(it.split())) for it in cut]
    if numbers := value["numbers"]:
        parts.append(_NUMBERED[language][len(numbers) > 1].format(comma.join(map(str, numbers))))
    return comma.join(parts) + more.format(value["more"]) * bool(value["more"])
