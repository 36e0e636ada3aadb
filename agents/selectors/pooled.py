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
from scipy.linalg import blas, lapack

from tipbench.agents.selectors.parts import Sampler, flag, is_decision_task, number
from tipbench.agents.selectors.pooled_items import AT_ONCE, count_repeats, item_variance, item_whitening, same_item
from tipbench.agents.selectors.pooled_kernels import add_to_players, own_weights, standardise
from tipbench.agents.selectors.pooled_prior import DOSES, LOADING_SD, rarities, starting_prior
from tipbench.core.threads import one_thread

DRAWS = 64  # posterior draws; an arm's probability is the share of them in which it is best
MAX_FEATURES = 64  # a wider context is projected at random to this many
DRIFT_EVERY = 6  # plays
# One decision says little about a player or an interaction, and varied contexts explore the latter anyway.
OWN_WIDTH, INTERACTION_WIDTH = 0.5, 0.25  # of their draws, beside the arms' own
HALVING_SPREAD, HALVING_SLOPE = 0.15, 0.45  # of the levelling, in standard deviations of the noise
# Levelling soon gives each kind of context one arm, and then an arm's price can't be told from the context's effect.
EARLY_ROWS = 100  # so with it the interactions' draws start at full width, and are halfway to their own after so many
SETTLED = 150  # plays a player, after which exploration stops narrowing, since players go on changing


class Pooled(Sampler):
    """`exploration` scales the sixth play's draws. `drift` is the share of an effect's variance new at each play.

    Where arms are graded, help is expected to matter most where rewards are lowest: a feature's interaction with the
    amount of help is centred on minus `levelling` times its baseline weight. Each of the other settings turns one idea
    off, for ablations.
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
        graded: bool = True,
        levelling: float = 2.0,
    ) -> None:
        self.exploration, self.drift = number("exploration", exploration, 0, 100), number("drift", drift, 0, 1)
        self.learn_prior = flag("learn_prior", learn_prior)
        self.rng = np.random.default_rng(seed)
        self.width = min(n_features, MAX_FEATURES)
        wide = n_features > MAX_FEATURES
        self.projection = self.rng.standard_normal((n_features, self.width)) / n_features**0.5 if wide else None

        # An arm is described by its switches, how many are on, their pairs, that count squared, and its identity.
        on = configurations - configurations.mean(axis=0)
        is_graded = flag("graded", graded) and is_decision_task(configurations)
        count = (on * DOSES if is_graded else on).sum(axis=1) / np.sqrt(on.shape[1])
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
            is_graded,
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
        self.levelling = np.array(number("levelling", levelling, 0, 100) * is_graded)
        self.tries_one_draw = np.ones((), bool)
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
        if "levelling" not in state:  # up to 0.2.0
            state = {"levelling": np.zeros(()), "tries_one_draw": np.zeros((), bool), **state}
        super().set_state(state)

    def _widths(self, of_interactions: float) -> np.ndarray:
        return np.where(np.arange(self.n_shared) < self.n_terms, 1.0, of_interactions)

    def probabilities(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        best = self._best_arms(players, contexts, np.tile(np.arange(DRAWS), (len(players), 1)))
        return (best[:, :, None] == np.arange(len(self.switches))).mean(axis=1)

    def select(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        """Trying one draw a row gives each arm the same chance as `probabilities` does, at far less cost."""
        if not self.tries_one_draw:
            return super().select(players, contexts)
        return self._best_arms(players, contexts, self.rng.integers(DRAWS, size=(len(players), 1)))[:, 0]

    @one_thread
    def _best_arms(self, players: np.ndarray, contexts: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """int (n, k): the best arm in each of a row's k `draws`."""
        # Runs are short, so the draws narrow faster than the posterior does.
        plays = min(1 + float(self.rows) / max(float(self.players_seen), 1), SETTLED)
        scale = self.exploration * (plays / 6) ** -0.35
        shared = np.multiply(self.shared_draws.T, scale * self.draw_widths, order="C") + self.mean
        own = self._own_weights(players, shared, np.multiply(self.own_draws.T, scale * OWN_WIDTH, order="C"), draws)
        features, rows = self._features(players, contexts, learn=False), np.arange(len(players))[:, None]
        interactions = shared[:, self.n_terms : self.n_effects].reshape(DRAWS * self.n_switches, -1)
        by_context = (features @ interactions.T).reshape(len(players), DRAWS, -1)[rows, draws]
        by_arm = (shared[:, : self.n_terms] @ self.arm_terms.T)[draws]
        return (by_arm + (own[:, :, : self.n_switches] + by_context) @ self.switches.T).argmax(axis=2)

    def _own_weights(
        self, players: np.ndarray, shared: np.ndarray, normals: np.ndarray, draws: np.ndarray
    ) -> np.ndarray:
        return own_weights(self.own_sums, self._own_precision(), players, shared, normals, draws)

    def _unloading(self) -> np.ndarray:
        """Turns a player's own weights into independent ones, by taking their level's share out of each switch's."""
        matrix = np.eye(self.n_own)
        matrix[: self.n_switches, self.n_switches] = -self.loadings
        return matrix

    def _levelled(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each feature's interaction with the count is among the shared weights, and where its baseline is."""
        baseline = self.n_effects + np.arange(self.width)
        return baseline - self.width - 2, baseline

    def _levelling_now(self) -> float:
        """It fades where the arms' means or the baseline vary more than help could explain, as when an arm is dear."""
        spread = np.ptp(self.arm_terms @ self.mean[: self.n_terms]) / np.sqrt(self.noise)
        slope = np.linalg.norm(self.mean[self._levelled()[1]]) / np.sqrt(self.noise)
        return float(self.levelling / (1 + (spread / HALVING_SPREAD) ** 2) / (1 + (slope / HALVING_SLOPE) ** 4))

    def _shared_precision(self, levelling: float) -> np.ndarray:
        """The prior's, in its lower triangle."""
        precision, (crossed, baseline) = np.diag(1 / self.variances[: self.n_shared]), self._levelled()
        precision[baseline, crossed] = levelling / self.variances[crossed]
        precision[baseline, baseline] += levelling**2 / self.variances[crossed]
        return precision

    def _own_precision(self) -> np.ndarray:
        unloading = self._unloading()
        return unloading.T / self.variances[-self.n_own :] @ unloading

    def _features(self, players: np.ndarray, contexts: np.ndarray, learn: bool) -> np.ndarray:
        """The standardised context, and two indices: the reward that it leads one to expect, and experience."""
        context = standardise(contexts, self.context_moments, float(self.rows), learn)
        if self.projection is not None:
            context = context @ self.projection
        expected = context @ self.mean[self.n_effects :][: self.width]
        expected = standardise(expected[:, None], self.index_moments, float(self.rows), learn)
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
        # A refit's cost grows with the players and the weights, so it waits for a number of rows that does too.
        growth, seen = min(max(self.n_shared / 1500, 0.1), 0.25), float(self.players_seen)
        wait = min(max(growth * float(self.rows_fitted), seen / 4), 40 * growth * seen)
        if self.rows - self.rows_fitted >= max(wait, 4):
            self._let_drift(np.flatnonzero(self.plays_since_drift >= DRIFT_EVERY))
            self._refit(np.flatnonzero(self.plays))

    def _add(
        self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, own: np.ndarray, shared: np.ndarray
    ) -> None:
        """Add rows to the sums, less what their items explain."""
        weighted = terms = shared
        if (same := same_item(contexts)).any():
            at_mean = self.mean[None], np.zeros((1, self.n_own)), np.zeros((len(players), 1), np.int64)
            personal = (own * self._own_weights(players, *at_mean)[:, 0]).sum(axis=1)
            variance = item_variance(same, shared[:, -1] - shared[:, :-1] @ self.mean - personal, self.item_moments)
            if variance and (exposures := np.sqrt(variance) * self.exposures[arms]).any():
                whitening = item_whitening(same, exposures)
                weighted = whitening @ shared
                terms = whitening.T @ weighted
                # An item ties its players' own weights together. To keep them apart, the tie pulls towards their means.
                pull = personal - whitening.T @ (whitening @ personal)
                terms[:, -1] += pull
                self.shared_sums[-1, -1] += personal @ pull
                self.repeats += count_repeats(same, arms, shared[:, -1])
        _add_products(self.shared_sums, weighted)
        add_to_players(self.own_sums, players, own, np.hstack([own, terms]))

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
        _add_products(self.shared_sums, lost[:, :, own:].reshape(-1, self.n_shared + 1), -1)
        self.plays_since_drift[players] = 0

    def _refit(self, players: np.ndarray) -> None:
        """The shared weights' posterior, with each player's own integrated out, and then a step for the prior."""
        own, shared, levelling = self.n_own, self.n_shared, self._levelling_now()
        self.rows_fitted[...] = self.rows
        if self.levelling:
            early = 1 / (1 + float(self.rows) / EARLY_ROWS)
            self.draw_widths[:] = self._widths(early + (1 - early) * INTERACTION_WIDTH)
        self.variances[:] = self.guesses * np.exp(self.members @ self.factors)
        sums = self.own_sums[players]
        own_roots = np.linalg.inv(np.linalg.cholesky(sums[:, :, :own] + self._own_precision()))
        explained = own_roots @ sums[:, :, own:]
        marginal = _add_products(self.shared_sums.copy(), explained.reshape(-1, shared + 1), -1)
        precision = marginal[:-1, :-1] + self._shared_precision(levelling)
        # The covariance is root root'.
        root = lapack.dtrtri(lapack.dpotrf(precision.T, overwrite_a=True)[0], overwrite_c=True)[0]
        whitened = marginal[-1, :-1] @ root
        self.mean[:] = root @ whitened
        residual = marginal[-1, -1] - whitened @ whitened
        self.noise[...] = max(
            residual / max(self.rows - self.repeats - 1, 1), 1e-12 * marginal[-1, -1] / self.rows, 1e-200
        )
        self.shared_draws[:] = root @ (np.sqrt(self.noise) * self._normals(shared))
        self.own_draws[:] = np.sqrt(self.noise) * self._normals(own)
        if not self.learn_prior:
            return

        own_roots = own_roots @ self._unloading().T
        solved = own_roots.transpose(0, 2, 1) @ explained
        own_means = solved[:, :, -1] - solved[:, :, :-1] @ self.mean
        passed_on = blas.strmm(1, root, solved[:, :, :-1].astype(np.float32).reshape(-1, shared).T, trans_a=True)
        inherited = np.einsum("ij,ij->j", passed_on, passed_on).reshape(-1, own)
        means, (crossed, baseline) = self.mean.copy(), self._levelled()
        for weights in (means, root):  # less what the baseline predicts of them, they are independent in the prior
            weights[crossed] += levelling * weights[baseline]
        own_doubts = ((own_roots**2).sum(axis=1) + inherited).sum(axis=0)
        doubts = np.concatenate([np.einsum("ij,ij->i", root, root), own_doubts])
        # A variance is right when its weights' squared means match how much the data has narrowed them (MacKay, 1992).
        narrowed = np.repeat([1, len(players)], [shared, own]) - doubts / self.variances
        squares = np.concatenate([means**2, (own_means**2).sum(axis=0)]) / self.noise / self.variances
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


def _add_products(sums: np.ndarray, rows: np.ndarray, sign: float = 1) -> np.ndarray:
    """Add rows' rows to the lower triangle of `sums`, which is all of it that is read, in place."""
    return blas.dsyrk(sign, rows.T, beta=1, c=sums.T, overwrite_c=True).T
