"""What a person is told in answer to a request about subscriptions. The sentences are in en.toml and zh.toml."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Reply:
    text: str  # for that person alone, as it may hold a figure
    id: int | None = None  # of the subscription that was set up or changed
    figures: dict[str, str] = field(default_factory=dict)  # to choose from: each one's name, by its key


class Refusal(Exception):
    def __init__(self, template: str, *values: object, figures: dict[str, str] | None = None) -> None:
        super().__init__(template)
        self.template, self.values, self.figures = template, values, figures or {}
