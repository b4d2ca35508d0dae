"""The settings of the trail and of the page that shows it."""

from typing import Annotated

from pydantic import Field, IPvAnyNetwork, NonNegativeFloat, PositiveInt

from config.sections import Section, Url
from config.sources import Token


class AuditSettings(Section):
    signing_key: Token | None = None
    keep_days: PositiveInt | None = None


class Price(Section):
    """Of a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat


class ServerSettings(Section):
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65_535)] = 8420
    public_url: Url | None = None
    concurrency: Annotated[int, Field(ge=1, le=256)] = 16  # runs at once in one process
    tokens: dict[str, Token] = {}  # email: what they log in with
    identity_header: str | None = None
    trusted_proxies: list[IPvAnyNetwork] = []
