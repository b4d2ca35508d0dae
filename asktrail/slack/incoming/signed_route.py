"""The route that Slack calls when Socket Mode is off."""

from fastapi import APIRouter, Request, Response
from slack_bolt import App
from slack_bolt.adapter.starlette.handler import to_bolt_request, to_starlette_response
from slack_sdk.signature import SignatureVerifier
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

MAX_BODY_BYTES = 1_000_000


def signed_route(app: App, secret: str) -> APIRouter:
    router, verifier = APIRouter(), SignatureVerifier(secret)

    def dispatch(request: Request, body: bytes) -> Response:
        """The signature is checked here and not by Bolt, which would parse the body first."""
        try:
            is_signed = verifier.is_valid_request(body, dict(request.headers))
        except (ValueError, TypeError, OverflowError):
            is_signed = False
        if not is_signed:
            return Response(status_code=401)
        try:
            parsed = to_bolt_request(request, body)
        except ValueError:
            return Response(status_code=400)
        return to_starlette_response(app.dispatch(parsed))

    @router.post("/slack/events", include_in_schema=False)
    async def events(request: Request) -> Response:
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    return Response(status_code=413)
        except ClientDisconnect:
            return Response(status_code=400)
        return await run_in_threadpool(dispatch, request, bytes(body))

    return router
