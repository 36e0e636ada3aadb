import itertools
import json
import multiprocessing
import os
import secrets
import socket
import sys
from contextlib import ExitStack, closing

import pandas as pd
import pytest
import tomli_w
from PIL import Image

from tipbench.envs.quizbowl.bank import load_bank
from tipbench.play.host import Host
from tipbench.play.messages import Draft, Join, Move
from tipbench.play.store import Store, sole_server
from tipbench.play.studies import one_study

KITCHEN = {
    "consent": "We record your moves.",
    "practice": False,
    "pay": {"completion": 1.0},
    "rounds": [
        {"scenario": "fully-staffed", "tip": "chef:plate:0", "pay": 0.1, "bonuses": [{"within": 20, "pay": 0.75}]},
        {"scenario": "understaffed", "pay": 0.1, "bonuses": [{"within": 34, "pay": 0.5}, {"within": 36, "pay": 0.2}]},
    ],
    "arms": [{"name": "algorithm", "tip": "server:cook:2"}],
}
QUIZBOWL = {
    "game": "quizbowl",
    "bank": "demo",
    "questions": 4,
    "practice": False,
    "arms": [{"name": "selective", "selector": "linucb"}],
}
DECISIONS = {
    "game": "decisions",
    "items": "items.csv",
    "question": "Which is it?",
    "trials": 4,
    "arms": [{"name": "explained", "show": ["advice", "confidence", "reasons"]}],
}


def write_items(folder, count=12):
    """Item n's text and files hold n. Its answer is option n % 3, and the advice is wrong where n % 4 is 0."""
    rows = []
    for n in range(count):
        for name, colour in (("secret-case", (n, 0, 0)), ("secret-map", (0, n, 255))):
            Image.new("RGB", (60, 40), colour).save(folder / f"{name}-{n}.png")
        answer, advice = "xyz"[n % 3], "xyz"[(n + (n % 4 == 0)) % 3]
        rows.append(
            {"item": f"secret-{n}", "options": "x|y|z", "answer": answer, "advice": advice, "confidence": 0.71}
            | {"text": f"Case {n} <b>", "image": f"secret-case-{n}.png", "alt": "A red patch", "fact_size": n}
            | {"explanation_reasons": f"Because {n}", "explanation_map": f"secret-map-{n}.png"}
            | {"context_risk": 987000 + n, "notes": "secret"}
        )
    pd.DataFrame(rows).to_csv(folder / "items.csv", index=False)


@pytest.fixture
def study_file(tmp_path):
    """Write study.toml: a short study of one game, with some keys changed."""

    def write(game, **changes):
        path = tmp_path / "study.toml"
        path.write_text(
            tomli_w.dumps({"kitchen": KITCHEN, "quizbowl": QUIZBOWL, "decisions": DECISIONS}[game] | changes)
        )
        if game == "decisions" and not (tmp_path / "items.csv").exists():
            write_items(tmp_path)
        return path

    return write


class Site:
    """A study's host in this process, whose clock the test moves."""

    def __init__(self, study, database):
        self.study, self.database, self.ids = study, database, itertools.count(1)
        self.players, self.opened = [], ExitStack()
        self.restart()

    def restart(self):
        self.close()
        self.store = self.opened.enter_context(closing(Store(self.database, create=True)))
        self.opened.enter_context(sole_server(self.database))
        self.host = Host(self.store, one_study(str(self.study)))
        for player in self.players:
            player.connect()

    def close(self):
        self.opened.close()

    def join(self, participant=None, key=None, **details):
        key = key or secrets.token_hex(24)
        self.host.join(key, Join(participant=participant or f"worker-{next(self.ids)}", agreed=True, **details))
        self.players.append(Player(self, key))
        return self.players[-1]

    def wait(self, seconds):
        for _ in range(round(seconds * 4)):
            self.host.pass_time(0.25)

    def wait_until(self, condition):
        for _ in range(10_000):
            if condition():
                return
            self.host.pass_time(0.25)
        pytest.fail("the game never got there")


class Player:
    def __init__(self, site, key):
        self.site, self.key, self.page = site, key, ExitStack()
        self.connect()

    def connect(self, browser=""):
        self.page.enter_context(self.site.host.presence.watching(self.person.number, browser))

    def disconnect(self):
        self.page.close()

    @property
    def person(self):
        return self.site.host.recognise(self.key)

    @property
    def view(self):
        """As the browser gets it, less the time stamp."""
        return json.loads(json.dumps(self.site.host.view(self.person) | {"serial": 0}))

    def do(self, kind, request=None, step=None, **details):
        step = self.person.step if step is None else step
        move = Move(request=request or secrets.token_hex(8), step=step, action={"kind": kind, **details})
        return self.site.host.move(self.key, move)

    @property
    def question(self):
        return self.site.store.events(self.person, "question")[-1]["question"]

    @property
    def truth(self):
        return load_bank("demo").text.answer(self.question)

    @property
    def played(self):
        return self.site.store.events(self.person, "played")

    def hear(self, words):
        self.site.wait_until(lambda: len(self.view["words"]) >= words)

    def pass_check(self):
        return self.do("check", choices=[1, 2, 0, 1])

    def follow(self, schedule):
        """Play a kitchen round to its end."""
        for tick, worker, order, subtask in schedule:
            while self.view["board"]["tick"] < tick:
                self.do("tick")
            self.do("assign", worker=worker, order=order, subtask=subtask)
        while self.person.stage == "round":
            self.do("skip")

    def buzz(self):
        self.site.wait_until(lambda: self.view["words"])
        return self.do("buzz")

    def draft(self, text):
        return self.site.host.flows["study"].take_draft(self.person, Draft(step=self.person.step, text=text))

    def answer(self, text):
        self.buzz()
        return self.do("answer", text=text)


@pytest.fixture
def site(study_file, tmp_path):
    sites = []

    def open_site(game, **changes):
        sites.append(Site(study_file(game, **changes), tmp_path / f"site-{len(sites)}.sqlite"))
        return sites[-1]

    yield open_site
    for opened in sites:
        opened.close()


PLAY = """
import os, runpy, sys
os.chdir(folder)
os.environ.clear()
os.environ.update(variables)
for stream, name, mode in ((1, "server.out", os.O_TRUNC), (2, "server.log", os.O_APPEND)):
    os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT | mode), stream)
sys.argv[1:] = ["play", "--json", *map(str, arguments)]
runpy.run_module("tipbench", run_name="__main__")
"""
multiprocessing.set_forkserver_preload(
    ["numba", "pandas", "scipy.linalg", "scipy.special", "fastapi", "uvicorn", "typer"]
)


class Server:
    """`tipbench play` in its own process, which keeps its port across restarts.

    Unless it must be `fresh`, it is a fork of a process that has imported the libraries, and nothing of tipbench.
    """

    def __init__(self, arguments, folder, fresh):
        self.arguments, self.folder = arguments, folder
        self.processes = multiprocessing.get_context("spawn" if fresh or not hasattr(os, "fork") else "forkserver")
        self.may_fail = False
        self.reserved = socket.socket()
        self.reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.reserved.bind(("127.0.0.1", 0))
        self.port = self.reserved.getsockname()[1]
        if sys.platform != "linux":  # only Linux lets the server bind a port that is held for it
            self.reserved.close()

    def start(self):
        (output := self.folder / "server.out").write_text("")
        names = {
            "folder": self.folder,
            "variables": dict(os.environ),
            "arguments": ["--port", self.port, *self.arguments],
        }
        self.process = self.processes.Process(target=exec, args=(PLAY, names))
        self.process.start()
        while not output.read_text().endswith("}\n"):
            self.process.join(0.01)
            assert self.process.is_alive(), self.log
        printed = json.loads(output.read_text())
        self.url, self.database = printed["url"], self.folder / printed["database"]

    def kill(self):
        self.process.kill()
        self.process.join()

    @property
    def log(self):
        return (self.folder / "server.log").read_text()


@pytest.fixture
def serve(tmp_path):
    servers = []

    def start(*arguments, fresh=False):
        servers.append(Server(arguments, tmp_path, fresh))
        servers[-1].start()
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
        server.reserved.close()
        assert server.may_fail or "Traceback" not in server.log, server.log
