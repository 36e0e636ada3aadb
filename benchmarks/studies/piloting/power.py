"""Power and sample size, from a large pool of simulated players' scores in each arm."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from tipbench.core.seeding import rng_for
from tipbench.core.statistics import ALPHA, Sample, compare_means, sample_of

TARGET_POWER = 0.8
MOST_PLAYERS = 100_000  # an arm. An effect that needs more is too small to detect.
TRIALS_AT_ONCE = 1000
SCORE_BINS = 100  # scores in one bin are drawn as their mean
SIZING_TRIALS = 2000
# The standard deviation of an effect between cohorts, as a share of it: advice that does nothing does so in any cohort.
# It is assumed, from one repeated arm of the kitchen study, where the share who matched the tip moved by 0.13. That is
# a third of the 0.38 who matched the study's hardest tip, and a tip works through those who take it up.
COHORT_SPREAD = 1 / 3


@dataclass(frozen=True)
class Trials:
    """Two-arm trials that draw their players from the pools afresh, lose some, and run the test that `analyze` runs."""

    treated: np.ndarray
    control: np.ndarray
    alpha: float = ALPHA
    dropout: float = 0.0
    count: int = 1000
    seed: int = 0
    luck: float = 0.0  # the spread of what a whole arm gains or loses together, times the root of its size
    doubt: float = 0.0  # the standard deviation of the true effect about the pools'. Each trial draws its own.

    @property
    def difference(self) -> float:
        return float(self.treated.mean() - self.control.mean())

    def power(self, players: int) -> float:
        """The share of trials that reject, with `players` recruited to each arm. With doubt, the sign must be right."""
        rng, rejections = rng_for("trials", self.seed, players), 0
        for done in range(0, self.count, TRIALS_AT_ONCE):
            size = min(TRIALS_AT_ONCE, self.count - done)
            treated, control = (self._draw(pool, players, size, rng) for pool in (self.treated, self.control))
            if self.luck:
                treated = treated._replace(mean=rng.normal(treated.mean, self.luck / math.sqrt(players)))
            if self.doubt:
                treated = treated._replace(mean=treated.mean + self.doubt * _even_normals(size))
            found = compare_means(treated, control)
            is_reversed = (found.estimate * self.difference < 0) & (self.doubt > 0)
            rejections += int(np.sum((found.p < self.alpha) & ~is_reversed))
        return rejections / self.count

    def players_needed(self, target: float = TARGET_POWER) -> int | None:
        """The formula's size, raised until the trials do reach the target, as skewed scores may require."""
        players = self.players_by_formula(self.difference, target)
        while players is not None and self.power(players) < target:
            players = math.ceil(players * 1.02) if players < MOST_PLAYERS else None
        return players

    def players_by_formula(self, gain: float, target: float = TARGET_POWER) -> int | None:
        """The normal approximation for an effect of `gain`, with Guenther's correction for the t-test.

        In standard errors, the gain must pass the critical value by `margin` times the root of 1 + doubt². That is a
        quadratic, which has no root where too much of the doubt lies on the other side of zero.
        """
        critical, margin = special.ndtri([1 - self.alpha / 2, target])
        room = gain**2 - (margin * self.doubt) ** 2
        if room <= 0:
            return None
        precision = (abs(gain) * critical + margin * math.sqrt(room + (critical * self.doubt) ** 2)) / room
        completing = precision**2 * (self.treated.var() + self.control.var()) + critical**2 / 4
        players = max(completing, 2) / (1 - self.dropout)
        return math.ceil(players) if players <= MOST_PLAYERS else None

    def power_by_formula(self, players: int) -> float:
        """The same approximation, for exactly the pools' difference."""
        critical = special.ndtri(1 - self.alpha / 2)
        completing = max(players * (1 - self.dropout) - critical**2 / 4, 0)
        variance = self.treated.var() + self.control.var()
        return float(special.ndtr(abs(self.difference) * math.sqrt(completing / max(variance, 1e-12)) - critical))

    def _draw(self, pool: np.ndarray, players: int, trials: int, rng: np.random.Generator) -> Sample:
        """Counts of each score are drawn rather than players, so a large trial costs no more than a small one."""
        counts, totals = (np.histogram(pool, SCORE_BINS, weights=weights)[0] for weights in (None, pool))
        counts, totals = counts[counts > 0], totals[counts > 0]
        completing = rng.binomial(players, 1 - self.dropout, trials)
        return sample_of(totals / counts, rng.multinomial(completing, counts / len(pool)))


@dataclass(frozen=True)
class Contrast:
    """Trials that hold from `smallest` players an arm. Below that, only a `smaller` simulation can tell."""

    trials: Trials
    smallest: int = 0
    smaller: "Contrast | None" = None

    def doubted(self, model_doubt: float, cohort_spread: float = COHORT_SPREAD) -> "Contrast":
        """With an effect that varies by the model's own doubt, a standard deviation, and as cohorts differ."""
        doubt = math.hypot(model_doubt, cohort_spread * self.trials.difference)
        smaller = self.smaller and self.smaller.doubted(model_doubt, cohort_spread)
        return Contrast(replace(self.trials, doubt=doubt), self.smallest, smaller)

    def power(self, players: int) -> float:
        if players >= self.smallest:
            return self.trials.power(players)
        return self.smaller.power(players) if self.smaller else math.nan

    def players_needed(self) -> int | None:
        needed = replace(self.trials, count=max(self.trials.count, SIZING_TRIALS)).players_needed()
        if needed is None or needed >= self.smallest:
            return needed
        return min((self.smaller and self.smaller.players_needed()) or self.smallest, self.smallest)


def shared_luck(gains: np.ndarray) -> float:
    """From gains of shape (cohorts, players): the spread of a cohort's mean beyond its players' own, times √players."""
    between, within = gains.shape[1] * gains.mean(axis=1).var(ddof=1), gains.var(axis=1, ddof=1).mean()
    return float(np.sqrt(max(between - within, 0)))


def _even_normals(count: int) -> np.ndarray:
    """Evenly spaced quantiles, which average more exactly than random draws."""
    return special.ndtri((np.arange(count) + 0.5) / count)
