"""Fitting a population to a user's own Quizbowl log.

Rows with no guess on screen are fitted by likelihood. Rows with one have no closed form, so they are fitted by
simulated moments: simulated players go through the log's own design, until they buzz as its players did.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from tipbench.core.errors import InputError
from tipbench.core.seeding import rng_for
from tipbench.envs.quizbowl.bank import Bank, load_bank
from tipbench.envs.quizbowl.configurations import HAND_OVER
from tipbench.envs.quizbowl.logs import SWITCHES
from tipbench.envs.quizbowl.scoring import expected_wins
from tipbench.synthetic_humans.quizbowl.cohort import People
from tipbench.synthetic_humans.quizbowl.fit_unaided import FEWEST_END_ANSWERS, describe, fit_unaided, is_ready
from tipbench.synthetic_humans.quizbowl.parameters import Group, Unaided
from tipbench.synthetic_humans.quizbowl.populations import ratios_2019, write_population
from tipbench.synthetic_humans.quizbowl.simulated_moments import (
    draw_cuts,
    moments,
    simulate_design,
    switch_regressors,
    varied_switches,
)

FEWEST_PLAYERS, FEWEST_BUZZES = 4, 50
MOST_PLAYS, MOST_TURNS, SIMULATED_PLAYS = 100_000, 200, 30_000
UNAIDED_PARAMETERS = ("ready_at", "player_sd", "caution", "caution_sd")
ASSUMPTION = (
    "The response to explanations is fitted as if they were assigned without regard to the question or the player, "
    "as in the fixed and random conditions, and as if the study's guesser behaved like the bank's."
)


@dataclass(frozen=True)
class FittedPlayers:
    population: People  # both of its groups are the log's players
    report: dict[str, Any]

    def save(self, path: Path | str) -> None:
        write_population(self.population, path, self.report)


def fit_population(log: pd.DataFrame, bank: Bank | Path | str = "tfidf", seed: int = 0) -> FittedPlayers:
    """Fit all of the log's players. The report checks a fit to three quarters of them against the rest."""
    loaded, handed_over = load_bank(bank), log.arm == HAND_OVER
    log = log[~handed_over]  # those show how the guesser plays, and nothing of the person
    players = rng_for("held-out Quizbowl players", seed).permutation(np.sort(log.player.unique()))
    if len(players) < FEWEST_PLAYERS:
        raise InputError(f"Fitting needs at least {FEWEST_PLAYERS} players, and the log has {len(players)}.")
    early = log[log.groupby("player").turn.rank() <= MOST_TURNS].sort_values(["player", "turn"])
    within_limit = early.groupby("player").size()[players].cumsum().to_numpy() <= MOST_PLAYS
    players = players[within_limit]
    used = early[early.player.isin(players)]
    held_out = used.player.isin(players[::4])
    checked, _ = _fit(used[~held_out], loaded, seed)
    group, fitted = _fit(used, loaded, seed)
    real = used[held_out]
    report = {
        "players": len(players),
        "plays": len(used),
        "plays_left_out": len(log) - len(used),
        "plays_handed_over": int(handed_over.sum()),
        "held_out_players": len(players[::4]),
        "bank": loaded.content_hash,
        "fitted": fitted,
        "assumption": ASSUMPTION,
        "held_out": {
            "real": _figures(real, lambda rows: rows),
            "simulated": _figures(real, lambda rows: _SameDesign(rows, loaded, seed).play(checked)),
            "default": _figures(real, lambda rows: _SameDesign(rows, loaded, seed).play(ratios_2019().crowd)),
        },
    }
    return FittedPlayers(People(crowd=group, experts=group), report)


class _SameDesign:
    """Simulated players who are shown what the players of `rows` were, and cut short as often."""

    def __init__(self, rows: pd.DataFrame, bank: Bank, seed: int) -> None:
        rng, player = rng_for("imitated design", seed), pd.factorize(rows.player)[0]
        turn = rows.groupby(player).cumcount().to_numpy()
        arms = np.full((player.max() + 1, turn.max() + 1), -1)
        arms[player, turn] = rows.arm
        copies = -(-SIMULATED_PLAYS * len(arms) // len(rows))
        self.arms = arms[np.resize(rng.permutation(len(arms)), min(copies, 4000))]
        self.cut_at = draw_cuts(rows, self.arms.shape, rng)
        self.bank, self.seed = bank, seed

    def play(self, group: Group) -> pd.DataFrame:
        rng = rng_for("imitated players", self.seed)
        plays = simulate_design(group, self.bank, self.arms.clip(0), rng, cut_at=self.cut_at)
        return plays[self.arms.ravel() >= 0]


def _fit(log: pd.DataFrame, bank: Bank, seed: int) -> tuple[Group, list[str]]:
    """The fitted players, and the names of the parameters that the log could inform."""
    unaided, aided = log[~log.guess_shown], log[log.guess_shown]
    has_unaided, has_aided = (is_ready(rows).sum() >= FEWEST_BUZZES for rows in (unaided, aided))
    if not (has_unaided or has_aided):
        raise InputError(
            f"Fitting needs at least {FEWEST_BUZZES} buzzes before the end of a question, from the three quarters of "
            f"the players that aren't held out. They have {max(is_ready(unaided).sum(), is_ready(aided).sum())}."
        )
    starts, fitted = [group for _, group in ratios_2019()], []
    if has_unaided:
        shows_growth = (unaided.buzzed & ~is_ready(unaided)).sum() >= FEWEST_END_ANSWERS
        starts = [starts[0].changed(unaided=fit_unaided(unaided, None if shows_growth else starts[0].unaided.growth))]
        fitted = [name for name in Unaided.model_fields if shows_growth or name != "growth"]
    if not has_aided:
        return starts[0], fitted
    varied = varied_switches(aided)
    free = [*(() if has_unaided else UNAIDED_PARAMETERS), "trust", *(["effort"] if varied else [])]
    free += [f"insight.{name}" for name in varied]
    design, (target, error) = _SameDesign(aided, bank, seed), moments(aided, varied)

    def misfit(group: Group) -> np.ndarray:
        return (moments(design.play(group), varied)[0] - target) / error

    start = min(starts, key=lambda group: np.square(misfit(group)).sum())

    def residuals(shifted: np.ndarray) -> np.ndarray:
        steps = shifted - 10  # so that scipy's relative difference step is wide and even, as simulated moments need
        return np.concatenate([misfit(_moved(start, dict(zip(free, steps, strict=True)))), steps])  # a unit prior

    best = least_squares(
        residuals, np.full(len(free), 10.0), bounds=(7.5, 12.5), diff_step=0.012, max_nfev=7, ftol=0.01
    )
    return _moved(start, dict(zip(free, best.x - 10, strict=True))), fitted + free


def _moved(group: Group, steps: dict[str, float]) -> Group:
    """`group` with these parameters moved: log-odds by adding, and sizes by a factor of e for each unit."""
    unaided, response, step = group.unaided, group.response, defaultdict(float, steps)
    sizes = {name: getattr(unaided, name) * np.exp(step[name]) for name in UNAIDED_PARAMETERS if name != "caution"}
    return Group(
        unaided=unaided.changed(caution=unaided.caution + step["caution"], **sizes),
        response=response.changed(
            trust=response.trust + 2 * step["trust"],
            effort=response.effort.times(np.exp(step["effort"])),
            insight=response.insight.times(np.exp([step[f"insight.{name}"] for name in SWITCHES]).clip(max=10)),
        ),
    )


def _figures(log: pd.DataFrame, play: Callable[[pd.DataFrame], pd.DataFrame]) -> dict[str, float]:
    figures: dict[str, float] = {}
    for guess_shown, rows in log.groupby("guess_shown"):
        if len(rows) < min(FEWEST_BUZZES, len(log) / 2):
            continue  # as when a selector seldom withholds the guess
        plays, varied = play(rows), varied_switches(rows)
        wins = expected_wins(plays.correct, plays.position)
        mean, *effects = np.linalg.lstsq(switch_regressors(plays, varied), wins)[0].tolist()
        found = {"mean EW": mean, **describe(plays)}
        found |= {f"EW effect of {name}": effect for name, effect in zip(varied, effects, strict=True)}
        figures |= {name if guess_shown else f"unaided: {name}": value for name, value in found.items()}
    return figures
