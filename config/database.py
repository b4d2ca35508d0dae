"""The address of a PostgreSQL store. No message here repeats any of it, since it may hold a password."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, SecretStr

_FORM = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE"


def _checked(secret: SecretStr) -> SecretStr:
    url = secret.get_secret_value().strip()
    if not url.startswith(("postgres://", "postgresql://")):
        raise ValueError(f"must be {_FORM}; leave it out to use SQLite")
    try:
        parts = urlsplit(url)
        # With a stray sign, a part of the password would be taken for the host, and shown in errors.
        is_clear = parts.port != 0 and url.count("@") == parts.netloc.count("@") <= 1 and "#" not in url
    except ValueError:
        is_clear = False
    if not is_clear:
        raise ValueError(f"can't be read as {_FORM}; in a name or password, write @ / ? # as %40 %2F %3F %23")
    if not parts.path.strip("/"):
        raise ValueError(f"must name a database, as in {_FORM}")
    return SecretStr(url)


DatabaseUrl = Annotated[SecretStr, AfterValidator(_checked)]
