"""The HTTP service: a plain ASGI application, since a framework would cost more than a score."""

import hmac
import logging
import os
import traceback
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

import msgspec

from pipeline.errors import UsageError
from pipeline.serving.messages import (
    LARGEST_BODY,
    Answer,
    Failure,
    Health,
    NoModelError,
    Request,
    request_in,
)
from pipeline.serving.watcher import Watcher
from pipeline.settings import project_folder

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

METHODS = {"/score": "POST", "/health": "GET", "/openapi.json": "GET"}
JSON = (b"content-type", b"application/json")
FAILURES = {
    400: "The request is malformed, or names an unknown goal, field or attribute.",
    401: "Send the header `Authorization: Bearer TOKEN`, with the value of CLICKSIFT_TOKEN.",
    413: f"A body may have {LARGEST_BODY:,} bytes at most.",
    503: "There is no model yet.",
}

log = logging.getLogger("uvicorn.error")
_encode = msgspec.json.Encoder().encode


class Service:
    def __init__(self, watcher: Watcher, token: str | None) -> None:
        self._watcher, self._token = watcher, token and token.encode()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
            return
        headers = [JSON]
        try:
            status, content = await self._answer(scope, receive, headers)
        except UsageError as error:
            status, content = 400, {"error": str(error)}
        except NoModelError as error:
            status, content = 503, {"error": str(error)}
        except Exception as error:
            # Its message could quote the request.
            log.error("%s%s", "".join(traceback.format_tb(error.__traceback__)), type(error))
            status, content = 500, {"error": "Clicksift failed. Its log says where."}
        body = _encode(content)
        headers.append((b"content-length", b"%d" % len(body)))
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _answer(
        self, scope: Message, receive: Receive, headers: list[tuple[bytes, bytes]]
    ) -> tuple[int, Any]:
        path = scope["path"]
        if not (method := METHODS.get(path)):
            return 404, {"error": f"There are only {', '.join(METHODS)}."}
        if scope["method"] != method:
            headers.append((b"allow", method.encode()))
            return 405, {"error": f"{path} takes {method}."}
        if path != "/score":
            return 200, self._watcher.health() if path == "/health" else description()
        if self._token and not hmac.compare_digest(_bearer(scope), self._token):
            headers.append((b"www-authenticate", b"Bearer"))
            return 401, {"error": FAILURES[401]}
        body, has_more = b"", True
        while has_more:
            message = await receive()
            body, has_more = body + message.get("body", b""), message.get("more_body", False)
            if len(body) > LARGEST_BODY:
                return 413, {"error": FAILURES[413]}
        request = request_in(body)
        return 200, self._watcher.scorer().score(request)

    async def _live(self, receive: Receive, send: Send) -> None:
        await receive()
        self._watcher.start()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        self._watcher.stop()
        await send({"type": "lifespan.shutdown.complete"})


def application() -> Service:
    """Each worker makes its own, from the environment that `clicksift serve` leaves it."""
    return Service(Watcher(project_folder(None)), os.environ.get("CLICKSIFT_TOKEN"))


def description() -> dict[str, Any]:
    (request, answer, health, failure), schemas = msgspec.json.schema_components(
        (Request, Answer, Health, Failure), ref_template="#/components/schemas/{name}"
    )

    def body(text: str, schema: dict[str, Any]) -> dict[str, Any]:
        return {"description": text, "content": {"application/json": {"schema": schema}}}

    failures = {str(status): body(text, failure) for status, text in FAILURES.items()}
    score = {
        "summary": "The probability of each goal, for a visit at its landing or later.",
        "security": [{}, {"token": []}],
        "requestBody": body("The visit.", request) | {"required": True},
        "responses": {"200": body("The scores.", answer)} | failures,
    }
    check = {
        "summary": "Whether a model is loaded, and of which day.",
        "responses": {"200": body("It is.", health), "503": failures["503"]},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Clicksift scoring", "version": version("clicksift")},
        "paths": {"/score": {"post": score}, "/health": {"get": check}},
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _bearer(scope: Message) -> bytes:
    scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
    return token.strip() if scheme.lower() == b"bearer" else b""
