"""The settings of each type of source."""

import codecs
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from config.sections import Section, Url


def _known_encoding(name: str) -> str:
    try:
        codecs.lookup(name)
    except LookupError:
        raise ValueError("not a known encoding; examples are utf-8, cp950 and cp1252") from None
    return name


def _one_token(token: SecretStr) -> SecretStr:
    """An HTTP library that refuses a header quotes it in its error."""
    text = token.get_secret_value().strip()
    if not (text and text.isascii() and text.isprintable()):
        raise ValueError("must be one line of plain letters, digits and signs; copy it again")
    return SecretStr(text)


def _site(pages: str) -> AfterValidator:
    """People paste the address of whatever page they are on."""
    return AfterValidator(lambda url: re.sub(rf"(?<!/)/(?:{pages})(?:/.*)?$", "", re.split("[?#]", url)[0]).rstrip("/"))


def _shaped(pattern: str, what: str) -> AfterValidator:
    def first_group(text: str) -> str:
        if not (match := re.fullmatch(pattern, text.strip(), re.ASCII)):
            raise ValueError(f"must be {what}")
        return match[1]

    return AfterValidator(first_group)


Token = Annotated[SecretStr, AfterValidator(_one_token)]
CacheSeconds = Annotated[float, Field(ge=0, le=86_400)]
ProjectKey = Annotated[str, _shaped(r"([A-Za-z]\w*)", "a project's key, such as ABC"), AfterValidator(str.upper)]
SpaceKey = Annotated[str, _shaped(r"(~[\w.@:-]+|\w+)", "a space's key, such as ABC")]
BoardId = Annotated[str, _shaped(r"(?:\S*trello\.com/b/|(?=\w+$))(\w+)(?:[/?#.].*)?", "a board's address or id")]
GOOGLE_ID = r"[A-Za-z0-9_-]{10,200}"
_GOOGLE_LINK = (
    rf"(?:(?:https://)?(?:docs|drive)\.google\.com/\S*?(?:%s|[?&]id=)|(?=[\w-]+$))({GOOGLE_ID})(?:[/?#&]\S*)?"
)
SpreadsheetId = Annotated[str, _shaped(_GOOGLE_LINK % "/d/", "a spreadsheet's id, or its address while it is open")]
FolderId = Annotated[str, _shaped(_GOOGLE_LINK % "/folders/", "a folder's address or id")]


class SourceSettings(Section):
    description: str = ""
    contact: str = ""
    readers: list[str] | None = None  # groups or emails; absent means everyone
    public: bool = False  # may be shown in a Slack channel
    send_to_model: bool = True


class ReadingSettings(SourceSettings):
    """Settles what a file's own text leaves open."""

    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal["point", "comma"] | None = None


class FilesSettings(ReadingSettings):
    type: Literal["files"]
    path: str


class GoogleSettings(ReadingSettings):
    credentials: Annotated[str, _shaped(r"([^{\x00-\x1f]{1,1000})", "the path of a key file, not the key itself")]
    subject: Annotated[str, _shaped(r"([^\s@]+@[^\s@]+)", "an email address")] | None = None
    asker_permissions: bool = False
    api_url: Url | None = None

    @model_validator(mode="after")
    def _one_reader(self) -> Self:
        if self.subject and self.asker_permissions:
            raise ValueError("give either `subject` or `asker_permissions`, not both")
        return self


class GoogleSheetsSettings(GoogleSettings):
    type: Literal["google_sheets"]
    spreadsheets: list[SpreadsheetId] = []
    folders: list[FolderId] = []
    cache_seconds: CacheSeconds = 60

    @model_validator(mode="after")
    def _something_to_read(self) -> Self:
        if not (self.spreadsheets or self.folders):
            raise ValueError("give `spreadsheets`, `folders` or both")
        return self


class GoogleDriveSettings(GoogleSettings):
    type: Literal["google_drive"]
    folders: Annotated[list[FolderId], Field(min_length=1)]


class Writes(Section):
    """Lets people have issues and comments written to a tracker, each once it is approved."""

    proposers: Annotated[list[str], Field(min_length=1)]  # groups or emails
    approvers: Annotated[list[str], Field(min_length=1)]
    second_person: bool = False  # nobody approves their own
    expires_hours: Annotated[float, Field(gt=0, le=720)] = 72
    allow_restricted: list[str] = []  # restricted sources whose content may be written there


class JiraWrites(Writes):
    projects: Annotated[list[ProjectKey], Field(min_length=1)]
    issue_type: Annotated[str, Field(min_length=1)] = "Task"


class TrelloWrites(Writes):
    boards: Annotated[list[BoardId], Field(min_length=1)]
    list_name: str = ""  # for new cards; otherwise the board's first


class AtlassianSettings(SourceSettings):
    url: Url
    user: Annotated[str, _shaped(r"([ -9;-~]+)", "an email address or a user name")] | None = None
    token: Token  # without `user`, a personal access token
    asker_permissions: bool = False
    accounts: dict[str, str] = {}  # email: account id, for people whose profile hides their email


class JiraSettings(AtlassianSettings):
    type: Literal["jira"]
    url: Annotated[Url, _site("browse|secure|projects|issues|jira/(?:software|core|servicedesk|your-work|for-you)")]
    projects: Annotated[list[ProjectKey], Field(min_length=1)] | None = None
    jql: Annotated[str, Field(pattern=r"\S")] | None = None
    cache_seconds: CacheSeconds = 60
    writes: JiraWrites | None = None

    @model_validator(mode="after")
    def _writes_where_it_reads(self) -> Self:
        if self.writes and self.projects and not set(self.writes.projects) <= set(self.projects):
            raise ValueError("each of `writes.projects` must also be in `projects`")
        return self


class ConfluenceSettings(AtlassianSettings):
    type: Literal["confluence"]
    url: Annotated[Url, _site("spaces|display|pages|home")]
    spaces: Annotated[list[SpaceKey], Field(min_length=1)] | None = None


class TrelloSettings(SourceSettings):
    type: Literal["trello"]
    key: Token
    token: Token
    boards: Annotated[list[BoardId], Field(min_length=1)]
    done_lists: list[str] | None = None
    cache_seconds: CacheSeconds = 60
    api_url: Url = "https://api.trello.com/1"
    writes: TrelloWrites | None = None

    @model_validator(mode="after")
    def _writes_where_it_reads(self) -> Self:
        if self.writes and not set(self.writes.boards) <= set(self.boards):
            raise ValueError("each of `writes.boards` must also be in `boards`")
        return self


AnySource = Annotated[
    FilesSettings | GoogleSheetsSettings | GoogleDriveSettings | JiraSettings | ConfluenceSettings | TrelloSettings,
    Field(discriminator="type"),
]
