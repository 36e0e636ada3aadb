"""Random streams named by what they are for, so that no draw depends on what else ran."""

import hashlib
import json

import numpy as np


def digest(*parts: object) -> str:
    """A hash of JSON-like parts that is the same in every process and on every machine."""
    text = json.dumps(parts, sort_keys=True, default=lambda value: value.item())  # NumPy scalars hash as plain ones
    return hashlib.sha256(text.encode()).hexdigest()


def derive_seed(*parts: object) -> int:
    """A positive 31-bit seed, which every library accepts."""
    return int(digest(*parts), 16) % (2**31 - 1) + 1


def rng_for(*parts: object) -> np.random.Generator:
    """A generator for the stream that `parts` name, such as `rng_for("observed cohort", seed)`."""
    return np.random.default_rng(int(digest(*parts), 16))
