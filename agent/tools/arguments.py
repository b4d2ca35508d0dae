"""The base of every tool's arguments."""

from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints, model_validator

from agent.results import Result
from agent.run import Run
from connectors.outcomes import Kind

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1_000)]
# Small models often give one value where a list is wanted.
Texts = Annotated[list[Text], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class Tool(BaseModel):
    """A tool is its validated arguments. A subclass's docstring and field descriptions are what the model reads."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)
    tool: ClassVar[str]
    kind: ClassVar[Kind | None] = None

    @model_validator(mode="before")
    @classmethod
    def _blank_means_absent(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return {name: value for name, value in values.items() if value not in (None, "", [], {})}

    def run(self, run: Run) -> Result:
        raise NotImplementedError

    def inputs(self) -> list[str]:
        """The names and figures in the arguments, which came from the question or from earlier results."""
        return []
