"""Scoring a cell: the algorithm ranks tips from one cohort's games, and its first is shown to a fresh cohort."""

import functools
import json
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from tipbench.agents.tips.expert_settings import UsesExpert
from tipbench.agents.tips.ranking import ScoredTip, make_algorithm, rank_tips
from tipbench.benchmarks.cells import Cell, Outcome, no_advice_given
from tipbench.benchmarks.tracks.contract import Demand
from tipbench.benchmarks.tracks.plugin_kinds import refuse_settings
from tipbench.benchmarks.tracks.tips.controls import CONSTANT, OPTIMAL, REFERENCES, constant_tip, optimum
from tipbench.benchmarks.tracks.tips.evidence import tips_evidence
from tipbench.benchmarks.tracks.tips.expert_errors import measure_errors
from tipbench.benchmarks.tracks.tips.search import search_games, search_warnings
from tipbench.benchmarks.tracks.tips.setting import TIMEOUT_PLAYERS, Setting, is_ours
from tipbench.core.seeding import derive_seed
from tipbench.core.timing import Stopwatch
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.time_limit import refuse_unbeatable_limit
from tipbench.envs.kitchen.tips import Tip, parse_tip
from tipbench.synthetic_humans.afresh import afresh
from tipbench.synthetic_humans.kitchen import POPULATIONS
from tipbench.synthetic_humans.kitchen.simulation import load_population


class TipsOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    players: int = Field(180, ge=1, le=100_000)  # whom the algorithm sees
    rounds: int = Field(3, ge=1, le=100)
    scored_players: int = Field(2000, ge=1, le=1_000_000)  # in the fresh cohort
    search_games: int | None = Field(None, ge=0)  # the most for finding the best tip, where 0 skips the search
    population_settings: dict[str, Any] = {}
    diagnose: bool = False  # also score the algorithm's expert and estimator against the solver


def check_cell(cell: Cell) -> None:
    demand(cell)
    if cell.algorithm in REFERENCES:
        refuse_settings(cell.algorithm, cell.settings)
    else:
        make_algorithm(cell.algorithm, **cell.settings)


def demand(cell: Cell) -> Demand:
    setting, options = setting_of(cell), _options(cell)
    observed, scored = options.players * setting.rounds, options.scored_players * setting.rounds
    shared = search_games(setting.search, setting.rounds) + setting.timeout_players * setting.rounds
    return Demand(shared, cohort=scored * (2 if setting.search else 1), cell=observed + scored, report=observed)


def run_cell(cell: Cell) -> Outcome:
    setting, stopwatch, algorithm = setting_of(cell), Stopwatch(), None
    if cell.choices is not None:
        ranking = _only(None if cell.choices == "none" else parse_tip(cell.choices, setting.scenario))
    elif cell.algorithm in REFERENCES:
        ranking = _only(constant_tip(setting) if cell.algorithm == CONSTANT else None)
    else:
        games = observed_games(cell)
        with stopwatch:
            algorithm = make_algorithm(cell.algorithm, **cell.settings)
            ranking = rank_tips(games, algorithm, seed=derive_seed(cell.seed, setting.scenario.fingerprint))
    chosen = ranking[0] if ranking else None
    tip = chosen.tip if chosen else None

    fresh = _options(cell).scored_players, derive_seed("fresh cohort", setting.scenario.fingerprint, cell.seed)
    unaided, advised, best = (setting.mean_ticks(shown, *fresh) for shown in (None, tip, setting.best_tip))
    if plays_alone := cell.algorithm == OPTIMAL:
        advised = np.full_like(unaided, optimum(setting.scenario))
    details: dict[str, float | str] = {
        "tip": str(tip or "none"),
        "best_tip": str(setting.best_tip or "none") if setting.search else "",
        "unaided_ticks": unaided[-1],
        "note": chosen.note if chosen else "",
    }
    timings: dict[str, float] = {}
    if isinstance(algorithm, UsesExpert):
        parts = {kind: part for kind, part in zip(("expert", "estimator"), algorithm.parts, strict=True) if part}
        details |= {kind: part.name for kind, part in parts.items()}
        if _options(cell).diagnose:
            details |= measure_errors(games, *algorithm.parts)
            timings |= {f"{kind}_training": part.seconds for kind, part in parts.items()}
    return Outcome(
        score=unaided[-1] - advised[-1],
        oracle_score=unaided[-1] - best[-1] if setting.search else np.nan,
        unaided_score=0.0,
        details=details,
        curves={"ticks_saved": unaided - advised},
        warnings=[*search_warnings(setting.search), *setting.warnings(cell.population)],
        choices=None if plays_alone else details["tip"],
        seconds=stopwatch.seconds,
        timings=timings,
        evidence=no_advice_given
        if plays_alone
        else lambda: tips_evidence(setting, observed_games(cell), ranking, *fresh),
    )


def _only(tip: Tip | None) -> list[ScoredTip]:
    return [ScoredTip(tip, 0.0)] if tip else []


def data_hash(task: str) -> str:
    return load_scenario(task).fingerprint


def setting_of(cell: Cell) -> Setting:
    options = _options(cell)
    version = POPULATIONS.version(cell.population)  # a file may be edited between runs in one process
    settings = json.dumps(options.population_settings, sort_keys=True)
    sizes = options.rounds, options.search_games, min(options.scored_players, TIMEOUT_PLAYERS)
    return _setting(load_scenario(cell.task), cell.population, settings, sizes, cell.task, version)


def observed_games(cell: Cell) -> Games:
    """What the algorithm sees."""
    setting = setting_of(cell)
    seed = derive_seed("observed cohort", setting.scenario.fingerprint, cell.seed)
    return setting.observed(_options(cell).players, seed)


def _options(cell: Cell) -> TipsOptions:
    return cell.options_as(TipsOptions)


@functools.lru_cache(maxsize=512)
def _setting(scenario: Scenario, population: str, settings: str, sizes: tuple, *identity: object) -> Setting:
    refuse_unbeatable_limit(scenario)
    people = afresh(lambda: load_population(population, **json.loads(settings)), "play")
    return Setting(scenario, people, *sizes, on_disk=is_ours(population))  # type: ignore[misc]
