"""Starting and stopping the server."""

import asyncio
import logging
import mimetypes
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import uvicorn

from tipbench.core.errors import InputError
from tipbench.play.app import HEADERS, create_app
from tipbench.play.host import Host
from tipbench.play.store import Store, sole_server
from tipbench.play.studies import Studies

MAX_CONNECTIONS = 10_000
BEAT_SECONDS = 0.025
LONGEST_BEAT = 0.25  # if the server stalls, the games' clocks stall with it
FOLD_SECONDS = 0.5  # folding the log at every commit would make each move about four times as slow


class Server(uvicorn.Server):
    def __init__(self, host: Host, listener: socket.socket) -> None:
        self.host, self.listener, self.closing = host, listener, asyncio.Event()
        address, port, *_ = listener.getsockname()
        self.url = f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"
        mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, and browsers then refuse modules
        config = uvicorn.Config(
            create_app(host, self.closing),
            log_level="warning",
            access_log=False,  # addresses hold participants' ids
            headers=list(HEADERS.items()),
            timeout_keep_alive=75,
            timeout_graceful_shutdown=3,
        )
        super().__init__(config)

    def run_until_interrupted(self) -> None:
        """SIGTERM counts as Ctrl+C. Otherwise uvicorn ends the process with it, and the database isn't closed."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            self.run([self.listener])

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._clock = asyncio.create_task(self._keep_time())

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.closing.set()
        self.host.presence.wake()
        await super().shutdown(sockets)
        self.host.store.fold_log()  # closing does so only if nobody else has the database open

    async def _keep_time(self) -> None:
        beat = folded = 0.0
        while not self.closing.is_set():
            before = time.monotonic()
            try:
                self.host.pass_time(beat)
                if before - folded >= FOLD_SECONDS:
                    folded = before
                    self.host.store.fold_log()
            except Exception:
                logging.getLogger("uvicorn.error").exception("The database can't be used. Trying again.")
            await asyncio.sleep(BEAT_SECONDS)
            beat = min(time.monotonic() - before, LONGEST_BEAT)


@contextmanager
def serving(studies: Studies, database: Path, address: str, port: int) -> Iterator[Server]:
    """A server that holds its port and its database, ready to run."""
    allow_many_connections()
    with _listen(address, port) as listener, closing(Store(database, create=True)) as store, sole_server(database):
        yield Server(Host(store, studies), listener)


def allow_many_connections() -> None:
    """Each open page takes two, and some systems start a process with room for only 256."""
    with suppress(ImportError, ValueError):  # Windows has no such limit
        import resource

        now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = MAX_CONNECTIONS if most == resource.RLIM_INFINITY else min(MAX_CONNECTIONS, most)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(now, wanted), most))


def _listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(f"Can't listen on {address}, port {port}: {error.strerror}. Try another --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or small replies wait 40 ms
    return listener
