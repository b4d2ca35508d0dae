"""The data of each event as a type. Reading never fails: an odd field takes its default, and is named."""

import json
from datetime import date
from typing import Annotated, Any, Self

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
)
from pydantic_core import PydanticUseDefault

Count = Annotated[int, Field(ge=0, lt=2**63)]


class Recorded(BaseModel):
    model_config = ConfigDict(frozen=True)

    @classmethod
    def read(cls, data: dict[str, Any]) -> tuple[Self, list[str]]:
        """Also gives the names of the fields that could not be read."""
        odd: list[str] = []
        try:
            text = json.dumps(data, ensure_ascii=False).encode(errors="replace")  # a lone surrogate can't be shown
            return cls.model_validate_json(text, context=odd), list(dict.fromkeys(odd))
        except (ValidationError, RecursionError):
            return cls(), ["data"]

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_default(cls, value: Any, handler: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        try:
            return handler(value)
        except ValidationError:
            if value is not None and info.context is not None:
                info.context.append(info.field_name)
            raise PydanticUseDefault from None


class Started(Recorded):
    asker: str = ""
    front_door: str = ""
    question: str = ""
    planner: str = ""
    thread: str = ""
    today: date | None = None
    settings: str = ""
    job: str = ""
    only: list[str] | None = None


class ModelCall(Recorded):
    model: str = ""
    input_tokens: Count = 0
    output_tokens: Count = 0
    ms: Count = 0
    failure: str = ""


class Called(Recorded):
    step: Count = 0
    tool: str = ""
    arguments: dict[str, Any] = {}
    derived_from: list[int] = []


class Citation(Recorded):
    source: str = ""
    location: str = ""
    retrieved_at: AwareDatetime | None = None


class Gap(Recorded):
    source: str = ""
    outcome: str = ""
    detail: str = ""


class Passage(Recorded):
    section: str = ""
    page: int | None = None
    text: str = ""


class Document(Recorded):
    document: str = ""
    title: str = ""
    date: str = ""
    passages: list[Passage] = []


class Result(Recorded):
    """What the planner saw. Each tool fills a few of these."""

    columns: list[str] = []
    rows: list[list[Any]] | int = []  # a number in the description of a table
    table: str = ""
    documents: list[Document] = []
    projects: list[dict[str, Any]] = []
    candidates: list[str] = []
    expression: str = ""
    value: int | float | None = None
    asked: str = ""
    truncated: bool = False
    total_rows: Count = 0
    filters: dict[str, list[str]] = {}
    period: str = ""
    data_covers: str = ""
    unit: str = ""
    no_rows_for: list[str] = []
    message: str = ""
    may_be_hidden: bool = False
    could_not_check: list[Gap] = []
    warnings: list[str] = []
    only_the_askers_rows_of: list[str] = []


class Observed(Recorded):
    step: Count = 0
    outcome: str = ""  # empty if no result is recorded
    ms: Count = 0
    reached: list[str] = []
    sources: list[Citation] = []
    result: Result = Result()


class Check(Recorded):
    passed: bool = False
    checks: dict[str, list[str]] = {}  # each check's faults
    draft: str = ""


class Stated(Recorded):
    label: str = ""
    value: int | float | None = None
    step: Count = 0


class Stopped(Recorded):
    status: str = ""
    stop_reason: str = ""
    planner: str = ""
    text: str = ""
    facts: list[Stated] = []
    replay_of: str = ""


class Delivery(Recorded):
    via: str = ""
    to: str = ""
    public: bool = False
    state: str = ""
    detail: str = ""


class Feedback(Recorded):
    asker: str = ""
    verdict: str = ""
