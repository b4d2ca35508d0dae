import gzip
import time
from email.utils import formatdate

import pytest
import requests

from connectors.deadline import Deadline
from connectors.outcomes import SourceError
from connectors.sources.http import govern, read_json
from tests.fakes import server as faults
from tests.fakes.server import FakeServer, Reply


class Echo(FakeServer):
    def answer(self, request):
        return Reply({"path": request.path})


@pytest.fixture
def server():
    with Echo() as running:
        yield running


def outcome(url, deadline, **options):
    try:
        read_json(govern(requests.Session(), deadline, **options).get(url, auth=("user", "token")))
    except SourceError as error:
        return error.outcome
    return "ok"


@pytest.mark.parametrize("fault", [faults.HANG, faults.DRIP, faults.DRIP_HEADERS])
def test_a_slow_server_leaves_the_run_time_to_answer(server, fault):
    server.fail(fault)
    deadline = Deadline(0.8)
    assert outcome(server.url, deadline) == "timeout"
    assert deadline.remaining


@pytest.mark.parametrize("wait", [900, formatdate(time.time() + 9000, usegmt=True)], ids=["seconds", "date"])
def test_a_long_wait_is_not_sat_out(server, wait):
    server.fail(faults.retry_after(wait))
    assert outcome(server.url, Deadline(3600)) == "rate_limited"
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "fault", [faults.retry_after(0), faults.retry_after("soon"), faults.status(503), faults.HANG_UP]
)
def test_a_passing_fault_is_retried(server, fault):
    server.fail(fault, times=1)
    assert outcome(server.url, Deadline(30)) == "ok"


@pytest.mark.parametrize("fault", [faults.status(500), faults.CUT_SHORT])
def test_retries_are_bounded(server, fault):
    server.fail(fault)
    assert outcome(server.url, Deadline(30)) == "unavailable"
    assert len(server.requests) == 3


def test_size_is_counted_after_unpacking(server):
    server.fail(Reply(gzip.compress(b"[" + b" " * 500_000 + b"]"), headers={"Content-Encoding": "gzip"}))
    assert outcome(server.url, Deadline(30)) == "ok"
    assert outcome(server.url, Deadline(30), max_bytes=100_000) == "malformed"


def test_redirects_stay_on_the_site(server):
    server.fail(Reply(status=302, headers={"Location": "/moved"}), times=1)
    assert outcome(server.url, Deadline(30)) == "ok"
    with Echo() as other:
        server.fail(Reply(status=302, headers={"Location": other.url}), times=1)
        assert outcome(server.url, Deadline(30)) == "malformed"
        assert not other.requests
    server.fail(Reply(status=302, headers={"Location": "/again"}))
    assert outcome(server.url, Deadline(30)) == "malformed"


def test_a_cookie_is_sent_back(server):
    server.fail(Reply(status=302, headers={"Location": "/moved", "Set-Cookie": "node=2"}), times=1)
    assert outcome(server.url, Deadline(30)) == "ok"
    assert server.requests[1].headers["Cookie"] == "node=2"


def test_an_ended_run_sends_nothing(server):
    deadline = Deadline(30)
    session = govern(requests.Session(), deadline)
    deadline.end()
    with pytest.raises(SourceError, match="in time"):
        session.get(server.url)
    assert not server.requests
