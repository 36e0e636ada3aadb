"""Scoring a cell: the algorithm ranks rules from a log, and its first is evaluated exactly on the same people."""

import functools
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from tipbench.agents.rules.q_sources import outside_q
from tipbench.agents.rules.ranking import ScoredRule, make_rule_algorithm, rank_rules
from tipbench.agents.rules.search import Search
from tipbench.benchmarks.cells import Cell, Outcome, no_advice_given
from tipbench.benchmarks.tracks.plugin_kinds import refuse_settings
from tipbench.benchmarks.tracks.rules.controls import (
    CONSTANT,
    OPTIMAL,
    REFERENCES,
    STANDARD_POPULATIONS,
    constant_rule,
    optimal_gain,
)
from tipbench.benchmarks.tracks.rules.evidence import rules_evidence
from tipbench.benchmarks.tracks.rules.people import PeopleAtWork
from tipbench.core.frozen import frozen
from tipbench.core.seeding import derive_seed, rng_for
from tipbench.core.timing import Stopwatch
from tipbench.envs.rules.catalogue import PROBLEMS, load_problem
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.rules import Rule
from tipbench.synthetic_humans.rules import POPULATIONS
from tipbench.synthetic_humans.rules.simulation import policy_of


class RulesOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    episodes: int = Field(400, ge=1, le=100_000)  # that the algorithm sees
    compliance: float = Field(0.7, gt=0, le=1)  # the chance of following the rule each time; algorithms are told it
    exact_q: bool = False  # also give algorithms the optimal Q
    population_settings: dict[str, Any] = {}


def check_cell(cell: Cell) -> None:
    people_of(cell)
    if cell.algorithm in REFERENCES:
        refuse_settings(cell.algorithm, cell.settings)
    else:
        make_rule_algorithm(cell.algorithm, **cell.settings)


def run_cell(cell: Cell) -> Outcome:
    people, stopwatch, plays_alone = people_of(cell), Stopwatch(), cell.algorithm == OPTIMAL
    ranking = [] if plays_alone else _ranking(cell, stopwatch)
    rule = ranking[0].rule if ranking else None
    gain, best_gain = optimal_gain(people) if plays_alone else people.gain(rule), people.gain(people.best)
    details: dict[str, float | str] = {"tip": str(rule or "none"), "best_tip": str(people.best or "none")}
    details |= {"gain": gain, "best_gain": best_gain}
    if ranking and (interval := ranking[0].interval):
        details |= {
            "claimed_gain": ranking[0].score,
            "covered": float(interval[0] - 1e-9 <= gain <= interval[1] + 1e-9),
        }
    score, oracle_score = (100 * (value / people.shortfall) for value in (gain, best_gain))
    return Outcome(
        score,
        oracle_score,
        unaided_score=0.0,
        details=details,
        choices=None if plays_alone else [rule.action, rule.when] if rule else [],
        seconds=stopwatch.seconds,
        evidence=no_advice_given if plays_alone else lambda: rules_evidence(people, observed(cell)[0], ranking),
    )


def _ranking(cell: Cell, stopwatch: Stopwatch) -> list[ScoredRule]:
    if cell.choices is not None:
        return [ScoredRule(Rule(*cell.choices), 0.0)] if cell.choices else []
    if cell.algorithm == CONSTANT:
        usual = replace(cell, options={**cell.options, "population_settings": {}})
        rule = constant_rule([people_of(replace(usual, population=name)) for name in STANDARD_POPULATIONS])
        return [ScoredRule(rule, 0.0)] if rule else []
    (episodes, search), seed = observed(cell), derive_seed(cell.seed, people_of(cell).problem.fingerprint)
    with stopwatch:
        return rank_rules(episodes, make_rule_algorithm(cell.algorithm, **cell.settings), search, seed)


def probe(cell: Cell) -> Callable[[], object]:
    episodes, search = observed(cell)
    return lambda: rank_rules(episodes, make_rule_algorithm(cell.algorithm, **cell.settings), search)


def people_of(cell: Cell) -> PeopleAtWork:
    options = _options(cell)
    # A file may be edited between runs in one process.
    versions = POPULATIONS.version(cell.population), PROBLEMS.version(cell.task) if ":" in cell.task else None
    settings = json.dumps(options.population_settings, sort_keys=True)
    return _people(cell.task, cell.population, settings, options.compliance, versions)


def observed(cell: Cell) -> tuple[Episodes, Search]:
    """What the algorithm is given. It is made afresh for each cell, so no algorithm can change another's."""
    people, options = people_of(cell), _options(cell)
    problem = people.problem
    episodes = problem.play(people.policy, options.episodes, rng_for("logged episodes", problem.fingerprint, cell.seed))
    return episodes, Search(compliance=options.compliance, q=outside_q(problem, episodes) if options.exact_q else None)


def _options(cell: Cell) -> RulesOptions:
    return cell.options_as(RulesOptions)


@functools.lru_cache(maxsize=128)
def _people(task: str, population: str, settings: str, compliance: float, versions: object) -> PeopleAtWork:
    problem = load_problem(task)
    return PeopleAtWork(problem, frozen(policy_of(problem, population, **json.loads(settings))), compliance)
