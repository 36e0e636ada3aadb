"""Scoring a cell: the algorithm ranks rules from a log, and its first is evaluated exactly on the same people."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from tipbench.agents.rules.q_sources import state_numbers
from tipbench.agents.rules.ranking import ScoredRule, Search, make_rule_algorithm, rank_rules
from tipbench.benchmarks.cells import AI_ALONE, Cell, Outcome
from tipbench.benchmarks.tracks.contract import Scorer
from tipbench.benchmarks.tracks.rules.evidence import rules_evidence
from tipbench.benchmarks.tracks.rules.people import (
    CONSTANT,
    OPTIMAL,
    STANDARD_POPULATIONS,
    PeopleAtWork,
    constant_rule,
    optimal_gain,
)
from tipbench.core.frozen import frozen
from tipbench.core.seeding import derive_seed, rng_for
from tipbench.core.timing import Stopwatch
from tipbench.envs.rules.catalogue import PROBLEMS, load_problem
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.rules import Rule
from tipbench.synthetic_humans.rule_logs import log_of
from tipbench.synthetic_humans.rules import POPULATIONS, policy_of


class RulesOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    episodes: int = Field(400, ge=1, le=100_000)  # that the algorithm sees
    compliance: float = Field(0.7, gt=0, le=1)  # the chance of following the rule each time; algorithms are told it
    exact_q: bool = False  # also give algorithms the optimal Q
    population_settings: dict[str, Any] = {}


class RulesScorer(Scorer[list[ScoredRule] | None]):
    """A choice is a ranking, or None where the optimal policy acts."""

    controls: ClassVar = {CONSTANT: lambda scorer: _only(scorer.constant_rule()), OPTIMAL: lambda scorer: None}

    def __init__(self, cell: Cell) -> None:
        self.cell, self.options = cell, cell.options_as(RulesOptions)
        version = PROBLEMS.version(cell.task) if ":" in cell.task else None
        self.people = self.shared(self._people, POPULATIONS, self.options.compliance, version)

    def _people(self) -> PeopleAtWork:
        problem, settings = load_problem(self.cell.task), json.loads(json.dumps(self.options.population_settings))
        return PeopleAtWork(
            problem, frozen(policy_of(problem, self.cell.population, **settings)), self.options.compliance
        )

    @staticmethod
    def data_hash(task: str) -> str:
        return load_problem(task).fingerprint

    def make(self, name: str, settings: Mapping[str, Any]) -> Any:
        return make_rule_algorithm(name, **settings)

    def observed(self) -> tuple[Episodes, Search]:
        """Made afresh for each cell, so no algorithm can change another's."""
        problem, options = self.people.problem, self.options
        rng = rng_for("logged episodes", problem.fingerprint, self.cell.seed)
        episodes = log_of(problem, self.people.policy, options.episodes, rng)
        q = problem.q_values()[episodes.step, state_numbers(problem, episodes)] if options.exact_q else None
        return episodes, Search(compliance=options.compliance, q=q)

    def choose(self, algorithm: Any, stopwatch: Stopwatch) -> list[ScoredRule]:
        episodes, search = self.observed()
        with stopwatch:
            return rank_rules(episodes, algorithm, search, derive_seed(self.cell.seed, self.people.problem.fingerprint))

    def recorded(self, choices: list[Any]) -> list[ScoredRule]:
        return _only(Rule(*choices) if choices else None)

    def constant_rule(self) -> Rule | None:
        usual = replace(self.cell, options={**self.cell.options, "population_settings": {}})
        return constant_rule([RulesScorer(replace(usual, population=name)).people for name in STANDARD_POPULATIONS])

    def score(self, choice: list[ScoredRule] | None) -> Outcome:
        people, rule = self.people, choice[0].rule if choice else None
        gain, best_gain = optimal_gain(people) if choice is None else people.gain(rule), people.gain(people.best)
        details: dict[str, float | str] = {"tip": str(rule or "none"), "best_tip": str(people.best or "none")}
        details |= {"tip_text": people.in_words(rule), "best_tip_text": people.in_words(people.best)}
        details |= {"gain": gain, "best_gain": best_gain}
        if choice and (interval := choice[0].interval):
            details["claimed_gain"] = choice[0].score
            details["covered"] = float(interval[0] - 1e-9 <= gain <= interval[1] + 1e-9)
        return Outcome(
            score=100 * (gain / people.shortfall),
            oracle_score=100 * (best_gain / people.shortfall),
            details=details,
            choices=None if choice is None else [rule.action, rule.when] if rule else [],
            evidence=lambda: AI_ALONE if choice is None else rules_evidence(people, self.observed()[0], choice),
        )


def probe(cell: Cell) -> Callable[[], object]:
    episodes, search = RulesScorer(cell).observed()
    return lambda: rank_rules(episodes, make_rule_algorithm(cell.algorithm, **cell.settings), search)


def _only(rule: Rule | None) -> list[ScoredRule]:
    return [ScoredRule(rule, 0.0)] if rule else []
