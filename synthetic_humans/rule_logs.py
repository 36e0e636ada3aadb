"""The log of people at work on a problem, with the problem's trait: unlike skill, drift or cut-off episodes.

Under the first two, each episode has a level, which is its player's skill or rises over a year. The level adds to each
reward. It also sharpens choices and tilts them toward one action, which therefore looks better than it is.
"""

from dataclasses import replace

import gymnasium
import numpy as np
import pandas as pd
from scipy.special import ndtri

from tipbench.core.errors import InputError
from tipbench.core.seeding import rng_for
from tipbench.envs.rules.catalogue import load_problem
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.problems import END, Dynamics, Problem
from tipbench.synthetic_humans.rules import policy_of

THIRDS = (-1, 0, 1)  # of the levels; each has its own way of choosing
SHARPENING = 0.3  # what a third adds to the power of people's chances
EPISODES_EACH, DAYS, CUT_SHARE = 2, 365, 0.7


def whole_crew(problem: Problem, policy: np.ndarray) -> tuple[Problem, np.ndarray]:
    """One problem and policy for everyone, with a copy of the states for each third. No feature tells them apart."""
    if problem.trait not in ("skill", "drift"):
        return problem, policy
    favoured = np.eye(len(problem.actions))[rng_for("favoured action", problem.name).integers(len(problem.actions))]
    chances = np.hstack([policy ** (1 + SHARPENING * third) * np.exp(third * favoured) for third in THIRDS])
    one = problem.transitions
    copies = [
        one._replace(state=one.state + first, next_state=np.where(one.next_state == END, END, one.next_state + first))
        for first in np.arange(len(THIRDS)) * len(problem.states)
    ]
    crew = replace(
        problem,
        states=pd.concat([problem.states] * len(THIRDS)),
        transitions=Dynamics(*map(np.concatenate, zip(*copies, strict=True))),
        start=np.tile(problem.start, len(THIRDS)) / len(THIRDS),
        trait=None,
    )
    return crew, chances / chances.sum(axis=2, keepdims=True)


def log_of(problem: Problem, policy: np.ndarray, episodes: int, rng: np.random.Generator) -> Episodes:
    if problem.trait is None:
        return problem.play(policy, episodes, rng)
    if problem.trait == "cut-off":
        lengths = np.where(rng.random(episodes) < CUT_SHARE, rng.integers(1, problem.horizon, episodes), np.inf)
        log = problem.play(policy, episodes, rng)
        return log.cut_to(lengths[log.episode])

    player, place = np.arange(episodes) // EPISODES_EACH, rng.uniform(1e-6, 1, episodes)  # among the levels
    place = place[player] if problem.trait == "skill" else np.sort(place)
    starts = rng.choice(len(problem.start), episodes, p=problem.start)
    crew, chances = whole_crew(problem, policy)
    log = crew.play(chances, starts + (place * len(THIRDS)).astype(int) * len(problem.states), rng)
    log = replace(log, reward=log.reward + problem.rewards[problem.legal].std() * ndtri(place)[log.episode])
    if problem.trait == "skill":
        return replace(log, player=player[log.episode])
    return replace(log, time=np.floor(place * DAYS)[log.episode])


def simulate_episodes(
    problem: str | Problem | gymnasium.Env, population: str = "noisy", *, episodes: int = 400, seed: int = 0
) -> pd.DataFrame:
    """Simulated people's unaided episodes of a problem, in the columns of an episode file."""
    if not 1 <= episodes <= 1_000_000:
        raise InputError(f"episodes must be from 1 to 1,000,000, but is {episodes}.")
    known = load_problem(problem)
    return log_of(known, policy_of(known, population), episodes, rng_for("simulated episodes", seed)).to_frame()
