"""Operational logs: JSON lines on standard error, each with its run id. They hold no question and no data."""

import contextlib
import logging
import os
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

import structlog
from pydantic import BaseModel, SecretStr
from structlog.typing import EventDict

from config.settings import Settings

LIBRARY_CHARS = 200

_hidden: set[str] = set()


def configure_logs(default: int = logging.WARNING) -> None:
    level = logging.getLevelNamesMapping().get(os.environ.get("ASKTRAIL_LOG", "").upper(), default)
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("iso"),
            _place_of_error,
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Printer(sys.stderr),
    )


def configure_server_logs(settings: Settings) -> None:
    """Also takes in the libraries' warnings. Nothing below a warning: there they log whole requests."""
    configure_logs(logging.INFO)
    hide_secrets(settings)
    handler = _Library(logging.WARNING)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("dbos").handlers[:] = [handler]  # or it adds a handler of its own
    logging.getLogger("dbos").propagate = False


def hide_secrets(settings: Settings) -> None:
    """Those of earlier settings stay hidden, since they may still be valid."""
    _hidden.update(filter(None, [*_secrets(settings), os.environ.get("OPENAI_API_KEY")]))


def without_secrets(text: str) -> str:
    for secret in sorted(_hidden, key=len, reverse=True):
        text = text.replace(secret, "***")
    return text


class _Printer(structlog.PrintLogger):
    """A log on a full disk loses its line, and must not end the work that wrote it."""

    def msg(self, message: str) -> None:
        with contextlib.suppress(OSError):
            super().msg(message)

    debug = info = warning = error = critical = msg


class _Library(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Libraries put a request's body or a statement's values after the first line, or in braces.
        text = without_secrets(record.getMessage().partition("\n")[0].partition("{")[0])
        level = logging.ERROR if record.levelno >= logging.ERROR else logging.WARNING
        structlog.get_logger().log(level, text[:LIBRARY_CHARS], library=record.name, exc_info=record.exc_info)


def _place_of_error(_: object, __: str, event: EventDict) -> EventDict:
    """An exception's type and place, but not its text, which may quote anything."""
    info = event.pop("exc_info", None)
    error = sys.exception() if info is True else info[1] if isinstance(info, tuple) else info
    if isinstance(error, BaseException):
        frames = traceback.extract_tb(error.__traceback__)[-5:]
        event["error"] = type(error).__name__
        event["at"] = [f"{'/'.join(Path(it.filename).parts[-2:])}:{it.lineno}" for it in frames]
    return event


def _secrets(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        text = value.get_secret_value()
        password = (urlsplit(text).password or "") if text.startswith("postgres") else ""
        yield from (text, password, unquote(password))
    elif isinstance(value, BaseModel | dict):
        for item in dict(value).values():
            yield from _secrets(item)
