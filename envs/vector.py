"""What the native vector environments share."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector.utils import batch_space

from tipbench.core.errors import InputError, check_whole
from tipbench.core.jit import kernel
from tipbench.envs.rendering import RENDER_MODES, checked_mode

Observed = tuple[np.ndarray, dict[str, Any]]
Stepped = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]


class NativeVectorEnv(gymnasium.vector.VectorEnv):
    """Many games with discrete actions, stepped at once. A game that has ended restarts on the next step.

    A subclass writes `restart`, `advance` and `frame`. Game i, reset with `seed`, matches the single environment with
    `seed + i`, and `max_episode_steps` truncates it as `TimeLimit` does.
    """

    render_fps = 1

    def __init__(
        self,
        num_envs: int,
        observation_space: gymnasium.Space,
        action_space: gymnasium.spaces.Discrete,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
    ) -> None:
        if num_envs < 1:
            raise InputError(f"num_envs must be at least 1, not {num_envs}.")
        limit = None if max_episode_steps == -1 else max_episode_steps  # as `gymnasium.make` takes it
        if limit is not None:
            check_whole("max_episode_steps", limit)
        self.num_envs, self.render_mode, self.max_episode_steps = num_envs, checked_mode(render_mode), limit
        self.single_observation_space = observation_space
        self.single_action_space = action_space
        self.observation_space = batch_space(observation_space, num_envs)
        self.action_space = batch_space(action_space, num_envs)
        self.metadata = {"render_modes": RENDER_MODES, "render_fps": self.render_fps}
        if hasattr(gymnasium.vector, "AutoresetMode"):  # absent from gymnasium 1.0.0
            self.metadata["autoreset_mode"] = gymnasium.vector.AutoresetMode.NEXT_STEP
        self._n_actions = int(action_space.n)
        self._has_reset = False
        # Kept only under a step limit: each game's steps, and whether it has just ended by its own rules.
        self._steps, self._just_ended = np.zeros(num_envs, np.int64), np.zeros(num_envs, bool)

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
        self._steps[chosen], self._just_ended[chosen] = 0, False
        return self.restart(chosen, seeds)

    def step(self, actions: Any) -> Stepped:
        stepped = self.advance(self._checked(actions))
        return stepped if self.max_episode_steps is None else self._limited(stepped, self.max_episode_steps)

    def render(self) -> tuple[Any, ...] | None:
        """A frame for each game."""
        if self.render_mode is None:
            return None
        if not self._has_reset:
            raise gymnasium.error.ResetNeeded("Call reset() before render().")
        return tuple(self.frame(self.render_mode, game) for game in range(self.num_envs))

    def restart(self, chosen: np.ndarray, seeds: Sequence[int | None] | None) -> Observed:
        """Restart the chosen games, reseeding those that have a seed. Return every game's observation and info."""
        raise NotImplementedError

    def advance(self, actions: np.ndarray) -> Stepped:
        """`step`, with checked actions and no step limit. It returns new arrays."""
        raise NotImplementedError

    def frame(self, render_mode: str, game: int) -> Any:
        raise NotImplementedError

    def _limited(self, stepped: Stepped, limit: int) -> Stepped:
        observations, rewards, terminated, truncated, info = stepped
        cut_off = (self._steps >= limit) & ~self._just_ended
        if cut_off.any():  # the rules played these games on, so their step gives way to a restart
            observations, fresh = self.restart(cut_off, None)
            rewards[cut_off], terminated[cut_off], truncated[cut_off] = 0, False, False
            for key, values in fresh.items():
                info[key][cut_off] = values[cut_off]
        self._steps = np.where(cut_off | self._just_ended, 0, self._steps + 1)
        self._just_ended = terminated | truncated
        return observations, rewards, terminated, truncated | (self._steps >= limit), info

    def _checked(self, actions: Any) -> np.ndarray:
        """`actions` as an int64 array, once it is known to be safe for compiled code."""
        if not self._has_reset:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        actions = np.asarray(actions)
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise InputError(f"step takes {self.num_envs} integer actions, not {actions.dtype} {actions.shape}.")
        actions = np.ascontiguousarray(actions, dtype=np.int64)
        if _highest(actions) >= self._n_actions:
            raise InputError(f"Actions must be from 0 to {self._n_actions - 1}.")
        return actions


@kernel
def _highest(actions: np.ndarray) -> np.uint64:
    """Unsigned, so that negative ones are caught too. NumPy's own `max` would take a tenth of a step to get started."""
    highest = np.uint64(0)
    for index in range(len(actions)):
        highest = max(highest, np.uint64(actions[index]))
    return highest
