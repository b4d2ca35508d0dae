"""The shape of asktrail.yaml. Unknown keys are errors: a mistyped `readers` must not open a source."""

from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from config.database import DatabaseUrl
from config.email import EmailSettings
from config.groups import Member, at_proxy, in_slack
from config.review import AuditSettings, Price, ServerSettings
from config.schedules import ScheduleSettings
from config.search import LocalSearch
from config.sections import Section, Url
from config.slack import SlackSettings
from config.sources import AnySource, FilesSettings, Writes
from config.table_access import TableAccess, check_readers, check_rule


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("not a known time zone; an example is Europe/London") from None
    return name


class ModelSettings(Section):
    name: str | None = None
    base_url: Url | None = None
    api: Literal["responses", "chat"] | None = None
    api_version: str | None = None  # selects Azure's dated API


class EmbeddingSettings(Section):
    name: str
    base_url: Url | None = None


class Limits(Section):
    turns: PositiveInt = 8
    tool_calls: PositiveInt = 12
    seconds: Annotated[PositiveFloat, Field(le=86_400)] = 60
    tokens: PositiveInt = 80_000


Role = Literal["id", "label", "text", "time", "amount", "level", "rate"]


class TableSettings(TableAccess):
    description: str = ""
    time: str | None = None
    header_row: PositiveInt | None = None
    range: Annotated[str, Field(pattern=r"^[A-Za-z]{1,3}[1-9]\d*:[A-Za-z]{1,3}([1-9]\d*)?$")] | None = None
    totals: Literal["keep", "drop"] | None = None  # rows that may be totals
    types: dict[str, Literal["text", "number", "date"]] = {}
    units: dict[str, str] = {}  # by column, scale included; empty for none
    zones: dict[str, Annotated[str, AfterValidator(_known_zone)]] = {}  # by column: where its times were taken
    struck: Literal["keep", "drop"] | None = None  # rows that are struck out
    continued: bool | None = None  # whether a record may go on in the next row
    joins: dict[str, str | None] = {}  # column: other_table.column, or nothing if it points nowhere
    key: list[str] = []
    things: dict[str, list[str]] | None = None  # by the key of a thing that spans rows: its own columns
    roles: dict[str, Role] = {}
    current: dict[str, list[str]] | None = None  # column: the values of current rows, or none for a blank
    negative: dict[str, list[str]] | None = None  # column: the values of rows whose amounts are taken away
    parts: list[str] = []  # this table is those, end to end
    versions: list[str] = []  # this table replaces those
    alone: bool = False  # it is no part or version of another
    long: Annotated[int, Field(ge=1900, le=2199)] | bool = True  # its periods as rows too; a year is theirs


class MetricSettings(Section):
    table: str
    sql: str
    description: str = ""
    synonyms: list[str] = []
    worse: Literal["higher", "lower"] | None = None
    unit: str = ""
    format: str | None = None


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="ASKTRAIL_", env_nested_delimiter="__", env_ignore_empty=True, extra="forbid", frozen=True
    )

    timezone: Annotated[str, AfterValidator(_known_zone)] = "UTC"
    fiscal_year_starts: Annotated[int, Field(ge=1, le=12)] = 1
    default_asker: str | None = None
    model: ModelSettings = ModelSettings()
    embeddings: EmbeddingSettings | None = None
    local_search: LocalSearch = None
    limits: Limits = Limits()
    groups: dict[str, list[Member]] = {}
    sources: dict[str, AnySource] = {"files": FilesSettings(type="files", path=".")}
    tables: dict[str, TableSettings] = {}
    metrics: dict[str, MetricSettings] = {}
    glossary: dict[str, list[str]] = {}
    database: DatabaseUrl | None = None
    audit: AuditSettings = AuditSettings()
    auditors: list[str] = []
    stewards: list[str] = []  # they approve what is taught for everyone
    prices: dict[str, Price] = {}  # by model
    server: ServerSettings = ServerSettings()
    slack: SlackSettings | None = None
    email: EmailSettings | None = None
    schedules: dict[str, ScheduleSettings] = {}

    @model_validator(mode="after")
    def _access_is_clear(self) -> Self:
        for name, source in self.sources.items():
            check_readers(f"sources.{name}.readers", source.readers or [], self.groups)
        for name, table in self.tables.items():
            if table.is_rule:
                check_rule(name, table, table.time, self.sources, self.groups)
        check_readers("auditors", self.auditors, self.groups)
        check_readers("stewards", self.stewards, self.groups)
        for name, source in self.sources.items():
            if source.public and (source.readers is not None or self.varies_by_asker(name)):
                raise ValueError(f"sources.{name} can't be `public` and also limit who reads it or its tables")
        return self

    @model_validator(mode="after")
    def _writes_name_what_exists(self) -> Self:
        for name, writes in self.writes.items():
            check_readers(f"sources.{name}.writes.proposers", writes.proposers, self.groups)
            check_readers(f"sources.{name}.writes.approvers", writes.approvers, self.groups)
            if unknown := [it for it in writes.allow_restricted if it not in self.sources]:
                raise ValueError(f"sources.{name}.writes.allow_restricted names {unknown[0]!r}, which is no source")
        return self

    @model_validator(mode="after")
    def _outside_groups_can_be_read(self) -> Self:
        for name, members in self.groups.items():
            if in_slack(members) and not self.slack:
                raise ValueError(f"groups.{name} lists a Slack user group, so `slack.bot_token` must be set")
            if at_proxy(members) and not self.server.groups_header:
                raise ValueError(f"groups.{name} lists a proxy's group, so `server.groups_header` must be set")
        return self

    @model_validator(mode="after")
    def _recipients_can_be_reached(self) -> Self:
        for name, schedule in self.schedules.items():
            if not self.slack and any(recipient.slack for recipient in schedule.to):
                raise ValueError(f"schedules.{name} sends to Slack, so `slack.bot_token` must be set")
            if not self.email and any(recipient.email for recipient in schedule.to):
                raise ValueError(f"schedules.{name} sends email, so `email.host` must be set")
        return self

    @property
    def writes(self) -> dict[str, Writes]:
        """By source, for the trackers that may be written to."""
        return {name: writes for name, it in self.sources.items() if (writes := getattr(it, "writes", None))}

    def varies_by_asker(self, source: str) -> bool:
        """Whether two of its readers may see different parts of it."""
        ruled = {table.source_among(self.sources) for table in self.tables.values() if table.is_rule}
        return source in ruled or getattr(self.sources[source], "asker_permissions", False)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings
