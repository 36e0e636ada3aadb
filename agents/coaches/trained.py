"""Coaches that are trained on simulated people: Stable-Baselines3's PPO in `Coach-v0`, and d3rlpy's CQL on its logs."""

from typing import ClassVar

import numpy as np
from pydantic.dataclasses import dataclass

from tipbench.agents.coaches.policies import PolicyCoach, log_random_coaching
from tipbench.agents.coaches.protocol import Practice, Practises
from tipbench.agents.experts.online import intervals, learn_until
from tipbench.agents.experts.transitions import Transitions
from tipbench.agents.learning import CHECKED, Count, Learner, Rate, Share, Size, Training, Widths, hash_arrays, seed_of
from tipbench.core.errors import InputError
from tipbench.core.networks import Layers, forward, layers_of, pack_layers, unpack_layers
from tipbench.envs.kitchen.coach_env import CoachVectorEnv, Course
from tipbench.envs.kitchen.coach_view import advice_menu

PEOPLE_AT_ONCE = 512
SMALLEST_SPREAD = 0.05  # inputs are standardised, but those that hardly vary aren't blown up
PROBED_PEOPLE = 100  # whose games tell one population from another in the cache


class TrainedCoach(Learner, Practises):
    def learn(self, course: Course, training: Training) -> Layers:
        raise NotImplementedError

    def people_needed(self, course: Course) -> int:
        raise NotImplementedError

    def training_games(self, practice: Practice) -> int:
        """The most that it asks for."""
        course = practice.course
        return (PROBED_PEOPLE + self.people_needed(course)) * (course.unaided_rounds + course.coached_rounds)

    def trained_on(self, practice: Practice) -> PolicyCoach:
        course = practice.course
        if not practice.players:
            raise InputError("This coach is trained on simulated people, so practice_players can't be 0.")
        people = hash_arrays(log_random_coaching(course, PROBED_PEOPLE, 0).observations), course.unaided_rounds
        arrays = self.cached(Training(course.scenario), lambda given: pack_layers(self.learn(course, given)), people)
        layers = unpack_layers(arrays)
        return PolicyCoach(lambda observations: forward(layers, observations).argmax(axis=1))


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class PPOCoach(TrainedCoach):
    libraries: ClassVar = ("torch", "stable_baselines3")

    steps: Count = 40_000  # coached games
    hidden: Widths = (64,)
    learning_rate: Rate = 6e-3
    entropy: Share = 0.05  # its weight at the start, which falls to nothing

    def people_needed(self, course: Course) -> int:
        return self.steps // course.coached_rounds + 2 * PEOPLE_AT_ONCE

    def learn(self, course: Course, training: Training) -> Layers:
        from stable_baselines3 import PPO
        from stable_baselines3.common.vec_env import VecNormalize
        from torch import nn

        from tipbench.envs.sb3 import SB3VecEnv

        people = SB3VecEnv(CoachVectorEnv(course, PEOPLE_AT_ONCE, batch=PEOPLE_AT_ONCE))
        env = VecNormalize(people, clip_obs=np.inf, gamma=1, epsilon=SMALLEST_SPREAD**2)
        model = PPO(
            "MlpPolicy",
            env,
            learning_rate=self.learning_rate,
            n_steps=course.coached_rounds,
            batch_size=PEOPLE_AT_ONCE,
            n_epochs=3,
            gamma=1,
            gae_lambda=0.3,
            policy_kwargs={"net_arch": list(self.hidden), "activation_fn": nn.ReLU},
            seed=seed_of(training),
            device=training.device,
        )
        env.seed(0)  # so that its people are one batch
        for interval in intervals(self.steps):
            model.ent_coef = self.entropy * (1 - interval.stop / self.steps)
            learn_until(model, interval.stop)
        layers = layers_of(model.policy.mlp_extractor.policy_net, model.policy.action_net)
        return _on_raw_inputs(layers, env.obs_rms.mean, env.obs_rms.var)


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class CQLCoach(TrainedCoach):
    libraries: ClassVar = ("torch", "d3rlpy")

    people: Count = 10_000  # in the log
    updates: Count = 400
    hidden: Widths = (64,)
    learning_rate: Rate = 6e-3  # at the start; it falls to nothing
    batch_size: Size = 512
    conservatism: Share = 0.02  # CQL's alpha

    def people_needed(self, course: Course) -> int:
        return self.people

    def learn(self, course: Course, training: Training) -> Layers:
        from d3rlpy.algos import DiscreteCQLConfig

        from tipbench.agents.experts.d3rlpy_parts import MaskedQFactory, network_parts, run_updates
        from tipbench.agents.q_networks import d3rlpy_device

        log, n_actions = log_random_coaching(course, self.people, seed_of(training)), len(advice_menu(course.scenario))
        mean, variance = log.observations.mean(axis=(0, 1)), log.observations.var(axis=(0, 1))
        inputs = (log.observations - mean) / np.sqrt(variance + SMALLEST_SPREAD**2)
        inputs = np.pad(inputs, [(0, 0), (0, 0), (0, n_actions)], constant_values=1e-6)  # a mask that allows all
        now, later = (part.reshape(log.actions.size, -1) for part in (inputs[:, :-1], inputs[:, 1:]))
        is_last = np.tile(np.arange(course.coached_rounds) == course.coached_rounds - 1, self.people)
        rewards, evenly = log.rewards.ravel() / max(1, log.rewards.std()), np.ones(len(now))
        config = DiscreteCQLConfig(
            **network_parts(self.hidden),
            q_func_factory=MaskedQFactory(),
            gamma=1,
            alpha=self.conservatism,
            target_update_interval=25,
        )
        model = config.create(d3rlpy_device(training.device))
        transitions = Transitions(now, log.actions.ravel(), rewards, later, is_last, evenly, later)
        run_updates(model, training, transitions, self, evenly, n_actions=n_actions)
        first, *rest = model.impl.modules.q_funcs[0].layers()
        return _on_raw_inputs([first[:-n_actions], *rest], mean, variance)


def _on_raw_inputs(layers: Layers, mean: np.ndarray, variance: np.ndarray) -> Layers:
    """The same network, with the standardising of its inputs folded into its first layer."""
    weights = layers[0] / np.sqrt(variance + SMALLEST_SPREAD**2)[:, None]
    return [weights, layers[1] - mean @ weights, *layers[2:]]
