"""Finding a population by name, and having it play."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeGuard

from tipbench.core.errors import InputError
from tipbench.envs.kitchen.cohorts import Cohort, Population, Round, repeated_rounds
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.results import Results
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import Tip
from tipbench.synthetic_humans.kitchen import POPULATIONS
from tipbench.synthetic_humans.kitchen.cloned import read_clone
from tipbench.synthetic_humans.kitchen.persons import PersonPopulation, is_person
from tipbench.synthetic_humans.kitchen.population_file import read_population
from tipbench.synthetic_humans.kitchen.stepping import LiveCohort, ReplayedCohort, SteppedPopulation
from tipbench.synthetic_humans.loading import find_population

MAX_RECORDED_ASSIGNMENTS = 20_000_000


def load_population(source: str | Path | Population, /, **settings: Any) -> Population:
    """A population by name, from a fitted file, or from a plug-in, which may describe just one person."""
    method = "play(rounds, players, seed, record=False), move(sight) or moves(sights)"
    return find_population(source, settings, POPULATIONS, _read_file, method, _as_population)


def _read_file(path: Path, settings: Mapping[str, Any]) -> Population:
    if path.suffix.lower() == ".npz":
        return PersonPopulation(read_clone(path, settings))
    return read_population(path, settings)


def _as_population(made: Any) -> Any:
    if hasattr(made, "play") or not is_person(made):
        return made
    return PersonPopulation(made() if isinstance(made, type) else made)


def start_cohort(population: str | Path | Population, players: int, seed: int, *, record: bool = False) -> LiveCohort:
    """People to be stepped a round at a time, each with their own advice. With `record`, their moves are kept."""
    if players < 1:
        raise InputError("A cohort needs at least one player.")
    people = load_population(population)
    if _is_stepped(people):
        return people.start(players, seed, record=record)
    return ReplayedCohort(people, players, seed, record)


def last_round(population: Population, rounds: Sequence[Round], players: int, seed: int) -> Results:
    """`population.play(...).results[-1]`, without the rounds that have no bearing on it."""
    if _is_stepped(population):
        return population.start(players, seed).finish(rounds)
    return population.play(rounds, players, seed).results[-1]


def _is_stepped(people: Population) -> TypeGuard[SteppedPopulation]:
    return isinstance(people, SteppedPopulation) and type(people).play is SteppedPopulation.play


def record_cohort(population: str | Path | Population, rounds: Sequence[Round], players: int, seed: int) -> Cohort:
    """Play the rounds, keeping every move and vote."""
    if players < 1 or not rounds:
        raise InputError("A cohort needs at least one player and one round.")
    if players * sum(round_.scenario.n_assignments for round_ in rounds) > MAX_RECORDED_ASSIGNMENTS:
        raise InputError(f"That is over the limit of {MAX_RECORDED_ASSIGNMENTS:,} assignments. Use fewer players.")
    return load_population(population).play(rounds, players, seed, record=True)


def simulate(
    scenario: str | Path | Scenario = "fully-staffed",
    population: str | Path | Population = "calibrated",
    *,
    players: int = 180,
    rounds: int = 3,
    tip: str | Tip | None = None,
    seed: int = 0,
) -> Games:
    """A cohort's games in one kitchen, with the tip on show from the first round."""
    return record_cohort(population, repeated_rounds(scenario, rounds, tip), players, seed).games()[0]
