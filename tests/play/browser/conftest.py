"""Real browsers, with their background networking off, and a real proxy. Nothing here leaves loopback."""

import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, closing, suppress

import httpx
import pytest

from tipbench.envs.quizbowl.bank import load_bank
from tipbench.play.store import opened

PATIENCE_MS = 120_000
CADDYFILE = """{{
    admin off
    skip_install_trust
    auto_https disable_redirects
    ocsp_stapling off
    servers {{
        protocols h1 h2
    }}
}}
https://127.0.0.1:{port} {{
    bind 127.0.0.1
    tls internal
    reverse_proxy 127.0.0.1:{behind}
}}
"""


class Tab:
    """A Playwright page, and what a participant does on it."""

    def __init__(self, page):
        self.page = page

    def __getattr__(self, name):
        return getattr(self.page, name)

    def beside(self, url):
        """Another tab of the same browser."""
        tab = Tab(self.context.new_page())
        tab.goto(url)
        return tab

    def settle(self):
        self.wait_for_function("() => document.body?.ariaBusy !== 'true'", polling=5)

    def press(self, *names):
        for name in names:
            self.get_by_role("button", name=name).click()
            self.settle()

    def type_key(self, key):
        self.keyboard.press(key)
        self.settle()

    def tick_boxes(self, choices=(1, 2, 0, 1)):
        for number, choice in enumerate(choices):
            self.locator("fieldset").nth(number).get_by_role("radio").nth(choice).check()

    def enter_kitchen(self):
        self.get_by_role("checkbox").check()
        self.press("Begin")
        self.tick_boxes()
        self.press("Check and continue")

    def finish_round(self):
        while self.locator(".kitchen").count():
            self.type_key("s")


class Network:
    """A relay to a server, which a test can slow down or stall without closing a connection."""

    def __init__(self, port):
        self.port, self.delay, self.flowing = port, 0, threading.Event()
        self.flowing.set()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}/"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self.flowing.set()
        self.listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                page, server = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.port))
                for ends in ((page, server, True), (server, page, False)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target, is_upward):
        with source, suppress(OSError):
            while data := source.recv(2**16):
                time.sleep(self.delay * (is_upward and data.startswith(b"POST")))
                self.flowing.wait()
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def network():
    with ExitStack() as stack:
        yield lambda server: stack.enter_context(closing(Network(server.port)))


@pytest.fixture
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as spare:
            return spare.getsockname()[1]

    return find


@pytest.fixture
def launch(tmp_path):
    """Start a program that listens on a loopback port, with a home folder of its own."""
    processes = []

    def start(command, port, **variables):
        if not shutil.which(command[0]):
            pytest.skip(f"there is no {command[0]} on PATH")
        homes = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"), str(tmp_path))
        processes.append(subprocess.Popen(command, cwd=tmp_path, env=os.environ | homes | variables))
        while processes[-1].poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return
            time.sleep(0.1)
        pytest.fail(f"{command[0]} didn't start")

    yield start
    for process in processes:
        process.terminate()
        process.wait()


@pytest.fixture
def https(launch, free_port, tmp_path):
    """Put Caddy in front of a server, with a certificate that it makes itself and installs nowhere."""

    def start(server):
        port = free_port()
        (tmp_path / "Caddyfile").write_text(CADDYFILE.format(port=port, behind=server.port))
        launch(["caddy", "run", "--config", "Caddyfile"], port)
        for _ in range(PATIENCE_MS // 100):
            with suppress(httpx.TransportError):  # until it has made its certificate
                return str(httpx.get(f"https://127.0.0.1:{port}/", verify=False, trust_env=False).url)
            time.sleep(0.1)
        pytest.fail("caddy never answered")

    return start


@pytest.fixture
def visit(browser):
    """Open a URL as a new person. The test fails on a script error, or on a request to any other server."""
    contexts, faults = [], []

    def open_page(url, **options):
        context = browser.new_context(**options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(error.error))
        origin = url.partition("?")[0]
        context.on("request", lambda request: request.url.startswith(origin) or faults.append(request.url))
        tab = Tab(context.new_page())
        tab.goto(url)
        return tab

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def question_in():
    """The question that a server's first participant is hearing, and its answer."""

    def look(server):
        with opened(server.database, write=False) as store:
            number = store.events(store.participants()[0], "question")[-1]["question"]
        return number, load_bank("demo").text.answer(number)

    return look
