"""The web application. A browser proves who it is with the key in its Authorization header."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from tipbench.core.errors import invalid
from tipbench.play.host import Host, View
from tipbench.play.messages import MAX_REQUEST_BYTES, Join, Move, RefusedError
from tipbench.play.quizbowl.flow import QuizbowlFlow

STATIC = Path(__file__).parent / "static"
HEARTBEAT_SECONDS = 10
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'",
    "Referrer-Policy": "no-referrer",  # the address holds the participant's id
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "X-Accel-Buffering": "no",  # asks a proxy to pass each word on at once
}

Message = TypeVar("Message", bound=BaseModel)


def create_app(host: Host, closing: asyncio.Event) -> FastAPI:
    """Every route is `async`, which keeps them all on the host's one thread."""
    app = FastAPI(openapi_url=None)

    @app.exception_handler(RefusedError)
    async def refuse(request: Request, error: RefusedError) -> Response:
        return JSONResponse({"error": str(error)}, error.status)

    @app.post("/api/move")
    async def move(request: Request) -> Response:
        return JSONResponse(host.move(_key(request), await _read(request, Move)))

    @app.get("/api/front")
    async def front() -> Response:
        return JSONResponse(host.front_page())

    @app.post("/api/join")
    async def join(request: Request) -> Response:
        return JSONResponse(host.join(_key(request), await _read(request, Join)))

    @app.get("/api/view")
    async def view(request: Request) -> Response:
        return JSONResponse(host.view(host.recognise(_key(request))))

    @app.get("/api/stream")
    async def stream(request: Request) -> Response:
        key = _key(request)
        return StreamingResponse(
            _changes(host, key, host.recognise(key).number, closing), media_type="text/event-stream"
        )

    @app.get("/api/completions")
    async def completions(request: Request, typed: str) -> Response:
        person = host.recognise(_key(request))
        flow = host.flows[person.study]
        return JSONResponse({"answers": flow.completions(person, typed) if isinstance(flow, QuizbowlFlow) else []})

    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


async def _changes(host: Host, key: str, number: int, closing: asyncio.Event) -> AsyncIterator[str]:
    """Server-sent events: the whole view, then those of its parts that change. A part that has gone is null."""
    sent: View = {}
    with suppress(RefusedError), host.presence.watching(number) as changed:  # a released key ends the stream
        while not closing.is_set():
            changed.clear()
            view = dict.fromkeys(sent) | host.view(host.recognise(key))
            news = {name: part for name, part in view.items() if name not in sent or sent[name] != part}
            yield f"data: {json.dumps(news)}\n\n"
            sent = view
            with suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    await changed.wait()


def _key(request: Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


async def _read(request: Request, kind: type[Message]) -> Message:
    body = b""
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                raise RefusedError(f"The request is over the limit of {MAX_REQUEST_BYTES // 1024} KiB.", 413)
        return kind.model_validate_json(body)
    except ValidationError as error:
        raise RefusedError(str(invalid("The request", error)), 400) from error
    except ClientDisconnect as error:
        raise RefusedError("The request was cut short.", 400) from error
