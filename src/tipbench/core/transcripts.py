"""A file of what language models were asked and what they replied, with a line of JSON for each reply.

Its path is in the environment, so that a run's worker processes find it. It is made at the first reply.
"""

import json
import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

VARIABLE, TRANSCRIPT = "TIPBENCH_TRANSCRIPT", "transcript.jsonl"


@contextmanager
def transcribing(path: Path | None) -> Iterator[None]:
    """Add replies to `path` meanwhile, unless the user has named a file of their own."""
    if path is None or os.environ.get(VARIABLE):
        yield
        return
    os.environ[VARIABLE] = str(path.absolute())
    try:
        yield
    finally:
        os.environ.pop(VARIABLE, None)


@contextmanager
def superseding(path: Path | None) -> Iterator[None]:
    """An earlier transcript makes way for this work's. It is put back if the work fails before its first reply."""
    if path is None or not path.exists():
        yield
        return
    earlier = path.replace(path.with_name(f"earlier-{uuid.uuid4().hex[:8]}-{path.name}"))
    try:
        yield
    except BaseException:
        if not path.exists():
            earlier.replace(path)
        raise
    finally:
        earlier.unlink(missing_ok=True)


def transcribe(replies: Sequence[Mapping[str, Any]]) -> None:
    if replies and (path := os.environ.get(VARIABLE)):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with Path(path).open("ab", buffering=0) as file:  # one write, so that processes' lines don't mix
            file.write("".join(json.dumps(reply) + "\n" for reply in replies).encode())
