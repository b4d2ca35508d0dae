"""Sends email by SMTP. No server can be asked if it has a message, so one that may have arrived is never resent."""

import contextlib
import smtplib
import ssl
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import formataddr, formatdate, make_msgid
from typing import Literal

from sqlalchemy import Engine

from audit.state.job_state import JobState
from config.email import EmailSettings, is_address
from connectors.retries import Passing, retried

TIMEOUT_SECONDS = 30
PAUSES = (1.0, 5.0)
KEPT_FOR = timedelta(days=8)  # longer than any job is

State = Literal["sent", "unknown"]


class NotMailed(Exception):
    """It certainly did not go. The message says why, and quotes nothing from the server, which may echo a login."""


class _Busy(NotMailed, Passing):
    pass


class Mailer:
    def __init__(self, settings: EmailSettings, database: Engine) -> None:
        self._settings, self._tries = settings, JobState(database, "mail")

    def check(self) -> None:
        """Connects, logs in and names the sender, and sends nothing."""
        with self._session():
            pass

    def send(self, key: str, to: str, message: EmailMessage, objection: Callable[[], str]) -> State:
        """At most once for each key. `objection` is asked last of all. Raises `NotMailed`."""
        if not is_address(to):
            raise NotMailed("the address is not one that email can be sent to")
        if earlier := self._tries.get(key):
            return "sent" if earlier["state"] == "sent" else "unknown"
        self._tries.forget_before(datetime.now(UTC) - KEPT_FOR)
        sender = self._settings.sender
        message["From"], message["To"] = formataddr(("Asktrail", sender)), to
        message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain=sender.partition("@")[2])
        message["Auto-Submitted"] = "auto-generated"  # so that nobody's out-of-office reply comes back
        return retried(lambda: self._try(key, to, message.as_bytes(), objection), PAUSES)

    def _try(self, key: str, to: str, content: bytes, objection: Callable[[], str]) -> State:
        with self._session() as server:
            _accepted(server.rcpt(to)[0], "the recipient")
            if why := objection():
                raise NotMailed(why)
            if not self._tries.claim(key, {"state": "unknown"}):
                return "unknown"
            try:
                code = server.data(content)[0]
            except smtplib.SMTPDataError as refusal:
                code = refusal.smtp_code
            except OSError:
                return "unknown"
            if code >= 400:
                self._tries.forget(key)
                _accepted(code, "the message")
            state: State = "sent" if code == 250 else "unknown"
            self._tries.put(key, {"state": state})
            return state

    @contextlib.contextmanager
    def _session(self) -> Iterator[smtplib.SMTP]:
        it = self._settings
        with _explained(it), contextlib.closing(self._connect()) as server:
            if it.security == "starttls":
                server.starttls(context=ssl.create_default_context())
            server.ehlo_or_helo_if_needed()
            if it.username and it.password:
                server.login(it.username, it.password.get_secret_value())
            _accepted(server.mail(it.sender)[0], "the sender in email.from")
            yield server
            with contextlib.suppress(OSError):
                server.quit()

    def _connect(self) -> smtplib.SMTP:
        it = self._settings
        where = it.host, it.port_in_use, it.sender.partition("@")[2]
        if it.security == "tls":
            return smtplib.SMTP_SSL(*where, timeout=TIMEOUT_SECONDS, context=ssl.create_default_context())
        return smtplib.SMTP(*where, timeout=TIMEOUT_SECONDS)


def _accepted(code: int, what: str) -> None:
    if not 200 <= code < 300:
        raise (_Busy if code < 500 else NotMailed)(f"the mail server refused {what} ({code})")


@contextlib.contextmanager
def _explained(settings: EmailSettings) -> Iterator[None]:
    where = f"the mail server at {settings.host}:{settings.port_in_use}"
    try:
        yield
    except smtplib.SMTPAuthenticationError as error:
        advice = "check email.username and email.password"
        raise NotMailed(f"{where} refused the login ({error.smtp_code}); {advice}") from None
    except smtplib.SMTPNotSupportedError:
        raise NotMailed(f"{where} does not offer STARTTLS or a login; check email.security and email.port") from None
    except ssl.SSLCertVerificationError:
        raise NotMailed(f"the certificate of {where} is not trusted; SSL_CERT_FILE can name its authority") from None
    except ssl.SSLError:
        raise NotMailed(f"{where} did not agree on TLS; check email.security and email.port") from None
    except (OSError, UnicodeError):  # smtplib's own errors are among the first
        raise _Busy(f"{where} did not answer as expected; check email.host, email.port and email.security") from None
