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
from tipbench.play.decisions.images import as_sent
from tipbench.play.flow import View
from tipbench.play.host import Host
from tipbench.play.messages import MAX_REQUEST_BYTES, Draft, Join, Move, RefusedError

STREAMS_A_BROWSER = 3  # of the six connections that it allows to one server, so that moves still get through
LIVE_PULSE_SECONDS, PULSE_SECONDS = 1, 5
STATIC = Path(__file__).parent / "static"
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

    @app.post("/api/heard")
    async def heard(request: Request) -> Response:
        host.presence.hear_from(host.recognise(_key(request)).number)
        return JSONResponse({})

    @app.post("/api/move")
    async def move(request: Request) -> Response:
        made, person = await _read(request, Move), host.recognise(_key(request))
        await host.flows[person.study].prepare(person, host.action_in(made, person))
        return JSONResponse(host.move(_key(request), made))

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
    async def stream(request: Request, browser: str = "") -> Response:
        host.recognise(_key(request))
        return StreamingResponse(_changes(host, _key(request), browser, closing), media_type="text/event-stream")

    @app.post("/api/draft")
    async def draft(request: Request) -> Response:
        typed, person = await _read(request, Draft), host.recognise(_key(request))
        return JSONResponse({"answers": host.flows[person.study].take_draft(person, typed)})

    @app.get("/api/image/{name}")
    async def image(request: Request, name: str) -> Response:
        person = host.recognise(_key(request))
        if not (shown := host.flows[person.study].image(person, name)):
            raise RefusedError("Your page shows no such image.", 404)
        # Not as a FileResponse, whose headers would tell files apart by their dates.
        return Response(await asyncio.to_thread(as_sent, shown), media_type=shown.media_type)

    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


async def _changes(host: Host, key: str, browser: str, closing: asyncio.Event) -> AsyncIterator[str]:
    """Server-sent events: a participant's whole view, then those of its parts that change.

    A part that has gone is null. `pulse` is the longest wait for the next event, and `live` asks for replies.
    A browser that has enough streams open gets one view, marked `poll`, and asks again shortly.
    """
    with suppress(RefusedError):  # a released key ends the stream
        person = host.recognise(key)
        if browser and host.presence.streams[browser] >= STREAMS_A_BROWSER:
            host.presence.hear_from(person.number)
            yield _event(host.view(person) | {"poll": True})
            return
        sent: View = {}
        with host.presence.watching(person.number, browser) as changed:
            while not closing.is_set():
                changed.clear()
                view = dict.fromkeys(sent) | host.view(host.recognise(key))
                live = view["stage"] in host.flows[person.study].live_stages
                view |= {"live": live, "pulse": LIVE_PULSE_SECONDS if live else PULSE_SECONDS}
                yield _event({name: part for name, part in view.items() if name not in sent or sent[name] != part})
                sent = view
                with suppress(TimeoutError):
                    async with asyncio.timeout(view["pulse"]):
                        await changed.wait()


def _event(news: View) -> str:
    return f"data: {json.dumps(news)}\n\n"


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
