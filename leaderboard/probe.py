"""Running an algorithm in a process where nothing else imports the simulated people, to see whether it does."""

import os
import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import cloudpickle

# The cache's entries that tell what the simulated people did, and its logs of what real ones did.
ANSWERS = re.compile(
    r"computed[/\\](best-tips|best-rules|scored-ticks|coached-references|cells|selector-\w+)[/\\]"
    r"|decisions[/\\]\w+\.csv$"
)


def imports_simulator(probe: Callable[[], object], time_limit: float) -> bool:
    """`probe` is a track's closure that uses the algorithm."""
    with tempfile.TemporaryDirectory() as scratch:
        mark = Path(scratch, "imported")
        with suppress(subprocess.TimeoutExpired):  # its cells time out too, which is reported
            subprocess.run(
                [sys.executable, "-P", "-m", __name__, mark],
                input=cloudpickle.dumps(probe),
                capture_output=True,
                timeout=time_limit,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
        return mark.exists()


def _watch(mark: Path) -> None:
    """An audit hook can't be removed, and sees the package start or its cached answers open by any means."""

    def hook(event: str, arguments: tuple) -> None:
        starts = event == "exec" and "synthetic_humans" in Path(getattr(arguments[0], "co_filename", "")).parts
        if starts or (event == "open" and ANSWERS.search(str(arguments[0]))):
            mark.touch()

    sys.addaudithook(hook)


if __name__ == "__main__":
    _watch(Path(sys.argv[1]))
    pickle.load(sys.stdin.buffer)()
