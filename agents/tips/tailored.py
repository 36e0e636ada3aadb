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
from tipbench.envs.kitchen.tips import CountTip, GeneralTip, Tip, count_tips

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
STAGES = (24, 80, 240, 800, 2400)  # a tip's games in all, for as long as it might be the best
CONTENDING = 2.5  # standard errors behind the leader
LEAST_FOR_LEADER = 800  # games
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
    general: bool = True  # leave-idle and keep-busy are ranked too
    look_ahead: bool = True  # use the solver, where the kitchen is small enough
    matching: Annotated[float, Field(ge=0, le=1)] = 0.1  # the say of the real games that happen to match a tip

    def rank(self, scenario: Scenario, games: Games, rng: np.random.Generator) -> list[ScoredTip]:
        """Each tip's expected gain in ticks a player, followers or not. None at all, if no tip is likely to help."""
        check_size(scenario)
        games, solution = usable_games(games), solution_if_small(scenario) if self.look_ahead else None
        play = observe_play(games, solution, rng)
        fits, shares = self._fit_kinds(play)
        simulated = self._simulate(play, fits, shares, rng)
        tips: list[Tip] = [*candidate_tips(play.last_games), *(GeneralTip if self.general else ())]
        gains, savings = self._race(play, solution, simulated, tips)
        if gains.max() < WORTH_SHOWING:
            return []
        note = self._note(play, shares, solution)
        intervals = self._intervals(gains, savings, simulated, rng)
        return best_first(
            ScoredTip(tip, self.adoption * gain, (low, high), note)
            for tip, gain, (low, high) in zip(tips, gains, intervals.tolist(), strict=True)
        )

    def _fit_kinds(self, play: ObservedPlay) -> tuple[list[mixed_logit.LogitFit], np.ndarray]:
        """A kind's share goes by its likelihood for one typical held-out game: the last of every other player."""
        players, scores, trial = len(play.last_games), np.zeros(len(self.kinds)), None
        held_out, fits = play.in_last_game & (play.choices.player % 2 == 1), {}
        # Each kind starts from the one before, which notices fewer cues.
        for index, kind in sorted(enumerate(self.kinds), key=lambda pair: -len(UNNOTICED[pair[1]])):
            choices, alike = play.without(UNNOTICED[kind]), not self.individual
            trial = mixed_logit.fit(choices, ~held_out, players, alike=alike, start=trial)
            scores[index] = mixed_logit.log_likelihoods(choices, trial.weights)[held_out].sum() / max(1, players // 2)
            fits[index] = mixed_logit.fit(choices, np.ones_like(held_out), players, alike=alike, start=trial)
        scores *= self.held_out
        repeating, shares = np.array(self.kinds) == "repeating", softmax(scores)
        if shares[repeating].sum() > MOST_REPEATING and not repeating.all():
            shares[repeating], shares[~repeating] = MOST_REPEATING, (1 - MOST_REPEATING) * softmax(scores[~repeating])
        return [fits[index] for index in sorted(fits)], shares

    def _simulate(
        self, play: ObservedPlay, fits: list[mixed_logit.LogitFit], shares: np.ndarray, rng: np.random.Generator
    ) -> SimulatedPeople:
        games, players = STAGES[-1], len(play.last_games)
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
        self, play: ObservedPlay, solution: Solution | None, simulated: SimulatedPeople, tips: list[Tip]
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """A follower's gain from each tip, and the ticks that it saved in each game."""
        real, rows_a_game = play.last_games, len(play.choices.taken) / len(play.last_games) + 1
        effort = min(1, MOST_ROWS / (rows_a_game * len(tips) * STAGES[1]))
        ticks = {tip: np.zeros(0) for tip in (None, *tips)}

        def savings(tip: Tip, games: int) -> np.ndarray:
            for shown in (None, tip):
                if (played := len(ticks[shown])) < games:
                    players = ModelPlayers(*(array[played:games] for array in simulated.players))
                    ticks[shown] = np.append(ticks[shown], roll_out(real.scenario, solution, players, shown))
            return ticks[None][: len(ticks[tip])] - ticks[tip]

        # The models make slips that the real players may not, and no follower beats the optimum.
        fastest = [min(solution.optimal_ticks(tip), real.scenario.time_limit) if solution else 0 for tip in tips]
        most, matched = real.ticks.mean() - np.array(fastest), np.array([_gain_of_matching(real, tip) for tip in tips])
        gains, errors, contenders = np.zeros(len(tips)), np.zeros(len(tips)), np.arange(len(tips))

        def play_on(index: int, games: int) -> None:
            saved = savings(tips[index], max(WORLDS, int(effort * games)))
            gains[index] = min((1 - self.matching) * saved.mean() + self.matching * matched[index], most[index])
            errors[index] = saved.std() / math.sqrt(len(saved))

        for games in STAGES:
            for index in contenders:
                play_on(int(index), games)
            leader = gains.argmax()
            hopes = np.minimum(gains + CONTENDING * np.hypot(errors, errors[leader]), most)
            if len(contenders := np.flatnonzero(hopes >= gains[leader])) == 1:
                break
        checked: set[int] = set()
        while (best := int(gains.argmax())) not in checked:
            play_on(best, LEAST_FOR_LEADER)
            checked.add(best)
        return gains, [savings(tip, 0) for tip in tips]

    def _intervals(
        self, gains: np.ndarray, savings: list[np.ndarray], simulated: SimulatedPeople, rng: np.random.Generator
    ) -> np.ndarray:
        """Any one model or world might be the true one, so their spread counts in full, as does that of adoption."""
        between = [
            [_spread_between(groups, saved) for saved in savings] for groups in (simulated.model, simulated.world)
        ]
        spreads = np.linalg.norm([*between, MODEL_ERROR * gains], axis=0)
        follow, ignore = ADOPTION_CERTAINTY * self.adoption, ADOPTION_CERTAINTY * (1 - self.adoption)
        adoption = rng.beta(follow, ignore, 2000) if ignore else np.ones(2000)
        draws = adoption * (gains[:, None] + spreads[:, None] * rng.standard_normal(len(adoption)))
        return np.sort(draws)[:, [len(adoption) // 40, -len(adoption) // 40]]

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


def solution_if_small(scenario: Scenario) -> Solution | None:
    """The solution, in a kitchen that is small enough to plan in for each tip."""
    solution = try_solve(scenario)
    return solution if solution and solution.graph.root <= MOST_NODES else None


def candidate_tips(games: Games) -> list[CountTip]:
    """Every count tip. With over ten orders, only never, always, and a few counts around those that were seen."""
    scenario, tips = games.scenario, count_tips(games.scenario)
    if scenario.orders <= 10:
        return tips
    around = games.counts.mean(axis=0)[..., None] + np.array([-3, -2, -1, 0, 1, 2, 3]) * scenario.orders / 16
    counts = np.rint(around).astype(int)
    return [tip for tip in tips if tip.times in (0, scenario.orders, *counts[tip.pair(scenario)])]


def _gain_of_matching(games: Games, tip: Tip) -> float:
    """How much faster than the mean the games that match the tip were, shrunk towards 0 where they are few."""
    matches = games.matches(tip)
    return float((games.ticks.mean() - games.ticks[matches]).sum() / (matches.sum() + 5))


def _spread_between(groups: np.ndarray, saved: np.ndarray) -> float:
    """The standard deviation of the groups' means, by their size."""
    groups = groups[: len(saved)]
    return float((np.bincount(groups, saved)[groups] / np.bincount(groups)[groups]).std())
