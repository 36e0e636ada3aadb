"""A policy of `Coach-v0` as a coach, and logged episodes for learning one offline."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from tipbench.agents.coaches.protocol import Briefing
from tipbench.core.errors import InputError
from tipbench.core.seeding import derive_seed, rng_for
from tipbench.envs.kitchen.advice import Advice
from tipbench.envs.kitchen.coach_env import CoachVectorEnv, Course
from tipbench.envs.kitchen.coach_view import advice_menu, observe_people


class PolicyCoach:
    """`policy` is a Stable-Baselines3 or d3rlpy model, or a function from a batch of observations to actions.

    Give `pairs` as the environment had it. Someone who has yet to play gets no advice.
    """

    def __init__(self, policy: Any, pairs: bool = False) -> None:
        self.policy, self.pairs = policy, pairs

    def advise(self, briefing: Briefing, rng: np.random.Generator) -> list[Advice]:
        menu = advice_menu(briefing.scenario, self.pairs)
        seen = observe_people(briefing.histories, briefing.rounds_left)
        if hasattr(self.policy, "observation_space"):  # Stable-Baselines3's
            actions = self.policy.predict(seen, deterministic=True)[0]
        else:
            actions = np.asarray(getattr(self.policy, "predict", self.policy)(seen))
        if (
            actions.shape != (len(seen),)
            or actions.dtype.kind not in "iu"
            or not np.isin(actions, range(len(menu))).all()
        ):
            raise InputError(f"The policy must give each person an action from 0 to {len(menu) - 1}.")
        return [menu[action] for action in actions * (briefing.histories.played > 0)]


KEEPS_ADVICE = 0.6  # the chance, in each round after the first, that the logging coach doesn't draw again


class CoachingLog(NamedTuple):
    """One row a person."""

    course: Course
    observations: np.ndarray  # (people, rounds + 1, features)
    actions: np.ndarray  # (people, rounds)
    rewards: np.ndarray


def log_random_coaching(course: Course, people: int, seed: int) -> CoachingLog:
    """Each person gets any advice at random, and then mostly keeps it, so that both tips and changes are seen."""
    env, rng = CoachVectorEnv(course, people, batch=people), rng_for("logged coaching", seed)
    observations, rewards = [env.reset(seed=derive_seed("logged people", seed) * people)[0]], []
    actions = rng.integers(len(env.menu), size=(course.coached_rounds, people))
    for before, now in itertools.pairwise(actions):
        np.copyto(now, before, where=rng.random(people) < KEEPS_ADVICE)
    for action in actions:
        seen, reward, *_ = env.step(action)
        observations.append(seen)
        rewards.append(reward)
    return CoachingLog(course, np.stack(observations, axis=1), actions.T, np.stack(rewards, axis=1))
