"""A study in simulation: each arm's effect, power, size and cost, and how far they depend on the simulated people."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.design import Pay, Study
from tipbench.benchmarks.studies.piloting.power import MOST_PLAYERS, Contrast, Trials, shared_luck
from tipbench.benchmarks.studies.piloting.simulator import Pool, Simulator
from tipbench.core.errors import InputError
from tipbench.core.statistics import ALPHA, Sample, mean_interval, sample_of
from tipbench.envs.kitchen.time_limit import MANY_TIMED_OUT

TOO_SMALL = "too small to detect"
UNCLEAR = "unclear: raise --pool"  # the simulation's own noise could hide an effect that AFFORDABLE players would find
UNSURE = "too unsure to size"  # the model's own doubt leaves a fifth of the effect's range at or past zero
LIMIT_DECIDES = "the time limit decides, not the tip"
AFFORDABLE = 1000
OTHERS_POOL_SHARE = 0.2  # of the main pool, for each other population or parameter set
CURVE_POINTS = 20


class Forecast(NamedTuple):
    """One arm against the control. A positive gain is an improvement."""

    arm: str
    tip: str | None  # or the selector, in Quizbowl
    gain: float
    low: float  # the gain's 95% interval, from the size of the simulation alone
    high: float
    power: float  # averaged over the true gains that `doubt` allows
    players_needed: int | None  # to recruit to each arm, for 80% of that power; None where the verdict says why
    fewest_needed: int | None  # at either end of the gain's interval
    most_needed: int | None
    cost: float  # of this arm, at the study's size
    cost_needed: float | None  # of the whole study, with `players_needed` in every arm
    verdict: str
    timed_out: float  # the share of this arm's last rounds that the time limit cut off
    doubt: float  # the true gain's standard deviation: from the model's uncertainty, and as cohorts differ
    plain_power: float  # if the true gain is exactly `gain`
    plain_players_needed: int | None
    players_for_smallest_gain: int | None = None  # in a decision study, whose file states that gain


@dataclass(frozen=True)
class Pilot:
    """A study's forecast."""

    study: Study  # with the control as its first arm
    alpha: float  # for each comparison
    trials: int
    control: dict[str, Any]
    arms: list[Forecast]
    curves: pd.DataFrame  # arm, players, power, plain_power
    sensitivity: pd.DataFrame  # kind, people, then as Forecast
    notes: list[str]
    parameter_sets: int  # whose spread is the model's uncertainty; 0 if the population has none
    pools: list[Pool]

    @property
    def cost(self) -> float:
        return self.control["cost"] + sum(arm.cost for arm in self.arms)


def run_pilot(
    simulator: Simulator,
    people: Any,
    size: int,
    trials: int,
    sensitivity: bool,
    seed: int,
    progress: Callable[[float], None],
) -> Pilot:
    """Simulate `size` people in every arm, and draw `trials` trials from them."""
    study = simulator.study
    if len(study.arms) < 2:
        way = "Add one to the study file." if study.game == "decisions" else "Give one with --tip or --selector."
        raise InputError(f"A pilot needs an arm besides the control. {way}")
    pools, contrasts = draw(simulator, people, size, trials, seed)
    variants, share = simulator.variants(people), round(size * OTHERS_POOL_SHARE)
    names = [name for name in simulator.populations if sensitivity and name != people]
    others = [("population", name, name) for name in names]
    others += [("parameters", f"parameter set {n}", variant) for n, variant in enumerate(variants, start=1)]
    notes, rows, variant_gains = [*simulator.caveats(pools), *_learning_notes(simulator), *simulator.cautions], [], []
    for done, (kind, name, other) in enumerate(others, start=1):
        progress(done / (len(others) + 1))
        try:
            other_pools, other_contrasts = draw(simulator, other, share, trials, seed)
        except InputError as error:
            notes.append(f"{name} is left out of the comparison: {error}")
            continue
        if kind == "parameters":
            variant_gains.append([contrast.trials.difference for contrast in other_contrasts])
        if sensitivity:
            rows += [(kind, name, *arm) for arm in _forecasts(study, other_pools, other_contrasts)[0]]
    spreads = np.std(variant_gains, axis=0, ddof=1) if len(variant_gains) > 1 else 0.0
    arms, doubted = _forecasts(study, pools, contrasts, spreads)
    rows = [*(("population", study.population, *arm) for arm in arms), *rows]
    control = {"arm": study.arms[0].name, "mean": pools[0].scores.mean(), "sd": pools[0].scores.std()}
    control |= {"timed_out": pools[0].timed_out}
    control |= {"cost": study.players * cost_per_player(pools[0], study.pay, study.dropout)}
    table = pd.DataFrame(rows, columns=["kind", "people", *Forecast._fields])
    notes += _disagreements(arms, table)
    curves = _curves(study, arms, doubted, contrasts)
    progress(1.0)
    return Pilot(study, alpha_of(study), trials, control, arms, curves, table, notes, len(variant_gains), pools)


def alpha_of(study: Study) -> float:
    return ALPHA / (len(study.arms) - 1)


def draw(simulator: Simulator, people: Any, size: int, trials: int, seed: int) -> tuple[list[Pool], list[Contrast]]:
    """A pool for each arm, and a contrast for each but the control."""
    study, pools = simulator.study, simulator.pools(people, size, seed)
    lost = 0.0 if simulator.scores_dropouts else study.dropout

    def plain(treated: Pool, control: Pool) -> Trials:
        return Trials(treated.scores.ravel(), control.scores.ravel(), alpha_of(study), lost, trials, seed)

    def with_luck(treated: Pool, control: Pool, players: int) -> Contrast:
        return Contrast(replace(plain(treated, control), luck=shared_luck(treated.scores - control.scores)), players)

    def learning(arm: int) -> Contrast:
        """A whole arm shares its luck. Fewer players teach it less, so a smaller advised size is simulated again."""
        first = with_luck(pools[arm], pools[0], simulator.cohort_size)
        advised = Contrast(first.trials).players_needed()
        if not advised or advised >= first.smallest:
            return first
        second = with_luck(*simulator.smaller_pools(arm, advised, people, size, seed), advised)
        return replace(first, smaller=second) if second.trials.difference * first.trials.difference > 0 else first

    return pools, [
        learning(arm) if simulator.learners[0] or simulator.learners[arm] else Contrast(plain(pools[arm], pools[0]))
        for arm in range(1, len(pools))
    ]


def cost_per_player(pool: Pool, pay: Pay, dropout: float) -> float:
    """Dropouts leave evenly over the rounds or questions, and are paid for those that they finished."""
    staying = 1 - dropout * np.arange(1, len(pool.earned) + 1) / len(pool.earned)
    return float(staying @ pool.earned + (1 - dropout) * pay.completion) * (1 + pay.fee)


def _forecasts(
    study: Study, pools: Sequence[Pool], contrasts: Sequence[Contrast], spreads: np.ndarray | float = 0.0
) -> tuple[list[Forecast], list[Contrast]]:
    """Each arm's forecast, and its contrast with doubt. `spreads` is how far the parameter sets disagree on a gain."""
    costs = [cost_per_player(pool, study.pay, study.dropout) for pool in pools]
    forecasts, doubted = [], []
    for number, (plain, spread) in enumerate(zip(contrasts, spreads * np.ones(len(contrasts)), strict=True), start=1):
        # Every arm has the same people, so the pools can be compared row by row.
        pool = pools[number]
        gains = sample_of(pool.sign * (pool.scores - pools[0].scores).mean(axis=1))
        gain, (low, high) = float(gains.mean), map(float, mean_interval(gains))
        noise = np.nan_to_num(np.sqrt(gains.variance / gains.size))
        contrast = plain.doubted(math.hypot(spread, noise)) if pool.doubt is None else plain.doubted(pool.doubt, 0)
        sizes = _sizes(gains, plain, contrast)
        # The limit can hide a tip's harm, but can't make one up. So a harm stands, unless the control is cut off too.
        is_harm = gain < 0 and sizes.plain is not None
        if max(pools[0].timed_out, 0 if is_harm else pool.timed_out) >= MANY_TIMED_OUT:
            sizes = _Sizes(LIMIT_DECIDES)
        forecast = Forecast(
            arm=study.arms[number].name,
            tip=pool.advice,
            gain=gain,
            low=low,
            high=high,
            power=contrast.power(study.players),
            players_needed=sizes.needed,
            fewest_needed=sizes.fewest,
            most_needed=sizes.most,
            cost=study.players * costs[number],
            cost_needed=sizes.needed and sizes.needed * sum(costs),
            verdict=sizes.verdict,
            timed_out=pool.timed_out,
            doubt=contrast.trials.doubt,
            plain_power=plain.power(study.players),
            plain_players_needed=sizes.plain,
        )
        forecasts.append(forecast)
        doubted.append(contrast)
    return forecasts, doubted


class _Sizes(NamedTuple):
    verdict: str
    plain: int | None = None
    needed: int | None = None
    fewest: int | None = None
    most: int | None = None


def _sizes(gains: Sample, plain: Contrast, doubted: Contrast) -> _Sizes:
    low, high = map(float, mean_interval(gains))
    ends, is_clear = sorted((abs(low), abs(high)), reverse=True), low * high > 0
    plainly = plain.players_needed() if is_clear else None
    if not plainly:
        at_best = plain.trials.players_by_formula(ends[0])
        return _Sizes(UNCLEAR if not is_clear and at_best and at_best <= AFFORDABLE else TOO_SMALL, fewest=at_best)
    if not (needed := doubted.players_needed()):
        return _Sizes(UNSURE if plainly <= AFFORDABLE else TOO_SMALL, plainly)
    needed, (fewest, most) = max(needed, plainly), map(doubted.trials.players_by_formula, ends)
    verdict = "helps" if gains.mean > 0 else "harms"
    return _Sizes(verdict, plainly, needed, min(fewest or needed, needed), most and max(most, needed))


def _learning_notes(simulator: Simulator) -> Iterator[str]:
    for arm in itertools.compress(simulator.study.arms, simulator.learners):
        yield (
            f"{arm.name} may learn across players, so its gain and verdict are for {simulator.cohort_size} players an "
            "arm, and a larger study may teach it more. Pilot again with --players at the size that you choose."
        )


def _disagreements(arms: Sequence[Forecast], table: pd.DataFrame) -> Iterator[str]:
    for arm in arms:
        opposite = {"helps": "harms", "harms": "helps"}.get(arm.verdict)
        if people := table["people"][(table["arm"] == arm.arm) & (table["verdict"] == opposite)].tolist():
            yield f"The simulated people disagree about {arm.arm}: it {opposite} with {', '.join(people)}."


def _curves(study: Study, arms: Sequence[Forecast], doubted: list[Contrast], plain: list[Contrast]) -> pd.DataFrame:
    marks = [study.players, *(arm.players_needed for arm in arms if arm.players_needed)]
    grid = np.geomspace(max(min(marks) / 8, 2), max(min(3 * max(marks), MOST_PLAYERS), *marks), CURVE_POINTS)
    sizes = sorted({*grid.round().astype(int).tolist(), study.players})
    rows = [
        (arm.arm, n, *(contrast.power(n) for contrast in both))
        for arm, *both in zip(arms, doubted, plain, strict=True)
        for n in sizes
    ]
    return pd.DataFrame(rows, columns=["arm", "players", "power", "plain_power"]).dropna()
