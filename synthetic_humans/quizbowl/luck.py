"""Random draws looked up by name, so that a player's luck is the same whatever is shown and whoever else plays."""

import numpy as np

from tipbench.core.jit import kernel


@kernel
def uniform(seed: int, topic: int, index: int) -> float:
    """In (0, 1). Each part of the name goes through SplitMix64's mixer."""
    state = np.uint64(0)
    for part in (np.uint64(seed), np.uint64(topic), np.uint64(index)):
        state += part + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return (float(state >> np.uint64(12)) + 0.5) / 2.0**52


@kernel
def normal(seed: int, topic: int, index: int) -> float:
    """Standard normal, by Box and Muller's method. It uses the uniforms at `index` and `index + 1`."""
    return np.sqrt(-2 * np.log(uniform(seed, topic, index))) * np.cos(2 * np.pi * uniform(seed, topic, index + 1))


@kernel
def normals(seeds: np.ndarray, topic: int, count: int) -> np.ndarray:
    draws = np.empty((len(seeds), count))
    for row in range(len(seeds)):
        for column in range(count):
            draws[row, column] = normal(seeds[row], topic, 2 * column)
    return draws
