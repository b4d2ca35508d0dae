"""The settings of the trail and of the page that shows it."""

from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    Field,
    IPvAnyNetwork,
    NonNegativeFloat,
    PositiveInt,
    SecretStr,
    StringConstraints,
    field_validator,
    model_validator,
)

from config.sections import Section, Url
from config.sources import Token

MIN_TOKEN_CHARS = 24


def _unguessable(key: SecretStr) -> SecretStr:
    if len(key.get_secret_value()) < MIN_TOKEN_CHARS:
        raise ValueError(f"must have at least {MIN_TOKEN_CHARS} characters; `openssl rand -hex 32` makes one")
    return key


SigningKey = Annotated[Token, AfterValidator(_unguessable)]
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9-]*$")]


class AuditSettings(Section):
    signing_key: SigningKey | None = None
    previous_key: SigningKey | None = None  # only `audit sign` uses it
    keep_days: PositiveInt | None = None


class Price(Section):
    """Of a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return round((input_tokens * self.input + output_tokens * self.output) / 1e6, 6)


def _issuer(url: str) -> str:
    if not url.startswith("https:") and urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1"):
        raise ValueError("must begin with https://")
    return url.removesuffix("/.well-known/openid-configuration").rstrip("/")


Domain = Annotated[str, StringConstraints(to_lower=True, pattern=r"^[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+$")]


class OpenIdSettings(Section):
    issuer: Annotated[Url, AfterValidator(_issuer)]
    client_id: str
    client_secret: SigningKey  # it signs sessions too
    domains: Annotated[tuple[Domain, ...], Field(min_length=1)]  # some providers will sign in anyone at all
    name: str = ""  # on the button
    trust_unverified_email: bool = False  # for a provider that doesn't say whether it is verified

    def admits(self, email: str) -> bool:
        name, _, domain = email.partition("@")
        return bool(name) and domain in self.domains


class ServerSettings(Section):
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65_535)] = 8420
    public_url: Url | None = None
    concurrency: Annotated[int, Field(ge=1, le=256)] = 32  # runs at once in one process
    questions_per_minute: PositiveInt = 10  # of one person
    tokens: dict[str, Token] = {}  # email: what they log in with
    identity_header: HeaderName | None = None
    groups_header: HeaderName | None = None
    trusted_proxies: list[IPvAnyNetwork] = []
    openid: OpenIdSettings | None = None

    @field_validator("tokens")
    @classmethod
    def _each_names_one_person(cls, tokens: dict[str, SecretStr]) -> dict[str, SecretStr]:
        if any("@" not in email for email in tokens):  # not quoted: the token may have been put first
            raise ValueError("each key must be an email, and its value that person's token")
        for email, token in tokens.items():
            if len(token.get_secret_value()) < MIN_TOKEN_CHARS:
                raise ValueError(
                    f"the token of {email} is under {MIN_TOKEN_CHARS} characters; `openssl rand -hex 24` makes one"
                )
        if len({token.get_secret_value() for token in tokens.values()}) < len(tokens):
            raise ValueError("two people have the same token")
        return tokens

    @model_validator(mode="after")
    def _the_provider_can_send_people_back(self) -> Self:
        if self.openid and not self.public_url:
            raise ValueError("`openid` needs `public_url`, the address that the provider sends people back to")
        return self

    @model_validator(mode="after")
    def _the_proxy_is_known(self) -> Self:
        if bool(self.identity_header) != bool(self.trusted_proxies):
            raise ValueError("set both `identity_header` and `trusted_proxies`, or neither")
        if self.groups_header and not self.identity_header:
            raise ValueError("`groups_header` needs `identity_header` and `trusted_proxies`")
        if any(network.prefixlen == 0 for network in self.trusted_proxies):
            raise ValueError("`trusted_proxies` holds every address, so anyone could claim to be anyone")
        return self
