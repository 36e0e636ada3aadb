"""Playing a cohort a round at a time, with advice for each person.

A population says how one round is played, and gets `play` from here. So the two always give the same games.
"""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar

import numpy as np

from tipbench.core.errors import InputError
from tipbench.envs.kitchen.advice import Shown, TipPair
from tipbench.envs.kitchen.cohorts import Cohort, Population, Round
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.results import Results
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.tips import Tip
from tipbench.synthetic_humans.kitchen.attention import HEEDS_A_CHANGED_TIP, Attention, Audience
from tipbench.synthetic_humans.kitchen.voting import Ballot


class LiveCohort(ABC):
    """People between two rounds. The seed must draw the same people and luck whatever they are shown."""

    ballot = Ballot()
    # Whether `play_round` itself has a tip taken up afresh by those to whom it is new. They don't pay for that twice.
    takes_up_afresh: ClassVar[bool] = False

    def __init__(self, players: int, seed: int, record: bool) -> None:
        self.players, self.seed, self.record = players, seed, record
        self.shown: list[Shown] = []  # by round, with the one being played
        self.results: list[Results] = []  # by round
        self._attention = Attention(players, seed, 1 if self.takes_up_afresh else HEEDS_A_CHANGED_TIP)

    @abstractmethod
    def play_round(self, scenario: Scenario, audiences: Mapping[Tip, Audience]) -> Results:
        """One game a person."""

    def sit_out(self, scenario: Scenario, audiences: Mapping[Tip, Audience]) -> Results:
        """A round that nobody will look at. People who learn nothing from their games needn't play it."""
        return self.play_round(scenario, audiences)

    def step(self, scenario: Scenario, advice: Shown | Iterable[object]) -> Results:
        """Play the next round. `advice` has an entry for each person: None, a tip, or two tips."""
        if not isinstance(advice, Shown):
            if isinstance(advice, str | Mapping | set | frozenset) or not isinstance(advice, Iterable):
                raise InputError(f"The advice must be a list with an entry for each person, not {advice!r:.80}.")
            advice = Shown.to_each(advice, scenario)
        return self._next_round(self.play_round, scenario, advice)

    def finish(self, rounds: Sequence[Round]) -> Results:
        """Go through these rounds, of which only the last is wanted. Nothing can be asked of the cohort afterwards."""
        *earlier, last = rounds
        for scenario, advice in earlier:
            self._next_round(self.sit_out, scenario, Shown.to_all(advice, self.players))
        return self.step(last.scenario, Shown.to_all(last.tip, self.players))

    def _next_round(self, play: Callable[..., Results], scenario: Scenario, shown: Shown) -> Results:
        self.shown.append(shown.checked(scenario, self.players))
        self.results.append(play(scenario, self._attention.show(scenario, self.shown[-1])))
        return self.results[-1]

    def votes(self) -> Sequence[Tip]:
        """The tip that each person would now pick as best."""
        return self.ballot.cast(self.results, self.seed)

    def games(self) -> list[Games]:
        """A read-only copy of the games so far, one `Games` a kitchen. Its `tip` is what that person was shown."""
        if not self.results:
            return []
        cohort = Cohort([Round(played.scenario) for played in self.results], self.results, self.votes())
        advice = np.stack([shown.by_person() for shown in self.shown], axis=1)
        return [
            dataclasses.replace(games, tip=advice[:, np.unique(games.round) - 1].ravel()) for games in cohort.games()
        ]


class SteppedPopulation(ABC):
    looks_ahead: ClassVar[bool] = True  # its people use the solver, and play differently where it can't be used

    @abstractmethod
    def start(self, players: int, seed: int, *, record: bool = False) -> LiveCohort:
        """People before their first round. With `record`, their moves are kept."""

    def play(self, rounds: Sequence[Round], players: int, seed: int, *, record: bool = False) -> Cohort:
        people = self.start(players, seed, record=record)
        for scenario, advice in rounds:
            people.step(scenario, Shown.to_all(advice, players))
        return Cohort(rounds, people.results, people.votes() if record else ())


class ReplayedCohort(LiveCohort):
    """Steps a population that has only `play`, by playing the whole cohort again for each different history of advice.

    A seed draws the same people whatever the tips. What a changed tip costs is left to the population.
    """

    def __init__(self, population: Population, players: int, seed: int, record: bool) -> None:
        super().__init__(players, seed, record)
        self._population = population
        self._votes: dict[int, Tip] = {}

    def play_round(self, scenario: Scenario, audiences: Mapping[Tip, Audience]) -> Results:
        if any(isinstance(advice, TipPair) for advice in self.shown[-1].menu):
            self.shown.pop()
            name = type(getattr(self._population, "unused", self._population)).__name__
            raise InputError(
                f"The population {name} has only play(), which knows of one tip at a time. "
                "To be shown two, it must be a SteppedPopulation."
            )
        kitchens = [*(played.scenario for played in self.results), scenario]
        histories, history_of = np.unique([shown.choice for shown in self.shown], axis=1, return_inverse=True)
        results = Results.blank(scenario, self.players, self.record)
        for number, history in enumerate(histories.T):
            rounds = [
                Round(k, shown.menu[place]) for k, shown, place in zip(kitchens, self.shown, history, strict=True)
            ]
            cohort = self._population.play(rounds, self.players, self.seed, record=self.record)
            theirs = np.flatnonzero(history_of == number)
            for ours, played in zip(results.arrays, cohort.results[-1].arrays, strict=True):
                if ours.size:
                    ours[theirs] = played[theirs]
            self._votes |= {person: cohort.votes[person] for person in theirs.tolist() if len(cohort.votes)}
        return results

    def votes(self) -> Sequence[Tip]:
        return [vote for _, vote in sorted(self._votes.items())]
