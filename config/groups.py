"""What a group may list: emails, Slack user groups, and groups that a trusted proxy names."""

from typing import Annotated, Self

from pydantic import Discriminator, StringConstraints, Tag, model_validator

from config.sections import Section

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class OutsideGroup(Section):
    slack: Name | None = None  # a user group's handle or id
    proxy: Name | None = None  # as it stands in `server.groups_header`

    @model_validator(mode="after")
    def _one_keeper(self) -> Self:
        if (self.slack is None) == (self.proxy is None):
            raise ValueError("give either `slack` or `proxy`")
        return self


Member = Annotated[
    Annotated[str, Tag("email")] | Annotated[OutsideGroup, Tag("outside")],
    Discriminator(lambda it: "outside" if isinstance(it, dict | OutsideGroup) else "email"),
]


def in_slack(members: list[Member]) -> list[str]:
    return [it.slack for it in members if isinstance(it, OutsideGroup) and it.slack]


def at_proxy(members: list[Member]) -> list[str]:
    return [it.proxy for it in members if isinstance(it, OutsideGroup) and it.proxy]
