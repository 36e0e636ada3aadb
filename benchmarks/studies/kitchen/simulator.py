"""The kitchen's part in a pilot."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.benchmarks.studies.kitchen.design import KitchenArm, KitchenStudy
from tipbench.benchmarks.studies.kitchen.simulated import play_coached, simulate_logs, write_logs
from tipbench.benchmarks.studies.piloting.simulator import Pool, Simulator
from tipbench.core.seeding import derive_seed
from tipbench.envs.kitchen.cohorts import Population
from tipbench.envs.kitchen.results import count_replies
from tipbench.envs.kitchen.solver import try_solve
from tipbench.envs.kitchen.time_limit import MANY_TIMED_OUT, refuse_unbeatable_limit, time_limit_warning
from tipbench.envs.kitchen.tips import parse_tip
from tipbench.synthetic_humans.kitchen import STANDARD_POPULATIONS
from tipbench.synthetic_humans.kitchen.calibrated import CalibratedPopulation
from tipbench.synthetic_humans.kitchen.persons import reply_notes
from tipbench.synthetic_humans.kitchen.simulation import load_population

SAMPLE_PLAYERS = 1000  # an arm
LARGEST_COHORT, COACHED_POOL = 400, 4000
FEWEST_COHORTS, MOST_COHORTS = 3, 20  # a coach takes nearly as long over a small cohort as over a large one
UNSOLVED = "A kitchen is too large to solve, so these people played it without looking ahead."
_OUTCOMES = ("ticks", "finished")


class KitchenSimulator(Simulator):
    outcome, format, pool_size = "ticks saved in the last round", ".2f", 40_000
    arm_key, populations = "tip", tuple(STANDARD_POPULATIONS)
    study: KitchenStudy

    def __init__(self, study: KitchenStudy) -> None:
        super().__init__(study)
        self.replies: Counter[str] = Counter()
        self.kitchens = [round_.scenario for round_ in study.rounds_of(study.arms[0])]
        for kitchen in dict.fromkeys(self.kitchens):
            refuse_unbeatable_limit(kitchen)
        self.learners, self.cohort_size = [bool(arm.coach) for arm in study.arms], min(study.players, LARGEST_COHORT)
        if any(self.learners):
            self.pool_size = min(COACHED_POOL, MOST_COHORTS * self.cohort_size)

    @classmethod
    def arm_for(cls, study: KitchenStudy, advice: str) -> dict[str, Any]:
        return super().arm_for(study, advice if advice.lower() == "none" else str(parse_tip(advice)))

    def pools(self, people: Any, size: int, seed: int) -> list[Pool]:
        population = load_population(people)
        return [self._pool(arm, population, size, seed) for arm in self.study.arms]

    def _pool(self, arm: KitchenArm, population: Population, size: int, seed: int) -> Pool:
        """If any arm is coached, the people come in cohorts of the study's size, each with a coach of its own."""
        study, each, seeds = self.study, size, [derive_seed("pilot", seed)]
        if any(self.learners):
            each = self.cohort_size
            seeds = [derive_seed("pilot", seed, number) for number in range(max(size // each, FEWEST_COHORTS))]
        cohorts = [
            play_coached(study, arm, population, each, own).results
            if arm.coach
            else population.play(study.rounds_of(arm), each, own).results
            for own in seeds
        ]
        self.replies.update(count_replies(results for rounds in cohorts for results in rounds))
        ticks, finished = (np.array([[getattr(r, name) for r in rounds] for rounds in cohorts]) for name in _OUTCOMES)
        pay = [block.earnings(ticks[:, n], finished[:, n]).mean() for n, block in enumerate(study.schedule)]
        scores = ticks[:, -1].reshape(-1, each if any(self.learners) else 1).astype(float)
        return Pool(arm.tip or arm.coach, scores, -1, np.array(pay), float(1 - finished[:, -1].mean()))

    def variants(self, people: Any) -> list[CalibratedPopulation]:
        population = load_population(people)
        return population.variants() if isinstance(population, CalibratedPopulation) else []

    def caveats(self, pools: list[Pool]) -> list[str]:
        last, notes = self.kitchens[-1], reply_notes(self.replies)
        if warning := time_limit_warning(last, pools[0].timed_out):
            notes.append(warning)
        notes += [
            f"With {arm.name}, {pool.timed_out:.0%} of last rounds time out at {last.time_limit} ticks, and count as "
            "taking that long. So the time limit flatters this arm."
            for arm, pool in zip(self.study.arms, pools, strict=True)
            if pool.timed_out >= MANY_TIMED_OUT and not warning
        ]
        if any(self.learners):
            notes.append("Simulated people play each round together. A coach will know less when real ones start.")
        if not all(map(try_solve, set(self.kitchens))):
            notes.append(UNSOLVED)
        return notes

    def write_sample_log(self, people: Any, path: Path, seed: int) -> None:
        study = self.study.revised(players=min(self.study.players, SAMPLE_PLAYERS))
        write_logs(simulate_logs(study, people, seed), path, study.dropout, seed)
