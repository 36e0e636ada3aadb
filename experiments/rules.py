"""How near the rule algorithms come to the best rule, and how far their claims hold."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd

from experiments import listed, main
from experiments.rule_problems import HELD_OUT
from tipbench.agents.rules.q_sources import state_numbers
from tipbench.agents.rules.ranking import rank_rules
from tipbench.benchmarks.tracks.rules.people import STANDARD_POPULATIONS, PeopleAtWork
from tipbench.core.seeding import rng_for
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.generated import generate_problem
from tipbench.envs.rules.problems import Problem
from tipbench.synthetic_humans.rules import policy_of

FIRST_PROBLEM = 3000  # the algorithms were tuned on lower ones


def problem_of(kind: str, number: int) -> tuple[Problem, str]:
    """With its population. Each family of problems meets each population in turn."""
    seed, families = FIRST_PROBLEM + number, 3 if kind == "generated" else len(HELD_OUT)
    problem = generate_problem(seed) if kind == "generated" else HELD_OUT[number % families](rng_for(kind, seed))
    return problem, STANDARD_POPULATIONS[number // families % len(STANDARD_POPULATIONS)]


def without_effect(people: PeopleAtWork, log: Episodes, rng: np.random.Generator) -> Episodes:
    """Each action is drawn again, so it goes with its state as before, but causes nothing."""
    chances = people.policy[log.step, state_numbers(people.problem, log)]
    return replace(log, action=(chances / rng.exponential(size=chances.shape)).argmax(axis=1))


def rule_quality(
    problems: int = 480, episodes: int = 40, algorithms: str | list[str] = "lookahead,q-gain"
) -> pd.DataFrame:
    """In percent, with people who always follow the rule. No tip counts as a gain of 0."""
    rows = []
    for kind, number in itertools.product(("generated", "workplaces"), range(problems)):
        (problem, population), rng = problem_of(kind, number), rng_for("rule quality", kind, number)
        people = PeopleAtWork(problem, policy_of(problem, population), compliance=1.0)
        log, optimal = (problem.play(way, episodes, rng) for way in (people.policy, policy_of(problem, "optimal")))
        idle = without_effect(people, log, rng)
        for name in listed(algorithms):
            top = next(iter(rank_rules(log, name)), None)
            gain, interval = people.gain(top.rule if top else None), top.interval if top else None
            shares = {
                "of best gain": gain / people.gain(people.best) if people.best else np.nan,
                "tip": top is not None,
                "harm": gain < -1e-9,
                "interval holds": float(interval[0] <= gain <= interval[1]) if interval else np.nan,
                "tip for optimal players": bool(rank_rules(optimal, name)),
                "tip where actions do nothing": bool(rank_rules(idle, name)),
            }
            rows.append({"problems": kind, "algorithm": name, **shares})
    return (100 * pd.DataFrame(rows).groupby(["problems", "algorithm"], sort=False).mean()).round(1)


if __name__ == "__main__":
    main(rule_quality)
