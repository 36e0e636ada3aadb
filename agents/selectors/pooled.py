"""`pooled`: Thompson sampling on one hierarchical linear model, whose prior is learned as it goes.

    reward = arm's effect + switches x context + baseline(context)     weights that all players share
           + player's own switch effects, level and slope              weights of each player, which drift
           + the item's luck + noise

Weights are normal, and a player's switch effects are centred on their level times each switch's loading. Variances and
loadings start as `pooled_prior` says, and climb the marginal likelihood. The past is kept only as sums of products,
from which the posterior is exact for any prior. A saved state holds its own prior.
"""

import itertools
from collections.abc import Mapping

import numpy as np
from scipy.linalg import lapack

from tipbench.agents.selectors.parts import Sampler, flag, number
from tipbench.agents.selectors.pooled_items import AT_ONCE, count_repeats, item_share, item_variance, same_item
from tipbench.agents.selectors.pooled_prior import LOADING_SD, rarities, starting_prior
from tipbench.core.threads import one_thread

DRAWS = 64  # posterior draws; an arm's probability is the share of them in which it is best
MAX_FEATURES = 64  # a wider context is projected at random to this many
DRIFT_EVERY = 6  # plays
# One decision says little about a player or an interaction, and varied contexts explore the latter anyway.
OWN_WIDTH, INTERACTION_WIDTH = 0.5, 0.25  # of their draws, beside the arms' own
SETTLED = 150  # plays a player, after which exploration stops narrowing, since players go on changing


class Pooled(Sampler):
    """`exploration` scales the sixth play's draws. `drift` is the share of an effect's variance new at each play.

    Each of the other settings turns one idea off, for ablations.
    """

    def __init__(
        self,
        configurations: np.ndarray,
        n_players: int,
        n_features: int,
        seed: int,
        exploration: float = 0.6,
        drift: float = 0.002,
        share_switches: bool = True,
        share_players: bool = True,
        personal: bool = True,
        baseline: bool = True,
        interactions: bool = True,
        learn_prior: bool = True,
        items: bool = True,
    ) -> None:
        self.exploration, self.drift = number("exploration", exploration, 0, 100), number("drift", drift, 0, 1)
        self.learn_prior = flag("learn_prior", learn_prior)
        self.rng = np.random.default_rng(seed)
        self.width = min(n_features, MAX_FEATURES)
        wide = n_features > MAX_FEATURES
        self.projection = self.rng.standard_normal((n_features, self.width)) / n_features**0.5 if wide else None

        # An arm is described by its switches, how many are on, their pairs, that count squared, and its identity.
        on = configurations - configurations.mean(axis=0)
        count = on.sum(axis=1) / np.sqrt(on.shape[1])
        pairs = [2 * first * second for first, second in itertools.combinations(on.T, 2)]
        self.switches = np.column_stack([on, count])
        self.arm_terms = np.column_stack([self.switches, *pairs, 2 * (count**2 - np.mean(count**2)), np.eye(len(on))])
        self.n_switches, self.n_terms = self.switches.shape[1], self.arm_terms.shape[1]
        self.n_effects = self.n_terms + self.n_switches * (self.width + 2)
        self.n_shared, self.n_own = self.n_effects + self.width + 3, self.n_switches + 2

        rarity = rarities(configurations)
        self.guesses, self.members, self.factor_sds = starting_prior(
            rarity,
            len(pairs),
            len(on),
            self.width,
            off={
                *(() if flag("share_switches", share_switches) else ("switch", "pair")),
                *(() if flag("share_players", share_players) else ("switch", "pair", "arm", "by feature", "by index")),
                *(() if flag("personal", personal) else ("own switch",)),
                *(() if flag("baseline", baseline) else ("baseline", "index", "own slope")),
                *(() if flag("interactions", interactions) else ("by feature", "by index")),
            },
        )
        self.factors, self.variances = np.zeros(len(self.factor_sds)), self.guesses.copy()
        self.loadings, self.loading_sds = np.zeros(self.n_switches), LOADING_SD * (rarity - 1) * personal
        # An item moves every arm's reward, and a rare switch's in a way of its own.
        exposures = np.column_stack([np.ones(len(on)), configurations * np.sqrt(rarity[:-1] - 1)])
        self.exposures, self.item_moments, self.repeats = exposures * flag("items", items), np.zeros(3), np.zeros(())

        # Sums of products of a row's [shared terms, reward], and of each player's [own terms] with all of them.
        self.shared_sums = np.zeros((self.n_shared + 1, self.n_shared + 1))
        self.own_sums = np.zeros((n_players, self.n_own, self.n_own + self.n_shared + 1))
        self.plays, self.plays_since_drift = np.zeros((2, n_players))
        self.rows, self.rows_fitted, self.players_seen, self.reward_origin = (np.zeros(()) for _ in range(4))
        self.context_moments, self.index_moments = np.zeros((2, n_features)), np.zeros((2, 1))
        self.mean, self.noise = np.zeros(self.n_shared), np.ones(())
        self.shared_draws = np.sqrt(self.guesses[: self.n_shared, None]) * self._normals(self.n_shared)
        self.own_draws, self.draw_widths = self._normals(self.n_own), self._widths(INTERACTION_WIDTH)

    def set_state(self, state: Mapping[str, np.ndarray]) -> None:
        if "loadings" not in state and "members" in state:
            # 0.1.0 had no loadings or items, and didn't save its widths. Idle factors stand for those that it lacked.
            idle, zeros = self.n_switches, np.zeros(self.n_switches)
            state = {"draw_widths": self._widths(0.5), "loadings": zeros, "loading_sds": zeros, **state}
            state |= {"exposures": 0 * self.exposures, "item_moments": np.zeros(3), "repeats": np.zeros(())}
            for name, filler in (("members", 0), ("factors", 0), ("factor_sds", 1)):
                state[name] = np.insert(state[name], [state[name].shape[-1]] * idle, filler, axis=-1)
        super().set_state(state)

    def _widths(self, of_interactions: float) -> np.ndarray:
        return np.where(np.arange(self.n_shared) < self.n_terms, 1.0, of_interactions)

    @one_thread
    def probabilities(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        own_mean, own_covariance, coupling = self._own_posterior(players)
        features = self._features(players, contexts, learn=False)
        shifts = self.shared_draws * self.draw_widths[:, None]
        own_shifts = OWN_WIDTH * np.linalg.cholesky(own_covariance) @ self.own_draws - coupling @ shifts
        expected = self._arm_values(self.mean[:, None], own_mean[:, :, None], features)
        deviations = self._arm_values(shifts, own_shifts, features)
        # Runs are short, so the draws narrow faster than the posterior does.
        plays = min(1 + float(self.rows) / max(float(self.players_seen), 1), SETTLED)
        best = (expected + self.exploration * (plays / 6) ** -0.35 * deviations).argmax(axis=1)
        return (best[:, :, None] == np.arange(len(self.switches))).mean(axis=1)

    def _arm_values(self, shared: np.ndarray, own: np.ndarray, features: np.ndarray) -> np.ndarray:
        """(n, arms, draws): the part of the reward that depends on the arm."""
        interactions = shared[self.n_terms : self.n_effects].reshape(self.n_switches, features.shape[1], -1)
        by_switch = own[:, : self.n_switches] + (features @ interactions).transpose(1, 0, 2)
        return self.arm_terms @ shared[: self.n_terms] + self.switches @ by_switch

    def _own_posterior(self, players: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Own weights' mean and covariance given the shared ones, and how far that mean falls as those rise."""
        sums, own = self.own_sums[players], self.n_own
        covariance = np.linalg.inv(sums[:, :, :own] + self._own_precision())
        solved = covariance @ sums[:, :, own:]
        return solved[:, :, -1] - solved[:, :, :-1] @ self.mean, covariance, solved[:, :, :-1]

    def _unloading(self) -> np.ndarray:
        """Turns a player's own weights into independent ones, by taking their level's share out of each switch's."""
        matrix = np.eye(self.n_own)
        matrix[: self.n_switches, self.n_switches] = -self.loadings
        return matrix

    def _own_precision(self) -> np.ndarray:
        unloading = self._unloading()
        return unloading.T / self.variances[-self.n_own :] @ unloading

    def _features(self, players: np.ndarray, contexts: np.ndarray, learn: bool) -> np.ndarray:
        """The standardised context, and two indices: the reward that it leads one to expect, and experience."""
        context = _standardise(contexts, self.context_moments, float(self.rows), learn)
        if self.projection is not None:
            context = context @ self.projection
        expected = context @ self.mean[self.n_effects :][: self.width]
        expected = _standardise(expected[:, None], self.index_moments, float(self.rows), learn)
        return np.column_stack([context, expected, 1.5 * (np.log1p(self.plays[players] / 10) - 1)])

    @one_thread
    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        if not self.rows:
            self.reward_origin[...] = rewards.mean()
        self.rows += len(players)
        features = self._features(players, contexts, learn=True)
        switches, ones = self.switches[arms], np.ones(len(arms))
        interactions = (switches[:, :, None] * features[:, None]).reshape(len(arms), -1)
        shared = np.column_stack([self.arm_terms[arms], interactions, features, ones, rewards - self.reward_origin])
        own = np.column_stack([switches, ones, features[:, self.width]])
        for first in range(0, len(players), AT_ONCE):
            self._add(*(rows[first : first + AT_ONCE] for rows in (players, contexts, arms, own, shared)))
        self.players_seen += len(set(players[self.plays[players] == 0].tolist()))
        np.add.at(self.plays, players, 1)
        np.add.at(self.plays_since_drift, players, 1)
        # A refit's cost grows with the players, so it waits for a number of rows that does too.
        wait = float(np.clip(self.rows_fitted / 10, self.players_seen / 4, 3 * self.players_seen))
        if self.rows - self.rows_fitted >= max(wait, 4):
            self._let_drift(np.flatnonzero(self.plays_since_drift >= DRIFT_EVERY))
            self._refit(np.flatnonzero(self.plays))

    def _add(
        self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, own: np.ndarray, shared: np.ndarray
    ) -> None:
        """Add rows to the sums, less what their items explain."""
        weighted = shared.copy()
        pull = np.zeros(len(players))
        if (same := same_item(contexts)).any():
            personal = (own * self._own_posterior(players)[0]).sum(axis=1)
            variance = item_variance(same, shared[:, -1] - shared[:, :-1] @ self.mean - personal, self.item_moments)
            share = item_share(same, np.sqrt(variance) * self.exposures[arms])
            # An item ties its players' own weights together. To keep them apart, that tie pulls towards their means.
            weighted, pull = shared - share @ shared, share @ personal
            self.shared_sums[-1, -1] += personal @ pull
            self.repeats += count_repeats(same, arms, shared[:, -1]) * bool(share.any())
        self.shared_sums += shared.T @ weighted
        weighted[:, -1] += pull
        for player, own_terms, terms in zip(players, own, np.hstack([own, weighted]), strict=True):
            self.own_sums[player] += own_terms[:, None] * terms

    def _let_drift(self, players: np.ndarray) -> None:
        """A random walk's step in these players' own weights, integrated out of the sums. Larger effects move more."""
        if self.drift < 1e-12 or not len(players):
            return
        own, sizes = self.n_own, self.variances[-self.n_own :].copy()
        sizes[: self.n_switches] += 2 * self.mean[: self.n_switches] ** 2 / self.noise
        steps = self.drift * self.plays_since_drift[players, None, None] * sizes
        sums = self.own_sums[players]
        lost = np.linalg.inv(np.linalg.cholesky(sums[:, :, :own] + np.eye(own) / steps)) @ sums
        self.own_sums[players] -= lost[:, :, :own].transpose(0, 2, 1) @ lost
        lost = lost[:, :, own:].reshape(-1, self.n_shared + 1)
        self.shared_sums -= lost.T @ lost
        self.plays_since_drift[players] = 0

    def _refit(self, players: np.ndarray) -> None:
        """The shared weights' posterior, with each player's own integrated out, and then a step for the prior."""
        own, shared = self.n_own, self.n_shared
        self.rows_fitted[...] = self.rows
        self.variances[:] = self.guesses * np.exp(self.members @ self.factors)
        sums = self.own_sums[players]
        own_roots = np.linalg.inv(np.linalg.cholesky(sums[:, :, :own] + self._own_precision()))
        explained = own_roots @ sums[:, :, own:]
        stacked = explained.reshape(-1, shared + 1)
        marginal = self.shared_sums - stacked.T @ stacked
        precision = marginal[:-1, :-1] + np.diag(1 / self.variances[:shared])
        root = lapack.dtrtri(np.linalg.cholesky(precision).T)[0]  # covariance = root root'
        whitened = marginal[:-1, -1] @ root
        self.mean[:] = root @ whitened
        residual = marginal[-1, -1] - whitened @ whitened
        self.noise[...] = max(
            residual / max(self.rows - self.repeats - 1, 1), 1e-12 * marginal[-1, -1] / self.rows, 1e-200
        )
        self.shared_draws[:] = np.sqrt(self.noise) * root @ self._normals(shared)
        self.own_draws[:] = np.sqrt(self.noise) * self._normals(own)
        if not self.learn_prior:
            return

        own_roots = own_roots @ self._unloading().T
        solved = own_roots.transpose(0, 2, 1) @ explained
        own_means = solved[:, :, -1] - solved[:, :, :-1] @ self.mean
        inherited = ((solved[:, :, :-1].reshape(-1, shared) @ root) ** 2).sum(axis=1).reshape(-1, own)
        doubts = np.concatenate([(root**2).sum(axis=1), ((own_roots**2).sum(axis=1) + inherited).sum(axis=0)])
        # A variance is right when its weights' squared means match how much the data has narrowed them (MacKay, 1992).
        narrowed = np.repeat([1, len(players)], [shared, own]) - doubts / self.variances
        squares = np.concatenate([self.mean**2, (own_means**2).sum(axis=0)]) / self.noise / self.variances
        gradient = self.members.T @ (squares - narrowed) / 2 - self.factors / self.factor_sds**2
        curvature = (self.members.T * np.maximum(squares, narrowed) / 2) @ self.members + np.diag(self.factor_sds**-2)
        self.factors += np.clip(np.linalg.solve(curvature, gradient), -1, 1)
        # Rewards with no noise at all would send the variances to infinity.
        self.factors *= 12 / max((self.members @ self.factors).max(), 12)
        self._step_loadings(own_means / np.sqrt(self.noise), own_roots.transpose(0, 2, 1) @ own_roots)

    def _step_loadings(self, means: np.ndarray, covariances: np.ndarray) -> None:
        """Half a Newton step in the regression of the players' switch effects on their levels, both uncertain."""
        level, variances = self.n_switches, self.variances[self.n_shared :][: self.n_switches]
        with_level = means * means[:, level, None] + covariances[:, level]
        narrowed = 1 - covariances.diagonal(axis1=1, axis2=2)[:, :level] / variances
        gradient = self.loading_sds**2 * with_level[:, :level].sum(axis=0) / variances - self.loadings
        curvature = self.loading_sds**2 * np.maximum(with_level[:, level] @ narrowed, 0) / variances + 1
        self.loadings += gradient / curvature / 2

    def _normals(self, count: int) -> np.ndarray:
        half = self.rng.standard_normal((count, DRAWS // 2))
        return np.hstack([half, -half])


def _standardise(values: np.ndarray, moments: np.ndarray, rows: float, learn: bool) -> np.ndarray:
    """Clipped z-scores. `moments` holds the running means and sums of squares, and `rows` counts these if `learn`."""
    means, squares = moments
    if learn:
        offsets = values - means
        means += offsets.sum(axis=0) / rows
        squares += (offsets * (values - means)).sum(axis=0) if rows > len(values) else values.var(axis=0) * rows
    sds = np.sqrt(np.maximum(squares, 0) / max(rows, 1))
    return np.clip((values - means) / np.where(sds > 1e-12 * np.abs(means), sds, np.inf), -4, 4)
