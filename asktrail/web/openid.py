"""Sign-in by OpenID Connect: the code flow, with PKCE."""

import hmac
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Literal

import structlog
from authlib.integrations.starlette_client import OAuth, StarletteOAuth2App
from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from itsdangerous import BadData, URLSafeTimedSerializer

from asktrail.web.rendering import HEADERS
from asktrail.web.sessions import cookie_name, set_cookie, signer
from asktrail.workspace import Workspace
from config.review import OpenIdSettings

CALLBACK = "/login/callback"
ATTEMPT_SECONDS = 600
TIMEOUT_SECONDS = 10
GOOGLE = "https://accounts.google.com"

log = structlog.get_logger()


class NotSignedIn(Exception):
    def __init__(self, why: Literal["provider_failed", "provider_refused", "attempt_lapsed", "email_refused"]) -> None:
        self.why = why


class OpenId:
    """What ties the provider's reply to the browser that set out is kept in a short-lived cookie."""

    def __init__(self, workspace: Workspace, settings: OpenIdSettings) -> None:
        self._workspace, self._settings, self._client = workspace, settings, _client(settings)
        self._callback = (workspace.settings.server.public_url or "").rstrip("/") + CALLBACK

    async def begin(self, then: str) -> Response:
        with _talking_to_provider():
            await self._check_issuer()
            attempt = await self._client.create_authorization_url(self._callback)
        response = RedirectResponse(attempt.pop("url"), 303, HEADERS)
        kept = self._signer.dumps(attempt | {"then": then})
        set_cookie(self._workspace, response, "sign_in", kept, ATTEMPT_SECONDS)
        return response

    async def finish(self, request: Request) -> tuple[str, str]:
        """Their email, and the page that they were on the way to."""
        attempt = self._attempt(request)
        if not (code := request.query_params.get("code")):
            raise NotSignedIn("provider_refused")
        with _talking_to_provider():
            await self._check_issuer()
            verifier = attempt["code_verifier"]
            token = await self._client.fetch_access_token(self._callback, code=code, code_verifier=verifier)
            if not (claims := await self._client.parse_id_token(token, attempt["nonce"])):
                raise ValueError
            if "email" not in claims and "userinfo_endpoint" in self._client.server_metadata:
                token["userinfo"] = claims  # so that Authlib checks that both are about one person
                claims = await self._client.userinfo(token=token)
        return email_of(claims, self._settings), attempt["then"]

    def _attempt(self, request: Request) -> dict[str, str]:
        try:
            cookie = request.cookies.get(cookie_name(self._workspace, "sign_in"), "")
            attempt: dict[str, str] = self._signer.loads(cookie, ATTEMPT_SECONDS)
        except BadData:
            raise NotSignedIn("attempt_lapsed") from None
        if not hmac.compare_digest(attempt["state"].encode(), request.query_params.get("state", "").encode()):
            raise NotSignedIn("attempt_lapsed")
        return attempt

    async def _check_issuer(self) -> None:
        if str((await self._client.load_server_metadata()).get("issuer")).rstrip("/") != self._settings.issuer:
            log.error("the OpenID provider names another issuer than `server.openid.issuer`")
            raise NotSignedIn("provider_failed")

    @property
    def _signer(self) -> URLSafeTimedSerializer:
        return signer(self._settings.client_secret.get_secret_value(), "sign_in")


def email_of(claims: Mapping[str, Any], settings: OpenIdSettings) -> str:
    """Access is given by email, so the provider has to stand behind the one that it names."""
    email = str(claims.get("email", "")).strip().lower()
    verified = str(claims.get("email_verified", settings.trust_unverified_email)).lower() == "true"
    # Anyone can open a personal Google account under a work address, and keep it after they leave.
    is_managed = settings.issuer != GOOGLE or "hd" in claims
    if not (verified and is_managed and settings.admits(email)):
        log.info("sign-in refused", verified=verified, managed=is_managed, in_domains=settings.admits(email))
        raise NotSignedIn("email_refused")
    return email


@lru_cache(maxsize=1)
def _client(settings: OpenIdSettings) -> StarletteOAuth2App:
    """Kept, since it holds the provider's addresses and keys."""
    client: StarletteOAuth2App = OAuth().register(
        "provider",
        client_id=settings.client_id,
        client_secret=settings.client_secret.get_secret_value(),
        server_metadata_url=f"{settings.issuer}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid email", "code_challenge_method": "S256", "timeout": TIMEOUT_SECONDS},
    )
    return client


@contextmanager
def _talking_to_provider() -> Iterator[None]:
    try:
        yield
    except NotSignedIn:
        raise
    except Exception as error:  # a reply of the wrong shape raises errors of every kind
        # Only its code, as the text may quote a token.
        log.error("sign-in failed at the OpenID provider", reason=getattr(error, "error", type(error).__name__))
        raise NotSignedIn("provider_failed") from None
