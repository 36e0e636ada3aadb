"""What each algorithm chose in each cell, from which its score can be worked out again without its code."""

import base64
import bz2
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.core.errors import InputError
from tipbench.core.files import read_text, replacing

FILE = "choices.jsonl"
KEY = ("track", "variant", "task", "population", "algorithm", "seed")
MAX_BYTES = 2**30
MOST_PACKED = 2**25  # bytes, once unpacked

CellKey = tuple[str, str, str, str, str, int]


def write_choices(folder: Path, choices: Iterable[tuple[CellKey, Any]]) -> None:
    with replacing(folder / FILE) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        for key, chosen in choices:
            print(json.dumps({**dict(zip(KEY, key, strict=True)), "choices": chosen}, separators=(",", ":")), file=file)


def read_choices(folder: Path) -> dict[CellKey, Any]:
    """Empty for a run of 0.1.0, which kept none."""
    path, choices = folder / FILE, {}
    for number, line in enumerate(read_text(path, max_bytes=MAX_BYTES).splitlines() if path.is_file() else [], start=1):
        try:
            record = json.loads(line)
            choices[tuple(record[name] for name in KEY)] = record["choices"]
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: not a cell's choices, as a run writes them.") from error
    return choices


def pack(numbers: np.ndarray) -> str:
    """Whole numbers from 0 up, as short text: their width in bytes, and then those bytes in bzip2 and base 64."""
    width = np.min_scalar_type(numbers.max(initial=0)).itemsize
    return f"{width}:{base64.b64encode(bz2.compress(numbers.astype(f'<u{width}').tobytes())).decode()}"


def unpack(text: str) -> np.ndarray:
    width, _, packed = text.partition(":")
    data = bz2.BZ2Decompressor().decompress(base64.b64decode(packed), MOST_PACKED)
    return np.frombuffer(data, f"<u{int(width)}").astype(np.int64)
