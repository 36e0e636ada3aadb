"""The off-policy estimators against the simulator's truth."""

from collections.abc import Sequence

import pandas as pd

from experiments import main
from tipbench.benchmarks.studies.off_policy import Decisions, estimate_value, replay
from tipbench.benchmarks.tracks.selectors.quizbowl.trial import make_trial

FIRST_SEED = 3000


def bias_and_coverage(selectors: Sequence[str] = ("everything", "shared-linucb"), logs: int = 200) -> pd.DataFrame:
    """Over random-condition logs of 20 crowdworkers. The truth is what the selector's choices would have earned."""
    rows = []
    for seed in range(FIRST_SEED, FIRST_SEED + logs):
        trial = make_trial("crowd", seed=seed, split="all")
        log = trial.run_random(every_arm=True)
        columns = log.players, log.turns, log.contexts, log.arms, log.rewards, log.propensities
        decisions = Decisions(trial.configurations, *columns)
        for name in selectors:
            chances = replay(decisions, trial.selector(name))
            truth = (chances * log.arm_rewards).sum(axis=1).mean()
            for estimator, found in estimate_value(decisions, chances).estimates.items():
                rows.append((name, estimator, found.value - truth, found.low <= truth <= found.high))
    table = pd.DataFrame(rows, columns=["selector", "estimator", "error", "covered"])
    return table.groupby(["selector", "estimator"], sort=False).agg(
        bias=("error", "mean"), bias_se=("error", "sem"), sd=("error", "std"), coverage=("covered", "mean")
    )


if __name__ == "__main__":
    main(bias_and_coverage)
