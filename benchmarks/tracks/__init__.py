"""How each track scores one cell."""

import importlib
from typing import TYPE_CHECKING, cast

from tipbench.core.errors import unknown_name

if TYPE_CHECKING:
    from tipbench.benchmarks.cells import Track

# Each track's module, with what its score measures.
TRACKS = {"tips": "ticks saved", "selectors": "mean EW"}


def get_track(name: str) -> "Track":
    if name not in TRACKS:
        raise unknown_name("track", name, TRACKS)
    return cast("Track", importlib.import_module(f"{__name__}.{name}"))
