"""Failures that several of the Google modules raise or tell apart."""

from connectors.outcomes import Outcome, SourceError


class SwitchedOff(SourceError):
    """The API is not enabled in the key's Cloud project."""


def not_a_key() -> SourceError:
    detail = "the file that `credentials` names is not a service account's JSON key; download a new key"
    return SourceError(Outcome.AUTH_FAILED, detail)


def unexpected() -> SourceError:
    return SourceError(Outcome.MALFORMED, "the reply is not what Google sends; check `api_url` and any proxy")
