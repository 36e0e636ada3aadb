"""`Kitchen-v0` as a native vector environment."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.core.jit import kernel
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.env import ILLEGAL, TERMINATED, TICKED, TRUNCATED, HiddenSkills, spaces_of, step_game
from tipbench.envs.kitchen.rules import is_over, start, write_mask
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.states import action_masks, initial_states, observation_size, observe, write_observation
from tipbench.envs.vector import NativeVectorEnv, Observed


class KitchenVectorEnv(NativeVectorEnv):
    def __init__(
        self, num_envs: int = 1, scenario: str | Path | Scenario = "fully-staffed", hide_skills: bool = False
    ) -> None:
        self.scenario = load_scenario(scenario)
        super().__init__(num_envs, *spaces_of(self.scenario))
        self.states = initial_states(self.scenario, num_envs)
        self._hidden = HiddenSkills(self.scenario, num_envs) if hide_skills else None
        self._rules, self._size = self.scenario.rules, observation_size(self.scenario)

    def restart(self, chosen: np.ndarray, seeds: Sequence[int | None] | None) -> Observed:
        self.states[chosen] = initial_states(self.scenario)
        observations = observe(self.scenario, self.states)
        if self._hidden:
            self._hidden.tried[chosen] = False
            self._hidden.hide(observations)
        return observations, self._info(action_masks(self.scenario, self.states), np.zeros(self.num_envs, bool))

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        actions, games = self.checked(actions), self.num_envs
        observations, masks = np.empty((games, self._size), np.float32), np.empty((games, self._n_actions), bool)
        flags = np.empty(games, np.uint8)
        _step_all(self._rules, self.states, actions, observations, masks, flags)
        if self._hidden:
            restarted = (self.states["tick"] == 0) & ~self.states["busy_for"].any(axis=1)
            assigned = np.flatnonzero(~restarted & (flags & TICKED == 0))
            self._hidden.tried[restarted] = False
            self._hidden.learn(assigned, actions[assigned])
            self._hidden.hide(observations)
        rewards = 0.0 - (flags & TICKED)
        return (
            observations,
            rewards,
            flags & TERMINATED != 0,
            flags & TRUNCATED != 0,
            self._info(masks, flags & ILLEGAL != 0),
        )

    def _info(self, masks: np.ndarray, illegal: np.ndarray) -> dict[str, Any]:
        present = np.ones(self.num_envs, bool)
        return {"action_mask": masks, "_action_mask": present, "illegal_action": illegal, "_illegal_action": present}


@kernel
def _step_all(
    all_rules: np.ndarray,
    states: np.ndarray,
    actions: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
    flags: np.ndarray,
) -> None:
    rules = all_rules[0]
    for game in range(len(states)):
        state = states[game]
        if is_over(rules, state):
            start(rules, state)
            write_observation(rules, state, observations[game])
            write_mask(rules, state, masks[game])
            flags[game] = 0
        else:
            flags[game] = step_game(rules, state, actions[game], observations[game], masks[game])
