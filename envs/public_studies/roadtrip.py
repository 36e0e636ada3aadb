"""Look up hotels' prices, at 10 a look, then drive to an airport. Half of the people read a tip first."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from tipbench.envs.public_studies import EPISODES, PublicStudy, SourceFile

FOLDER = "BehavioralExperiments/02_DNF2LTL_experiments_22/Exp2/Analysis/data"
FINISHED, ARMS = 3, {"control": "control", "instructions": "tip"}
BUDGET, LOOK, LOWEST = 500, 10, 20


def games_played(file: Path, column: str) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each game of those who finished the experiment: whose and which it is, and its record."""
    people = pd.read_csv(file).query(f"status == {FINISHED}")
    for player, condition, games in zip(people["pid"], people["conditionType"], people[column], strict=True):
        for number, game in enumerate(json.loads(games), start=1):
            yield {"player": player, "arm": ARMS[condition], "episode": number}, game


def convert(files: Sequence[Path]) -> pd.DataFrame:
    games = games_played(files[0], "RT_trials")
    return pd.DataFrame([which | decision for which, game in games for decision in _decisions(game)])


def _decisions(game: dict[str, Any]) -> Iterator[dict[str, Any]]:
    prices = {node["id"]: node["reward"] for node in game["nodes"].values() if node["id"] not in game["start_nodes"]}
    kinds = {town: "airport" if town in game["end_nodes"] else "other" for town in prices}
    looks = list(dict.fromkeys(game["clicks"]))
    for step, town in enumerate([*looks, None]):
        hidden = [kind for place, kind in kinds.items() if place not in looks[:step]]
        yield {
            "step": step,
            "airports_hidden": hidden.count("airport"),
            "others_hidden": hidden.count("other"),
            "lowest_found": "yes" if any(prices[seen] == LOWEST for seen in looks[:step]) else "no",
            "legal_actions": "|".join(sorted({*hidden, "stop"})),
            "action": "stop" if town is None else kinds[town],
            "reward": BUDGET - game["cost_total"] + LOOK * len(looks) if town is None else -LOOK,
        }


STUDY = PublicStudy(
    credit="Becker, Skirzyński, van Opheusden and Lieder, 2022, experiment 2",
    licence="none stated, so don't pass the rows on",
    repository="RationalityEnhancement/InterpretableStrategyDiscovery",
    commit="caa27014b57270b2e8974c14c54a74a3d48b9850",
    files=[
        SourceFile(
            f"{FOLDER}/participant_frame.csv",
            2_152_476,
            "d0fb52b9995417e607d30e998faa02bdea0361f495263409dbd394b75e54ee80",
        ),
    ],
    convert=convert,
    kind=EPISODES,
    conditions={
        "control": "played unaided",
        "tip": "were told to look up the most distant hotels until they found the lowest price",
    },
    terms={
        "airport": "look up the price of a hotel at an airport, for 10",
        "other": "look up the price of a hotel on the way, for 10",
        "stop": "drive to an airport, and earn 500 less the hotels on the route",
        "lowest_found": "whether the lowest price, 20, has been seen",
    },
    tip="lowest_found == no -> airport",
    cautions=[
        "The features and the groups of actions were chosen knowing the researchers' tip, so finding it again isn't a "
        "blind test, and its effect is one of the four that the gain to expect is based on.",
        "People read the researchers' words, which aren't word for word any rule here.",
        "Only the 109 who finished are here, with eight games each, but seven for half of the control arm.",
    ],
    randomised=True,
    log_hash="994996771aaceb41a29c0f77ee4e0bd8d215bd64cb0640f0a8cf9afc31274745",
)
