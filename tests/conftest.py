import ipaddress
import os
import socket

import pytest
import structlog
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
structlog.configure(logger_factory=structlog.ReturnLoggerFactory())


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """No settings, keys or proxies from the developer's shell, state in a scratch folder, and loopback only."""
    for name in list(os.environ):
        if name.startswith(("ASKTRAIL_", "OPENAI_", "AZURE_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ASKTRAIL_HOME", str(tmp_path_factory.mktemp("home")))
    # Tests write their files and ask at once.
    monkeypatch.setattr("connectors.sources.files.unfinished.QUIET_SECONDS", dict.fromkeys((False, None, True), 0))
    resolve = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        assert host == "localhost" or ipaddress.ip_address(host).is_loopback, f"a test reached for {host}"
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
