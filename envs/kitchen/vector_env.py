"""`Kitchen-v0` as a native vector environment."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.core.jit import inline_kernel, kernel
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.env import (
    ILLEGAL,
    TERMINATED,
    TICKED,
    TRUNCATED,
    HiddenSkills,
    frame,
    spaces_of,
    step_game,
    tips_to_change,
)
from tipbench.envs.kitchen.game import Game
from tipbench.envs.kitchen.rules import STATE, is_over, start, write_mask
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.states import action_masks, initial_states, observation_size, observe, write_observation
from tipbench.envs.kitchen.tip_view import TipsOnShow
from tipbench.envs.vector import NativeVectorEnv, Observed, Stepped

MOST_BITS = 14


def mask_table(scenario: Scenario) -> np.ndarray:
    """uint8 (places, actions). It has no rows if the kitchen is too large."""
    (workers, subtasks), slots = scenario.shape, scenario.slots
    if (bits := workers + slots * subtasks) > MOST_BITS:
        return np.zeros((0, 0), np.uint8)
    places, states = np.arange(2**bits)[:, None], np.zeros(2**bits, STATE)
    states["busy_for"][:, :workers] = places >> np.arange(workers) & 1
    states["available"][:, :slots] = places >> (workers + subtasks * np.arange(slots)) & (2**subtasks - 1)
    return action_masks(scenario, states).view(np.uint8)


@inline_kernel
def place_in_table(rules: np.void, state: np.void) -> np.uint64:
    place = 0
    for worker in range(rules["workers"]):
        place |= (state["busy_for"][worker] > 0) << worker
    for slot in range(rules["slots"]):
        place |= state["available"][slot] << (rules["workers"] + rules["subtasks"] * slot)
    return np.uint64(place)


MANY_GAMES = 256  # from here on, a second spent compiling for the one kitchen soon pays
Outputs = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class KitchenVectorEnv(NativeVectorEnv):
    render_fps = 4

    def __init__(
        self,
        num_envs: int = 1,
        scenario: str | Path | Scenario = "fully-staffed",
        hide_skills: bool = False,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        tip: object = None,
        show_tip: bool = False,
    ) -> None:
        self.scenario = load_scenario(scenario)
        show_tip = show_tip or tip is not None
        super().__init__(num_envs, *spaces_of(self.scenario, show_tip), render_mode, max_episode_steps)
        self._tips = TipsOnShow(self.scenario, num_envs, tip) if show_tip else None
        self.states = initial_states(self.scenario, num_envs)
        self._hidden = HiddenSkills(self.scenario, num_envs) if hide_skills else None
        self._rules, self._size = self.scenario.rules, observation_size(self.scenario)
        self._step_all = _stepper_for(self.scenario) if num_envs >= MANY_GAMES else _step_all

    def reset(self, *, seed: int | Sequence[int | None] | None = None, options: dict | None = None) -> Observed:
        """The games that restart take the advice `options["tip"]`, or their own entry in `options["tips"]`."""
        observations, info = super().reset(seed=seed, options=options)
        if options and ("tip" in options or "tips" in options):
            tips = tips_to_change(self._tips)
            advice = options["tips"] if "tips" in options else [options["tip"]] * self.num_envs
            tips.show(advice, np.asarray(options.get("reset_mask", np.ones(self.num_envs)), bool))
            observations = tips.added_to(observations[:, : self._size])
        return observations, info

    def restart(self, chosen: np.ndarray, seeds: Sequence[int | None] | None) -> Observed:
        self.states[chosen] = initial_states(self.scenario)
        observations = observe(self.scenario, self.states)
        if self._hidden:
            self._hidden.tried[chosen] = False
            self._hidden.hide(observations)
        if self._tips:
            self._tips.counts[chosen] = 0
            observations = self._tips.added_to(observations)
        everyone = np.ones(self.num_envs, bool)
        return observations, self._info(action_masks(self.scenario, self.states), ~everyone, present=everyone)

    def advance(self, actions: np.ndarray) -> Stepped:
        games = self.num_envs
        observations, masks = np.empty((games, self._size), np.float32), np.empty((games, self._n_actions), bool)
        rewards, flags = np.empty(games), np.empty((4, games), bool)
        self._step_all(self._rules, self.states, actions, (observations, masks, rewards, flags))
        if self._hidden or self._tips:
            restarted = (self.states["tick"] == 0) & ~self.states["busy_for"].any(axis=1)
            assigned = np.flatnonzero(~restarted & (rewards == 0))
        if self._hidden:
            self._hidden.tried[restarted] = False
            self._hidden.learn(assigned, actions[assigned])
            self._hidden.hide(observations)
        if self._tips:
            self._tips.counts[restarted] = 0
            self._tips.count(assigned, actions[assigned])
            observations = self._tips.added_to(observations)
        return observations, rewards, flags[0], flags[1], self._info(masks, flags[2], present=flags[3])

    def frame(self, render_mode: str, game: int) -> Any:
        return frame(render_mode, Game(self.scenario, self.states[game : game + 1]), self._hidden, self._tips, game)

    def _info(self, masks: np.ndarray, illegal: np.ndarray, present: np.ndarray) -> dict[str, Any]:
        return {"action_mask": masks, "_action_mask": present, "illegal_action": illegal, "_illegal_action": present}


@functools.lru_cache(maxsize=16)
def _stepper_for(scenario: Scenario) -> Callable[..., None]:
    """`_step_all` compiled for one kitchen. With the rules as constants, its loops unroll."""
    constant_rules, table, n_actions = scenario.rules, mask_table(scenario), scenario.n_actions

    def step_all(_: np.ndarray, states: np.ndarray, actions: np.ndarray, outputs: Outputs) -> None:
        _step_unmasked(constant_rules, states, actions, outputs)
        (_, masks, _, _), rules = outputs, constant_rules[0]
        mask_bytes = masks.view(np.uint8)
        for game in range(len(states)):
            if len(table):
                place = place_in_table(rules, states[game]) % np.uint64(len(table))  # whatever a user did to a state
                for action in range(n_actions):
                    mask_bytes[game, action] = table[place, action]
            else:
                write_mask(rules, states[game], masks[game])

    # With one name for all kitchens, two processes could save different ones to the same cache file.
    step_all.__qualname__ += f"_{scenario.fingerprint[:16]}"
    return kernel(step_all)


@kernel
def _step_all(all_rules: np.ndarray, states: np.ndarray, actions: np.ndarray, outputs: Outputs) -> None:
    _step_unmasked(all_rules, states, actions, outputs)
    _, masks, _, _ = outputs
    for game in range(len(states)):
        write_mask(all_rules[0], states[game], masks[game])


@inline_kernel
def _step_unmasked(all_rules: np.ndarray, states: np.ndarray, actions: np.ndarray, outputs: Outputs) -> None:
    observations, _, rewards, flags = outputs
    rules = all_rules[0]
    for game in range(len(states)):
        happened = 0
        if is_over(rules, states[game]):
            start(rules, states[game])
        else:
            happened = step_game(rules, states[game], actions[game])
        rewards[game] = -(happened & TICKED)
        flags[0, game], flags[1, game] = happened & TERMINATED, happened & TRUNCATED
        flags[2, game], flags[3, game] = happened & ILLEGAL, True
    for game in range(len(states)):  # faster in a loop of its own, which no mispredicted branch stalls
        write_observation(rules, states[game], observations[game])
