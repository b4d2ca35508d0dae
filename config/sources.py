"""The settings of each type of source."""

import codecs
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, SecretStr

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
ProjectKey = Annotated[str, _shaped(r"([A-Za-z]\w*)", "a project's key, such as ABC"), AfterValidator(str.upper)]
SpaceKey = Annotated[str, _shaped(r"(~[\w.@:-]+|\w+)", "a space's key, such as ABC")]
BoardId = Annotated[str, _shaped(r"(?:\S*trello\.com/b/|(?=\w+$))(\w+)(?:[/?#.].*)?", "a board's address or id")]


class SourceSettings(Section):
    description: str = ""
    contact: str = ""
    readers: list[str] | None = None  # groups or emails; absent means everyone


class FilesSettings(SourceSettings):
    type: Literal["files"]
    path: str
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal["point", "comma"] | None = None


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
    api_url: Url = "https://api.trello.com/1"


AnySource = Annotated[FilesSettings | JiraSettings | ConfluenceSettings | TrelloSettings, Field(discriminator="type")]
