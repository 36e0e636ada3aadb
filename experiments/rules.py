"""How near the rule algorithms come to the best rule, and how far their claims hold."""

import itertools

import numpy as np
import pandas as pd

from experiments import listed, main
from tipbench.benchmarks.cells import Cell
from tipbench.benchmarks.tracks.rules import ANY_PROBLEM, TRACK

FIRST_PROBLEM = 3000  # the algorithms were tuned on lower ones
FAMILIES = ("unstructured", "stock", "drift")
EXACT = " with exact Q"


def rule_quality(
    problems: int = 24, algorithms: str | list[str] = f"lookahead,q-gain,q-gain{EXACT},frequency,tree"
) -> pd.DataFrame:
    """On generated problems, each with one population, whose people always follow the rule. Shares are in percent."""
    people, rows = ANY_PROBLEM.populations, []
    for number, episodes, label in itertools.product(range(problems), (400, 40), listed(algorithms)):
        task, name = f"generated-{FIRST_PROBLEM + number}", label.removesuffix(EXACT)
        options = {"episodes": episodes, "compliance": 1.0, "exact_q": label != name}
        flawed, optimal = (
            TRACK.run_cell(Cell("rules", task, population, name, 0, options=options)).details
            for population in (people[number // 3 % len(people)], "optimal")
        )
        share = float(flawed["gain"]) / float(flawed["best_gain"])
        claims = {"interval holds": flawed.get("covered", np.nan), "tip for optimal players": optimal["tip"] != "none"}
        rows.append(
            {"episodes": episodes, "algorithm": label, "of best gain": share, FAMILIES[number % 3]: share, **claims}
        )
    means = pd.DataFrame(rows).groupby(["episodes", "algorithm"], sort=False).mean()
    return (100 * means[["of best gain", *FAMILIES, "interval holds", "tip for optimal players"]]).round(1)


if __name__ == "__main__":
    main(rule_quality)
