"""Quizbowl's part in a pilot."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.benchmarks.studies.piloting.learning import checked_when_smaller, size_caveat, with_luck
from tipbench.benchmarks.studies.piloting.power import Trials
from tipbench.benchmarks.studies.piloting.simulator import Contrast, Pool, alpha_of
from tipbench.benchmarks.studies.quizbowl.design import QuizbowlStudy
from tipbench.benchmarks.studies.quizbowl.learners import learns_across_players
from tipbench.benchmarks.studies.quizbowl.trials import (
    arm_size,
    cohort_size,
    play_every_arm,
    questions_played,
    simulate_quizbowl_log,
)
from tipbench.envs.quizbowl.logs import write_log
from tipbench.synthetic_humans.quizbowl import FIXED_POPULATIONS

LARGEST_POOL = 1000
MOST_COHORTS = {"solo": 50, "rooms": 15}  # a small cohort takes nearly as long as a large one
SAMPLE_PLAYERS = 100  # an arm


class QuizbowlSimulator:
    outcome, digits = "gain in mean expected wins", 3

    def __init__(self, study: QuizbowlStudy) -> None:
        self.study, self.pool_size = study, _pool_size(study)
        self.learns = [learns_across_players(arm) for arm in study.arms]

    def draw(self, people: Any, size: int, trials: int, seed: int) -> tuple[list[Pool], list[Contrast]]:
        study, pools = self.study, draw_pools(self.study, people, size, seed)

        def plain(treated: Pool, control: Pool) -> Trials:
            """Nobody is lost, since a dropout has the score of what they played."""
            return Trials(treated.scores.ravel(), control.scores.ravel(), alpha_of(study), count=trials, seed=seed)

        def learning(number: int) -> Contrast:
            def again(players: int) -> Contrast:
                kept = [0, number] if study.mode == "solo" else list(range(len(study.arms)))
                design = study.revised(players=players, arms=[study.arms[place].model_dump() for place in kept])
                drawn = draw_pools(design, people, min(size, _pool_size(design)), seed)
                treated = drawn[kept.index(number)]
                return with_luck(plain(treated, drawn[0]), treated, drawn[0], arm_size(design))

            first = with_luck(plain(pools[number], pools[0]), pools[number], pools[0], arm_size(study))
            return checked_when_smaller(first, again)

        return pools, [
            learning(number) if self.learns[0] or self.learns[number] else Contrast(plain(pools[number], pools[0]))
            for number in range(1, len(pools))
        ]

    def variants(self, people: Any) -> list[Any]:
        return []

    def other_populations(self, people: Any) -> list[str]:
        return [name for name in FIXED_POPULATIONS if name != people]

    def caveats(self, pools: list[Pool]) -> list[str]:
        study, notes = self.study, ["How explanations help is an assumption in every Quizbowl population."]
        if study.mode == "rooms":
            notes.append(
                f"Rooms were simulated with about {math.ceil(cohort_size(study) / study.rooms)} people each, and "
                f"fuller rooms leave less to win. Run a larger study as tournaments of {arm_size(study)} players an "
                "arm, or add rooms in step."
            )
        return notes + [
            size_caveat(arm.name, arm_size(study))
            for arm, is_learning in zip(study.arms, self.learns, strict=True)
            if is_learning
        ]

    def write_sample_log(self, people: Any, path: Path, seed: int) -> None:
        log = simulate_quizbowl_log(self.study.revised(players=min(self.study.players, SAMPLE_PLAYERS)), seed, people)
        write_log(log.drop(columns=log.filter(like="context_").columns), path)


def draw_pools(study: QuizbowlStudy, people: Any, size: int, seed: int) -> list[Pool]:
    wins, pay = play_every_arm(study, people, size, seed), study.pay
    played = np.arange(study.questions) < questions_played(study, wins.shape[1:3], seed)[..., None]
    return [
        Pool(arm.selector, won.mean(axis=2, where=played), 1, pay.question + pay.correct * (won > 0).mean((0, 1)))
        for arm, won in zip(study.arms, wins, strict=True)
    ]


def _pool_size(study: QuizbowlStudy) -> int:
    return min(LARGEST_POOL, MOST_COHORTS[study.mode] * cohort_size(study))
