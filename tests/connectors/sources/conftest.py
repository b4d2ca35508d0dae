from tests.connectors.sources.google_office import google, wait  # noqa: F401
