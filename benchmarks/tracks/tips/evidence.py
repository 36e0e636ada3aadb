"""Why a cell of the tips track scored as it did."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tipbench.agents.tips.ranking import ScoredTip
from tipbench.benchmarks.cells import Evidence
from tipbench.benchmarks.tracks.tips.setting import Setting
from tipbench.core.report.blocks import number
from tipbench.envs.kitchen.cohorts import Round
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.results import Results
from tipbench.envs.kitchen.tips import Tip, all_tips
from tipbench.envs.kitchen.traces import trace_frame


def tips_evidence(setting: Setting, games: Games, ranking: Sequence[ScoredTip], players: int, seed: int) -> Evidence:
    """Every tip is shown to the cell's own fresh cohort, unless the suite rations games: then only two are."""

    def last_round(tip: Tip | None) -> Results:
        return setting.population.play([Round(setting.scenario, tip)] * setting.rounds, players, seed).results[-1]

    claims = {entry.tip: (place, entry) for place, entry in reversed(list(enumerate(ranking, start=1)))}
    chosen, best, unaided = ranking[0].tip if ranking else None, setting.best_tip, last_round(None)
    lines = {}
    for tip in dict.fromkeys([*(entry.tip for entry in ranking), *all_tips(setting.scenario, setting.general)]):
        place, entry = claims.get(tip, (None, ScoredTip(tip, np.nan)))
        shown = last_round(tip) if setting.most_search_games is None or tip in (chosen, best) else None
        low, high = entry.interval or (np.nan, np.nan)
        lines[tip] = {
            "rank": place,
            "tip": str(tip),
            "text": tip.text,
            "score": entry.score,
            "score_low": low,
            "score_high": high,
            "true_gain": np.nan if shown is None else unaided.ticks.mean() - shown.ticks.mean(),
            "followed": np.nan if shown is None else shown.matches(tip).mean(),
            "done_unaided": unaided.matches(tip).mean(),
            "is_best": tip == best,
        }
    table = pd.DataFrame(lines.values()).astype({"rank": "Int64"})
    table = table.sort_values(["rank", "true_gain"], ascending=[True, False], ignore_index=True)

    def describe(tip: Tip) -> str:
        line = lines[tip]
        return (
            f"“{tip.text}” That saves {number(line['true_gain'])} ticks. {line['followed']:.0%} of last rounds "
            f"followed it, and {line['done_unaided']:.0%} did the same unaided."
        )

    findings = [f"It saw {len(games):,} unaided games, and chose {describe(chosen) if chosen else 'no tip.'}"]
    if best and best != chosen:
        where = f"It ranked the best tip number {claims[best][0]}" if best in claims else "It didn't rank the best tip"
        findings.append(f"{where}: {describe(best)}")
    elif setting.search:
        findings.append("That is the best tip." if best else "No tip helps these people.")
    findings.append(
        f"A tip's score is the algorithm's own. Its true gain is on the {players:,} people who were scored."
    )
    return Evidence(findings, {"tips": table}, {"games": trace_frame([games])}, games)
