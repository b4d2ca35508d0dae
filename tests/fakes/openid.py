"""An OpenID provider that signs in whoever `person` says, and holds a client to the code flow with PKCE."""

import base64
import hashlib
import secrets
import time
from functools import cache
from urllib.parse import parse_qsl, urlencode

from joserfc import jwt
from joserfc.jwk import RSAKey

from tests.fakes.server import FakeServer, Reply

CLIENT_ID, CLIENT_SECRET = "asktrail", "a-client-secret-" * 3


@cache
def key(name="provider"):
    return RSAKey.generate_key(2048, {"kid": "1"})


class FakeProvider(FakeServer):
    def __init__(self, email):
        super().__init__()
        self.person = {"sub": "42", "email": email, "email_verified": True}
        self.in_id_token = {}  # in place of the right claims; None leaves one out
        self.signing_key = key()
        self._granted = {}

    @property
    def settings(self):
        return {"issuer": self.url, "client_id": CLIENT_ID, "client_secret": CLIENT_SECRET, "domains": ["example.com"]}

    def answer(self, request):
        match request.path:
            case "/.well-known/openid-configuration":
                endpoints = {f"{it}_endpoint": f"{self.url}/{it}" for it in ("authorization", "token", "userinfo")}
                signing = {"jwks_uri": f"{self.url}/keys", "id_token_signing_alg_values_supported": ["RS256"]}
                return Reply({"issuer": self.url} | endpoints | signing)
            case "/keys":
                return Reply({"keys": [key().as_dict(private=False)]})
            case "/authorization":
                asked, code = request.query, secrets.token_hex()
                self._granted[code] = asked
                back = f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
                return Reply(status=302, headers={"Location": back})
            case "/token":
                return self._token(dict(parse_qsl(request.body.decode())), request.headers["Authorization"])
            case "/userinfo" if request.headers["Authorization"] == "Bearer access":
                return Reply(self.person)
        return Reply(status=404)

    def _token(self, form, authorization):
        if authorization != f"Basic {base64.b64encode(f'{CLIENT_ID}:{CLIENT_SECRET}'.encode()).decode()}":
            return Reply({"error": "invalid_client"}, 401)
        asked = self._granted.pop(form["code"], {})
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode()
        if (asked.get("code_challenge"), asked.get("redirect_uri")) != (challenge.rstrip("="), form["redirect_uri"]):
            return Reply({"error": "invalid_grant"}, 400)
        now = int(time.time())
        claims = {"iss": self.url, "aud": CLIENT_ID, "iat": now, "exp": now + 300, "nonce": asked["nonce"]}
        claims = {name: it for name, it in (claims | self.person | self.in_id_token).items() if it is not None}
        signed = jwt.encode({"alg": "RS256", "kid": "1"}, claims, self.signing_key)
        return Reply({"access_token": "access", "token_type": "Bearer", "id_token": signed})
