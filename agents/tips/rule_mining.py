"""The paper's search over rules, shared by `q-gain` and `frequency`, which differ only in how they value a turn.

A *do* rule says: when subtask s of order o is available and worker w is idle, assign it. A *don't* rule says: never
give that subtask of that order to that worker. The tip "w does s k times" merges the do rules of the k orders that gain
most from one with the don't rules of the other orders, so "never" is all don't rules. The paper doesn't say
where k comes from. Here it is any count that one of the expert's own games ends on: without that, rules that each look
good can add up to a count that wrecks the game.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from pydantic.dataclasses import dataclass

from tipbench.agents.estimators import QEstimator
from tipbench.agents.experts import Expert
from tipbench.agents.experts.rollouts import ExactExpert, expert_game
from tipbench.agents.learning import Rate, Share
from tipbench.agents.q_gain_equation import q_gain
from tipbench.agents.tips.ranking import ScoredTip, best_first
from tipbench.agents.tips.turns import NO_JOB, Turns, after_jobs, possible_turns, turns_with_choice
from tipbench.core.errors import InputError
from tipbench.core.frozen import shared_cache
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.rules import NEXT_TICK
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.states import action_masks, distinct_states, take_states
from tipbench.envs.kitchen.tips import count_tips

EXPERT_GAMES = 200
UNFILTERED = "No tip passed the filters, so this ranking is unfiltered."
TurnValue = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (rows of ObservedTurns.states, jobs) -> a value each


@dataclass(frozen=True, kw_only=True)
class Filters:
    """The defaults are the paper's."""

    slowest: Rate = 0.25  # the share of players whose last round is used
    min_applies: Share = 0.1  # of the states that offer a choice
    max_disagrees: Share = 0.5  # with the expert, of the states where the tip applies


class ObservedTurns(NamedTuple):
    """The different turns that people took, with how often each came up in a game."""

    scenario: Scenario
    states: np.ndarray  # the different states
    state: np.ndarray  # each turn's row in `states`
    jobs: np.ndarray
    weight: np.ndarray


class ExpertPlay(NamedTuple):
    turns: Turns  # all that it might take in `ObservedTurns.states`
    games: Games  # its own, with ties broken at random


def consult(expert: Expert, evidence: ObservedTurns) -> ExpertPlay:
    turns = possible_turns(evidence.scenario, evidence.states, expert.best_actions)
    if type(getattr(expert, "unwrapped", expert)) is ExactExpert:
        return ExpertPlay(turns, _exact_games(evidence.scenario))
    return ExpertPlay(turns, _games_of(expert, evidence.scenario))


def _games_of(expert: Expert, scenario: Scenario) -> Games:
    return expert_game(scenario, expert, EXPERT_GAMES, rng_for("expert's ties"))


@shared_cache(maxsize=16)
def _exact_games(scenario: Scenario) -> Games:
    return _games_of(ExactExpert(scenario), scenario)


def gather_evidence(games: Games, slowest: float) -> ObservedTurns:
    """The last played-out round of the slowest players."""
    last = games.played_out().last_rounds()
    if not len(last):
        raise InputError(f"No game in {games.scenario.name} was played to its end, so there is nothing to learn from.")
    slow = last.take(np.argsort(-last.ticks, kind="stable")[: max(1, round(slowest * len(last)))])
    turns = turns_with_choice(slow)
    states, state = distinct_states(turns.states)
    rows, repeats = np.unique(np.column_stack([state, turns.jobs]), axis=0, return_counts=True)
    return ObservedTurns(games.scenario, states, rows[:, 0], rows[:, 1:], repeats / len(slow))


def turn_values(estimator: QEstimator, evidence: ObservedTurns) -> TurnValue:
    """A turn's Q is that of letting the tick pass, once its jobs are handed out."""

    def q_value(rows: np.ndarray, jobs: np.ndarray) -> np.ndarray:
        handed_out = after_jobs(evidence.scenario, take_states(evidence.states, rows), jobs)
        return estimator.q_values(handed_out, np.full(len(rows), NEXT_TICK))

    return q_value


def rank_by_rules(evidence: ObservedTurns, value: TurnValue, expert: ExpertPlay, filters: Filters) -> list[ScoredTip]:
    """Score each tip by how much its rules raise `value` in a game."""
    scenario = evidence.scenario
    # One row for each rule that applies in each turn.
    legal = action_masks(scenario, evidence.states)[:, 1:].reshape(-1, *scenario.action_shape)
    turn, worker, slot, subtask = np.nonzero(legal[evidence.state])
    state, jobs, weight = evidence.state[turn], evidence.jobs[turn], evidence.weight[turn]
    order, job = evidence.states["order"][state, slot], slot * len(scenario.subtasks) + subtask

    as_played = value(evidence.state, evidence.jobs)[turn]
    gains = np.zeros((2, *scenario.shape, scenario.orders))  # of the don't rules, then of the do rules
    changed_turns = _without(jobs, worker, job), _with(jobs, worker, job, legal[state, worker, :, subtask], scenario)
    for gain, changed in zip(gains, changed_turns, strict=True):
        rows = np.flatnonzero((changed != jobs).any(axis=1))
        rule = worker[rows], subtask[rows], order[rows]
        by_rule = functools.partial(np.bincount, np.ravel_multi_index(rule, gain.shape), minlength=gain.size)
        gain.flat[:] = q_gain(value(state[rows], changed[rows]), as_played[rows], weight[rows], by_rule)
    does, refrains = _expert_support(expert.turns, len(evidence.states), scenario)

    scored, passing = [], []
    for tip in filter(lambda tip: expert.games.matches(tip).any(), count_tips(scenario)):
        pair = tip.pair(scenario)
        dont, do = gains[0][pair], gains[1][pair]
        doing = np.zeros(scenario.orders, bool)
        doing[np.argsort(dont - do, kind="stable")[: tip.times]] = True
        scored.append(ScoredTip(tip, float(np.where(doing, do, dont).sum())))

        rows = np.flatnonzero((worker == pair[0]) & (subtask == pair[1]))
        assigning = np.bincount(turn[rows], doing[order[rows]], len(evidence.state)) > 0
        agrees = np.where(assigning, does[evidence.state, *pair], refrains[evidence.state, *pair])
        applies = evidence.weight * (np.bincount(turn[rows], minlength=len(evidence.state)) > 0)
        common = applies.sum() >= filters.min_applies * evidence.weight.sum()
        if common and applies[~agrees].sum() <= filters.max_disagrees * applies.sum():
            passing.append(scored[-1])
    return best_first(passing or (entry._replace(note=UNFILTERED) for entry in scored))


def _without(jobs: np.ndarray, worker: np.ndarray, job: np.ndarray) -> np.ndarray:
    return np.where((np.arange(jobs.shape[1]) == worker[:, None]) & (jobs == job[:, None]), NO_JOB, jobs)


def _with(jobs: np.ndarray, worker: np.ndarray, job: np.ndarray, offered: np.ndarray, scenario: Scenario) -> np.ndarray:
    """The turns with the job given to the worker, changed no more than that needs.

    A worker who already has that subtask, of any order, keeps it. Whoever loses the job gets the same subtask of
    another order, if one is `offered`, bool (turns, slots), and free.
    """
    rows, subtasks = np.arange(len(jobs)), len(scenario.subtasks)
    own = jobs[rows, worker]
    alike = np.arange(scenario.slots) * subtasks + (job % subtasks)[:, None]
    free = offered & ~(alike[:, :, None] == jobs[:, None, :]).any(axis=2)
    substitute = np.where(free.any(axis=1), alike[rows, free.argmax(axis=1)], NO_JOB)
    changed = np.where(jobs == job[:, None], substitute[:, None], jobs)
    changed[rows, worker] = job
    return np.where(((own != NO_JOB) & (own % subtasks == job % subtasks))[:, None], jobs, changed)


def _expert_support(expert: Turns, n_states: int, scenario: Scenario) -> tuple[np.ndarray, np.ndarray]:
    """bool (states, workers, subtasks): some expert turn gives the worker the subtask; some expert turn does not."""
    subtasks = np.arange(len(scenario.subtasks))
    gives = (expert.jobs != NO_JOB)[..., None] & (expert.jobs[..., None] % len(subtasks) == subtasks)
    does, refrains = np.zeros((2, n_states, *scenario.shape), bool)
    np.logical_or.at(does, expert.source, gives)
    np.logical_or.at(refrains, expert.source, ~gives)
    return does, refrains
