"""A Jira site's custom fields. Each site numbers them itself, so they are known by their type, or else by name."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

import pydantic

from connectors.projects.vocabulary import means, plain
from connectors.sources.atlassian.conventions import Reply

PREFIX = "customfield_"
# By the part that they play: types and English names, the preferred one first, then the vocabulary's entry.
_ROLES = {
    "Epic Link": (("gh-epic-link", "epic link"), ""),
    "Parent Link": (("jpo-custom-field-parent", "parent link"), ""),
    "Epic Name": (("gh-epic-label", "epic name"), ""),
    "Flagged": (("flagged",), "flagged"),
    "Start date": (("start date", "jpo-custom-field-baseline-start"), "start"),
    "Sprint": (("gh-sprint", "sprint"), "sprint"),
    "Story Points": (("story points", "jsw-story-points"), "points"),
}
_NOT_FOR_A_COLUMN = {"textarea", "gh-lexo-rank", "gh-epic-color", "gh-epic-status", "jsw-issue-color", "sd-sla-field"}


class Field(Reply):
    id: str
    name: str = ""
    kind: dict[str, Any] = pydantic.Field({}, alias="schema")

    @property
    def type(self) -> str:
        return str(self.kind.get("custom", "")).rpartition(":")[2]


@dataclass(frozen=True)
class CustomFields:
    roles: dict[str, list[Field]]
    others: list[Field]

    @classmethod
    def among(cls, fields: Iterable[Field]) -> Self:
        custom = [it for it in fields if it.id.startswith(PREFIX)]
        roles = {}
        for role, (signs, entry) in _ROLES.items():
            found = [it for sign in signs for it in custom if sign == it.type or plain(sign) == plain(it.name)]
            found += [it for it in custom if means(it.name, "headers", entry)]
            roles[role] = list({it.id: it for it in found}.values())
        # Anyone can call a list of sizes Points. It stays a column of its own.
        roles["Story Points"] = [it for it in roles["Story Points"] if it.kind.get("type", "number") == "number"]
        used = {it.id for found in roles.values() for it in found}
        return cls(roles, [it for it in custom if it.id not in used and it.type not in _NOT_FOR_A_COLUMN])

    @property
    def ids(self) -> list[str]:
        return [it.id for found in (*self.roles.values(), self.others) for it in found]

    def keeping(self, names: Collection[str]) -> Self:
        """Of the others, only these. Fields of one name share a column, so they stay or go together."""
        return type(self)(self.roles, [it for it in self.others if it.name.casefold() in names])


def texts_of(value: Any) -> list[str]:
    """What a person sees in a field: text, numbers, options, people, versions or teams. Nothing for an app's data."""
    if isinstance(value, list):
        return [text for it in value for text in texts_of(it)]
    if isinstance(value, dict):
        shown = next(filter(None, map(value.get, ("value", "displayName", "name", "title"))), None)
        levels = [*texts_of(shown), *texts_of(value.get("child"))]
        return [" -> ".join(levels)] if levels else []  # a cascading choice, as an export writes it
    text = "" if value is None else f"{Decimal(str(value)):f}" if isinstance(value, float) else str(value).strip()
    return [text] if text else []
