"""How whole commands, and the same work from Python, grow with their input."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import tomli_w

from experiments import listed, main
from tipbench.core.errors import InputError
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.synthetic_humans.rule_logs import simulate_episodes


class Work(NamedTuple):
    command: str
    grows: str
    size: int  # the usual one
    call: str = ""  # the same from Python


def _run(suite: str, grows: str, size: int) -> Work:
    file = f"{suite}-{{n}}.toml"
    return Work(f"run --suite {file} --jobs 1", grows, size, f"run('{file}', jobs=1)")


# Those that read a kitchen's games come after the one that writes them.
WORK = (
    Work("solve orders-{n}.toml", "orders", 10),
    Work("simulate --scenario fully-staffed --players {n} --out players-{n}.csv", "players", 2800),
    Work("simulate --scenario fully-staffed --rounds {n} --out rounds-{n}.csv", "rounds", 6),
    Work("simulate --scenario orders-{n}.toml --out orders-{n}.csv", "orders", 10),
    Work("infer players-{n}.csv --scenario fully-staffed", "players", 2800),
    Work("infer players-{n}.csv --scenario fully-staffed --algorithm q-gain", "players", 2800),
    Work("infer orders-{n}.csv --scenario orders-{n}.toml --algorithm q-gain", "orders", 10),
    Work("analyze players-{n}.csv", "players", 2800),
    Work("pilot --study normal --players {n} --no-sensitivity", "players", 300),
    Work("run --suite cohort-{n}.toml --jobs 1", "Quizbowl players", 20),
    Work("infer episodes-{n}.csv", "episodes", 400, "infer('episodes-{n}.csv')"),
    Work("fit log-{n}.csv --out log-{n}.toml", "people", 200, "fit('log-{n}.csv')"),
    Work(
        "predict log-{n}.csv --population log-{n}.toml --out chances-{n}.csv",
        "people",
        200,
        "predict('log-{n}.csv', 'log-{n}.toml')",
    ),
    Work("analyze log-{n}.csv", "people", 200, "analyze('log-{n}.csv')"),
    _run("rules", "episodes", 400),
    _run("coaching", "players", 400),
    _run("replay", "people", 200),
)
TRIALS = 30  # a person, in a decision log


def scaling(only: str | list[str] = "") -> pd.DataFrame:
    """Each command with any of `only` in it, at its usual size N and at ten times that, with nothing cached."""
    if not hasattr(os, "wait4"):
        raise InputError("Measuring a process's peak memory needs Linux or macOS.")
    if not (chosen := [work for work in WORK if any(part in work.command for part in listed(only))]):
        raise InputError(f"No command has {only!r} in it. Try only=infer.")
    read = {word for work in chosen for word in work.command.split()}
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for factor in (1, 10):
            _write_inputs(folder, factor)
        for work in WORK:
            command, _, written = work.command.partition(" --out ")
            if work not in chosen and written not in read:
                continue
            ways = {command: ["-m", "tipbench", *work.command.split()]}
            if work.call:
                ways[f"tipbench.{work.call}"] = ["-c", f"import tipbench; tipbench.{work.call}"]
            for label, words in ways.items():
                costs = [cost_of([word.format(n=n) for word in words], folder) for n in (work.size, 10 * work.size)]
                rows.append((label.format(n="N"), f"{work.size:,} {work.grows}", *costs))
    return pd.DataFrame(rows, columns=["command", "N", "at N", "at 10 N"])


def cost_of(arguments: list[str], folder: Path) -> str:
    """The CPU seconds and peak memory of a fresh Python process, start-up included."""
    process = subprocess.Popen(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | {"TIPBENCH_CACHE_MB": "0"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"python {' '.join(arguments)} failed")
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MiB"


def _write_inputs(folder: Path, factor: int) -> None:
    orders, cohort, people, many = (size * factor for size in (10, 20, 200, 400))
    kitchen = load_scenario("fully-staffed").as_document() | {"orders": orders, "time_limit": 15 * orders}
    selectors = ["pooled", "linucb"]
    documents = {
        f"orders-{orders}": kitchen,
        f"cohort-{cohort}": _suite("selectors", "crowd", "ratios-2019", selectors, players=cohort),
        f"rules-{many}": _suite("rules", "generated-7001", "noisy", ["lookahead", "q-gain"], episodes=many),
        f"coaching-{many}": _suite("coaching", "understaffed", "calibrated", ["coach", "bandit"], players=many),
        f"replay-{people}": _suite("selectors", f"decisions@log-{people}.csv", "replay", selectors, players=people),
    }
    for name, document in documents.items():
        (folder / f"{name}.toml").write_text(tomli_w.dumps(document))
    simulate_episodes("generated-7003", "habit-bound", episodes=many).to_csv(
        folder / f"episodes-{many}.csv", index=False
    )
    _decision_log(people).to_csv(folder / f"log-{people}.csv", index=False)


def _suite(track: str, task: str, population: str, algorithms: list[str], **options: int) -> dict:
    grid = {"track": track, "tasks": [task], "populations": [population], "seeds": 1, "algorithms": algorithms}
    return {"grid": [grid | {"options": options}]}


def _decision_log(people: int) -> pd.DataFrame:
    """Two-way choices, by people who differ in how readily they switch to the advice."""
    rng, (person, trial) = np.random.default_rng(0), np.divmod(np.arange(people * TRIALS), TRIALS)
    confidence = rng.uniform(0.55, 0.95, len(person)).round(2)
    advice_right, own_right = rng.random(len(person)) < confidence, rng.random(len(person)) < 0.65
    own_agrees = own_right == advice_right
    final_agrees = own_agrees | (rng.random(len(person)) < rng.beta(2, 2, people)[person] * confidence)
    flags = {"advice_right": advice_right, "own_agrees": own_agrees, "own_right": own_right}
    flags |= {"final_agrees": final_agrees, "final_right": final_agrees == advice_right}
    about = {"person": person, "trial": trial, "condition": np.where(person % 2, "a", "b")}
    return pd.DataFrame(flags).astype(int).assign(advice_confidence=confidence, **about)


if __name__ == "__main__":
    main(scaling)
