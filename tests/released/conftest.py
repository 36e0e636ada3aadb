"""Files as each release wrote them, which every later release must open. Never regenerate or edit them.

The expected values are what that release itself gave. Tests use only the commands, names and web routes that it
documented. Two things were changed: a run's page and figures are left out, and the folder that a database names is now
/study. Every person in them is simulated or made up.
"""

import itertools
import json
import shutil
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx
import pytest

from tipbench.cli import main


@pytest.fixture(autouse=True)
def released(request, tmp_path, monkeypatch):
    """Work in a copy, since opening a file may migrate it."""
    shutil.copytree(Path(__file__).with_name(getattr(request.module, "RELEASE", "0.1.0")), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(monkeypatch, capsys):
    """Run `tipbench LINE --json` in this process."""

    def run(line):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["tipbench", *line.split(), "--json"])
        with pytest.raises(SystemExit) as stopped:
            main()
        printed = capsys.readouterr()
        assert not stopped.value.code, printed.err
        return json.loads(printed.out)

    return run


class Browser:
    """Its key is the participant's id, padded with dashes."""

    def __init__(self, url, participant):
        self.url, self.headers = f"{url}api/", {"Authorization": f"Bearer {participant:-<48}"}

    def ask(self, path, body=None):
        method = "POST" if body else "GET"
        reply = httpx.request(method, self.url + path, json=body, headers=self.headers, timeout=120, trust_env=False)
        return reply.raise_for_status().json()

    def do(self, kind, **details):
        step = self.ask("view")["step"]
        return self.ask("move", {"request": f"after-{step}", "step": step, "action": {"kind": kind, **details}})


@pytest.fixture
def serve():
    """Serve NAME-study.toml, with the database beside it. Gives a function from a participant's id to their browser."""

    def start(name):
        command = [sys.executable, "-m", "tipbench", "play", "--study", f"{name}-study.toml", "--port", "0", "--json"]
        server = servers.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        servers.callback(server.kill)
        printed = "".join(itertools.takewhile(lambda line: line != "}\n", server.stdout))
        return partial(Browser, json.loads(printed + "}")["url"])

    with ExitStack() as servers:
        yield start
