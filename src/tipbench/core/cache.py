"""A disk cache that several runs may share. An entry is written whole, and rebuilt if it is damaged."""

import io
import os
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs

from tipbench.core.files import replacing
from tipbench.core.seeding import digest


def cache_folder() -> Path:
    return Path(os.environ.get("TIPBENCH_CACHE") or platformdirs.user_cache_dir("tipbench"))


def cached_bytes(kind: str, key: object, build: Callable[[], bytes]) -> bytes:
    """`build()`, computed once for each JSON-like `key`. The key must hold all that the result depends on."""
    path = cache_folder() / kind / f"{digest(key)[:32]}.zip"
    # A zip file carries a checksum, so damage of any kind shows when it is read.
    with suppress(Exception), zipfile.ZipFile(path) as entry:
        return entry.read("value")
    value = build()
    with suppress(OSError), replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as entry:
        entry.writestr("value", value)
    return value


def cached_arrays(kind: str, key: object, build: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """As `cached_bytes`, for named arrays."""

    def build_bytes() -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **build())
        return buffer.getvalue()

    return dict(np.load(io.BytesIO(cached_bytes(kind, key, build_bytes))))
