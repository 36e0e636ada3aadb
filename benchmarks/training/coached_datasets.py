"""The standard offline datasets of `Coach-v0`: each population under random advice."""

from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from tipbench.agents.coaches.policies import log_random_coaching
from tipbench.agents.coaches.protocol import Practice
from tipbench.agents.datasets import Episode, EpisodeSource
from tipbench.benchmarks.tracks.coaching.course import PRACTICE_PLAYERS, coach_cohort, practised
from tipbench.core.seeding import derive_seed
from tipbench.envs.kitchen.coach_env import CoachEnv, Course
from tipbench.envs.kitchen.coach_view import advice_menu, person_space
from tipbench.envs.kitchen.scenario import Scenario, parse_scenario
from tipbench.synthetic_humans.kitchen import STANDARD_POPULATIONS
from tipbench.synthetic_humans.kitchen.courses import make_coach_env, make_course

COACHED_DATASETS = {f"{name}-coached": name for name in STANDARD_POPULATIONS}
REFERENCE_PEOPLE = 2000


def coached_episodes(name: str, scenario: Scenario, players: int, seed: int) -> tuple[EpisodeSource, str]:
    """An episode for each person, and a description of them."""
    population, n_actions = COACHED_DATASETS[name], len(advice_menu(scenario))
    course = make_course(scenario, population)
    log, legal = log_random_coaching(course, players, seed), np.ones((course.coached_rounds + 1, n_actions), bool)

    def episodes() -> Iterator[Episode]:
        for row, (seen, actions, rewards) in enumerate(zip(log.observations, log.actions, log.rewards, strict=True)):
            yield Episode(seen, legal, actions, rewards, True, {"player": f"p{row + 1}"})

    arguments = {"name": scenario.name, "document": scenario.as_document(), "population": population}
    source = EpisodeSource(
        episodes,
        (person_space(scenario), gymnasium.spaces.Discrete(n_actions)),
        EnvSpec("tipbench/Coach-v0", f"{__name__}:coach_env", kwargs=arguments),
        lambda: {"scenario": scenario.name, "games": players, "show_tip": False} | _reference_scores(course),
    )
    about = f"Coach-v0: {players:,} simulated `{population}` people in {scenario.name}, advised at random; seed {seed}."
    return source, about


def coach_env(name: str, document: dict[str, Any], **arguments: Any) -> CoachEnv:
    """For Minari's `recover_environment`."""
    return make_coach_env(scenario=parse_scenario(document, name), **arguments)


def _reference_scores(course: Course) -> dict[str, Any]:
    seed = derive_seed("reference coaching", course.scenario.fingerprint)
    people = course.start(REFERENCE_PEOPLE, seed, record=True)
    before, coach = people.results[-1].ticks, practised("personal", {}, Practice(course, PRACTICE_PLAYERS))
    coach_cohort(people, course.scenario, coach, course.coached_rounds, seed)
    return {
        "ref_min_score": float(log_random_coaching(course, REFERENCE_PEOPLE, seed).rewards.sum(axis=1).mean()),
        "ref_max_score": round(float((before - people.results[-1].ticks).mean()), 2),
        "ref_max_is": "the personal policy",
    }
