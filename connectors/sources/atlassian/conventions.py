"""What Jira and Confluence have in common: how they refuse, how their queries quote, and their accounts."""

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from config.sources import AtlassianSettings
from connectors.outcomes import Outcome, SourceError

if TYPE_CHECKING:
    from requests import Response

BAD_CREDENTIALS = "check `user` and `token`, and make a new token if this one has expired"
CHINESE_DOUBT = "the site's search may miss Chinese words, depending on its indexing language, so it may still be there"


class Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)


class User(Reply):
    type: str = ""
    account_id: str = ""  # Cloud only
    display_name: str | None = None
    email_address: str | None = None
    active: bool = True


def raise_refusal(response: "Response") -> None:
    """Turns any reply that isn't data into its outcome. A 404 is left as one for the caller to explain."""
    status = response.status_code
    # With a bad token the request goes on as an anonymous one, and may well succeed, with nothing in it.
    login = response.headers.get("X-Seraph-LoginReason", "")
    if "AUTHENTICATION_DENIED" in login or "X-Authentication-Denied-Reason" in response.headers:
        raise SourceError(Outcome.AUTH_FAILED, "the account is locked or must pass a CAPTCHA; log in with a browser")
    if status == 401 or "AUTHENTICATED_FAILED" in login:
        raise SourceError(Outcome.AUTH_FAILED, BAD_CREDENTIALS)
    if status == 403:
        raise _forbidden(response.text[:2_000].lower())
    if status == 410:
        raise SourceError(Outcome.UNAVAILABLE, "Atlassian has removed an API that this needs; upgrade Asktrail")
    if status == 404:
        raise SourceError(Outcome.NOT_FOUND, "it is absent, or hidden from the account", may_be_hidden=True)
    if status >= 400:
        raise SourceError(Outcome.INVALID_REQUEST, f"HTTP {status}; check the source's scope in the settings")


def _forbidden(body: str) -> SourceError:
    if body.lstrip().startswith("<"):
        return SourceError(Outcome.UNAVAILABLE, "a proxy or firewall refused the request with HTTP 403")
    if "session auth token" in body:
        return SourceError(Outcome.AUTH_FAILED, "a Cloud site needs `user`, the account's email, beside `token`")
    if "rate limit" in body or "quota" in body:
        return SourceError(Outcome.RATE_LIMITED, "the site's quota is used up; try again later")
    return SourceError(Outcome.PERMISSION_DENIED, "the account may not read it; an administrator can give it access")


def wrong_address(product: str) -> SourceError:
    hint = "; on Cloud it ends with /wiki" if product == "Confluence" else ""
    return SourceError(Outcome.UNAVAILABLE, f"{product} does not answer at this address; check `url`{hint}")


def unverified(reason: str) -> SourceError:
    return SourceError(Outcome.PERMISSION_DENIED, f"the asker's own permissions can't be checked: {reason}")


def account_of(email: str, settings: AtlassianSettings, search: Callable[[str], list[User]]) -> str:
    """The search also matches display names and the starts of addresses, so only the very same address will do."""
    if not email:
        raise unverified("they gave no email address")
    given = [account for address, account in settings.accounts.items() if address.strip().lower() == email]
    found = given or [it.account_id for it in search(email) if it.active and (it.email_address or "").lower() == email]
    if len(set(found)) != 1 or not found[0]:  # with no account id, the site would check our own account
        raise unverified("no account shows their email address; add theirs under the source's `accounts`")
    return found[0]


def quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def one_of(field: str, values: Iterable[str]) -> str:
    return f"{field} in ({', '.join(map(quoted, values))})"


def any_text(field: str, phrases: Iterable[str]) -> str:
    """Matches all the words of any one phrase; empty if none has a word.

    Inside the quotes, signs and capital AND, OR and NOT would be operators of the text index.
    """
    plain = (" ".join(re.findall(r"[^\W_]+(?:\.\d+)*", phrase.lower())) for phrase in phrases)
    return " OR ".join(f"{field} ~ {quoted(words)}" for words in dict.fromkeys(plain) if words)


def all_of(*clauses: str) -> str:
    return " AND ".join(f"({it})" if " OR " in it else it for it in clauses if it)


def public_address(stated: Any, settings: AtlassianSettings) -> str:
    """Where links should point: through Atlassian's gateway, the API's address is not the site's."""
    return stated.rstrip("/") if re.fullmatch(r"https?://[\w.:/-]+", str(stated)) else settings.url
