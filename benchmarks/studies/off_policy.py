"""Off-policy evaluation: what a selector would have earned, from a log with known propensities.

With w = the selector's chance of the logged arm / the logged propensity, r the reward and m a model of it:

    inverse propensity   mean(w r)
    self-normalised      sum(w r) / sum(w)
    doubly robust        mean(m(selector's choice) + w (r - m(logged arm)))
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from tipbench.agents.selectors import make_selector
from tipbench.agents.selectors.checked import CheckedSelector
from tipbench.agents.selectors.reward_model import fit_reward_model
from tipbench.core.errors import InputError
from tipbench.core.report.blocks import Block, Column, Table
from tipbench.core.result import Result
from tipbench.core.statistics import clustered_mean
from tipbench.core.tables import fold
from tipbench.core.threads import one_thread

FOLDS = 5
MIN_PLAYERS = 3
MIN_EFFECTIVE_ROWS = 10
CERTAIN = 1 - 1e-9
IMPLAUSIBLE = 1e-6  # the chance of a count, below which a stated logging policy is refused


@dataclass(frozen=True)
class Decisions:
    """A row a decision. `propensities` is the chance that the logging policy gave the arm that it showed."""

    configurations: np.ndarray
    players: np.ndarray  # numbered from 0
    turns: np.ndarray
    contexts: np.ndarray
    arms: np.ndarray
    rewards: np.ndarray
    propensities: np.ndarray

    def take(self, rows: np.ndarray) -> "Decisions":
        return Decisions(self.configurations, *(column[rows] for column in list(vars(self).values())[1:]))


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


def chances_of(selector: str, decisions: Decisions, seed: int, settings: Mapping[str, Any]) -> np.ndarray:
    """float (rows, arms): the selector's chances at each row, having learned from the earlier turns only."""
    fixed: dict[str, Any] = {"configurations": decisions.configurations, "seed": seed}
    fixed |= {"n_players": int(decisions.players.max()) + 1, "n_features": decisions.contexts.shape[1]}
    return replay(decisions, make_selector(selector, **fixed, **settings))


@one_thread
def replay(decisions: Decisions, selector: CheckedSelector) -> np.ndarray:
    """float (rows, arms): the selector's chances at each row, having learned from the earlier turns only."""
    chances = np.zeros((len(decisions.arms), selector.n_arms))
    for _, rows in sorted(pd.Series(decisions.turns).groupby(decisions.turns).indices.items()):
        players, contexts = decisions.players[rows], decisions.contexts[rows]
        if selector.supports("probabilities"):
            chances[rows] = selector.probabilities(players, contexts)
        else:
            chances[rows, selector.select(players, contexts)] = 1
        selector.update(players, contexts, decisions.arms[rows], decisions.rewards[rows])
    return chances


@one_thread
def estimate_value(
    decisions: Decisions,
    chances: np.ndarray,
    policy: str = "The policy",
    outcome: str = "reward",
    notes: Sequence[str] = (),
) -> Result:
    """The value of the policy whose `chances` are float (rows, arms). Intervals treat players as independent.

    Use it for a policy or arms of your own. For a selector and a log, `evaluate` does the rest.
    The result has three `estimates`, each with its `value`, `low` and `high`; the `logged_value`; the number of `rows`;
    and the `effective_rows`, which is how many unweighted rows would be as informative.
    """
    check_decisions(decisions)
    rewards, logged = decisions.rewards, (np.arange(len(decisions.arms)), decisions.arms)
    shape = (len(rewards), len(decisions.configurations))
    if chances.shape != shape or not np.allclose(chances.sum(axis=1), 1, atol=1e-5) or chances.min() < 0:
        raise InputError(f"The policy's chances must have shape {shape}, be at least 0, and sum to 1 in each row.")
    players = np.unique(decisions.players, return_inverse=True)[1]
    weights = chances[logged] / decisions.propensities
    effective_rows = _check_overlap(decisions.propensities, chances[logged], players)
    predicted = _predict_from_other_players(decisions, players)
    corrected = (chances * predicted).sum(axis=1) + weights * (rewards - predicted[logged])
    estimates = {
        "inverse propensity": _mean(weights * rewards, players),
        "self-normalised": _mean(rewards, players, weights),
        "doubly robust": _mean(corrected, players),
    }
    listed = {name: asdict(estimate) for name, estimate in estimates.items()}
    table = pd.DataFrame({"estimator": name, **estimate} for name, estimate in listed.items())
    blocks: list[Block] = [
        Table(table, ["estimator", Column("value", f"{outcome} (95% interval)", interval=("low", "high"))], policy),
        f"The log's own {outcome} was {rewards.mean():.3f}, over the {len(rewards):,} rows used. Weighted for this "
        f"selector, they make an effective sample of {effective_rows:,.0f} rows.",
    ]
    values = {"selector": policy, "rows": len(rewards), "estimates": listed, "effective_rows": effective_rows}
    values["logged_value"] = float(rewards.mean())
    return Result("Off-policy evaluation", blocks, values=values, objects={"estimates": estimates}, notes=notes)


def require_propensities(decisions: Decisions, arms: str) -> None:
    if missing := np.count_nonzero(np.isnan(decisions.propensities)):
        raise InputError(
            f"Every row needs a propensity, and {missing:,} have none. If each of {arms} was equally likely, pass "
            "--logging-policy uniform. That option also takes empirical, or a selector."
        )


def stated_propensities(
    log: Decisions, conditions: np.ndarray, policy: str, chances_under: Callable[[str, Decisions], np.ndarray]
) -> np.ndarray:
    """Each row's propensity under `policy`, unless some condition's rows can't have come from it."""
    from scipy.stats import binom  # slow to import

    propensities = log.propensities.copy()
    for condition, rows in pd.Series(conditions).groupby(conditions).indices.items():
        decisions = log.take(rows)
        counts = np.bincount(decisions.arms, minlength=len(decisions.configurations))
        if fold(policy) == "empirical":
            chances = np.tile(counts / len(rows), (len(rows), 1))
        else:
            chances = chances_under("random" if fold(policy) == "uniform" else policy, decisions)
        stated, expected = chances[np.arange(len(rows)), decisions.arms], chances.sum(axis=0)
        # A binomial tail for each arm's count, which holds however few the rows.
        each = binom(len(rows), (expected / len(rows)).clip(0, 1))
        if stated.min() == 0 or np.minimum(each.cdf(counts), each.sf(counts - 1)).min() < IMPLAUSIBLE:
            worst = int(np.abs(counts - expected).argmax())
            raise InputError(
                f"The condition {condition!r} wasn't logged by {policy}, which would show an arm in about "
                f"{expected[worst]:,.0f} rows where the log has it in {counts[worst]:,}. If the arms were drawn "
                "at random, with fixed but unequal chances, pass --logging-policy empirical."
            )
        logged = decisions.propensities
        if fold(policy) != "empirical" and (np.abs(logged / stated - 1) > 0.05).any():
            raise InputError(f"The log's own propensities aren't those of {policy}. Leave out --logging-policy.")
        propensities[rows] = np.where(np.isnan(logged), stated, logged)
    return propensities


def check_decisions(decisions: Decisions) -> None:
    unknown = np.count_nonzero(~((decisions.propensities > 0) & (decisions.propensities <= 1)))
    if unknown:
        raise InputError(f"Every row needs a propensity above 0 and at most 1, and {unknown:,} have none.")
    if not (np.isfinite(decisions.rewards).all() and np.isfinite(decisions.contexts).all()):
        raise InputError("Every reward and context must be a finite number.")
    if len(np.unique(decisions.players)) < MIN_PLAYERS:
        raise InputError(f"An interval needs at least {MIN_PLAYERS} players.")


def _check_overlap(propensities: np.ndarray, chances: np.ndarray, players: np.ndarray) -> float:
    """The effective number of rows, unless the log can't speak for the policy."""
    weights = chances / propensities
    advice = "Use a log of random choices."
    forced = np.count_nonzero((propensities > CERTAIN) & (chances < CERTAIN))
    if forced:
        raise InputError(f"In {forced:,} rows the log had no chance of showing what the selector might. {advice}")
    effective_rows = float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0
    if effective_rows < MIN_EFFECTIVE_ROWS:
        raise InputError(
            f"Only {effective_rows:.0f} rows, in effect, show what the selector would. It needs {MIN_EFFECTIVE_ROWS}."
        )
    # Weights average 1 when the propensities are true and the log could have shown all that the policy would.
    error = np.fmax(clustered_mean(weights, players).error, np.sqrt(weights.max() / len(weights)))
    if abs(weights.mean() - 1) > 0.02 + 4 * error:
        raise InputError(
            f"The importance weights average {weights.mean():.2f}, not 1: the propensities are wrong, "
            f"or the log could never show some of the selector's choices. {advice}"
        )
    return effective_rows


def _predict_from_other_players(decisions: Decisions, players: np.ndarray) -> np.ndarray:
    predicted = np.empty((len(players), len(decisions.configurations)))
    for part in np.unique(players % FOLDS):
        held_out = players % FOLDS == part
        rest = (column[~held_out] for column in (decisions.contexts, decisions.arms, decisions.rewards))
        predicted[held_out] = fit_reward_model(decisions.configurations, *rest).predict(decisions.contexts[held_out])
    return predicted


def _mean(values: np.ndarray, players: np.ndarray, weights: np.ndarray | None = None) -> Estimate:
    mean = clustered_mean(values, players, weights)
    return Estimate(mean.value, *mean.interval())
