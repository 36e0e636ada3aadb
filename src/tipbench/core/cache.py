"""A disk cache of bounded size that several runs may share. An entry is written whole, and rebuilt if it is damaged."""

import io
import json
import math
import os
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from tipbench.core.code_files import code_hash
from tipbench.core.errors import InputError
from tipbench.core.files import replacing
from tipbench.core.seeding import digest

DEFAULT_MB = 1000
BLOCK = 4096  # bytes: the least that a file takes on disk
SPARE = 0.1  # the share of the limit that tidying leaves free


def cache_folder() -> Path:
    return Path(os.environ.get("TIPBENCH_CACHE") or platformdirs.user_cache_dir("tipbench"))


def cached_arrays(
    kind: str, key: object, build: Callable[[], dict[str, np.ndarray]], uses: Iterable[object] = ()
) -> dict[str, np.ndarray]:
    """`build()`, computed once for each JSON-like `key`, which must hold all the data that the result depends on.

    An entry lasts until tipbench or a library changes, or the user's code behind `build` or one of `uses`, which are
    classes or functions that it is handed.
    """
    key = [key, [code_hash(part.__module__) for part in (build, *uses)]]
    if (value := read_entry(kind, key)) is None:
        write_entry(kind, key, value := _packed(build()))
    header, _, data = value.partition(b"\n")
    arrays, stream = {}, io.BytesIO(data)
    for name, description, shape in json.loads(header):
        dtype = descr_to_dtype(description)
        arrays[name] = np.frombuffer(stream.read(math.prod(shape) * dtype.itemsize), dtype).reshape(shape).copy()
    return arrays


def _packed(named: dict[str, np.ndarray]) -> bytes:
    """A line of JSON and then the numbers. Opening an .npz would take longer than most of what is left of a cell."""
    arrays = {name: np.asarray(array) for name, array in named.items()}
    header = [(name, dtype_to_descr(array.dtype), array.shape) for name, array in arrays.items()]
    return b"".join([json.dumps(header).encode(), b"\n", *(array.tobytes() for array in arrays.values())])


def read_entry(kind: str, key: object) -> bytes | None:
    if not _most_blocks():
        return None
    path = _path_of(kind, key)
    # A zip file carries a checksum, so damage of any kind shows when it is read.
    with suppress(Exception), zipfile.ZipFile(path) as entry:
        with suppress(OSError):
            os.utime(path)
        return entry.read("value")
    return None


def write_entry(kind: str, key: object, value: bytes) -> None:
    """It may be dropped at any time, or at once if it is very large or the disk is full."""
    blocks, spare = _blocks(len(value) + 200), SPARE * _most_blocks()  # with the zip file's headers
    if blocks > spare:
        return
    with suppress(OSError):
        with replacing(_path_of(kind, key)) as scratch, zipfile.ZipFile(scratch, "w") as entry:
            entry.writestr("value", value)
        # Every process adds a byte here for each block that it writes, so none has to measure the whole folder.
        with (_entries_folder() / "growth").open("ab") as growth:
            growth.write(bytes(blocks))
            if growth.tell() > spare:
                growth.truncate(0)
                _tidy()


def _tidy() -> None:
    """Delete the entries that were used longest ago, until there is room to spare."""
    entries = []
    for path in _entries_folder().glob("*/*.zip"):
        with suppress(OSError):  # another process is tidying too
            status = path.stat()
            entries.append((status.st_mtime_ns, _blocks(status.st_size), path))
    room = (1 - SPARE) * _most_blocks()
    for _, blocks, path in sorted(entries, reverse=True):
        if (room := room - blocks) < 0:
            with suppress(OSError):
                path.unlink()


def _entries_folder() -> Path:
    """Downloads, saved models and studies lie beside it, and are never deleted."""
    return cache_folder() / "computed"


def _path_of(kind: str, key: object) -> Path:
    return _entries_folder() / kind / f"{digest(key)[:32]}.zip"


def _blocks(size: int) -> int:
    return -(-size // BLOCK)


def _most_blocks() -> int:
    megabytes = os.environ.get("TIPBENCH_CACHE_MB", "").strip() or str(DEFAULT_MB)
    if not megabytes.isdecimal():
        raise InputError(f"TIPBENCH_CACHE_MB must be a whole number of megabytes, not {megabytes!r}.")
    return int(megabytes) * 10**6 // BLOCK
