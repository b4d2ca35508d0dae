"""What every call's arguments share: how they are validated, and how they are described to a model."""

from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints, ValidationError, model_validator

from agent.results import Result
from agent.run import Run
from connectors.outcomes import Kind

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1_000)]
# Small models often give one value where a list is wanted.
Listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Texts = Annotated[list[Text], Listed]


class Arguments(BaseModel):
    """A subclass's docstring and field descriptions are what the model reads."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)
    tool: ClassVar[str]

    @model_validator(mode="before")
    @classmethod
    def _blank_means_absent(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return {name: value for name, value in values.items() if value not in (None, "", [], {})}

    @classmethod
    def specification(cls) -> dict[str, Any]:
        """In the plain form that every compatible server accepts."""
        schema = cls.model_json_schema()

        def plain(part: dict[str, Any]) -> dict[str, Any]:
            part = schema["$defs"][part["$ref"].rpartition("/")[2]] if "$ref" in part else part
            part = part.get("anyOf", [{}])[0] | part
            kept = {name: part[name] for name in ("type", "enum", "description", "required") if name in part}
            kept |= {name: plain(part[name]) for name in ("items", "additionalProperties") if part.get(name)}
            return kept | (
                {"properties": {k: plain(v) for k, v in part["properties"].items()}} if "properties" in part else {}
            )

        parameters = plain(schema)
        return {
            "name": cls.tool,
            "description": " ".join(parameters.pop("description").split()),
            "parameters": parameters,
        }


class Tool(Arguments):
    """A tool is its validated arguments."""

    kind: ClassVar[Kind | None] = None
    is_offered: ClassVar[bool] = True  # to a model

    def run(self, run: Run) -> Result:
        raise NotImplementedError

    def inputs(self) -> list[str]:
        """The names and figures in the arguments, which came from the question or from earlier results."""
        return []


def faults_in(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, fault['loc']))[:80]}: {fault['msg']}" for fault in error.errors()[:5])
