"""`Decisions-v0`: an episode is one person's trials, and an action leaves them alone, advises or hands over.

Its rewards are replayed from a log, which assumes no carry-over: withholding advice doesn't change later trials.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.utils.seeding import np_random

from tipbench.core.errors import InputError
from tipbench.envs.decisions.task import ALONE, ARMS, CONFIGURATIONS, DecisionTask
from tipbench.envs.rendering import RENDER_MODES, checked_mode, text_picture
from tipbench.envs.vector import NativeVectorEnv, Observed, Stepped

DRAWN_AT_ONCE = 64  # people, for each game of a vector environment


class TrialTables:
    """What both environments look up. After each person's trials comes a blank row, where their episode ends."""

    def __init__(self, task: DecisionTask) -> None:
        places = np.arange(len(task.people)) + task.people
        self.starts = places[np.diff(task.people, prepend=-1) > 0]

        def spaced(values: np.ndarray, dtype: type) -> np.ndarray:
            table: np.ndarray = np.zeros((len(places) + task.n_people, *values.shape[1:]), dtype)
            table[places] = values
            return table

        self.observations, self.rewards = spaced(task.contexts, np.float32), spaced(task.rewards, float)
        self.unaided, self.is_end = spaced(task.outcomes[:, ALONE], float), ~spaced(np.ones(len(places)), bool)
        self.observation_space = gymnasium.spaces.Box(-1, 1, (len(task.features),), np.float32)
        # Stable-Baselines3 saves the space with a model, so a task with other features can refuse that model.
        self.observation_space.feature_names = task.features  # type: ignore[attr-defined]
        self.action_space: gymnasium.spaces.Discrete = gymnasium.spaces.Discrete(len(ARMS))

    def draw_starts(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """The same people, whether they are drawn together or one at a time."""
        return self.starts[(rng.random(count) * len(self.starts)).astype(np.int64)]

    def frame(self, render_mode: str, row: int, arm: int) -> str | np.ndarray:
        """The trial before `row`."""
        text = (
            "A new person is waiting for their first trial."
            if row < 0 or self.is_end[row - 1]
            else f"{ARMS[arm].capitalize()}: reward {self.rewards[row - 1, arm]:.2f}, "
            f"where their own answer earns {self.unaided[row - 1]:.2f}"
        )
        return text if render_mode == "ansi" else text_picture(text, columns=64, rows=1)


class DecisionsEnv(gymnasium.Env):
    """The reward is the arm's outcome less its price. `info["own_right"]` is what leaving alone would have earned."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES, "render_fps": 1}  # type: ignore[misc]

    def __init__(self, task: DecisionTask, render_mode: str | None = None) -> None:
        self.tables, self.render_mode = TrialTables(task), checked_mode(render_mode)
        self.observation_space, self.action_space = self.tables.observation_space, self.tables.action_space
        self.configurations, self.features, self.prices = CONFIGURATIONS, task.features, task.prices
        self.feature_names = task.features
        self._row, self._arm = -1, ALONE  # a blank row

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> Observed:
        super().reset(seed=seed)
        self._row = int(self.tables.draw_starts(self.np_random, 1)[0])
        return self.tables.observations[self._row].copy(), {"own_right": 0.0}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        tables, row = self.tables, self._row
        if tables.is_end[row]:
            raise gymnasium.error.ResetNeeded("Call reset() before the first step, and after an episode ends.")
        if not (action in range(len(ARMS)) if type(action) in (int, np.int64) else self.action_space.contains(action)):
            raise InputError(f"An action is a whole number from 0 to {len(ARMS) - 1}, not {action!r}.")
        self._row, self._arm = row + 1, int(action)
        reward, info = tables.rewards.item(row, self._arm), {"own_right": tables.unaided.item(row)}
        return tables.observations[row + 1].copy(), reward, tables.is_end.item(row + 1), False, info

    def render(self) -> Any:
        return self.render_mode and self.tables.frame(self.render_mode, self._row, self._arm)


class DecisionsVectorEnv(NativeVectorEnv):
    def __init__(
        self,
        task: DecisionTask,
        num_envs: int = 1,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
    ) -> None:
        self.tables = tables = TrialTables(task)
        super().__init__(num_envs, tables.observation_space, tables.action_space, render_mode, max_episode_steps)
        self.configurations, self.features, self.prices = CONFIGURATIONS, task.features, task.prices
        self.feature_names = task.features
        self._rngs: dict[int, np.random.Generator] = {}
        self._rows, self._over = np.zeros(num_envs, dtype=np.int64), np.zeros(num_envs, dtype=bool)
        self._arms = np.zeros(num_envs, dtype=np.int64)
        self._drawn, self._used = np.zeros((num_envs, DRAWN_AT_ONCE), np.int64), np.zeros(num_envs, np.int64)

    def restart(self, chosen: np.ndarray, seeds: Sequence[int | None] | None) -> Observed:
        games = np.flatnonzero(chosen)
        for game in games.tolist():
            seed = None if seeds is None else seeds[game]
            if seed is not None or game not in self._rngs:
                self._rngs[game], self._used[game] = np_random(None if seed is None else int(seed))[0], DRAWN_AT_ONCE
        self._start(games)
        self._over[games] = False
        return self.tables.observations.take(self._rows, axis=0), self._info(np.zeros(self.num_envs))

    def advance(self, actions: np.ndarray) -> Stepped:
        tables, self._arms[:] = self.tables, actions
        rewards, unaided = tables.rewards.take(self._rows * len(ARMS) + actions), tables.unaided.take(self._rows)
        self._rows += 1
        if self._over.any():
            self._start(np.flatnonzero(self._over))
        self._over = tables.is_end.take(self._rows)
        observations = tables.observations.take(self._rows, axis=0)
        return observations, rewards, self._over.copy(), np.zeros(self.num_envs, dtype=bool), self._info(unaided)

    def frame(self, render_mode: str, game: int) -> Any:
        return self.tables.frame(render_mode, self._rows[game], self._arms[game])

    def _start(self, games: np.ndarray) -> None:
        for game in games[self._used[games] == DRAWN_AT_ONCE].tolist():
            self._drawn[game], self._used[game] = self.tables.draw_starts(self._rngs[game], DRAWN_AT_ONCE), 0
        self._rows[games] = self._drawn[games, self._used[games]]
        self._used[games] += 1

    def _info(self, unaided: np.ndarray) -> dict[str, Any]:
        return {"own_right": unaided, "_own_right": np.ones(self.num_envs, dtype=bool)}
