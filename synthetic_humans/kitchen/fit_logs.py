"""Fitting the `calibrated` model to a user's own games, by the method of simulated moments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tipbench.core.errors import InputError
from tipbench.core.seeding import derive_seed, rng_for
from tipbench.envs.kitchen.games import Games
from tipbench.synthetic_humans.kitchen.calibrated import CalibratedPopulation
from tipbench.synthetic_humans.kitchen.fit_logs_statistics import LogStatistics
from tipbench.synthetic_humans.kitchen.fitting import PROBE, fit_parameters
from tipbench.synthetic_humans.kitchen.parameters import Parameters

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
    fitted, _, own_means = errors["misfit"]
    if fitted > 1.25 * own_means:
        notes.append("The fit misses by more than sampling explains. These people play in ways that the model can't.")
    return notes
