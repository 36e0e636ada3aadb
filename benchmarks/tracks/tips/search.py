"""How the search for the best tip spends its games."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tipbench.core.errors import InputError
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import Tip, count_tips

# At each stage, this many players try this many of the tips that are still in the lead.
FULL_SEARCH = ((300, None), (2000, 10), (12_000, 3))


class SearchStage(NamedTuple):
    players: int
    tips: int  # counting no tip as one


def search_stages(scenario: Scenario, rounds: int, most_games: int | None = None) -> list[SearchStage]:
    """The full search, or one with fewer players that fits in `most_games`. With 0 there is none."""
    candidates = 1 + len(count_tips(scenario))
    stages = [SearchStage(players, min(kept or candidates, candidates)) for players, kept in FULL_SEARCH]
    full = search_games(stages, rounds)
    if most_games is None or most_games >= full:
        return stages
    if 0 < most_games < (least := -(-full // stages[0].players)):
        raise InputError(
            f"search_games: trying every tip in {scenario.name} takes at least {least:,} games, not {most_games:,}. "
            "Give more, or 0 to skip the search."
        )
    return [stage._replace(players=stage.players * most_games // full) for stage in stages if most_games]


def best_of(
    candidates: Sequence[Tip | None], stages: list[SearchStage], ticks: Callable[[Tip | None, int, int], float]
) -> int:
    """The place of the candidate with the fewest `ticks(tip, players, stage)`. The first stage tries them all."""
    leaders = list(candidates)
    for stage, (players, kept) in enumerate(stages):
        leaders = sorted(leaders[: kept if stage else None], key=lambda tip: ticks(tip, players, stage))
    return candidates.index(leaders[0])


def search_games(stages: list[SearchStage], rounds: int) -> int:
    return rounds * sum(stage.players * stage.tips for stage in stages)


def search_warnings(stages: list[SearchStage]) -> list[str]:
    if not stages:
        return ["The search for the best tip was skipped, so there is no regret or normalised score."]
    if stages[0].players < FULL_SEARCH[0][0]:
        return [
            "The search for the best tip was shrunk, and may have missed it. Regret and normalised scores are against "
            "the tip that it found, so they may flatter every algorithm."
        ]
    return []
