"""Scoring a cell: the algorithm ranks tips from one cohort's games, and its first is shown to a fresh cohort."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from tipbench.agents.tips.expert_settings import UsesExpert
from tipbench.agents.tips.ranking import ScoredTip, make_algorithm, rank_tips
from tipbench.benchmarks.cells import AI_ALONE, Cell, Outcome
from tipbench.benchmarks.tracks.contract import Demand, Scorer
from tipbench.benchmarks.tracks.tips.controls import CONSTANT, OPTIMAL, constant_tip, optimum
from tipbench.benchmarks.tracks.tips.evidence import tips_evidence
from tipbench.benchmarks.tracks.tips.expert_errors import measure_errors
from tipbench.benchmarks.tracks.tips.setting import search_games, search_warnings, setting_of
from tipbench.core.seeding import derive_seed
from tipbench.core.timing import Stopwatch
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.tips import CountTip, Tip, parse_tip
from tipbench.synthetic_humans.kitchen.persons import fallback_warnings


class TipsOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    players: int = Field(180, ge=1, le=100_000)  # whom the algorithm sees
    rounds: int = Field(3, ge=1, le=100)
    scored_players: int = Field(2000, ge=1, le=1_000_000)  # in the fresh cohort
    search_games: int | None = Field(None, ge=0)  # the most for finding the best tip, where 0 skips the search
    general: bool = True  # if not, every algorithm, control and oracle keeps to count tips
    population_settings: dict[str, Any] = {}
    diagnose: bool = False  # also score the algorithm's expert and estimator against the solver


class TipsScorer(Scorer[list[ScoredTip] | None]):
    """A choice is a ranking, or None where the solver cooks."""

    controls: ClassVar = {CONSTANT: lambda scorer: _only(constant_tip(scorer.setting)), OPTIMAL: lambda scorer: None}

    def __init__(self, cell: Cell) -> None:
        self.cell, self.options = cell, (options := cell.options_as(TipsOptions))
        self.setting = setting_of(self, options.rounds, options.scored_players, options.search_games, options.general)
        self.search, self.fingerprint = self.setting.search, self.setting.scenario.fingerprint
        self.algorithm: object = None

    @staticmethod
    def data_hash(task: str) -> str:
        return load_scenario(task).fingerprint

    def make(self, name: str, settings: Mapping[str, Any]) -> Any:
        return make_algorithm(name, **settings)

    def observed(self) -> Games:
        return self.setting.observed(
            self.options.players, derive_seed("observed cohort", self.fingerprint, self.cell.seed)
        )

    def choose(self, algorithm: Any, stopwatch: Stopwatch) -> list[ScoredTip]:
        games, self.algorithm = self.observed(), algorithm
        with stopwatch:
            ranking = rank_tips(games, algorithm, seed=derive_seed(self.cell.seed, self.fingerprint))
        return [entry for entry in ranking if self.options.general or isinstance(entry.tip, CountTip)]

    def recorded(self, choices: str) -> list[ScoredTip]:
        return _only(None if choices == "none" else parse_tip(choices, self.setting.scenario))

    def score(self, choice: list[ScoredTip] | None) -> Outcome:
        setting, tip = self.setting, choice[0].tip if choice else None
        fresh = self.options.scored_players, derive_seed("fresh cohort", self.fingerprint, self.cell.seed)
        unaided, advised, best = (setting.mean_ticks(shown, *fresh) for shown in (None, tip, setting.best_tip))
        if choice is None:
            advised = np.full_like(unaided, optimum(setting.scenario))
        details: dict[str, float | str] = {
            "tip": str(tip or "none"),
            "best_tip": str(setting.best_tip or "none") if self.search else "",
            "unaided_ticks": unaided[-1],
            "note": choice[0].note if choice else "",
            **(replies := setting.replies({None, tip}, *fresh)),
        }
        timings: dict[str, float] = {}
        if isinstance(algorithm := self.algorithm, UsesExpert):
            parts = {kind: part for kind, part in zip(("expert", "estimator"), algorithm.parts, strict=True) if part}
            details |= {kind: part.name for kind, part in parts.items()}
            if self.options.diagnose:
                details |= measure_errors(self.observed(), *algorithm.parts)
                timings |= {f"{kind}_training": part.seconds for kind, part in parts.items()}
        return Outcome(
            score=unaided[-1] - advised[-1],
            oracle_score=unaided[-1] - best[-1] if self.search else np.nan,
            details=details,
            curves={"ticks_saved": unaided - advised},
            warnings=[
                *search_warnings(self.search),
                *setting.warnings(self.cell.population),
                *fallback_warnings(replies),
            ],
            choices=None if choice is None else details["tip"],
            timings=timings,
            evidence=lambda: AI_ALONE if choice is None else tips_evidence(setting, self.observed(), choice, *fresh),
        )


def demand(cell: Cell) -> Demand:
    scorer = TipsScorer(cell)
    options, rounds = scorer.options, scorer.options.rounds
    observed, scored = options.players * rounds, options.scored_players * rounds
    shared = search_games(scorer.search, rounds) + scorer.setting.timeout_players * rounds
    return Demand(shared, cohort=scored * (2 if scorer.search else 1), cell=observed + scored, report=observed)


def probe(cell: Cell) -> Callable[[], object]:
    games = TipsScorer(cell).observed()
    return lambda: rank_tips(games, cell.algorithm, **cell.settings)


def _only(tip: Tip | None) -> list[ScoredTip]:
    return [ScoredTip(tip, 0.0)] if tip else []
