"""Running cells on a Dask cluster. The user's files travel with them, so it needs only tipbench."""

import atexit
import dataclasses
import itertools
import ntpath
import pickle
import shutil
import sys
import tempfile
import threading
import uuid
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any

from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.running.local import Record, Worker, batches
from tipbench.benchmarks.running.plan import Job
from tipbench.benchmarks.suites.user_files import absolute, is_file, portable, relocate
from tipbench.core import VERSION
from tipbench.core.errors import InputError, require
from tipbench.core.report.folder import slug

CONNECT_SECONDS = 15
BATCHES_PER_THREAD = 3

# On a Dask worker: the child process and scratch folder of each run and thread.
_children: dict[tuple[str, int], tuple[Worker, Path]] = {}


@dataclasses.dataclass(frozen=True)
class RunInputs:
    """What a run's cells need from the user's machine."""

    run_id: str
    version: str
    working_folder: str
    files: dict[str, bytes]  # by absolute path
    objects: dict[str, bytes]
    time_limit: float


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client for a scheduler's address, or for the file that `dask scheduler --scheduler-file` wrote."""
    distributed = require("distributed", "cluster")
    if address.endswith(".json") and not Path(address).is_file():
        raise InputError(f"{address}: there is no such scheduler file.")
    place = {"scheduler_file" if address.endswith(".json") else "address": address}
    try:
        client = distributed.Client(**place, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        yield client


def run_on_cluster(
    client: Any, jobs: Iterable[Job], time_limit: float, objects: dict[str, bytes], files: Sequence[Path]
) -> Generator[tuple[Job, Record], None, None]:
    """Each job with its record, as they finish. Only a few batches are handed out at a time."""
    import dask
    import distributed

    contents = {str(absolute(path)): path.read_bytes() for path in files}
    packed = RunInputs(uuid.uuid4().hex, VERSION, str(Path.cwd()), contents, objects, time_limit)
    # As a task's result it is sent once, and rebuilt if the worker that holds it dies.
    inputs = client.compute(dask.delayed(packed, traverse=False))
    handed_out: dict[Any, list[Job]] = {}
    waiting, finished = batches(jobs), distributed.as_completed(loop=client.loop)

    def hand_out() -> None:
        room = BATCHES_PER_THREAD * max(sum(client.nthreads().values()), 1) - len(handed_out)
        for batch in itertools.islice(waiting, max(room, 0)):
            future = client.submit(_run_batch, inputs, pickle.dumps([job.cell for job in batch]), pure=False)
            handed_out[future] = batch
            finished.add(future)

    try:
        if not client.nthreads():
            print("Waiting for a worker to join the cluster.", file=sys.stderr)
        hand_out()
        for future in finished:
            batch = handed_out.pop(future)
            try:
                records = future.result()
            except distributed.KilledWorker as error:
                died = {"status": "failed", "error": "Its Dask workers died.", "traceback": str(error)}
                records = [died] * len(batch)
            yield from zip(batch, records, strict=True)
            hand_out()
    except Exception as error:
        raise InputError(f"The cluster failed: {type(error).__name__}: {error}") from error
    finally:
        if client.status == "running":
            client.run(_close_children, packed.run_id, on_error="ignore")


def _run_batch(inputs: RunInputs, cells: bytes) -> list[Record]:
    """The cells come pickled, since Dask would look for tasks inside a list."""
    if inputs.version != VERSION:
        raise InputError(f"A worker has tipbench {VERSION}, and this machine has {inputs.version}.")
    key = (inputs.run_id, threading.get_ident())
    if key not in _children:
        _children[key] = _unpack(inputs)
    worker, root = _children[key]

    def move(path: str) -> str:
        copy = _under(root, inputs.working_folder, path)
        return path if not is_file(copy) else str(copy) if PureWindowsPath(path).root else portable(path)

    return [
        worker.run(Cell(**relocate(dataclasses.asdict(cell), move)), inputs.time_limit) for cell in pickle.loads(cells)
    ]


def _unpack(inputs: RunInputs) -> tuple[Worker, Path]:
    """Lay the files out as they lie on the user's machine, so that relative paths hold."""
    root = Path(tempfile.mkdtemp(prefix="tipbench-"))
    for name, content in inputs.files.items():
        _under(root, name).parent.mkdir(parents=True, exist_ok=True)
        _under(root, name).write_bytes(content)
    working_folder = _under(root, inputs.working_folder)
    working_folder.mkdir(parents=True, exist_ok=True)
    atexit.register(_close_children, inputs.run_id)
    return Worker(inputs.objects, working_folder), root


def _under(root: Path, *paths: str) -> Path:
    """Where the copy of a file on the user's machine goes. That machine may run Windows, and this one not."""
    path = PureWindowsPath(ntpath.normpath(ntpath.join(*paths)))
    return root.joinpath(slug(path.drive) if path.drive else "", *path.parts[1:])


def _close_children(run_id: str) -> None:
    for key in [key for key in _children if key[0] == run_id]:
        worker, root = _children.pop(key)
        worker.close()
        shutil.rmtree(root, ignore_errors=True)
