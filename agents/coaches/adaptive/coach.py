"""`coach`: start from a model of how the cohort plays, and learn by trying how each person responds to advice."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field
from pydantic.dataclasses import dataclass

from tipbench.agents.coaches.adaptive.priors import ModelGains, model_gains, priors_of
from tipbench.agents.coaches.adaptive.responses import Responses
from tipbench.agents.coaches.protocol import Briefing
from tipbench.agents.learning import CHECKED, hash_arrays
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.advice import Advice
from tipbench.envs.kitchen.games import Games

SETTLED_ROUNDS = 3  # people can take a few rounds to adopt a tip
WORTH_A_CHANGE = 0.15  # how much better, in the priors' units, another tip must look


@dataclass(kw_only=True, config=CHECKED)
class AdaptiveCoach:
    shortlist: Annotated[int, Field(ge=1, le=100)] = 15  # count tips
    # The rest each switch off one idea, for the ablation.
    explore: bool = True  # Thompson sampling, in a person's first coached round and until their last three
    personal: bool = True  # a person's own coached games bear on their advice
    split: bool = True  # meeting a tip is modelled apart from what that saves
    general: bool = True  # leave-idle and keep-busy are tried too

    def __post_init__(self) -> None:
        self._fitted: dict[str, ModelGains] = {}  # only a cache

    def advise(self, briefing: Briefing, rng: np.random.Generator) -> list[Advice]:
        """Someone's first game is unaided, since there is nothing to go on."""
        advice: list[Advice] = [None] * len(briefing.people)
        if not len(people := np.flatnonzero(briefing.histories.played)):
            return advice
        priors = priors_of(briefing, self._model_gains(briefing))
        responses = Responses(briefing.everyone, priors, personal=self.personal, split=self.split)
        left = briefing.rounds_left[people]
        exploring = self.explore & (left > np.where(briefing.coached[people], SETTLED_ROUNDS, 1))
        is_shown = np.array([[tip == last for tip in priors.tips] for last in briefing.last_advice])[people]
        by_person = responses.gains(people, exploring, left > 1, rng) + WORTH_A_CHANGE * is_shown
        for person, gains in zip(people, by_person, strict=True):
            advice[person] = priors.tips[gains.argmax()] if gains.max() > 0 else None
        return advice

    def _model_gains(self, briefing: Briefing) -> ModelGains:
        games = _first_games(briefing)
        key = hash_arrays(games.moves, games.player.astype(str), games.scenario.rules)
        if key not in self._fitted:
            self._fitted = {key: model_gains(games, self.shortlist, self.general, rng_for("modelled gains", key))}
        return self._fitted[key]


def _first_games(briefing: Briefing) -> Games:
    """Each person's unaided games, up to as many as is usual, so that withholding advice doesn't start a new fit."""
    games = briefing.unaided_games if len(briefing.unaided_games) else briefing.games.played_out()
    earlier = pd.Series(games.player).groupby(games.player)
    return games.take(earlier.cumcount().to_numpy() < earlier.size().quantile(0.25, interpolation="higher"))
