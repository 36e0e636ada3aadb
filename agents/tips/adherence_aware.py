"""`adherence-aware`, after Grand-Clément and Pauphilet (arXiv 2209.01874).

At each choice a person takes the recommended move with the chance `adherence`, and otherwise plays as usual. The best
recommendation then solves a surrogate MDP, whose value is

    V(state) = adherence × min Q(state, move) + (1 − adherence) × the usual mean of Q(state, move).

A recommendation is a whole policy, so the paper's rule mining turns it into count tips, with this Q for the optimal
one. With no adherence, Q is the humans' own value function. With full adherence, this is `q-gain`.
"""

import numpy as np
from pydantic.dataclasses import dataclass

from tipbench.agents.experts import Expert
from tipbench.agents.experts.rollouts import ExactExpert
from tipbench.agents.tips import mixed_logit
from tipbench.agents.tips.choices import LOSES_TICKS, N_CUES, TICKS_LOST, WAITS
from tipbench.agents.tips.observed_play import observe_play, usable_games
from tipbench.agents.tips.ranking import ScoredTip
from tipbench.agents.tips.rule_mining import Filters, Share, consult, gather_evidence, rank_by_rules, turn_values
from tipbench.core.jit import kernel
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.graph import WAIT, GraphArrays
from tipbench.envs.kitchen.rules import NEXT_TICK
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import Solution, solve
from tipbench.envs.kitchen.states import action_masks, successors, take_states


@dataclass(frozen=True, kw_only=True)
class AdherenceAware(Filters):
    adherence: Share = 0.5

    def rank(self, scenario: Scenario, games: Games, rng: np.random.Generator) -> list[ScoredTip]:
        return rank_by_values(Surrogate(solve(scenario), usual_policy(games, rng), self.adherence), games, self)


def usual_policy(games: Games, rng: np.random.Generator) -> np.ndarray:
    """The weights of a conditional logit for the whole cohort, on the cues that depend on the state alone."""
    play = observe_play(usable_games(games), solve(games.scenario), rng)
    choices = play.without(set(range(N_CUES)) - {WAITS, TICKS_LOST, LOSES_TICKS})
    as_one = choices._replace(player=np.zeros_like(choices.player))
    return mixed_logit.fit(as_one, np.ones(len(choices.player), bool), 1, alike=True).weights[0]


class Surrogate:
    """The surrogate MDP, solved exactly on the state graph."""

    def __init__(self, solution: Solution, policy: np.ndarray, adherence: float) -> None:
        self.scenario, self._graph, self._policy, self._adherence = solution.scenario, solution.graph, policy, adherence
        self._to_go = np.zeros(0)

    def ticks_to_go(self, states: np.ndarray) -> np.ndarray:
        nodes, known = self._graph.find(states), len(self._to_go)
        self._to_go = np.pad(self._to_go, (0, len(self._graph) - known))
        _back_up(self._graph.arrays, self._policy, self._adherence, known, self._to_go)
        return self._to_go[nodes]

    def q_values(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        return -self.ticks_to_go(successors(self.scenario, states, actions)) - (actions == NEXT_TICK)

    def best_actions(self, states: np.ndarray) -> np.ndarray:
        values = np.full((len(states), self.scenario.n_actions), -np.inf)
        rows, actions = np.nonzero(action_masks(self.scenario, states))
        values[rows, actions] = self.q_values(take_states(states, rows), actions)
        return values >= values.max(axis=1, keepdims=True) - 1e-9


def rank_by_values(values: Surrogate, games: Games, filters: Filters, expert: Expert | None = None) -> list[ScoredTip]:
    """`q-gain` with these Q-values. Tips are filtered against the expert, or else against the recommendation."""
    evidence = gather_evidence(games, filters.slowest)
    return rank_by_rules(evidence, turn_values(values, evidence), consult(expert or values, evidence), filters)


@kernel
def _back_up(graph: GraphArrays, policy: np.ndarray, adherence: float, known: int, to_go: np.ndarray) -> None:
    nodes, edges = graph.nodes, graph.edges
    for node in range(known, len(to_go)):
        best, usual, total = np.inf, 0.0, 0.0
        for index in range(nodes[node]["first_edge"], nodes[node + 1]["first_edge"]):
            edge = edges[index]
            lost = edge["ticks"] + nodes[edge["target"]]["ticks_to_go"] - nodes[node]["ticks_to_go"]
            appeal = policy[WAITS if edge["pair"] == WAIT else N_CUES + edge["pair"]]
            odds = np.exp(min(max(appeal + policy[TICKS_LOST] * lost + policy[LOSES_TICKS] * (lost > 0), -300), 300))
            ticks = edge["ticks"] + to_go[edge["target"]]
            best, usual, total = min(best, ticks), usual + odds * ticks, total + odds
        if total > 0:
            to_go[node] = adherence * best + (1 - adherence) * usual / total


@dataclass(frozen=True, kw_only=True)
class HumanQGain(Filters):
    """`human-q-gain`: `q-gain`, where Q is a move's exact value when play goes on by a policy fitted to the cohort."""

    def rank(self, scenario: Scenario, games: Games, rng: np.random.Generator) -> list[ScoredTip]:
        own_values = Surrogate(solve(scenario), usual_policy(games, rng), adherence=0.0)
        return rank_by_values(own_values, games, self, ExactExpert(scenario))
