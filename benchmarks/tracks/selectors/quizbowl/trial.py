"""A trial: one cohort with its questions and its luck, on which any number of selectors can be run."""

import functools
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.agents.selectors import SELECTORS
from tipbench.benchmarks.tracks.selectors.driving import SelectorTrial
from tipbench.benchmarks.tracks.selectors.quizbowl.oracle import Oracle, fit_oracle
from tipbench.benchmarks.tracks.selectors.quizbowl.play import Log, play, play_fixed
from tipbench.benchmarks.tracks.selectors.quizbowl.tasks import MAX_PLAYS, Design, QuizbowlOptions, parse_task
from tipbench.core.cache import cached_arrays
from tipbench.core.errors import InputError, validated
from tipbench.core.frozen import frozen, shared_cache
from tipbench.core.seeding import derive_seed, rng_for
from tipbench.core.timing import Stopwatch
from tipbench.envs.quizbowl.bank import Bank, autopilot_wins
from tipbench.envs.quizbowl.context import FEATURES
from tipbench.envs.quizbowl.session import (
    QuizbowlPopulation,
    Session,
    Split,
    deal_by_turn,
    deal_questions,
    split_questions,
)
from tipbench.synthetic_humans.afresh import afresh
from tipbench.synthetic_humans.quizbowl import DEFAULT_POPULATION, POPULATIONS, load_population
from tipbench.synthetic_humans.quizbowl.cohort import People
from tipbench.synthetic_humans.quizbowl.drawn import DrawnPeople

ORACLE_PLAYS = 96_000  # each under every arm
FIXED_ARM_SEARCH = ((18_000, None), (150_000, 3))  # at each stage, so many plays for so many of the leading arms
LONGEST_REHEARSAL = 200  # questions a player, so that long trials still rehearse on many players


@dataclass(frozen=True)
class References:
    """Each is (players, turns) of EW, on the trial's own people."""

    oracle: np.ndarray
    unaided: np.ndarray
    best_fixed: np.ndarray
    ai_only: np.ndarray
    best_fixed_arm: int

    @property
    def oracle_score(self) -> float:
        return float(self.oracle.mean())

    @property
    def unaided_score(self) -> float:
        return float(self.unaided.mean())

    @property
    def best_fixed_score(self) -> float:
        return float(self.best_fixed.mean())

    @property
    def ai_only_score(self) -> float:
        return float(self.ai_only.mean())


@dataclass(frozen=True)
class Trial(SelectorTrial):
    design: Design
    bank: Bank
    population: QuizbowlPopulation = field(compare=False)
    population_key: object  # equal for populations that are the same
    n_players: int
    n_questions: int
    curve: str
    seed: int
    split: Split
    purpose: str = "scored"  # each purpose has its own people
    is_one_cohort: bool = True  # or else, where cohorts are drawn, a player from each of many

    @property
    def configurations(self) -> np.ndarray:
        return self.design.arms().configurations

    @property
    def n_features(self) -> int:
        return len(self.feature_names)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return (*FEATURES, "second choice") if self.design.chooses_again else tuple(FEATURES)

    @property
    def experts(self) -> np.ndarray:
        if self.design.experts is not None:
            return np.resize(self.design.experts, self.n_players)
        rng = rng_for("share of experts", self._cohort_seed)
        share = rng.random() if self.is_one_cohort else 0.5
        return rng.random(self.n_players) < share

    @property
    def pool(self) -> np.ndarray:
        return split_questions(self.bank, self.split)

    @property
    def _cohort_seed(self) -> int:
        """Each centre has its own cohorts, which are the same ones at any spread."""
        centre = self.population.centre.model_dump() if isinstance(self.population, DrawnPeople) else None
        return derive_seed("drawn cohort", self.purpose, self.design.name, self.bank.content_hash, centre, self.seed)

    def session(self, questions: np.ndarray | None = None) -> Session:
        """The trial's people, before their first question. By default each has their own draw of questions."""
        rng = rng_for("Quizbowl cohort", self.purpose, self.design.name, self.bank.content_hash, self.seed)
        people = self.population
        if self.is_one_cohort and hasattr(people, "draw_cohort"):
            people = people.draw_cohort(self._cohort_seed)
        cohort = people.recruit(self.bank, rng.integers(2**63, size=self.n_players), self.experts)
        if questions is None and self.design.deals_by_turn and self.is_one_cohort:
            questions = deal_by_turn(self.pool, self.n_players, self.n_questions, rng)
        elif questions is None:
            pool = self.pool
            questions = np.array([deal_questions(pool, self.n_questions, rng) for _ in range(self.n_players)])
        return Session(self.bank, cohort, questions, self.design.arms(), self.curve)

    def selector_seed(self) -> int:
        return derive_seed("selector", self.purpose, self.design.name, self.seed)

    def others_log(self) -> Log:
        return replace(self, purpose=f"{self.purpose} offline log", split="training").run_random()

    def run(
        self, selector: Any, *, propensities: bool = False, every_arm: bool = False, stopwatch: Stopwatch | None = None
    ) -> Log:
        """The same people, questions and luck at every call."""
        asked: dict[str, Any] = {"propensities": propensities, "every_arm": every_arm, "stopwatch": stopwatch}
        return play(self.session(), selector, chooses_again=self.design.chooses_again, **asked)

    def run_random(self, *, every_arm: bool = False) -> Log:
        return self.run(self.selector("random"), propensities=True, every_arm=every_arm)

    def run_oracle(self) -> Log:
        session = self.session()
        return play(session, Oracle(self.rehearsed(), session), chooses_again=self.design.chooses_again)

    def rehearsed(self) -> dict[str, np.ndarray]:
        return _rehearsed(replace(self, n_players=0, n_questions=min(self.n_questions, LONGEST_REHEARSAL), seed=0))

    def references(self) -> References:
        return _references(self)


def make_trial(
    task: str = "crowd",
    population: "str | Path | QuizbowlPopulation" = DEFAULT_POPULATION,
    seed: int = 0,
    **options: Any,
) -> Trial:
    """`options` are the track's: players, questions, curve, split and population_settings."""
    chosen = validated(QuizbowlOptions, options, "The selectors track's options")
    design, bank = parse_task(task)
    n_players, n_questions = chosen.players or design.players, chosen.questions or design.questions
    if n_players * n_questions > MAX_PLAYS:
        raise InputError(f"{n_players:,} players × {n_questions:,} questions is over the limit of {MAX_PLAYS:,}.")
    load = functools.partial(load_population, population, **chosen.population_settings)
    loaded = afresh(load, "recruit") if isinstance(population, str) else load()
    if isinstance(loaded, People | DrawnPeople):
        key: object = loaded
    elif isinstance(population, str):
        key = (population, POPULATIONS.version(population), json.dumps(chosen.population_settings, default=repr))
    else:
        key = object()  # an object of the caller's may have changed since it was last seen
    return Trial(design, bank, loaded, key, n_players, n_questions, chosen.curve, seed, chosen.split)


@shared_cache(maxsize=16)
def _references(trial: Trial) -> References:
    def play_them() -> dict[str, np.ndarray]:
        session, best_arm = trial.session(), int(trial.rehearsed()["best_arm"])
        return {
            "oracle": trial.run_oracle().wins,
            "unaided": play_fixed(trial.session(), np.zeros(trial.n_players, dtype=int)),
            "best_fixed": play_fixed(trial.session(), np.full(trial.n_players, best_arm)),
            "ai_only": autopilot_wins(trial.bank, trial.curve)[session.questions],
            "arm": np.array(best_arm),
        }

    wins = _kept("selector-references", trial, play_them)
    return References(best_fixed_arm=int(wins.pop("arm")), **frozen(wins))


@shared_cache(maxsize=32)
def _rehearsed(trial: Trial) -> dict[str, np.ndarray]:
    """The oracle's model and the best fixed arm, from people who are never scored."""

    def rehearse() -> dict[str, np.ndarray]:
        def others(purpose: str, plays: int) -> Trial:
            return replace(trial, purpose=purpose, n_players=min(plays // trial.n_questions, 4000), is_one_cohort=False)

        leaders = np.arange(len(trial.configurations))
        for plays, kept in FIXED_ARM_SEARCH:
            fixed, leaders = others(f"best fixed arm of {kept}", plays), leaders[:kept]
            questions = fixed.session().questions
            scores = [play_fixed(fixed.session(questions), np.full(fixed.n_players, arm)).mean() for arm in leaders]
            leaders = leaders[np.argsort(np.negative(scores), kind="stable")]
        return fit_oracle(others("oracle", ORACLE_PLAYS).run_random(every_arm=True)) | {"best_arm": leaders[0]}

    return _kept("selector-oracles", trial, rehearse)


def _kept(kind: str, trial: Trial, build: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    if type(trial.population) not in (People, DrawnPeople):
        return build()  # nothing tells us when a plug-in's behaviour has changed, so it stays off the disk
    cohort = trial.n_players, trial.n_questions, trial.seed, trial.split, trial.purpose
    key = [repr(trial.population), trial.design.name, trial.bank.content_hash, trial.curve, *cohort]
    return cached_arrays(kind, key, build, uses=[SELECTORS.load("random")])
