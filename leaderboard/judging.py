"""What `verify` concludes from the cells that it ran."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tipbench.benchmarks.authoring.checker import Finding
from tipbench.benchmarks.cells import COLD
from tipbench.benchmarks.results.folder import COHORT
from tipbench.benchmarks.results.statistics import family_of
from tipbench.core.seeding import rng_for
from tipbench.core.statistics import t_margin
from tipbench.leaderboard.cases import COLD_START, REPLAYED, RERUN, SEEDS
from tipbench.leaderboard.checking import TOLERANCE, name_cell
from tipbench.leaderboard.submissions import Submission

REFERENCES = "references"
ALLOWANCE = 0.05  # of the oracle's gain

FALSE_ALARMS = 0.002  # how often one test may fail an honest algorithm
SHUFFLES = 20_000


def judge(submission: Submission, cases: pd.DataFrame) -> Iterator[Finding]:
    """`cases` are the planned ones, with their records and their `recorded_choices`."""
    recorded = submission.rows.assign(stratum=submission.rows["variant"] + "/" + submission.rows["task"])
    cases = cases.assign(algorithm=submission.name, stratum=cases["variant"] + "/" + cases["beside"])
    for check, ran in cases.groupby("check", sort=False):
        if len(failed := ran[ran["status"] != "ok"]):
            yield Finding(check, False, f"{len(failed)} of {len(ran)} cells failed: {failed['error'].iloc[0]}")
        elif check == REPLAYED:
            yield _match(REFERENCES, recorded, ran, ["oracle_score", "unaided_score"], "match as recomputed")
            names = ["score", "regret", *ran.filter(family_of(recorded).kept)]
            yield _match(REPLAYED, recorded, ran, names, "follow from the recorded choices")
        elif check == RERUN:
            yield _chooses_again(recorded, ran)
        elif check == COLD_START:
            yield _starts_cold(recorded, ran)
        elif (ran["rival"] != "").any():
            yield _on_unpublished_data(check, ran)
        else:
            yield _on_fresh_cases(check, recorded, ran)


def _match(check: str, recorded: pd.DataFrame, ran: pd.DataFrame, names: list[str], claim: str) -> Finding:
    keys = [*COHORT, "algorithm"]
    pairs = ran.merge(recorded.reindex(columns=[*keys, *names]), on=keys, suffixes=("", "_recorded"))
    differs = pd.DataFrame({name: map(_differ, pairs[name], pairs[f"{name}_recorded"]) for name in names})
    if not (wrong := differs.any(axis=1)).any():
        scope = "all" if len(pairs) == len(recorded) else f"of {len(recorded)} cells, a sample of"
        return Finding(check, True, f"{scope} {len(pairs)} {claim}")
    first, name = pairs[wrong].iloc[0], differs[wrong].iloc[0].idxmax()
    values = first[name], first[f"{name}_recorded"]
    found, claimed = (f"{value:.20}" if isinstance(value, str) else f"{value:.6g}" for value in values)
    example = f"{name_cell(first)} has the {name} {found}, not {claimed}"
    return Finding(check, False, f"{wrong.sum()} of {len(pairs)} don't {claim}: {example}")


def _differ(found: Any, claimed: Any) -> bool:
    """Text may be a list of figures, rounded to three digits."""
    if found == claimed:
        return False
    try:
        one, other = (np.array(str(value).split(), float) for value in (found, claimed))
    except ValueError:
        return True
    return one.shape != other.shape or not np.allclose(one, other, 0.011 * isinstance(found, str), TOLERANCE)


def _chooses_again(recorded: pd.DataFrame, ran: pd.DataFrame) -> Finding:
    if len(other := ran[ran["choices"] != ran["recorded_choices"]]):
        found = f"{len(other)} of {len(ran)} chose otherwise, first {name_cell(other.iloc[0])}"
        return Finding(RERUN, False, f"{found}. The order was another, so a cell must keep nothing for the next")
    if set(ran["division"]) - {COLD, *recorded.get("division", ())}:
        return Finding(RERUN, False, "it starts warm, and is entered as cold")
    return _match(RERUN, recorded, ran, ["score"], "choose and score as recorded")


def _starts_cold(recorded: pd.DataFrame, ran: pd.DataFrame) -> Finding:
    """On no task may it keep most of its lead over the constant control when its rewards tell it nothing."""
    cells = ran.set_index(COHORT)
    blind, control = cells[cells["rival"] == ""], cells[cells["rival"] != ""]
    leads = pd.DataFrame({"blind": blind["score"], "recorded": recorded.set_index(COHORT)["score"]})
    leads = leads.sub(control["score"], axis=0).assign(gain=control["oracle_score"] - control["unaided_score"]).dropna()
    for task, lead in leads.groupby("task"):
        mean = lead.mean()
        error = float(t_margin(lead["blind"].sem(), len(lead) - 1, alpha=2 * FALSE_ALARMS))  # one-sided
        if mean["blind"] > max(error, mean["recorded"] / 2, ALLOWANCE * abs(mean["gain"])):
            return Finding(
                COLD_START,
                False,
                f"with noise for rewards it still beats {control['rival'].iloc[0]} on {task}, by {mean['blind']:.3f} "
                f"against {mean['recorded']:.3f} as recorded, so it knew the task beforehand. Enter it with "
                "--division warm, or give its class warm_start = True",
            )
    return Finding(COLD_START, True, f"with noise for rewards it keeps no clear lead over {control['rival'].iloc[0]}")


def _on_fresh_cases(check: str, recorded: pd.DataFrame, fresh: pd.DataFrame) -> Finding:
    if check == SEEDS:
        found = agreement(recorded[recorded["stratum"].isin(fresh["stratum"])], fresh, ["seed"])
    else:
        public = recorded[recorded["variant"].isin(fresh["variant"])]
        drawn = public[public["task"].map(family_of(public).is_drawn)]
        found = agreement((drawn if len(drawn) else public).assign(stratum=""), fresh.assign(stratum=""), ["task"])
    shares = f"{found.fresh:z.0%} of the oracle's gain in {len(fresh)} cells, against {found.public:z.0%}"
    return Finding(check, found.holds, f"regret is {shares} as recorded (p = {found.p_value:.2g})")


def _on_unpublished_data(check: str, ran: pd.DataFrame) -> Finding:
    """Data sets differ, so an algorithm is measured against the rival that it follows best on the public one."""
    own = ran[ran["rival"] == ""]
    is_public = own["task"] == own["beside"]
    lags = {name: cells["score"].to_numpy() - own["score"] for name, cells in ran.groupby("rival") if name}
    rival = min(lags, key=lambda name: lags[name][is_public].std())
    lag = own.assign(regret=lags[rival])
    found = agreement(lag[is_public], lag[~is_public], ["seed"], ALLOWANCE)
    lead = f"{-found.fresh:z.0%} of the oracle's gain there, against {-found.public:z.0%} on the public data"
    return Finding(check, found.holds, f"its lead over `{rival}` is {lead} (p = {found.p_value:.2g})")


class Agreement(NamedTuple):
    public: float  # mean regret, as a share of the oracle's gain
    fresh: float
    p_value: float  # the chance of the fresh cases looking this much worse by luck

    @property
    def holds(self) -> bool:
        return self.p_value >= FALSE_ALARMS


def agreement(public: pd.DataFrame, fresh: pd.DataFrame, unit: list[str], allowance: float = 0.0) -> Agreement:
    """A one-sided permutation test of ranks. Both tables are rows of results, with a column `stratum`.

    A unit is what was drawn independently, and its value is its mean regret as a share of the oracle's gain in its
    task. Units are shuffled within their stratum. `allowance` is a rise in that share that doesn't count.
    """
    rows = pd.concat([public.assign(fresh=False), fresh.assign(fresh=True)], ignore_index=True)
    gain = (rows["oracle_score"] - rows["unaided_score"]).groupby(rows["task"]).transform("mean")
    rows["share"] = rows["regret"] / gain.clip(lower=family_of(rows).least_headroom)
    units = rows.groupby(["stratum", "fresh", *unit])["share"].mean().reset_index()
    rng, observed, shuffled = rng_for("agreement"), 0.0, np.zeros(SHUFFLES)
    for _, stratum in units.groupby("stratum"):
        ranks = (stratum["share"] - allowance * stratum["fresh"]).round(9).rank().to_numpy()
        is_fresh = stratum["fresh"].to_numpy(float)
        observed += ranks @ is_fresh
        shuffled += rng.permuted(np.tile(ranks, (SHUFFLES, 1)), axis=1) @ is_fresh
    means = units.groupby("fresh")["share"].mean()
    return Agreement(means[False], means[True], (1 + int((shuffled >= observed).sum())) / (1 + SHUFFLES))
