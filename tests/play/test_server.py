import itertools
import json
import os
import shutil
import signal
import sqlite3
import time
from contextlib import closing, suppress

import httpx
import pandas as pd
import pytest

from tipbench.core.errors import InputError
from tipbench.play.messages import MAX_REQUEST_BYTES
from tipbench.play.store import Store
from tipbench.play.studies import one_study

KEY = {"Authorization": f"Bearer {'k' * 48}"}


@pytest.mark.slow
def test_a_study_over_http_and_its_commands(serve, study_file, cli, tmp_path):
    study = study_file("kitchen", rounds=[{"scenario": "practice", "pay": 0.25}], arms=[{"name": "=control"}])
    server = serve("--study", study, fresh=True)
    assert server.url == f"http://127.0.0.1:{server.port}/"
    assert server.database == tmp_path / "study.sqlite"
    assert "another `tipbench play`" in cli("play", "--study", study, "--port", 0, code=2).stderr

    with httpx.Client(base_url=server.url, headers=KEY, timeout=120, trust_env=False) as client:
        assert "default-src 'self'" in client.get("/").headers["Content-Security-Policy"]
        for path in ("api/view", "api/stream"):
            assert client.get(path).status_code == 401
        too_large = b" " * (MAX_REQUEST_BYTES + 1)
        for body, status in [(too_large, 413), (iter([too_large]), 413), (b"{", 400), (b'{"arm": 1}', 400)]:
            assert client.post("api/join", content=body).status_code == status

        view = client.post("api/join", json={"participant": "007", "agreed": True, "arm": "other"}).json()
        for action in [
            {"kind": "check", "choices": [1, 2, 0, 1]},
            *[{"kind": "tick"}] * 50,
            {"kind": "continue"},
            {"kind": "survey", "vote": "keep-busy", "strategy": "=1+1"},
        ]:
            view = client.post("api/move", json={"request": "r", "step": view["step"], "action": action}).json()

        with client.stream("GET", "api/stream") as stream:
            lines = stream.iter_lines()
            assert json.loads(next(lines).removeprefix("data: "))["code"] == view["code"]
            counts = cli("play", "progress", server.database, "--json")
            cli("play", "export", server.database, "--out", "logs", "--payments", "private/pay.csv")
            os.kill(server.process.pid, signal.SIGINT)
            list(lines)  # an open page doesn't hold the server up, and its stream ends whole
    server.process.join()
    assert server.process.exitcode == 0

    assert counts["arms"][0] == {"arm": "=control", "joined": 1, "finished": 1, "playing": 0, "dropped_out": 0}
    (pay,) = pd.read_csv(tmp_path / "private/pay.csv", dtype=str).to_dict("records")
    assert (pay["participant"], pay["completion_code"], pay["earned"]) == ("007", view["code"], "1.0")
    logs = "".join(path.read_text() for path in (tmp_path / "logs").iterdir())
    assert "007" not in logs.replace(pay["player"], "")
    assert ",'=1+1" in logs
    assert "--overwrite" in cli("play", "export", server.database, "--out", "logs", code=2).stderr


def test_the_one_file_is_whole_while_the_server_rests_and_after_sigterm(serve, study_file, tmp_path):
    server, copies = serve("--study", study_file("quizbowl")), itertools.count()

    def join(numbers):
        with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as client:
            for number in numbers:
                client.post("api/join", headers={"Authorization": f"{number:048}"}, json={"participant": f"p{number}"})

    def people_in_a_copy():
        with closing(Store(shutil.copy(server.database, tmp_path / f"copy-{next(copies)}.sqlite"))) as copy:
            return len(copy.participants())

    join(range(10))
    for _ in range(1200):
        with suppress(InputError, sqlite3.DatabaseError):  # copied in the middle of a write
            if people_in_a_copy() == 10:
                break
        time.sleep(0.1)
    else:
        pytest.fail("the file never caught up")
    with closing(Store(server.database)):  # as a researcher's notebook would
        join(range(10, 20))
        server.process.terminate()
        server.process.join()
        assert (people_in_a_copy(), server.process.exitcode) == (20, 0)


def test_the_server_notices_a_page_being_closed(serve, study_file):
    server = serve("--study", study_file("quizbowl", mode="rooms"))
    with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as client:
        stays, leaves = ({"Authorization": letter * 48} for letter in "ab")
        for key in (stays, leaves):
            view = client.post("api/join", headers=key, json={"participant": key["Authorization"]}).json()
            move = {"request": "r", "step": view["step"], "action": {"kind": "continue"}}
            client.post("api/move", headers=key, json=move)
        with client.stream("GET", "api/stream", headers=stays) as stream:
            news = itertools.islice(filter(None, stream.iter_lines()), 15)  # heartbeats put an end to the wait
            with client.stream("GET", "api/stream", headers=leaves):
                assert any('"here": 2' in line for line in news)
            assert any('"here": 1' in line for line in news)


def test_the_manual_s_study_can_be_played(repository, tmp_path):
    manual = (repository / "docs/play.md").read_text(encoding="utf-8")
    (tmp_path / "study.toml").write_text(manual.split("```toml\n")[1].split("```")[0])
    assert one_study(str(tmp_path / "study.toml")).named["study"].completion_code == "C1A2B3"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["progress", "missing.sqlite"], "no such database"),
        (["--study", "crowd"], "a copy of"),
        (["--selector", "linucbb", "--scenario", "practice", "--port", 0], "Did you mean 'linucb'"),
    ],
)
def test_a_mistake_exits_2_and_leaves_no_database(cli, tmp_path, arguments, cause):
    assert cause in cli("play", *arguments, code=2).stderr
    assert not list(tmp_path.iterdir())
