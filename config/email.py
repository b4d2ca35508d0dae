"""The settings of the mail server that schedules send through."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from config.sections import Section

PORTS = {"starttls": 587, "tls": 465, "none": 25}
_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[A-Za-z0-9.-]+", re.ASCII)


def is_address(text: str) -> bool:
    """One bare address, which no server could read as two."""
    return bool(_ADDRESS.fullmatch(text)) and "=?" not in text


def _address(text: str) -> str:
    if not is_address(text):
        raise ValueError("must be one address, such as asktrail@example.com")
    return text


def _ascii(password: SecretStr) -> SecretStr:
    if not re.fullmatch("[ -~]+", password.get_secret_value()):
        raise ValueError("must be one line of ASCII characters")
    return password


class EmailSettings(Section):
    host: Annotated[str, Field(pattern=r"^[A-Za-z0-9.:-]+$")]
    port: Annotated[int, Field(ge=1, le=65_535)] | None = None
    security: Literal["starttls", "tls", "none"] = "starttls"
    sender: Annotated[str, Field(alias="from"), AfterValidator(_address)]
    username: Annotated[str, Field(pattern=r"^[ -~]+$")] | None = None
    password: Annotated[SecretStr, AfterValidator(_ascii)] | None = None

    @model_validator(mode="after")
    def _login_is_safe(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("give both `username` and `password`, or neither")
        if self.password and self.security == "none":
            raise ValueError("a password is never sent in the clear; set `security` to starttls or tls")
        return self

    @property
    def port_in_use(self) -> int:
        return self.port or PORTS[self.security]
