"""A cohort: the same people playing a list of rounds."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from tipbench.envs.kitchen.advice import Advice
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.games import Ending, Games
from tipbench.envs.kitchen.results import ResultArrays, Results
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import Tip, parse_tip


class Round(NamedTuple):
    scenario: Scenario
    tip: Advice = None


@dataclass(frozen=True)
class Cohort:
    rounds: Sequence[Round]
    results: Sequence[Results]  # one a round, each with one row a player
    votes: Sequence[Tip] = ()  # one a player, or none

    def games(self) -> list[Games]:
        """The recorded games, one `Games` a kitchen, in the order first played."""
        played: dict[tuple[str, Scenario], list[int]] = {}
        for index, round_ in enumerate(self.rounds):
            played.setdefault((round_.scenario.name, round_.scenario), []).append(index)
        return [self._games_in(scenario, rounds) for (_, scenario), rounds in played.items()]

    def _games_in(self, scenario: Scenario, played: list[int]) -> Games:
        players = len(self.results[0])
        ids = np.array([f"p{number:0{len(str(players))}}" for number in range(1, players + 1)], object)

        def by_player(name: str) -> np.ndarray:
            stacked = np.stack([getattr(self.results[index], name) for index in played], axis=1)
            return stacked.reshape(players * len(played), *stacked.shape[2:])

        arrays = {name: by_player(name) for name in ResultArrays._fields}
        if all(self.results[index].replies is not None for index in played):
            arrays["replies"] = by_player("replies")
        return Games(
            scenario,
            **arrays,
            player=np.repeat(ids, len(played)),
            round=np.tile(np.array(played) + 1, players),
            outcome=np.where(arrays["finished"], Ending.FINISHED, Ending.TIMED_OUT).astype(np.int8),
            tip=np.tile(np.array([self.rounds[index].tip for index in played], object), players),
            votes=dict(zip(ids, self.votes, strict=False)) if played[-1] == len(self.rounds) - 1 else {},
        )


class Population(Protocol):
    """Simulated kitchen players."""

    def play(self, rounds: Sequence[Round], players: int, seed: int, *, record: bool = False) -> Cohort:
        """The seed draws the people: the same ones whatever the tips. With `record`, keep their moves and votes."""


def repeated_rounds(scenario: str | Path | Scenario, rounds: int, tip: Tip | str | None = None) -> list[Round]:
    """The same kitchen several times, with the tip on show from the first."""
    kitchen = load_scenario(scenario)
    return [Round(kitchen, parse_tip(tip, kitchen) if tip else None)] * rounds
