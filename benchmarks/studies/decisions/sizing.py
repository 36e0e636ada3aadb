"""Sizing a decision study for the smallest gain worth finding, which doesn't rest on the forecast being right."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tipbench.benchmarks.studies.decisions.choosing import help_name
from tipbench.benchmarks.studies.decisions.simulator import POOL_LIMITS, POOL_TRIALS, StudyPeople
from tipbench.benchmarks.studies.piloting.forecasts import Pilot, cost_per_player
from tipbench.benchmarks.studies.piloting.power import MOST_PLAYERS, Trials
from tipbench.core.seeding import rng_for
from tipbench.core.statistics import mean_interval, sample_of

USUAL_SMALLEST_GAIN = 0.03
LENGTHS = (0.25, 0.5, 1, 2, 4)  # of a person's session, as multiples of the design's
CURVE_POINTS = 16


class Sizing:
    def __init__(self, pilot: Pilot, simulated: StudyPeople) -> None:
        self.pilot, self.simulated, self.study, self.pools = pilot, simulated, simulated.study, pilot.pools
        self.gain = self.study.smallest_gain or USUAL_SMALLEST_GAIN

    def trials(self, arm: int, against: int = 0, gain: float | None = None) -> Trials:
        """Of two arms whose people vary as simulated, and whose true difference is `gain`, or else the smallest."""
        treated, control = (self.pools[place].scores.ravel() for place in (arm, against))
        moved = treated - treated.mean() + control.mean() + (self.gain if gain is None else gain)
        return Trials(moved, control, self.pilot.alpha, self.study.dropout, self.pilot.trials)

    def players_for(self, arm: int, against: int = 0) -> int | None:
        return self.trials(arm, against).players_by_formula(self.gain)

    def comparisons(self) -> pd.DataFrame:
        """Every pair of arms, those with the control first."""
        rows, names = [], [arm.name for arm in self.study.arms]
        for against, arm in itertools.combinations(range(len(names)), 2):
            one, other, trials = self.pools[arm], self.pools[against], self.trials(arm, against)
            gain = one.scores.mean() - other.scores.mean()
            doubt = one.details.doubt_against(other.details, self.simulated.accuracies)
            power = trials.power_by_formula(self.study.players)
            rows.append((names[arm], names[against], self.players_for(arm, against), power, gain, doubt))
        columns = ["arm", "against", "players_for_smallest_gain", "power_for_smallest_gain", "gain", "doubt"]
        return pd.DataFrame(rows, columns=columns).astype({"players_for_smallest_gain": "Int64"})

    def curves(self) -> pd.DataFrame:
        """Each arm's power against the control, for the smallest gain."""
        arms = range(1, len(self.pools))
        marks = [self.study.players, *(self.players_for(arm) or MOST_PLAYERS for arm in arms)]
        sizes = np.unique(np.geomspace(max(min(marks) / 4, 3), 3 * max(marks), CURVE_POINTS).round().astype(int))
        rows = [(self.study.arms[arm].name, n, self.trials(arm).power_by_formula(n)) for arm in arms for n in sizes]
        return pd.DataFrame(rows, columns=["arm", "players", "power"])

    def trade_off(self) -> pd.DataFrame:
        """For each length of session that the items allow, the size that serves every comparison with the control."""
        study, rows = self.study, []
        lengths = sorted({int(np.clip(round(study.trials * times), 1, len(study.item_table))) for times in LENGTHS})
        spreads = {trials: self._spreads(trials) for trials in lengths}
        for trials in lengths:
            ratios = np.divide(*(np.maximum(spreads[length], 1e-9) for length in (trials, study.trials)))
            control, *arms = (pool.scores.ravel() * ratio for pool, ratio in zip(self.pools, ratios, strict=True))
            sizes = [
                replace(self.trials(1), treated=arm, control=control).players_by_formula(self.gain) for arm in arms
            ]
            players = max(size or np.inf for size in sizes)
            pools = (pool._replace(earned=np.resize(pool.earned, trials)) for pool in self.pools)
            cost = sum(cost_per_player(pool, study.pay, study.dropout) for pool in pools)
            if np.isfinite(players):
                rows.append((trials, players, players * trials * len(self.pools), players * cost))
        return pd.DataFrame(rows, columns=["trials", "players_for_smallest_gain", "trials_in_all", "cost"])

    def adaptive(self) -> pd.DataFrame:
        """Each selector's lead over the best fixed arm, and over always making the best of its own choices.

        The interval is for the mean over simulated runs of the study, with the forecast taken as true.
        """
        return pd.DataFrame(self._adaptive_rows())

    def _adaptive_rows(self) -> Iterator[dict[str, Any]]:
        study, expected = self.study, self.simulated.accuracies
        means = [pool.scores.mean() for pool in self.pools]
        fixed = [place for place, arm in enumerate(study.arms) if not arm.selector]
        for place, arm in ((place, arm) for place, arm in enumerate(study.arms) if arm.selector):
            choice = max(study.choices_of(arm), key=lambda help_: expected.mean[expected.help.index(help_)])
            over_choice = means[place] - expected.mean[expected.help.index(choice)]
            best = max(fixed, key=means.__getitem__, default=None)
            lead = over_choice if best is None else means[place] - means[best]
            runs = self.pools[place].details.surplus
            low, high = map(float, mean_interval(sample_of(runs - runs.mean() + lead)))
            trials = self.trials(place, place if best is None else best, max(lead, 0))
            yield {
                "arm": arm.name,
                "against": f"always {help_name(choice)}" if best is None else study.arms[best].name,
                "lead": lead,
                "low": low,
                "high": high,
                "can_beat": low > 0,
                "power": trials.power_by_formula(study.players) if low > 0 else np.nan,
                "players_needed": trials.players_by_formula(lead) if low > 0 else None,
                "best_choice": help_name(choice),
                "lead_over_best_choice": over_choice,
            }

    def _spreads(self, trials: int) -> np.ndarray:
        """Of people's accuracy in each arm, over so many trials. A selector's arm goes by its commonest help."""
        people, size = self.simulated.participants, int(np.clip(POOL_TRIALS // 3 // trials, *POOL_LIMITS))
        cohort = people.draw(size, rng_for("people against trials"), trials)
        used = (self.simulated.accuracies.help[pool.details.shares.argmax()] for pool in self.pools)
        return np.array([people.outcome(cohort, help_).right.mean(axis=1).std() for help_ in used])
