"""The settings of a scheduled question or query."""

from datetime import UTC, datetime
from pathlib import Path, PurePath
from typing import Annotated, Literal, Self

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field, StringConstraints, model_validator

from config.sections import Section

FILE_SUFFIXES = (".md", ".csv", ".json")


def _five_fields(cron: str) -> str:
    example = "minute, hour, day of month, month and weekday, such as '0 9 * * MON'"
    if len(cron.split()) != 5:
        raise ValueError(f"must have five fields: {example}")
    try:
        next(CronSim(cron, datetime.now(UTC)))
    except (CronSimError, StopIteration) as error:
        raise ValueError(f"{str(error).lower() or 'never comes round'}; the fields are {example}") from None
    return " ".join(cron.split())


def _report_file(path: str) -> str:
    if PurePath(path).suffix.lower() not in FILE_SUFFIXES or "\0" in path:
        raise ValueError(f"must end in one of {', '.join(FILE_SUFFIXES)}")
    return path


def _email(owner: str) -> str:
    if "@" not in owner:
        raise ValueError("must be the email of the person whose access applies")
    return owner.strip().lower()


def _text(most: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=most)


class Recipient(Section):
    file: Annotated[str, AfterValidator(_report_file)] | None = None
    slack: Annotated[str, _text(200)] | None = None  # a channel's name or id, or a person's email

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.file is None) == (self.slack is None):
            raise ValueError("give either `file` or `slack`")
        return self

    @property
    def name(self) -> str:
        return self.file or self.slack or ""


class ScheduleSettings(Section):
    cron: Annotated[str, AfterValidator(_five_fields)]
    question: Annotated[str, _text(2_000)] | None = None
    sql: Annotated[str, _text(10_000)] | None = None
    owner: Annotated[str, Field(alias="as"), AfterValidator(_email)]
    when: Literal["always", "changed", "rows"] = "always"
    to: Annotated[list[Recipient], Field(min_length=1, max_length=50)]

    @model_validator(mode="after")
    def _one_thing_to_run(self) -> Self:
        if (self.question is None) == (self.sql is None):
            raise ValueError("give either `question` or `sql`")
        if self.when == "rows" and not self.sql:
            raise ValueError("`when: rows` needs `sql`; for a question use `changed`")
        return self

    def files(self, workspace: Path) -> list[Path]:
        return [(workspace / it.file).resolve() for it in self.to if it.file]


def warning_file(report: Path) -> Path:
    """Lies beside a report for as long as that is out of date."""
    return report.with_name(f"{report.name}.could-not-check")
