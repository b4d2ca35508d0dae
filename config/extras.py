"""Optional parts of the installation."""

from importlib.util import find_spec

MODULES = {"otel": "opentelemetry.sdk", "postgres": "psycopg_binary"}


class MissingExtra(Exception):
    """The message gives the command that installs it."""


def is_installed(extra: str) -> bool:
    try:
        return find_spec(MODULES[extra]) is not None
    except ModuleNotFoundError:  # its parent package is missing too
        return False


def require(extra: str, needed_for: str) -> None:
    if not is_installed(extra):
        raise MissingExtra(
            f"{needed_for} needs the `{extra}` extra. In a clone of Asktrail, run: pipx install --force '.[{extra}]'"
        )
