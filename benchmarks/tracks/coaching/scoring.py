"""Scoring a cell: a cohort is coached, and compared with the same people, on the same luck, left alone."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, cast

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from tipbench.agents.coaches import OWN_COACHES
from tipbench.agents.coaches.bandit import TipBandit
from tipbench.agents.coaches.from_tips import make_coach
from tipbench.agents.coaches.protocol import Briefing, Coach, Practice, get_advice
from tipbench.agents.coaches.references import practice_games
from tipbench.benchmarks.cells import AI_ALONE, Cell, Evidence, Outcome
from tipbench.benchmarks.choices import pack, unpack
from tipbench.benchmarks.tracks.coaching.course import (
    PRACTICE_PLAYERS,
    after_practice,
    brief,
    coach_cohort,
    practised,
    practises,
)
from tipbench.benchmarks.tracks.coaching.evidence import coaching_evidence
from tipbench.benchmarks.tracks.contract import Demand, Scorer
from tipbench.benchmarks.tracks.tips.controls import OPTIMAL, optimum
from tipbench.benchmarks.tracks.tips.scoring import TipsScorer
from tipbench.benchmarks.tracks.tips.setting import Arrays, Setting, setting_of
from tipbench.core.errors import InputError
from tipbench.core.frozen import shared_cache
from tipbench.core.seeding import derive_seed
from tipbench.core.timing import Stopwatch
from tipbench.envs.kitchen.advice import Shown, TipPair
from tipbench.envs.kitchen.coach_env import COACHED_ROUNDS, MOST_ROUNDS, UNAIDED_ROUNDS, Course, LiveCohort
from tipbench.envs.kitchen.results import count_replies
from tipbench.synthetic_humans.kitchen import POPULATIONS
from tipbench.synthetic_humans.kitchen.courses import make_course
from tipbench.synthetic_humans.kitchen.persons import fallback_warnings
from tipbench.synthetic_humans.kitchen.simulation import MAX_RECORDED_ASSIGNMENTS

ORACLE = "personal"


class CoachingOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    players: int = Field(400, ge=1, le=100_000)
    unaided_rounds: int = Field(UNAIDED_ROUNDS, ge=1, le=MOST_ROUNDS)
    coached_rounds: int = Field(COACHED_ROUNDS, ge=1, le=MOST_ROUNDS)
    practice_players: int = Field(PRACTICE_PLAYERS, ge=0, le=100_000)  # whom the references are fitted on
    population_settings: dict[str, Any] = {}


class CoachingScorer(Scorer[LiveCohort | None]):
    """A choice is the cohort that was coached, or None where the solver cooks."""

    controls: ClassVar = {OPTIMAL: lambda scorer: None}
    data_hash = staticmethod(TipsScorer.data_hash)

    def __init__(self, cell: Cell) -> None:
        self.cell, self.options = cell, (options := cell.options_as(CoachingOptions))
        rounds = options.unaided_rounds, options.coached_rounds
        self.unaided = unaided = setting_of(self, sum(rounds), options.players)
        if options.players * (sum(rounds) + 1) * unaided.scenario.n_assignments > MAX_RECORDED_ASSIGNMENTS:
            raise InputError(f"That is over the limit of {MAX_RECORDED_ASSIGNMENTS:,} assignments. Use fewer players.")
        self.course = self.shared(
            lambda: make_course(unaided.scenario, unaided.population, *rounds), POPULATIONS, unaided, rounds
        )
        self.practice = Practice(self.course, options.practice_players)
        self.cohort = options.players, derive_seed("coached cohort", unaided.scenario.fingerprint, cell.seed)

    def make(self, name: str, settings: Mapping[str, Any]) -> Any:
        return make_coach(name, **settings)

    def choose(self, algorithm: Any, stopwatch: Stopwatch) -> LiveCohort:
        coach = after_practice(self.cell.algorithm, algorithm, self.practice)
        return _play(self.course, coach, *self.cohort, stopwatch)

    def recorded(self, choices: dict[str, Any]) -> LiveCohort:
        return _play(self.course, RecordedCoach(choices, self.course.coached_rounds), *self.cohort)

    def score(self, choice: LiveCohort | None) -> Outcome:
        course, practice = self.course, self.practice
        people = _reference("no-advice", practice, *self.cohort) if choice is None else choice
        alone = _reference_ticks("no-advice", self.unaided, practice, *self.cohort)
        saved, coached = alone - _mean_ticks(people), slice(course.unaided_rounds, -1)
        if choice is None:
            saved[coached] = alone[coached] - optimum(course.scenario)
        *_, before_last, last, _ = (shown.by_person() for shown in people.shown)
        curves = {"ticks_saved": saved}
        if practice.players:
            curves["ticks_saved_oracle"] = alone - _reference_ticks(ORACLE, self.unaided, practice, *self.cohort)
        return Outcome(
            score=saved[-2],
            oracle_score=curves["ticks_saved_oracle"][-2] if practice.players else np.nan,
            details={
                "total_saved": saved[:-1].sum(),
                "saved_afterwards": saved[-1],
                "unaided_ticks": alone[-2],
                "commonest_advice": str(Counter(last).most_common(1)[0][0] or "none"),
                "share_advised": np.not_equal(last, None).mean(),  # type: ignore[call-overload]
                "share_two_tips": sum(isinstance(advice, TipPair) for advice in last) / len(last),
                "share_changed": (last != before_last).mean(),
                **(replies := count_replies(people.results)),
            },
            curves=curves,
            warnings=[
                *_practice_warnings(practice.players),
                *self.unaided.warnings(self.cell.population),
                *fallback_warnings(replies),
            ],
            choices=None if choice is None else as_choices(people.shown[coached]),
            warm_start=practises(self.cell.algorithm),
            evidence=lambda: AI_ALONE if choice is None else self._evidence(people),
        )

    def _evidence(self, people: LiveCohort) -> Evidence:
        names = ("no-advice", ORACLE) if self.practice.players else ("no-advice",)
        return coaching_evidence(people, *(_reference(name, self.practice, *self.cohort) for name in names))


def as_choices(rounds: Sequence[Shown]) -> dict[str, Any]:
    """`shown` is each person's place in `advice`, round by round."""
    texts = [np.array([str(advice or "none") for advice in shown.menu])[shown.choice] for shown in rounds]
    advice, places = np.unique(np.concatenate(texts), return_inverse=True)
    return {"advice": advice.tolist(), "shown": pack(places)}


class RecordedCoach:
    def __init__(self, choices: dict[str, Any], rounds: int) -> None:
        self.by_round = np.array(choices["advice"])[unpack(choices["shown"])].reshape(rounds, -1)

    def advise(self, briefing: Briefing, rng: np.random.Generator) -> list[str]:
        return self.by_round[briefing.coached[0]].tolist()


def demand(cell: Cell) -> Demand:
    scorer = CoachingScorer(cell)
    practice, unaided = scorer.practice, scorer.unaided
    cohort = scorer.options.players * (unaided.rounds + 1)
    shared = practice_games(practice) + unaided.timeout_players * unaided.rounds
    coach = scorer.make(cell.algorithm, cell.settings) if cell.algorithm in OWN_COACHES else None
    training = coach.training_games(practice) if coach and hasattr(coach, "training_games") else 0
    return Demand(shared, cohort * (2 if practice.players else 1), cohort + training)


def probe(cell: Cell) -> Callable[[], object]:
    """The coach is asked about each round of a cohort that the bandit coached."""
    scorer, briefings = CoachingScorer(cell), []
    course = scorer.course
    people = course.start(*scorer.cohort, record=True)
    for coached in range(course.coached_rounds):
        briefings.append(brief(people, course.scenario, coached, course.coached_rounds))
        people.step(course.scenario, Shown.to_each(get_advice(TipBandit(), briefings[-1]), course.scenario))
    name, settings, is_marked = cell.algorithm, cell.settings, practises(cell.algorithm)

    def use_coach() -> None:
        coach = cast(Coach, make_coach(name, **settings))
        for briefing in () if is_marked else briefings:  # a built-in that practises starts warm
            get_advice(coach, briefing)

    return use_coach


def _practice_warnings(players: int) -> list[str]:
    if not players:
        return ["With no practice, the references advise nothing, and there is no regret or normalised score."]
    shrunk = "The references practised on fewer people than usual, so regret and normalised scores may flatter a coach."
    return [shrunk] if players < PRACTICE_PLAYERS else []


def _play(course: Course, coach: Coach, players: int, seed: int, stopwatch: Stopwatch | None = None) -> LiveCohort:
    """The whole course, and then one more unaided round."""
    people = course.start(players, seed, record=True)
    coach_cohort(people, course.scenario, coach, course.coached_rounds, derive_seed("coach", seed), stopwatch)
    people.step(course.scenario, Shown.to_all(None, players))
    return people


def _reference(name: str, practice: Practice, players: int, seed: int) -> LiveCohort:
    return _play(practice.course, practised(name, {}, practice), players, seed)


def _mean_ticks(people: LiveCohort) -> np.ndarray:
    return np.array([results.ticks.mean() for results in people.results])


@shared_cache(maxsize=256)
def _reference_ticks(name: str, unaided: Setting, practice: Practice, players: int, seed: int) -> np.ndarray:
    def play() -> Arrays:
        return {"ticks": _mean_ticks(_reference(name, practice, players, seed))}

    key = [name, practice.course.unaided_rounds, practice.players, players, seed]
    return unaided.kept("coached-references", key, play)["ticks"]
