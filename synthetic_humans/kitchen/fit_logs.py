"""Fitting the `calibrated` model to a user's own games, by the method of simulated moments."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tipbench.core.errors import InputError
from tipbench.core.seeding import derive_seed, rng_for
from tipbench.envs.kitchen.cohorts import Population, Round
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.results import Results
from tipbench.envs.kitchen.solver import try_solve
from tipbench.synthetic_humans.kitchen.calibrated import CalibratedPopulation
from tipbench.synthetic_humans.kitchen.fitting import PROBE, fit_parameters
from tipbench.synthetic_humans.kitchen.parameters import Parameters

History = tuple[Round, ...]  # every kitchen and tip that a player has met, up to the round in question
MAX_HISTORIES = 200
EXCESS_STEPS = (0, 0.1, 0.25)  # a game is counted as within each of these shares above the optimum


class Observed(NamedTuple):
    """The real games after one history."""

    players: np.ndarray  # as numbers
    values: np.ndarray  # (games, statistics)
    is_share: np.ndarray  # (statistics,); the first statistic is the ticks


class LogStatistics:
    """Games are pooled by history, so arms share their common rounds and dropouts count until they leave."""

    def __init__(self, batches: Sequence[Games]) -> None:
        played = [games.played_out() for games in batches]
        self.player_ids = pd.Index(np.unique(np.concatenate([games.player for games in played])))
        rows = _rows_by_history(played)
        if not rows:
            raise InputError("The logs hold no round 1 that was played to its end, so there is nothing to fit.")
        if len(rows) > MAX_HISTORIES:
            raise InputError(
                f"The logs hold {len(rows):,} different rounds of arms, over the limit of {MAX_HISTORIES}."
            )
        self.designs = [history for history in rows if not any(other[:-1] == history for other in rows)]
        self.shown = {history[-1] for history in rows if history[-1].tip}
        self.observed = {history: self._observe(history, played, places) for history, places in rows.items()}
        self.games = sum(len(seen.players) for seen in self.observed.values())
        self.is_share = np.concatenate([seen.is_share for seen in self.observed.values()])
        self.is_ticks = np.concatenate([np.arange(len(seen.is_share)) == 0 for seen in self.observed.values()])

    def means(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each statistic's mean and number of games, when each player counts `weights` times."""
        means, sizes = [], []
        for players, values, _ in self.observed.values():
            size = weights[players].sum()
            means.append(weights[players] @ values / max(size, 1))
            sizes.append(np.full(values.shape[1], size))
        return np.concatenate(means), np.concatenate(sizes)

    def spreads(self) -> np.ndarray:
        """Each statistic's standard deviation between games, kept away from 0 where it was seen to vary little."""
        return np.concatenate(
            [np.sqrt(values.var(axis=0) + 2 / len(values)) for _, values, _ in self.observed.values()]
        )

    def simulate(self, population: Population, players: int, seed: int) -> np.ndarray:
        """The same means, for simulated people."""
        means = {}
        for design in self.designs:
            results = population.play(design, players, seed).results
            for length in range(1, len(design) + 1):
                if (history := design[:length]) not in means:
                    columns = self._describe(history, results[length - 1], results[length - 2])
                    means[history] = np.concatenate([np.atleast_1d(column.mean(axis=0)) for column in columns])
        return np.concatenate([means[history] for history in self.observed])

    def _observe(self, history: History, batches: Sequence[Games], places: dict[int, list[int]]) -> Observed:
        players, values = [], []
        for batch, rows in places.items():
            now, before = batches[batch].take(rows), batches[batch].take(np.array(rows) - 1)
            columns = self._describe(history, now, before)
            players.append(self.player_ids.get_indexer(now.player))
            values.append(np.column_stack(columns).astype(float))
        is_share = np.concatenate([np.full(column[0].size, column.dtype == bool) for column in columns])
        return Observed(np.concatenate(players), np.concatenate(values), is_share)

    def _describe(self, history: History, now: Results, before: Results) -> list[np.ndarray]:
        """How well each game went, who did what, which tips it matched, and how like the player's last game it was."""
        scenario, tip = history[-1]
        tips = sorted((shown for kitchen, shown in self.shown if shown and kitchen == scenario), key=str)
        counts = now.counts.reshape(len(now), -1)
        columns = [now.ticks, now.left_idle, counts, counts == 0, *(now.matches(shown) for shown in tips)]
        if solution := try_solve(scenario):
            columns += [now.ticks <= solution.optimal_ticks() * (1 + excess) for excess in EXCESS_STEPS]
        if len(history) > 1 and history[-2].scenario == scenario:
            columns += [np.abs(now.ticks - before.ticks), np.abs(now.counts - before.counts).sum(axis=(1, 2))]
            columns += [now.matches(tip) != before.matches(tip)] if tip else []
        return columns


def _rows_by_history(batches: Sequence[Games]) -> dict[History, dict[int, list[int]]]:
    """For each history, its games' rows in each batch. A game after a missing round has no history."""
    games = sorted(
        (number, player, batch, row)
        for batch, played in enumerate(batches)
        for row, (number, player) in enumerate(zip(played.round.tolist(), played.player, strict=True))
    )
    so_far: dict[str, History] = defaultdict(tuple)
    rows: dict[History, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, player, batch, row in games:
        if len(so_far[player]) == number - 1:
            so_far[player] += (Round(batches[batch].scenario, batches[batch].tip[row]),)
            rows[so_far[player]][batch].append(row)
    return dict(rows)


FEWEST_PLAYERS = 20
HELD_OUT_SHARE = 0.25
SIMULATED_GAMES = 36_000  # in each evaluation, over all arms
EVALUATIONS, REFIT_EVALUATIONS = 6, 4
ALTERNATIVES = 8
STEPS = np.array([schema["step"] for schema in Parameters.model_json_schema()["properties"].values()])


@dataclass(frozen=True)
class LogFit:
    population: CalibratedPopulation  # fitted to every player
    players: int
    held_out_players: int
    held_out: pd.DataFrame  # how well the held-out players were predicted, by a fit to the rest and by two yardsticks
    notes: list[str]


def fit_logs(batches: Sequence[Games], start: CalibratedPopulation, seed: int = 0) -> LogFit:
    """What the logs leave open stays as in `start`."""
    statistics = LogStatistics(batches)
    players = len(statistics.player_ids)
    if players < FEWEST_PLAYERS:
        raise InputError(f"A fit needs at least {FEWEST_PLAYERS} players with a whole game. The logs have {players}.")
    matcher = _Matcher(statistics, start, seed)
    held_out = rng_for("held out", seed).permutation(players) < HELD_OUT_SHARE * players
    on_the_rest = matcher.fit(~held_out, start.parameters, EVALUATIONS)
    best = matcher.fit(np.ones(players), on_the_rest, REFIT_EVALUATIONS)

    checking = 5 * matcher.players, derive_seed("check", seed)
    predictions = {
        "fitted to the other players": statistics.simulate(CalibratedPopulation(on_the_rest), *checking),
        "before fitting": statistics.simulate(start, *checking),
        "the other players' own means": statistics.means(~held_out)[0],
    }
    errors = pd.DataFrame(
        [{"model": name, **_errors(statistics, held_out, means)} for name, means in predictions.items()]
    )
    population = replace(start, parameters=best, alternatives=matcher.bootstrap(best))
    return LogFit(population, players, int(held_out.sum()), errors, _notes(statistics, batches, errors))


class _Matcher:
    def __init__(self, statistics: LogStatistics, start: CalibratedPopulation, seed: int) -> None:
        self.statistics, self.start, self.seed, self.spreads = statistics, start, seed, statistics.spreads()
        self.players = int(np.clip(SIMULATED_GAMES / sum(map(len, statistics.designs)), 300, 4000))
        self.tried: dict[Parameters, np.ndarray] = {}

    def simulate(self, parameters: Parameters) -> np.ndarray:
        if parameters not in self.tried:
            people = CalibratedPopulation(parameters)
            self.tried[parameters] = self.statistics.simulate(people, self.players, derive_seed("fit", self.seed))
        return self.tried[parameters]

    def fit(self, weights: np.ndarray, start: Parameters, evaluations: int) -> Parameters:
        target, errors = self._target(weights)
        return fit_parameters(
            lambda parameters: (self.simulate(parameters) - target) / errors,
            start,
            prior=self.start.parameters,
            evaluations=evaluations,
        )

    def bootstrap(self, best: Parameters) -> tuple[Parameters, ...]:
        """Refits to resampled players. A plane through the points tried around `best` stands in for the simulator."""
        near = [tried for tried in self.tried if np.linalg.norm(_offset(tried, best)[1:]) < 1.05 * PROBE]
        plane = np.linalg.lstsq([_offset(tried, best) for tried in near], [self.tried[tried] for tried in near])[0]
        players, priors = len(self.statistics.player_ids), self.start.alternatives or (self.start.parameters,)

        def refit(index: int) -> Parameters:
            resampled = rng_for("bootstrap", self.seed, index).integers(players, size=players)
            target, errors = self._target(np.bincount(resampled, minlength=players))
            prior = priors[index % len(priors)]
            return fit_parameters(lambda tried: (_offset(tried, best) @ plane - target) / errors, best, prior=prior)

        return tuple(map(refit, range(ALTERNATIVES)))

    def _target(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The observed means, and the standard errors of their differences from simulated ones."""
        means, sizes = self.statistics.means(weights)
        with np.errstate(divide="ignore"):
            return means, self.spreads * np.sqrt(1 / sizes + 1 / self.players)


def _offset(parameters: Parameters, origin: Parameters) -> np.ndarray:
    """1, then the distance in steps along each parameter."""
    return np.append(1, np.subtract([*vars(parameters).values()], [*vars(origin).values()]) / STEPS)


def _errors(statistics: LogStatistics, held_out: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """`misfit` is the mean squared error in standard errors: about 1 where only sampling is to blame."""
    means, sizes = statistics.means(held_out)
    errors, ticks, shares = predicted - means, statistics.is_ticks, statistics.is_share
    spreads = statistics.spreads()
    return {
        "ticks_rmse": float(np.sqrt(np.average(errors[ticks] ** 2, weights=sizes[ticks]))),
        "share_mae": float(np.average(np.abs(errors[shares]), weights=sizes[shares])),
        "misfit": float(np.mean((errors**2 * sizes / spreads**2)[sizes > 0])),
    }


def _notes(statistics: LogStatistics, batches: Sequence[Games], errors: pd.DataFrame) -> list[str]:
    notes = []
    if unused := sum(map(len, batches)) - statistics.games:
        notes.append(f"{unused:,} games weren't used: they were left unfinished, or follow a round that is missing.")
    if not statistics.shown:
        notes.append("Nobody in these logs saw a tip, so the response to tips is assumed, not fitted.")
    fitted, before, own_means = errors["misfit"]
    if fitted > 1.25 * own_means:
        notes.append("The fit misses by more than sampling explains. These people play in ways that the model can't.")
    elif before <= fitted:
        notes.append("Fitting didn't predict the held-out players any better, so the default people may do as well.")
    return notes
