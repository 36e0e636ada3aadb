"""What `infer` costs on a large log."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from experiments import main
from experiments.scaling import cost_of
from tipbench.core.errors import InputError
from tipbench.core.seeding import rng_for
from tipbench.core.tables import write_table


def large_log(decisions: int) -> pd.DataFrame:
    """Episodes of 20 steps with 20 features, of which 14 are continuous. Actions steer one, and five affect rewards."""
    rng, episodes = rng_for("large log"), decisions // 20
    heat, steps = rng.normal(size=episodes), []
    for step in range(20):
        state: dict[str, np.ndarray] = {"heat": heat, **{f"reading_{n}": rng.normal(size=episodes) for n in range(13)}}
        state |= {f"count_{n}": rng.integers(8, size=episodes) for n in range(3)}
        state |= {f"kind_{n}": rng.choice(list("wxyz"), episodes) for n in range(3)}
        action = (rng.gumbel(size=(episodes, 3)) + np.outer(state["reading_1"], [0.5, 0, -0.5])).argmax(axis=1)
        pays = np.where((state["reading_0"] > 0.3) & (state["kind_0"] != "w"), 1, -0.5)
        reward = (action == 0) * pays + 0.3 * heat + 0.5 * state["reading_1"] + 0.1 * state["count_0"]
        outcome = {"action": np.array(["push", "hold", "ease"])[action], "reward": rng.normal(reward)}
        steps.append(pd.DataFrame({"episode": range(episodes), "step": step, **state, **outcome}))
        heat = 0.8 * heat + 0.2 * (action - 1) + rng.normal(0, 0.5, episodes)
    return pd.concat(steps).round(6)


def rule_scaling(decisions: int = 1_000_000) -> pd.DataFrame:
    """CPU seconds and peak memory of `tipbench infer`, report included, on a log in which no state repeats."""
    if not hasattr(os, "wait4"):
        raise InputError("Measuring a process's peak memory needs Linux or macOS.")
    with tempfile.TemporaryDirectory() as name:
        rows = []
        for size in (8000, decisions):
            write_table(large_log(size), Path(name) / "log.csv")
            rows.append((size, cost_of(["-m", "tipbench", "infer", "log.csv"], Path(name))))
    return pd.DataFrame(rows, columns=["decisions", "cost"])


if __name__ == "__main__":
    main(rule_scaling)
