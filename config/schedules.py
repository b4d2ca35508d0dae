"""The settings of a scheduled question or query."""

import hashlib
import re
from datetime import UTC, datetime
from pathlib import Path, PurePath
from typing import Annotated, Literal, Self

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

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
    if path.startswith("~/"):
        raise ValueError("must be relative to the workspace, or a full path; ~ is not expanded")
    return path


def _slack_place(place: str) -> str:
    if not re.fullmatch(r"#[^\s@]+|[CG][A-Z0-9]+|[^\s@]+@[^\s@]+", place.strip()):
        raise ValueError("""must be "#channel", in quotes since # starts a comment, a channel's id or an email""")
    return place.strip()


def _recipients(to: object) -> object:
    listed = to if isinstance(to, list) else [to]
    if any(isinstance(it, str) for it in listed):
        raise ValueError(
            'each must be {file: PATH}, {slack: "#channel"}, {slack: EMAIL}, {email: EMAIL} or {inbox: true}'
        )
    return listed


def _lower(word: object) -> object:
    return word.lower() if isinstance(word, str) else word


def _email(owner: str) -> str:
    if "@" not in owner:
        raise ValueError("must be the email of the person whose access applies")
    return owner.strip().lower()


def _text(most: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=most)


class Recipient(Section):
    file: Annotated[str, AfterValidator(_report_file)] | None = None
    slack: Annotated[str, Field(max_length=200), AfterValidator(_slack_place)] | None = None
    email: Annotated[str, AfterValidator(_email)] | None = None
    inbox: bool | None = None  # the owner's, on the page

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if sum(map(bool, (self.file, self.slack, self.email, self.inbox))) != 1:
            raise ValueError("give one of `file`, `slack`, `email` and `inbox`")
        return self

    @property
    def via(self) -> str:
        return "file" if self.file else "slack" if self.slack else "email" if self.email else "inbox"

    @property
    def name(self) -> str:
        return self.file or self.slack or self.email or "inbox"


class ScheduleSettings(Section):
    cron: Annotated[str, AfterValidator(_five_fields)]
    question: Annotated[str, _text(2_000)] | None = None
    sql: Annotated[str, _text(10_000)] | None = None
    owner: Annotated[str, Field(alias="as"), AfterValidator(_email)]
    when: Annotated[Literal["always", "changed", "rows"], BeforeValidator(_lower)] = "always"
    to: Annotated[list[Recipient], Field(min_length=1, max_length=50), BeforeValidator(_recipients)]

    @model_validator(mode="after")
    def _one_thing_to_run(self) -> Self:
        if (self.question is None) == (self.sql is None):
            raise ValueError("give either `question` or `sql`")
        if self.when == "rows" and not self.sql:
            raise ValueError("`when: rows` needs `sql`; for a question use `changed`")
        if any(it.email not in (None, self.owner) for it in self.to):
            raise ValueError("email goes only to the owner's own address, which is given in `as`")
        return self

    @property
    def asks(self) -> str:
        return self.question or self.sql or ""

    @property
    def identity(self) -> str:
        """Changes when it asks something else, or as someone else."""
        return hashlib.sha256(ascii([self.question, self.sql, self.owner]).encode()).hexdigest()[:16]

    def files(self, workspace: Path) -> list[Path]:
        return [(workspace / it.file).resolve() for it in self.to if it.file]


def warning_file(report: Path) -> Path:
    """Lies beside a report for as long as that is out of date."""
    return report.with_name(f"{report.name}.could-not-check")
