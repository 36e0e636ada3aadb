"""200 people at once, each with a page open, while the server is killed and started again."""

import asyncio
import json
import random
import secrets
from contextlib import closing, suppress

import httpx
import pytest

from tipbench.envs.kitchen.traces import read_games
from tipbench.play.export import export_logs
from tipbench.play.server import allow_many_connections
from tipbench.play.store import Store

PEOPLE = 200
QUESTIONS = 3
GIVE_UP_SECONDS = 900
STUDIES = {
    "kitchen": {"rounds": [{"scenario": "fully-staffed"}], "arms": [{"name": "a"}, {"name": "b", "tip": "keep-busy"}]},
    "quizbowl": {
        "questions": QUESTIONS,
        "answer_seconds": 600,
        "arms": [{"name": name, "selector": name} for name in ("random", "linucb")],
    },
    "decisions": {
        "trials": QUESTIONS,
        "arms": [
            {"name": "control", "show": []},
            {"name": "adaptive", "selector": "pooled", "choices": [[], ["advice", "map"], ["hand over"]]},
        ],
    },
}
KILL_AFTER_MOVES = {"kitchen": 12 * PEOPLE, "quizbowl": 5 * PEOPLE, "decisions": 3 * PEOPLE}


def kitchen_move(view, rng):
    if view["stage"] != "round":
        return {
            "instructions": {"kind": "check", "choices": [1, 2, 0, 1]},
            "summary": {"kind": "continue"},
            "survey": {"kind": "survey", "vote": "leave-idle"},
        }[view["stage"]]
    board = view["board"]
    free = [worker["name"] for worker in board["workers"] if not worker["job"]]
    for order in board["orders"]:
        if free and "available" in order["statuses"]:
            subtask = board["recipe"][order["statuses"].index("available")]["name"]
            return {"kind": "assign", "worker": rng.choice(free), "order": order["number"], "subtask": subtask}
    return {"kind": "skip"}


def quizbowl_move(view, rng):
    """None while they listen."""
    if view["stage"] == "instructions" or view["result"]:
        return {"kind": "continue"}
    if view["room"]["answering"]:
        return {"kind": "answer", "text": view["advice"]["guess"]}
    return {"kind": "buzz"} if view["advice"] else None


def decision_move(view, rng):
    if view["stage"] == "instructions" or view["trial"]["step"] == "handed over":
        return {"kind": "continue"}
    return {"kind": "answer", "option": rng.randrange(3)}


MOVES = {"kitchen": kitchen_move, "quizbowl": quizbowl_move, "decisions": decision_move}


class Person:
    def __init__(self, number, url, acknowledged):
        self.number, self.acknowledged, self.view = number, acknowledged, {"serial": 0}
        self.news, self.retries = asyncio.Event(), 0
        headers = {"Authorization": f"Bearer {secrets.token_hex(24)}"}
        self.client = httpx.AsyncClient(base_url=url, headers=headers, timeout=None, trust_env=False, verify=False)

    def see(self, view):
        if view["serial"] >= self.view["serial"]:
            self.view = view

    async def post(self, path, body):
        while True:
            with suppress(httpx.TransportError):
                return await self.client.post(path, json=body)
            self.retries += 1
            await asyncio.sleep(1)

    async def follow(self):
        while True:
            with suppress(httpx.TransportError):
                async with self.client.stream("GET", "api/stream") as stream:
                    view = {}
                    async for line in stream.aiter_lines():
                        if line:
                            view = view | json.loads(line.removeprefix("data: "))
                            self.see(view)
                            self.news.set()
            await asyncio.sleep(1)

    async def play(self, choose, all_here):
        rng = random.Random(self.number)
        await self.post("api/join", {"participant": f"id{self.number}", "agreed": True})
        following = asyncio.create_task(self.follow())
        await self.news.wait()
        await all_here.wait()
        while self.view["stage"] != "done":
            self.news.clear()
            if not (action := choose(self.view, rng)):
                await self.news.wait()
                continue
            move = {"request": secrets.token_hex(8), "step": self.view["step"], "action": action}
            reply = await self.post("api/move", move)
            assert reply.status_code == 200, reply.text
            self.acknowledged.append((f"id{self.number}", move["step"], move["request"]))
            self.see(reply.json())
        await all_here.wait()
        following.cancel()
        await asyncio.wait([following])
        await self.client.aclose()


@pytest.mark.slow
@pytest.mark.parametrize("game", STUDIES)
def test_a_kill_under_load_loses_no_acknowledged_move(serve, study_file, tmp_path, game):
    allow_many_connections()
    server, acknowledged = serve("--study", study_file(game, **STUDIES[game])), []

    async def run():
        people, all_here = (
            [Person(number, server.url, acknowledged) for number in range(PEOPLE)],
            asyncio.Barrier(PEOPLE),
        )
        async with asyncio.timeout(GIVE_UP_SECONDS), asyncio.TaskGroup() as tasks:
            for person in people:
                tasks.create_task(person.play(MOVES[game], all_here))
            while len(acknowledged) < KILL_AFTER_MOVES[game]:
                await asyncio.sleep(0.01)
            server.kill()
            assert any(person.view["stage"] != "done" for person in people)
            await asyncio.to_thread(server.start)

    asyncio.run(run())
    server.kill()

    with closing(Store(server.database)) as store:
        query = "SELECT platform_id, events.step, request FROM events JOIN participants ON participant = number"
        assert sorted(store.execute(f"{query} WHERE request NOT NULL")) == sorted(acknowledged)
        people = store.participants()
        assert [count for (count,) in store.execute("SELECT count(*) FROM participants GROUP BY arm")] == [100, 100]
        log = export_logs(store, tmp_path, 30)[game]
        if game == "kitchen":
            replayed = {played.player: played.ticks for played in read_games(log, "fully-staffed")}
            assert replayed == {person.pseudonym: person.state["rounds"][1]["tick"] for person in people}
        else:
            calls = store.execute("SELECT count(*) FROM selector_calls GROUP BY reward IS NULL").fetchall()
            assert calls == [(PEOPLE * QUESTIONS // (2 if game == "decisions" else 1),)] * 2
            assert len(log.read_text().splitlines()) == 1 + PEOPLE * QUESTIONS
