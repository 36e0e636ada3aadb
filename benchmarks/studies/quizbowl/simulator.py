"""Quizbowl's part in a pilot."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.agents.selectors import make_selector
from tipbench.benchmarks.studies.piloting.simulator import Pool, Simulator
from tipbench.benchmarks.studies.quizbowl.design import QuizbowlArm, QuizbowlStudy
from tipbench.benchmarks.studies.quizbowl.trials import (
    arm_size,
    cohort_size,
    play_every_arm,
    questions_played,
    simulate_quizbowl_log,
)
from tipbench.core.seeding import rng_for
from tipbench.envs.quizbowl.configurations import Arms
from tipbench.envs.quizbowl.context import FEATURES
from tipbench.envs.quizbowl.logs import write_log
from tipbench.synthetic_humans.quizbowl import FIXED_POPULATIONS

LARGEST_POOL = 1000
MOST_COHORTS = {"solo": 50, "rooms": 15}  # a small cohort takes nearly as long as a large one
SAMPLE_PLAYERS = 100  # an arm
OTHERS, TURNS, PROBES = 100, 10, 10  # of the test for learning across players


class QuizbowlSimulator(Simulator):
    outcome, scores_dropouts, populations = "gain in mean expected wins", True, tuple(FIXED_POPULATIONS)
    study: QuizbowlStudy

    def __init__(self, study: QuizbowlStudy) -> None:
        super().__init__(study)
        self.pool_size = min(LARGEST_POOL, MOST_COHORTS[study.mode] * cohort_size(study))
        self.learners = [learns_across_players(arm, study.choices) for arm in study.arms]
        self.cohort_size = arm_size(study)

    def pools(self, people: Any, size: int, seed: int) -> list[Pool]:
        study, pay = self.study, self.study.pay
        wins = play_every_arm(study, people, size, seed)
        played = np.arange(study.questions) < questions_played(study, wins.shape[1:3], seed)[..., None]
        return [
            Pool(arm.selector, won.mean(axis=2, where=played), 1, pay.question + pay.correct * (won > 0).mean((0, 1)))
            for arm, won in zip(study.arms, wins, strict=True)
        ]

    def smaller_pools(self, arm: int, players: int, people: Any, size: int, seed: int) -> tuple[Pool, Pool]:
        """In rooms, the other arms play too."""
        if self.study.mode == "solo":
            return super().smaller_pools(arm, players, people, size, seed)
        smaller = QuizbowlSimulator(self.study.revised(players=players))
        pools = smaller.pools(people, min(size, smaller.pool_size), seed)
        return pools[arm], pools[0]

    def caveats(self, pools: list[Pool]) -> list[str]:
        study = self.study
        notes = [*study.notes, "How explanations help is an assumption in every Quizbowl population."]
        if study.mode == "rooms":
            notes.append(
                f"Rooms were simulated with about {math.ceil(cohort_size(study) / study.rooms)} people each, and "
                f"fuller rooms leave less to win. Run a larger study as tournaments of {arm_size(study)} players an "
                "arm, or add rooms in step."
            )
        return notes

    def write_sample_log(self, people: Any, path: Path, seed: int) -> None:
        log = simulate_quizbowl_log(self.study.revised(players=min(self.study.players, SAMPLE_PLAYERS)), seed, people)
        write_log(log.drop(columns=log.filter(like="context_").columns), path)


def learns_across_players(arm: QuizbowlArm, choices: Arms) -> bool:
    """Whether other players' rewards change what a newcomer is shown. Trying it out works for plug-ins too.

    Such a selector's gain depends on the study's size, and a whole arm shares its luck.
    """

    def newcomers_treatment(winning_parity: int) -> np.ndarray:
        rng, others, newcomers = rng_for("probe"), np.arange(OTHERS), OTHERS + np.arange(PROBES)
        selector = make_selector(
            arm.selector,
            configurations=choices.configurations,
            n_players=OTHERS + PROBES,
            n_features=len(FEATURES),
            **arm.settings,
        )
        for contexts in rng.random((TURNS, OTHERS, len(FEATURES))):
            chosen = selector.select(others, contexts)
            selector.update(others, contexts, chosen, (chosen % 2 == winning_parity).astype(float))
        # Bare choices may differ by chance alone, which errs towards caution.
        ask = selector.probabilities if selector.supports("probabilities") else selector.select
        return ask(newcomers, rng.random((PROBES, len(FEATURES))))

    return not np.allclose(newcomers_treatment(0), newcomers_treatment(1))
