"""Why a cell of the coaching track scored as it did."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tipbench.benchmarks.cells import Evidence
from tipbench.core.report.blocks import number
from tipbench.envs.kitchen.coach_env import LiveCohort
from tipbench.envs.kitchen.traces import trace_frame


def coaching_evidence(coached: LiveCohort, alone: LiveCohort, oracle: LiveCohort | None = None) -> Evidence:
    """The same people on the same luck: coached, left alone, and advised by the oracle."""
    games = coached.games()[0]
    log = pd.concat(_rounds(coached, alone, oracle, list(dict.fromkeys(games.player))), ignore_index=True)
    figures = [name for name in ("followed", "ticks_saved", "oracle_ticks_saved") if name in log]
    rounds = log.assign(advised=log["advice"] != "none").groupby("round")[["advised", *figures]].mean().reset_index()
    last = log[log["round"] == len(coached.results) - 1]
    advice = last.groupby("advice")[figures].mean()
    advice.insert(0, "people", last["advice"].value_counts())
    advice = advice.sort_values("people", ascending=False, kind="stable").reset_index()
    first = advice.iloc[0]
    findings = [
        f"In the last coached round, it showed {first['people']:,} of the {len(last):,} people "
        + ("nothing" if first["advice"] == "none" else f"“{first['advice']}”")
        + f", its commonest choice. They saved {number(first['ticks_saved'])} ticks each."
    ]
    if oracle:
        same = (last["advice"] == last["oracle_advice"]).mean()
        findings.append(
            f"The oracle saved the same people {number(first['oracle_ticks_saved'])}. The two gave the same advice to "
            f"{same:.0%} of the whole cohort."
        )
    return Evidence(
        findings, {"advice": advice, "rounds": rounds}, {"choices": log, "games": trace_frame([games])}, games
    )


def _rounds(
    coached: LiveCohort, alone: LiveCohort, oracle: LiveCohort | None, ids: list[str]
) -> Iterator[pd.DataFrame]:
    for place, (shown, results) in enumerate(zip(coached.shown, coached.results, strict=True)):
        advice, unaided = shown.by_person(), alone.results[place].ticks
        matches = {one: results.matches(one) for one in set(advice) if one}
        columns = {
            "player": ids,
            "round": place + 1,
            "advice": _in_words(advice),
            "followed": [float(matches[one][person]) if one else np.nan for person, one in enumerate(advice)],
            "ticks": results.ticks,
            "ticks_saved": unaided - results.ticks,
        }
        if oracle:
            columns["oracle_advice"] = _in_words(oracle.shown[place].by_person())
            columns["oracle_ticks_saved"] = unaided - oracle.results[place].ticks
        yield pd.DataFrame(columns)


def _in_words(advice: np.ndarray) -> list[str]:
    return [one.text if one else "none" for one in advice]
