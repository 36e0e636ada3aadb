"""Running an algorithm in a process where nothing else imports the simulated people, to see whether it does."""

import os
import pickle
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np


def imports_simulator(name: str, settings: dict[str, Any], given: Any, time_limit: float) -> bool:
    """`given` is a kitchen's games for a tip algorithm, and a log's columns for a selector."""
    with tempfile.TemporaryDirectory() as scratch:
        mark = Path(scratch, "imported")
        with suppress(subprocess.TimeoutExpired):  # its cells time out too, which is reported
            subprocess.run(
                [sys.executable, "-P", "-m", __name__, mark],
                input=pickle.dumps((name, settings, given)),
                capture_output=True,
                timeout=time_limit,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
        return mark.exists()


def _exercise(name: str, settings: dict[str, Any], given: Any) -> None:
    if not isinstance(given, tuple):
        from tipbench.agents.tips.ranking import rank_tips

        rank_tips(given, name, **settings)
        return
    from tipbench.agents.selectors import make_selector

    configurations, players, turns, contexts, arms, rewards = given
    sizes = {"n_players": int(players.max()) + 1, "n_features": contexts.shape[1]}
    selector = make_selector(name, configurations=configurations, **sizes, **settings)
    if selector.supports("fit_log"):
        selector.fit_log(players, contexts, arms, rewards)
    for turn in np.unique(turns):
        now = turns == turn
        selector.update(players[now], contexts[now], selector.select(players[now], contexts[now]), rewards[now])


def _watch(mark: Path) -> None:
    """An audit hook sees the package's code start, however it is imported, and can't be removed."""

    def hook(event: str, arguments: tuple) -> None:
        if event == "exec" and "synthetic_humans" in Path(getattr(arguments[0], "co_filename", "")).parts:
            mark.touch()

    sys.addaudithook(hook)


if __name__ == "__main__":
    request = pickle.load(sys.stdin.buffer)
    _watch(Path(sys.argv[1]))
    _exercise(*request)
