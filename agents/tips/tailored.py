"""`tailored`: learn how this cohort plays, and pick the tip that helps *them* most.

1. Fit several kinds of player to the cohort's choices, and weigh the kinds by how well they predict held-out games.
2. Unaided games can't show how people would follow a tip, so assume a spread of manners of following one.
3. Play the fitted people out with and without each tip, on the same luck. Tips in the lead get more games.
4. Allow for partial adoption, and give each gain an interval that covers our doubts about all of these.
"""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field
from pydantic.dataclasses import dataclass
from scipy.special import softmax

from tipbench.agents.tips import mixed_logit
from tipbench.agents.tips.choices import AS_LAST_ROUND, LOSES_TICKS, TICKS_LOST
from tipbench.agents.tips.observed_play import ObservedPlay, check_size, observe_play, usable_games
from tipbench.agents.tips.ranking import ScoredTip, best_first
from tipbench.agents.tips.rollouts import MANNER, ModelPlayers, roll_out
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import Solution, try_solve
from tipbench.envs.kitchen.tips import CountTip, count_tips

Kind = Literal["planning", "reacting", "repeating"]
Manner = Literal["last-moment", "early", "paced", "mindful", "careful", "attentive"]

UNNOTICED: dict[Kind, tuple[int, ...]] = {  # the cues that each kind of player goes without
    "planning": (AS_LAST_ROUND,),
    "reacting": (AS_LAST_ROUND, TICKS_LOST, LOSES_TICKS),
    "repeating": (),
}
# Anyone consistent seems to repeat their last game, but only a creature of habit goes on doing so once a tip upsets it.
MOST_REPEATING = 0.35
# Each manner's MANNER record, and its assumed frequency among planning players and among the others.
MANNERS: dict[Manner, tuple[tuple[float, float, float, float], float, float]] = {
    "last-moment": ((0, 0, 0, 0), 1, 1),
    "early": ((12, 0, 0, 0), 1, 2),
    "paced": ((0, 4, 0, 0), 1, 1),
    "mindful": ((0, 0, 1.5, 0), 2, 2),
    "careful": ((0, 0, 5, 0), 3, 2),
    "attentive": ((0, 0, 0, 1.5), 1, 0.1),
}
WORLDS = 8  # resamples of the players, each with its own fit
STAGES = ((80, None), (480, 14), (2400, 4))  # this many games in all, for this many of the leading tips
MOST_ROWS = 2**26  # moves weighed in the first stage; a larger kitchen gets fewer games
MOST_NODES = 2**20  # in a larger kitchen, planning for each tip would take too long
ADOPTION_CERTAINTY = 5  # the sum of its beta distribution's parameters
MODEL_ERROR = 0.3  # the standard deviation of a gain, as a share of it, that comes of every model being wrong
WORTH_SHOWING = 0.05  # ticks that a follower should gain


class SimulatedPeople(NamedTuple):
    """The simulated people, one row a game. Any first few are a balanced sample."""

    players: ModelPlayers
    model: np.ndarray  # numbers the pair of a kind and a manner
    world: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Tailored:
    adoption: Annotated[float, Field(gt=0, le=1)] = 0.7  # the share expected to follow a tip
    # The rest each switch off one idea, for the ablation.
    kinds: Annotated[tuple[Kind, ...], Field(min_length=1)] = tuple(UNNOTICED)
    manners: Annotated[tuple[Manner, ...], Field(min_length=1)] = tuple(MANNERS)
    individual: bool = True  # each player has their own weights
    held_out: bool = True  # kinds are weighed on held-out games, not equally
    uncertain: bool = True  # gains are averaged over resamples of the players
    look_ahead: bool = True  # use the solver, where the kitchen is small enough
    matching: Annotated[float, Field(ge=0, le=1)] = 0.1  # the say of the real games that happen to match a tip

    def rank(self, scenario: Scenario, games: Games, rng: np.random.Generator) -> list[ScoredTip]:
        """Each tip's expected gain in ticks a player, followers or not. None at all, if no tip is likely to help."""
        check_size(scenario)
        games, solution = usable_games(games), try_solve(scenario) if self.look_ahead else None
        if solution and solution.graph.root > MOST_NODES:
            solution = None
        play = observe_play(games, solution, rng)
        fits, shares = self._fit_kinds(play)
        simulated = self._cast(play, fits, shares, rng)
        tips = candidate_tips(play.last_games)
        gains, savings = self._race(play, solution, simulated, tips)
        if gains.max() < WORTH_SHOWING:
            return []
        note = self._note(play, shares, solution)
        return best_first(
            ScoredTip(tip, self.adoption * gain, self._interval(gain, saved, simulated, rng), note)
            for tip, gain, saved in zip(tips, gains, savings, strict=True)
        )

    def _fit_kinds(self, play: ObservedPlay) -> tuple[list[mixed_logit.LogitFit], np.ndarray]:
        """A kind's share goes by its likelihood for one typical held-out game: the last of every other player."""
        players, fits, scores = len(play.last_games), [], np.zeros(len(self.kinds))
        held_out = play.in_last_game & (play.choices.player % 2 == 1)
        for index, kind in enumerate(self.kinds):
            choices, alike = play.without(UNNOTICED[kind]), not self.individual
            trial = mixed_logit.fit(choices, ~held_out, players, alike=alike)
            scores[index] = mixed_logit.log_likelihoods(choices, trial.weights)[held_out].sum() / max(1, players // 2)
            fits.append(mixed_logit.fit(choices, np.ones_like(held_out), players, alike=alike, start=trial))
        scores *= self.held_out
        repeating, shares = np.array(self.kinds) == "repeating", softmax(scores)
        if shares[repeating].sum() > MOST_REPEATING and not repeating.all():
            shares[repeating], shares[~repeating] = MOST_REPEATING, (1 - MOST_REPEATING) * softmax(scores[~repeating])
        return fits, shares

    def _cast(
        self, play: ObservedPlay, fits: list[mixed_logit.LogitFit], shares: np.ndarray, rng: np.random.Generator
    ) -> SimulatedPeople:
        games, players = STAGES[-1][0], len(play.last_games)
        mix = np.array(
            [[MANNERS[name][1 if kind == "planning" else 2] for name in self.manners] for kind in self.kinds]
        )
        chances = shares[:, None] * mix / mix.sum(axis=1, keepdims=True)
        evenly = (rng.random() + np.arange(games) * (5**0.5 - 1) / 2) % 1
        model = np.searchsorted(chances.cumsum()[:-1], evenly)
        (kind, manner), world = np.divmod(model, len(self.manners)), np.arange(games) % WORLDS
        cohorts = np.array([rng.choice(players, players, replace=self.uncertain) for _ in range(WORLDS)])
        player = cohorts[world, np.arange(games) // WORLDS % players]
        refits = np.array([[fit.resampled(cohort) for cohort in cohorts] for fit in fits], np.float32)
        manners = np.array([MANNERS[name][0] for name in self.manners], MANNER)[manner]
        luck = rng.integers(2**62, size=games)
        return SimulatedPeople(
            ModelPlayers(refits[kind, world, player], play.previous[player], manners, luck), model, world
        )

    def _race(
        self, play: ObservedPlay, solution: Solution | None, simulated: SimulatedPeople, tips: list[CountTip]
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """A follower's gain from each tip, and the ticks that it saved in each game. The winner plays every game."""
        real, rows_a_game = play.last_games, len(play.choices.taken) / len(play.last_games) + 1
        effort = min(1, MOST_ROWS / (rows_a_game * len(tips) * STAGES[0][0]))
        stages = [(max(WORLDS, int(effort * games)), kept) for games, kept in STAGES]

        def ticks(tip: CountTip | None, games: slice) -> np.ndarray:
            return roll_out(real.scenario, solution, ModelPlayers(*(array[games] for array in simulated.players)), tip)

        def play_on(index: int, games: int) -> None:
            tip, more = tips[index], slice(len(savings[index]), games)
            savings[index] = np.append(savings[index], unaided[more] - ticks(tip, more))
            gain = (1 - self.matching) * savings[index].mean() + self.matching * _gain_of_matching(real, tip)
            # The models make slips that the real players may not, and no follower beats the optimum.
            fastest = min(solution.optimal_ticks(tip), real.scenario.time_limit) if solution else 0
            gains[index] = min(gain, real.ticks.mean() - fastest)

        most_games = stages[-1][0]
        unaided, savings, gains = ticks(None, slice(most_games)), [np.zeros(0)] * len(tips), np.zeros(len(tips))
        for games, kept in stages:
            for index in np.argsort(-gains, kind="stable")[:kept]:
                play_on(index, games)
        while len(savings[leader := int(gains.argmax())]) < most_games:
            play_on(leader, most_games)
        return gains, savings

    def _interval(
        self, gain: float, saved: np.ndarray, simulated: SimulatedPeople, rng: np.random.Generator
    ) -> tuple[float, float]:
        """Any one model or world might be the true one, so their spread counts in full, as does that of adoption."""
        spread = math.hypot(
            _spread_between(simulated.model, saved), _spread_between(simulated.world, saved), MODEL_ERROR * gain
        )
        follow, ignore = ADOPTION_CERTAINTY * self.adoption, ADOPTION_CERTAINTY * (1 - self.adoption)
        adoption = rng.beta(follow, ignore, 2000) if ignore else np.ones(2000)
        low, high = np.quantile(adoption * rng.normal(gain, spread, len(adoption)), [0.025, 0.975])
        return float(low), float(high)

    def _note(self, play: ObservedPlay, shares: np.ndarray, solution: Solution | None) -> str:
        kinds = ", ".join(f"{share:.0%} {kind}" for kind, share in zip(self.kinds, shares, strict=True))
        note = (
            f"Scores are ticks saved a player, predicted from {len(play.last_games):,} players' games ({kinds}) "
            f"and assuming that about {self.adoption:.0%} follow the tip."
        )
        if self.look_ahead and solution is None:
            note += " The kitchen is too large to plan in, so they were played out without looking ahead."
        if pd.notna(play.last_games.tip).any():
            note += " Every game had a tip on show, whose effect was taken for their usual play."
        return note


def candidate_tips(games: Games) -> list[CountTip]:
    """Every count tip. With over ten orders, only never, always, and a few counts around those that were seen."""
    scenario, tips = games.scenario, count_tips(games.scenario)
    if scenario.orders <= 10:
        return tips
    around = games.counts.mean(axis=0)[..., None] + np.array([-3, -2, -1, 0, 1, 2, 3]) * scenario.orders / 16
    counts = np.rint(around).astype(int)
    return [tip for tip in tips if tip.times in (0, scenario.orders, *counts[tip.pair(scenario)])]


def _gain_of_matching(games: Games, tip: CountTip) -> float:
    """How much faster than the mean the games that match the tip were, shrunk towards 0 where they are few."""
    matches = games.matches(tip)
    return float((games.ticks.mean() - games.ticks[matches]).sum() / (matches.sum() + 5))


def _spread_between(groups: np.ndarray, saved: np.ndarray) -> float:
    """The standard deviation of the groups' means, by their size."""
    groups = groups[: len(saved)]
    return float((np.bincount(groups, saved)[groups] / np.bincount(groups)[groups]).std())
