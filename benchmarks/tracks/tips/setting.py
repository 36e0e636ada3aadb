"""People in a kitchen, the search for their best tip, and all else that their cells work out once and share."""

import functools
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tipbench.benchmarks.tracks.contract import Scorer
from tipbench.core.cache import cached_arrays
from tipbench.core.errors import InputError
from tipbench.core.frozen import shared_cache
from tipbench.core.seeding import derive_seed
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.cohorts import Cohort, Population, Round
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.results import ResultArrays, Results, count_replies
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.solver import try_solve
from tipbench.envs.kitchen.time_limit import refuse_unbeatable_limit, time_limit_warning
from tipbench.envs.kitchen.tips import Tip, all_tips, parse_tip
from tipbench.synthetic_humans.afresh import afresh
from tipbench.synthetic_humans.kitchen import POPULATIONS
from tipbench.synthetic_humans.kitchen.calibrated import CalibratedPopulation
from tipbench.synthetic_humans.kitchen.fixed_roles import FixedRoles
from tipbench.synthetic_humans.kitchen.routine import Routine
from tipbench.synthetic_humans.kitchen.rule_of_thumb import RuleOfThumb
from tipbench.synthetic_humans.kitchen.simple import SimplePopulation
from tipbench.synthetic_humans.kitchen.simulation import last_round, load_population, record_cohort

# At each stage, this many players try this many of the tips that are still in the lead.
FULL_SEARCH = ((300, None), (2000, 10), (12_000, 3))
TIMEOUT_PLAYERS = 500  # who show how often unaided games are cut off
# Their code is ours, and their `repr` holds every parameter.
DESCRIBED = (CalibratedPopulation, SimplePopulation, RuleOfThumb, FixedRoles, Routine)

Arrays = dict[str, np.ndarray]


class SearchStage(NamedTuple):
    players: int
    tips: int  # counting no tip as one


def search_stages(scenario: Scenario, candidates: int, rounds: int, most_games: int | None = None) -> list[SearchStage]:
    """The full search, or one with fewer players that fits in `most_games`. With 0 there is none."""
    stages = [SearchStage(players, min(kept or candidates, candidates)) for players, kept in FULL_SEARCH]
    full = search_games(stages, rounds)
    if most_games is None or most_games >= full:
        return stages
    if 0 < most_games < (least := -(-full // stages[0].players)):
        raise InputError(
            f"search_games: trying every tip in {scenario.name} takes at least {least:,} games, not {most_games:,}. "
            "Give more, or 0 to skip the search."
        )
    return [stage._replace(players=stage.players * most_games // full) for stage in stages if most_games]


def best_of(
    candidates: Sequence[Tip | None], stages: list[SearchStage], ticks: Callable[[Tip | None, int, int], float]
) -> int:
    """The place of the candidate with the fewest `ticks(tip, players, stage)`. The first stage tries them all."""
    leaders = list(candidates)
    for stage, (players, kept) in enumerate(stages):
        leaders = sorted(leaders[: kept if stage else None], key=lambda tip: ticks(tip, players, stage))
    return candidates.index(leaders[0])


def search_games(stages: list[SearchStage], rounds: int) -> int:
    return rounds * sum(stage.players * stage.tips for stage in stages)


def search_warnings(stages: list[SearchStage]) -> list[str]:
    if not stages:
        return ["The search for the best tip was skipped, so there is no regret or normalised score."]
    if stages[0].players < FULL_SEARCH[0][0]:
        return [
            "The search for the best tip was shrunk, and may have missed it. Regret and normalised scores are against "
            "the tip that it found, so they may flatter every algorithm."
        ]
    return []


@dataclass(frozen=True, eq=False)
class Setting:
    scenario: Scenario
    population: Population
    rounds: int
    most_search_games: int | None = None
    timeout_players: int = TIMEOUT_PLAYERS
    on_disk: bool = False  # not for a plug-in's people, since nothing tells us of every change to them
    general: bool = True  # whether general tips are on offer

    @functools.cached_property
    def candidates(self) -> list[Tip | None]:
        return [None, *all_tips(self.scenario, self.general)]

    @functools.cached_property
    def search(self) -> list[SearchStage]:
        return search_stages(self.scenario, len(self.candidates), self.rounds, self.most_search_games)

    def mean_ticks(self, tip: Tip | None, players: int, seed: int) -> np.ndarray:
        """By round."""
        return _scored(self, tip, players, seed)["ticks"]

    def replies(self, tips: Iterable[Tip | None], players: int, seed: int) -> dict[str, int]:
        """As `count_replies`, in the games behind each tip's `mean_ticks`."""
        cohorts = [_scored(self, tip, players, seed) for tip in tips]
        return {name: sum(int(kept.get(name, 0)) for kept in cohorts) for name in cohorts[0] if name != "ticks"}

    def observed(self, players: int, seed: int) -> Games:
        """An unaided cohort's games. They are a new copy each time, so no algorithm can change another's."""
        if not self._key:
            return record_cohort(self.population, self._rounds(), players, seed).games()[0]

        def play() -> Arrays:
            cohort = record_cohort(self.population, self._rounds(), players, seed)
            by_field = zip(*(results.arrays for results in cohort.results), strict=True)
            offered, votes = np.unique([str(vote) for vote in cohort.votes], return_inverse=True)
            return dict(zip(ResultArrays._fields, map(np.stack, by_field), strict=True), offered=offered, votes=votes)

        kept = self.kept("observed-cohorts", [players, seed], play)
        by_round = zip(*(kept[name] for name in ResultArrays._fields), strict=True)
        offered = [parse_tip(text, self.scenario) for text in kept["offered"].tolist()]
        results, votes = [Results(self.scenario, *out) for out in by_round], kept["votes"].tolist()
        return Cohort(self._rounds(), results, [offered[vote] for vote in votes]).games()[0]

    @functools.cached_property
    def best_tip(self) -> Tip | None:
        """Found on draws that are never scored, so that luck can't inflate its score. None if no tip helps."""

        def ticks(tip: Tip | None, players: int, stage: int) -> float:
            return self.last_round(tip, players, derive_seed("best tip", self.scenario.fingerprint, stage)).ticks.mean()

        found = self.kept(
            "best-tips", self.search, lambda: {"place": np.array(best_of(self.candidates, self.search, ticks))}
        )
        return self.candidates[int(found["place"])]

    def kept(self, kind: str, key: object, build: Callable[[], Arrays]) -> Arrays:
        """`build()`, from the disk where that is safe. `key` is what it depends on besides this setting."""
        return cached_arrays(kind, [self._key, key], build) if self._key else build()

    def warnings(self, people: str) -> list[str]:
        """Why scores here don't mean what they usually do."""
        found = []
        if self._troubles["lost_look_ahead"]:
            found.append(
                f"{self.scenario.name} is too large to solve exactly, so simulated people who plan have lost their "
                "look-ahead there. Its scores can't be compared with those of smaller kitchens."
            )
        if warning := time_limit_warning(self.scenario, float(self._troubles["timed_out"])):
            found.append(f"{warning} (Unaided {people} players.)")
        return found

    @functools.cached_property
    def _troubles(self) -> Arrays:
        """Unaided last rounds are cut off on draws of their own, so that every seed agrees."""

        def measure() -> Arrays:
            last = self.last_round(None, self.timeout_players, derive_seed("timeouts", self.scenario.fingerprint))
            lost = getattr(self.population, "looks_ahead", True) and not try_solve(self.scenario)
            return {"timed_out": np.array(1 - last.finished.mean()), "lost_look_ahead": np.array(lost)}

        return self.kept("troubles", self.timeout_players, measure)

    def _rounds(self, tip: Tip | None = None) -> list[Round]:
        return [Round(self.scenario, tip)] * self.rounds

    def last_round(self, tip: Tip | None, players: int, seed: int) -> Results:
        return last_round(self.population, self._rounds(tip), players, seed)

    @functools.cached_property
    def _key(self) -> list[object] | None:
        if not self.on_disk or type(self.population) not in DESCRIBED:
            return None
        return [self.scenario.fingerprint, repr(self.population), self.rounds]


def setting_of(
    scorer: Scorer, rounds: int, scored_players: int, search_games: int | None = None, general: bool = True
) -> Setting:
    """The setting of a cell on any track in the kitchen."""
    cell, timeout_players = scorer.cell, min(scored_players, TIMEOUT_PLAYERS)
    scenario, name = load_scenario(cell.task), cell.population

    def build() -> Setting:
        refuse_unbeatable_limit(scenario)
        settings = json.dumps(cell.options.get("population_settings", {}), sort_keys=True)
        people = afresh(lambda: load_population(name, **json.loads(settings)), "play")
        is_ours = name in POPULATIONS.builtins or name.lower().endswith(".toml")
        return Setting(scenario, people, rounds, search_games, timeout_players, is_ours, general)

    return scorer.shared(build, POPULATIONS, scenario, rounds, search_games, timeout_players, general)


@shared_cache(maxsize=256)
def _scored(setting: Setting, tip: Tip | None, players: int, seed: int) -> Arrays:
    def play() -> Arrays:
        cohort = setting.population.play(setting._rounds(tip), players, seed)
        replies = {name: np.array(count) for name, count in count_replies(cohort.results).items()}
        return {"ticks": np.array([results.ticks.mean() for results in cohort.results]), **replies}

    return setting.kept("scored-ticks", [str(tip), players, seed], play)
