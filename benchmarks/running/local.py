"""Running cells in child processes, so that one that hangs or crashes costs only itself."""

import itertools
import json
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.running.plan import Job
from tipbench.benchmarks.suites.user_files import absolute
from tipbench.core.cache import cache_folder

Record = dict[str, Any]  # what child.score_cell returns

BATCH_SIZE = 16
# Sums come out the same on any number of cores, and sets of text keep one order.
REPEATABLE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}


class Worker:
    """One child process, started when needed and again after it dies."""

    def __init__(self, objects: dict[str, bytes], folder: Path | None = None) -> None:
        self.objects, self.folder = objects, folder
        self.process: Any = None
        self.closed = False

    def run(self, cell: Cell, time_limit: float, evidence: bool = False) -> Record:
        if self.process is None:
            self._start()
        self._send((cell, time_limit, evidence))
        answer = self.process.stdout.readline()
        if answer.startswith(b"{") and answer.endswith(b"\n"):
            return json.loads(answer)
        stack = (answer + self.process.stdout.read()).decode(errors="replace")
        code = self.process.wait()
        self._release()
        if stack.startswith("Timeout"):
            return {"status": "timed out", "error": f"Over the time limit of {time_limit:g} s.", "traceback": stack}
        return {"status": "failed", "error": f"The process died, with exit code {code}.", "traceback": stack}

    def close(self) -> None:
        """Safe from another thread, where it interrupts `run`."""
        self.closed = True
        if process := self.process:
            _end(process)

    def _start(self) -> None:
        places = {"PYTHONPATH": os.pathsep.join(str(absolute(path)) for path in sys.path)}
        if self.folder:
            places |= {"TMPDIR": str(self.folder), "TIPBENCH_CACHE": str(absolute(cache_folder()))}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tipbench.benchmarks.running.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self.folder,
            env=os.environ | REPEATABLE | places,
            start_new_session=True,  # Ctrl-C goes to the parent alone, which then closes its workers
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
        )
        if self.closed:
            self.process.kill()
        self._send(self.objects)

    def _send(self, request: object) -> None:
        with suppress(OSError):  # it died, which reading its answer shows
            self.process.stdin.write(pickle.dumps(request))
            self.process.stdin.flush()

    def _release(self) -> None:
        process, self.process = self.process, None
        _end(process)
        with suppress(OSError):
            process.stdout.close()
            process.stdin.close()


def _end(process: subprocess.Popen) -> None:
    """End a child, with any processes that a plug-in started from it."""
    if hasattr(os, "killpg"):
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def batches(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    """Jobs that face the same people, which one worker runs in a row so that they share work."""
    for _, group in itertools.groupby(
        jobs, lambda job: (job.variant, job.cell.task, job.cell.population, job.cell.seed)
    ):
        while batch := list(itertools.islice(group, BATCH_SIZE)):
            yield batch


def run_locally(
    lanes: Sequence[Iterable[Job]],
    processes: int,
    time_limit: float,
    objects: dict[str, bytes],
    scratch: Path | None = None,
) -> Generator[tuple[Job, Record], None, None]:
    """Each job with its record, as they finish. Workers start in different lanes, so each compiles its own code.

    `scratch` stands in for the working folder and the temporary one.
    """
    sources = [batches(lane) for lane in lanes]
    taking = threading.Lock()
    finished: queue.Queue[Any] = queue.Queue(maxsize=256)
    workers = [Worker(objects, scratch) for _ in range(processes)]

    def take(first: int) -> list[Job]:
        with taking:
            return next(itertools.chain(*sources[first:], *sources[:first]), [])

    def work(worker: Worker, first: int) -> None:
        try:
            while not worker.closed and (batch := take(first)):
                for job in itertools.takewhile(lambda _: not worker.closed, batch):
                    finished.put((job, worker.run(job.cell, time_limit)))
            finished.put(None)
        except Exception as error:
            finished.put(error)

    try:
        for number, worker in enumerate(workers):
            threading.Thread(target=work, args=(worker, number % len(sources)), daemon=True).start()
        for _ in workers:
            while (result := finished.get()) is not None:
                if isinstance(result, Exception):
                    raise result
                yield result
    finally:
        for worker in workers:
            worker.close()
