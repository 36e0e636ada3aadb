"""contextualbandits' own policies, through one adapter.

All use the library's ridge regression, since its classifiers assume rewards of 0 or 1. The intercept is a column of
ones that we add: the library leaves its own out of an untried arm's upper bound.
"""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from tipbench.agents.selectors.parts import centred, flag, number, whole_number
from tipbench.core.errors import InputError, require
from tipbench.core.seeding import derive_seed

online = require("contextualbandits.online", "bandits")
linreg = require("contextualbandits.linreg", "bandits")


class Adapter:
    """Copies of a contextualbandits `policy`: one for the cohort, or one for each player.

    The library's Thompson policies score an untried arm as exactly 0, with no draw, and so may never play it. With
    `try_each_arm`, the arms that have no reward yet are played first, in a random order.
    """

    def __init__(
        self, policy: Any, seed: int, context_scale: float, centre: bool, per_player: bool, try_each_arm: bool = False
    ) -> None:
        self.template, self.seed, self.try_each_arm = policy, seed, try_each_arm
        self.context_scale = number("context_scale", context_scale)
        self.per_player = flag("per_player", per_player)
        self.centre = flag("centre", centre)
        self.reward_totals = np.zeros(2)
        self.policies: dict[int, Any] = {}
        self.untried: dict[int, np.ndarray] = {}

    def select(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        arms = np.empty(len(players), dtype=np.int64)
        for owner, rows, features in self._groups(players, contexts):
            policy = self.policies[owner]
            arms[rows] = policy.predict(features)
            if self.try_each_arm and len(self.untried[owner]):
                first = policy.random_state.permutation(self.untried[owner])[: len(rows)]
                arms[policy.random_state.permutation(rows)[: len(first)]] = first
        return arms

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        if self.centre:
            rewards = centred(rewards, self.reward_totals)
        for owner, rows, features in self._groups(players, contexts):
            self.policies[owner].partial_fit(features, arms[rows], rewards[rows])
            self.untried[owner] = np.setdiff1d(self.untried[owner], arms[rows])

    def _groups(self, players: np.ndarray, contexts: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        features = np.column_stack([contexts * self.context_scale, np.ones(len(players))])
        owners = players * self.per_player
        for owner in np.unique(owners).tolist():
            if owner not in self.policies:
                self.policies[owner] = copy.deepcopy(self.template)
                self.policies[owner].random_state = np.random.default_rng(derive_seed(self.seed, owner))
                self.untried[owner] = np.arange(self.template.nchoices)
            rows = np.flatnonzero(owners == owner)
            yield owner, rows, features[rows]


def LinUCB(
    configurations: np.ndarray,
    n_players: int,
    n_features: int,
    seed: int,
    alpha: float = 0.02,
    ridge: float = 0.46,
    ucb_from_empty: bool = True,
    context_scale: float = 0.16,
    centre: bool = True,
    per_player: bool = False,
) -> Adapter:
    policy = online.LinUCB(
        _count_arms(configurations),
        alpha=number("alpha", alpha, 1e-9),
        lambda_=number("ridge", ridge, 1e-6),
        ucb_from_empty=flag("ucb_from_empty", ucb_from_empty),
        fit_intercept=False,
        use_float=False,
    )
    return Adapter(policy, seed, context_scale, centre, per_player)


def LinTS(
    configurations: np.ndarray,
    n_players: int,
    n_features: int,
    seed: int,
    spread: float = 0.087,
    ridge: float = 2.4,
    context_scale: float = 0.49,
    centre: bool = True,
    per_player: bool = False,
) -> Adapter:
    # Drawing a prediction has the same distribution as drawing the weights, and needs no eigendecomposition.
    # In this mode the library takes `v_sq` as a standard deviation.
    policy = online.LinTS(
        _count_arms(configurations),
        v_sq=number("spread", spread, 1e-9),
        lambda_=number("ridge", ridge, 1e-6),
        sample_from="ci",
        method="sm",
        fit_intercept=False,
    )
    return Adapter(policy, seed, context_scale, centre, per_player, try_each_arm=True)


def EpsilonGreedy(
    configurations: np.ndarray,
    n_players: int,
    n_features: int,
    seed: int,
    epsilon: float = 0.12,
    half_life: float = 730.0,
    ridge: float = 2.7,
    context_scale: float = 0.4,
    centre: bool = True,
    per_player: bool = False,
) -> Adapter:
    """`epsilon` halves every `half_life` decisions."""
    policy = online.EpsilonGreedy(
        _regression(ridge),
        _count_arms(configurations),
        explore_prob=number("epsilon", epsilon, 1e-6, 0.999),
        decay=0.5 ** (1 / number("half_life", half_life, 70)),
        beta_prior=None,
        batch_train=True,
        njobs=1,
    )
    return Adapter(policy, seed, context_scale, centre, per_player)


def Bootstrapped(
    configurations: np.ndarray,
    n_players: int,
    n_features: int,
    seed: int,
    samples: int = 15,
    ridge: float = 0.4,
    context_scale: float = 0.12,
    centre: bool = True,
    per_player: bool = False,
) -> Adapter:
    policy = online.BootstrappedTS(
        _regression(ridge),
        _count_arms(configurations),
        nsamples=whole_number("samples", samples, 2, 1000),
        beta_prior=None,
        batch_train=True,
        njobs_arms=1,
    )
    return Adapter(policy, seed, context_scale, centre, per_player, try_each_arm=True)


def _regression(ridge: float) -> Any:
    # The default method, Sherman-Morrison, is wrong for weighted rows in 0.3.30, and the bootstrap weights every row.
    return linreg.LinearRegression(
        number("ridge", ridge, 1e-6), fit_intercept=False, method="chol", calc_inv=False, use_float=False
    )


def _count_arms(configurations: np.ndarray) -> int:
    if len(configurations) < 2:
        raise InputError("contextualbandits' policies need at least two configurations.")
    return len(configurations)
