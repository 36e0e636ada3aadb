"""Populations in which whole cohorts differ, so that the best help has to be learned afresh for each."""

import functools
from statistics import stdev
from typing import Self

import numpy as np

from tipbench.core.files import read_toml
from tipbench.envs.quizbowl.bank import EMBEDDING_SIZE, Bank
from tipbench.synthetic_humans.quizbowl.cohort import TRAITS, People, SimulatedCohort
from tipbench.synthetic_humans.quizbowl.parameters import ADVICE_FILE, PlayerParameters, Size
from tipbench.synthetic_humans.quizbowl.play import N_EXPLANATIONS, normals

SHIFTS, OWN_TOPICS = TRAITS + 1, TRAITS + 2  # names of draws
ASSUMED_SPREADS = {"slowness": 0.25, "effort": 0.7, "persuasion": 0.1, "topics": 0.2, "own_topics": 0.1}


class Spreads(PlayerParameters):
    """Standard deviations of a cohort's normal shifts. docs/people.md gives the basis of each."""

    trust: Size
    first_persuasion: Size
    insight: Size  # of its log, for each explanation apart
    caution: Size
    slowness: Size  # of log(ready_at)
    effort: Size  # of its log, for each explanation apart
    persuasion: Size
    topics: Size  # of log(ready_at), between a cohort's strong and weak topics
    own_topics: Size  # the same, for each player on top of their cohort's


class DrawnPeople(PlayerParameters):
    """The `centre`'s people, all shifted by one cohort's draw. With no `cohort`, each player is from another."""

    centre: People
    spreads: Spreads
    cohort: int | None = None

    def draw_cohort(self, seed: int) -> Self:
        return self.changed(cohort=seed)

    def recruit(self, bank: Bank, seeds: np.ndarray, experts: np.ndarray) -> SimulatedCohort:
        recruits, spreads = self.centre.recruit(bank, seeds, experts), self.spreads
        people, seeds = recruits.people, np.array(recruits.people["seed"])
        sizes = [5, N_EXPLANATIONS, N_EXPLANATIONS, EMBEDDING_SIZE]
        draws = normals(seeds if self.cohort is None else np.full_like(seeds, self.cohort), SHIFTS, sum(sizes))
        single, insight, effort, topics = np.hsplit(draws, np.cumsum(sizes[:-1]))
        slowness, *others = single.T
        people["log_ready_at"] += spreads.slowness * slowness
        for name, draw in zip(("trust", "first_persuasion", "persuasion", "caution"), others, strict=True):
            people[name] += getattr(spreads, name) * draw
        people["insight"] *= np.exp(spreads.insight * insight)
        people["effort"] *= np.exp(spreads.effort * effort)
        own_topics = normals(seeds, OWN_TOPICS, EMBEDDING_SIZE)
        people["topics"] = (spreads.topics * topics + spreads.own_topics * own_topics) / EMBEDDING_SIZE**0.5
        return recruits


def drawn_around(centre: People, assumed_spreads: float) -> DrawnPeople:
    """`assumed_spreads` scales the spreads that no fit to real people gives."""
    caution = stdev([centre.crowd.unaided.caution, centre.experts.unaided.caution])
    assumed = {name: assumed_spreads * spread for name, spread in ASSUMED_SPREADS.items()}
    return DrawnPeople(centre=centre, spreads=Spreads(**_fitted_spreads(), caution=caution, **assumed))


@functools.cache
def _fitted_spreads() -> dict[str, float]:
    findings = read_toml(ADVICE_FILE)
    return {
        "trust": findings["trust_between_conditions"],
        "first_persuasion": findings["persuasion_between_explanations"],
        "insight": findings["log_gain_between_comparisons"],
    }
