"""The process that runs cells. It reads pickled requests from its parent, and answers each with a line of JSON.

If it crashes or meets the time limit, the stack at that moment takes the answer's place.
"""

import base64
import faulthandler
import gc
import json
import math
import os
import pickle
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import chdir, suppress
from typing import IO, Any

import numpy as np
from numba.core import event

from tipbench.benchmarks.cells import COLD, WARM, WARNING_SEPARATOR, Cell
from tipbench.benchmarks.running.watch import FileUse
from tipbench.benchmarks.tracks import get_track
from tipbench.core.errors import InputError
from tipbench.core.global_generators import seeded_globals
from tipbench.core.plugin_imports import forget_plugins, with_plain_names
from tipbench.core.plugins import Registry, restore_objects
from tipbench.core.seeding import derive_seed

MAX_MESSAGE = 300


class Clock(event.Listener):
    """Ends the process at the time limit, even inside compiled code. It stands still while numba compiles."""

    def __init__(self, report: IO[str]) -> None:
        self.report = report
        self.limit = self.used = self.since = 0.0
        self.pauses = 1

    def time(self, limit: float, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        self.limit, self.used = limit, 0.0
        self.on_end()
        record = work()
        self.on_start()
        return record

    def on_start(self, compiling: object = None) -> None:
        self.pauses += 1
        if self.pauses == 1:
            faulthandler.cancel_dump_traceback_later()
            self.used += time.perf_counter() - self.since

    def on_end(self, compiling: object = None) -> None:
        self.pauses -= 1
        if self.pauses == 0:
            faulthandler.dump_traceback_later(max(self.limit - self.used, 1e-3), file=self.report, exit=True)
            self.since = time.perf_counter()


def score_cell(cell: Cell, evidence: bool = False) -> dict[str, Any]:
    forget_plugins()
    try:
        with chdir(os.curdir), np.errstate():  # both are put back, should a plug-in change them
            track = get_track(cell.track)
            with seeded_globals(derive_seed("global generators", "import")):  # alike in every cell
                is_trained = cell.choices is None and _is_trained(track.algorithm.registry, cell.algorithm)
            with seeded_globals(derive_seed("global generators", cell.seed)):
                outcome = track.run_cell(cell)
            asked = {"evidence": base64.b64encode(pickle.dumps(outcome.evidence())).decode()} if evidence else {}
        scores = {name: float(getattr(outcome, name)) for name in ("score", "regret", "oracle_score", "unaided_score")}
        needed = ("score", "unaided_score") if math.isnan(scores["oracle_score"]) else scores
        if not all(math.isfinite(scores[name]) for name in needed):
            raise ValueError(f"The scores aren't all finite: {scores}")
        timings = {f"seconds.{name}": round(seconds, 4) for name, seconds in outcome.timings.items()}
        warnings = {"warnings": WARNING_SEPARATOR.join(outcome.warnings)} if outcome.warnings else {}
        division = WARM if is_trained or outcome.warm_start else COLD
        details, seconds = {"division": division, **outcome.details, **warnings, **timings}, round(outcome.seconds, 4)
        more = {"details": details, "curves": dict(outcome.curves), "choices": outcome.choices}
        return {"status": "ok", **scores, "seconds": seconds, **more, **asked}
    except BaseException as error:  # also a plug-in's sys.exit()
        message = str(error) if isinstance(error, InputError) else with_plain_names(f"{type(error).__name__}: {error}")
        line = " ".join(message.encode(errors="replace").decode().split())
        return {"status": "failed", "error": line[:MAX_MESSAGE], "traceback": traceback.format_exc()}


def _is_trained(registry: Registry, name: str) -> bool:
    """Whether it is a saved model, or says that it starts warm. This imports it."""
    return bool(getattr(registry.load(name), "warm_start", False) is True or registry.file_maker(name))


def serve() -> None:
    # The pipes move aside, so that a plug-in's print() and input() can't reach them.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if hasattr(os, "register_at_fork"):  # a process that a plug-in forks mustn't hold the pipe open after this one ends
        os.register_at_fork(after_in_child=lambda: os.dup2(2, answers.fileno()))
    faulthandler.enable(answers)
    gc.set_threshold(10_000)  # Python's usual 700 slows every import
    clock, files = Clock(answers), FileUse()
    event.register("numba:compiler_lock", clock)
    with suppress(EOFError, BrokenPipeError):  # the parent is done, or was killed
        restore_objects(pickle.load(requests))
        while True:
            cell, limit, evidence = pickle.load(requests)
            get_track(cell.track)  # imported before the clock starts
            if ":" in f"{cell.algorithm}{cell.population}{list(cell.settings.values())}":
                files.listen()
            record = clock.time(limit, lambda: score_cell(cell, evidence)) | files.take()  # noqa: B023
            print(json.dumps(record, default=lambda value: value.tolist()), file=answers, flush=True)
    os._exit(0)  # without waiting for threads that a plug-in left


if __name__ == "__main__":
    serve()
