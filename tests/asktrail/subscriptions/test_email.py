import socket
import ssl
from contextlib import ExitStack
from email import message_from_bytes, policy

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from selectolax.lexbor import LexborHTMLParser

from asktrail.schedules.firing import Firer
from asktrail.setup.doctor import examine
from config.access import Asker
from config.loading import SettingsError
from tests.asktrail.subscriptions.conftest import BOSS, CLERK
from tests.workspaces import TODAY

PASSWORD = "open sesame 123"
LOAN = "2026-05-01,Millbrook,Maps,3"
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")


class Mailbox:
    def __init__(self):
        self.taken, self.replies = [], []

    async def handle_DATA(self, server, session, envelope):
        reply = self.replies.pop(0) if self.replies else "250 OK"
        if reply in ("250 OK", "lost"):
            self.taken.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        if reply == "lost":
            server.transport.abort()
        return reply


@pytest.fixture
def serve(office, tmp_path, monkeypatch):
    """Starts a mail server on loopback, and points the settings at it."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    monkeypatch.setattr("asktrail.schedules.delivery.mailing.PAUSES", (0, 0))

    def log_in(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"bot", PASSWORD.encode()), handled=False)

    def start(offers="starttls", **settings):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        guarded = {"authenticator": log_in, "auth_required": True}
        options = {
            "starttls": guarded | {"tls_context": context, "require_starttls": True},
            "tls": guarded | {"ssl_context": context, "auth_require_tls": False},
            "none": {},
        }
        server = Controller(Mailbox(), "127.0.0.1", port, server_hostname="mail", ready_timeout=30, **options[offers])
        server.start()
        stack.callback(server.stop)
        login = {} if "none" in (offers, settings.get("security")) else {"username": "bot", "password": PASSWORD}
        email = {"host": "127.0.0.1", "port": port, "security": offers, "from": "bot@example.com"}
        office.set(email=email | login | settings, server={"public_url": "https://asktrail.example.com"})
        return server.handler

    with ExitStack() as stack:
        yield start


def doctor(office):
    return next(it for it in examine(office.workspace, Asker(BOSS, frozenset())) if it.subject == "email")


@pytest.mark.parametrize("security", ["starttls", "tls", "none"])
def test_it_reaches_its_owner_once_however_often_its_job_runs(office, serve, security):
    mailbox = serve(security)
    assert (doctor(office).status, mailbox.taken) == ("ok", [])
    office.ask("What is the wage bill?")
    assert f"by email to {BOSS}" in office.say("email me this every Monday").text
    assert [office.fire(job="slot").result for _ in range(2)] == ["delivered"] * 2
    ((to, message),) = mailbox.taken
    assert (to, message["Subject"]) == ([BOSS], "What is the wage bill?")
    assert all("73,519" in message.get_body([kind]).get_content() for kind in ("plain", "html"))


def test_it_has_the_chart_and_the_changes_and_cells_stay_text(office, serve):
    mailbox = serve()
    office.ask("Borrowing by branch\r\nplease")
    office.say("email me when it changes")
    office.lend('2026-05-01,"<a href=x>Hilltop</a>",Maps,3')
    fired = office.fire()
    ((_, message),) = mailbox.taken
    page = LexborHTMLParser(message.get_body(["html"]).get_content())
    assert "New: <a href=x>Hilltop</a>" in page.text()
    links = [it.attributes["href"].removeprefix("https://asktrail.example.com/") for it in page.css("a")]
    assert links == [f"answers/{fired.run_id}", "schedules"]
    (picture,) = (it for it in message.walk() if it.get_content_type() == "image/png")
    assert (picture.get_content()[1:4], page.css_first("img").attributes["src"]) == (
        b"PNG",
        f"cid:{picture['Content-ID'][1:-1]}",
    )


def test_a_lost_reply_is_never_sent_again_and_leaves_a_copy_in_the_inbox(office, serve):
    mailbox = serve()
    office.ask("Borrowing")
    office.say("email me if it goes above 590")
    office.lend(LOAN)
    mailbox.replies = ["lost"] * 9
    assert [office.fire().result for _ in range(3)] == ["delivered", "unchanged", "unchanged"]
    (copy,) = office.inbox()
    assert (len(mailbox.taken), copy.news[1]) == (1, "borrowing: 591, which is above 590.")


def test_a_busy_server_is_tried_again_and_a_refusal_is_told_and_made_up_for(office, serve):
    mailbox = serve()
    office.ask("Borrowing")
    office.say("email me if it goes above 590")
    office.lend(LOAN)
    mailbox.replies = ["554 no", "554 no", "451 later"]
    assert [office.fire().result for _ in range(3)] == ["could_not_check", "delivered", "unchanged"]
    assert (len(mailbox.taken), "refused the message (554)" in office.inbox()[0].news[0]) == (1, True)


def test_a_fault_in_writing_the_message_is_told_in_the_inbox(office, serve, monkeypatch):
    serve()
    office.ask("Borrowing by branch")
    office.say("email me this daily")
    monkeypatch.setattr("asktrail.schedules.delivery.letters._picture", lambda *_: 1 / 0)
    assert office.fire().result == "could_not_check"
    assert "ZeroDivisionError" in office.inbox()[0].news[0]


def test_a_failure_to_check_is_mailed_once(office, serve):
    mailbox = serve()
    office.ask("借閱量是多少")
    office.say("有變動時寄信給我")
    (office.folder / "desk/loans.csv").unlink()
    assert [office.fire().result for _ in range(3)] == ["could_not_check"] * 3
    assert [it["Subject"] for _, it in mailbox.taken] == ["無法檢查：借閱量是多少"]


@pytest.mark.parametrize(
    ("offers", "settings", "advice"),
    [
        ("starttls", {"password": "wrong guess"}, "check email.username and email.password"),
        ("none", {"security": "starttls", "username": "bot", "password": PASSWORD}, "does not offer STARTTLS"),
        ("starttls", {"security": "tls"}, "did not agree on TLS"),
        ("starttls", {"security": "none"}, "refused the sender"),
    ],
)
def test_doctor_says_what_is_wrong(office, serve, offers, settings, advice):
    serve(offers, **settings)
    found = doctor(office)
    assert (found.status, advice in found.detail, PASSWORD in found.detail) == ("failed", True, False)


def test_a_certificate_that_nobody_vouches_for_is_refused(office, serve, monkeypatch):
    serve()
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "is not trusted" in doctor(office).detail


def test_a_schedule_in_the_settings_may_mail_its_owner_and_nobody_else(office, serve):
    mailbox = serve()
    office.schedule([{"email": BOSS}, {"inbox": True}], sql="select * from loans where fine > 500", when="rows")
    for result in ("unchanged", "delivered"):
        assert Firer(office.workspace, "report", result, TODAY).fire().result == result
        office.lend("2026-05-01,Millbrook,Maps,501")
    assert (len(mailbox.taken), len(office.inbox())) == (1, 1)
    with pytest.raises(SettingsError, match="only to the owner's own address"):
        office.schedule([{"email": CLERK}], question="Borrowing")
