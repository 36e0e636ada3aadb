"""A coach's choices as a cell records them, and a coach that makes them again."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tipbench.agents.coaches.protocol import Briefing
from tipbench.benchmarks.choices import pack, unpack
from tipbench.envs.kitchen.advice import Shown


def as_choices(rounds: Sequence[Shown]) -> dict[str, Any]:
    """`shown` is each person's place in `advice`, round by round."""
    texts = [np.array([str(advice or "none") for advice in shown.menu])[shown.choice] for shown in rounds]
    advice, places = np.unique(np.concatenate(texts), return_inverse=True)
    return {"advice": advice.tolist(), "shown": pack(places)}


class RecordedCoach:
    def __init__(self, choices: dict[str, Any], rounds: int) -> None:
        self.by_round = np.array(choices["advice"])[unpack(choices["shown"])].reshape(rounds, -1)

    def advise(self, briefing: Briefing, rng: np.random.Generator) -> list[str]:
        return self.by_round[briefing.coached[0]].tolist()
