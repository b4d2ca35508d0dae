from tests.live.google_office import google, wait  # noqa: F401
