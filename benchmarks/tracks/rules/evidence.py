"""Why a cell of the rules track scored as it did."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tipbench.agents.rules.ranking import ScoredRule
from tipbench.benchmarks.cells import Evidence
from tipbench.benchmarks.tracks.rules.people import PeopleAtWork
from tipbench.core.report.blocks import number
from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.rules import Rule

MOST_EVALUATED = 500


def rules_evidence(people: PeopleAtWork, episodes: Episodes, ranking: Sequence[ScoredRule]) -> Evidence:
    def line(place: int | None, entry: ScoredRule) -> dict[str, object]:
        applies, (low, high) = episodes.applies(entry.rule), entry.interval or (np.nan, np.nan)
        unaided = (
            np.mean(episodes.action[applies] == episodes.action_number(entry.rule.action)) if applies.any() else np.nan
        )
        gain = people.gain(entry.rule) if (place or 0) <= MOST_EVALUATED else np.nan
        return {
            "rank": place,
            "rule": str(entry.rule),
            "score": entry.score,
            "score_low": low,
            "score_high": high,
            "true_gain": gain,
            "applies": applies.mean(),
            "followed": people.compliance + (1 - people.compliance) * unaided,
            "done_unaided": unaided,
            "is_best": entry.rule == people.best,
        }

    def describe(rule: Rule) -> str:
        found = line(None, ScoredRule(rule, np.nan))
        return (
            f"“{people.in_words(rule)}” It gains {number(people.gain(rule), 3)} an episode, and applies to "
            f"{found['applies']:.0%} of the logged decisions."
        )

    lines, chosen = [line(*pair) for pair in enumerate(ranking, start=1)], ranking[0].rule if ranking else None
    findings = [f"It read {episodes.count:,} episodes, and chose {describe(chosen) if chosen else 'no rule.'}"]
    if people.best is None:
        findings.append("No rule helps these people.")
    elif people.best == chosen:
        findings.append("That is the best rule.")
    else:
        findings.append(f"The best rule is {describe(people.best)}")
        if not any(one["is_best"] for one in lines):
            lines.append(line(None, ScoredRule(people.best, np.nan)))
    findings.append(
        f"A rule's score is the algorithm's own, and its true gain is exact. People obey with chance "
        f"{people.compliance:g} and otherwise act as in the log, which gives the share followed."
    )
    table = pd.DataFrame(lines, columns=None if lines else ["rank", "rule", "true_gain"]).astype({"rank": "Int64"})
    return Evidence(findings, {"rules": table}, {"episodes": episodes.to_frame()}, episodes)
