"""What the native vector environments share."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector.utils import batch_space

from tipbench.core.errors import InputError

Observed = tuple[np.ndarray, dict[str, Any]]


class NativeVectorEnv(gymnasium.vector.VectorEnv):
    """Many games with discrete actions, stepped at once. A game that has ended restarts on the next step.

    A subclass writes `restart` and `step`. Game i, reset with `seed`, matches the single environment with `seed + i`.
    """

    def __init__(
        self, num_envs: int, observation_space: gymnasium.Space, action_space: gymnasium.spaces.Discrete
    ) -> None:
        if num_envs < 1:
            raise InputError(f"num_envs must be at least 1, not {num_envs}.")
        self.num_envs = num_envs
        self.single_observation_space = observation_space
        self.single_action_space = action_space
        self.observation_space = batch_space(observation_space, num_envs)
        self.action_space = batch_space(action_space, num_envs)
        self.metadata = {"render_modes": []}
        if hasattr(gymnasium.vector, "AutoresetMode"):  # absent from gymnasium 1.0.0
            self.metadata["autoreset_mode"] = gymnasium.vector.AutoresetMode.NEXT_STEP
        self._n_actions = int(action_space.n)
        self._has_reset = False

    def reset(self, *, seed: int | Sequence[int | None] | None = None, options: dict | None = None) -> Observed:
        """Restart every game, or those in the boolean array `options["reset_mask"]`."""
        seeds: Sequence[int | None] | None
        seeds = range(seed, seed + self.num_envs) if isinstance(seed, int | np.integer) else seed
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs)), dtype=bool)
        if chosen.shape != (self.num_envs,) or (seeds is not None and len(seeds) != self.num_envs):
            raise InputError(f"reset_mask and a list of seeds need one entry for each of the {self.num_envs} games.")
        if not (self._has_reset or chosen.all()):
            raise gymnasium.error.ResetNeeded("Reset every game before resetting only some.")
        self._has_reset = True
        return self.restart(chosen, seeds)

    def restart(self, chosen: np.ndarray, seeds: Sequence[int | None] | None) -> Observed:
        """Restart the chosen games, reseeding those that have a seed. Return every game's observation and info."""
        raise NotImplementedError

    def checked(self, actions: Any) -> np.ndarray:
        """`actions` as an int64 array, once it is known to be safe for compiled code."""
        if not self._has_reset:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        actions = np.asarray(actions)
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise InputError(f"step takes {self.num_envs} integer actions, not {actions.dtype} {actions.shape}.")
        actions = np.ascontiguousarray(actions, dtype=np.int64)
        if actions.view(np.uint64).max() >= self._n_actions:  # unsigned, so that negative ones are caught too
            raise InputError(f"Actions must be from 0 to {self._n_actions - 1}.")
        return actions
