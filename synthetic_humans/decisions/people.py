"""A population of advice takers: what it expects of real people, simulated people, and its file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w
from scipy.special import expit

from tipbench.core.files import write_text
from tipbench.core.formats import Format
from tipbench.core.jit import kernel
from tipbench.envs.decisions.log import column
from tipbench.synthetic_humans.decisions.parameters import AdviceModel
from tipbench.synthetic_humans.decisions.tracking import follow_chances
from tipbench.synthetic_humans.decisions.trials import TRAITS, SeenTrials

FORMAT = Format("people fitted to a decision log", version=1, key="version", marks={"game": "decisions"})
HEADING = "# People who take advice. docs/decisions.md in tipbench says what each number means.\n"


class AdviceTakers(AdviceModel):
    def predict(self, log: pd.DataFrame) -> np.ndarray:
        """Each row's chance of ending on the advised option, from what was known before its final answer."""
        return follow_chances(self, SeenTrials(log, self.setting))

    def meet(self, log: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """The log's trials and first answers, with a new simulated person giving each real one's final answers."""
        trials = SeenTrials(log, self.setting)
        traits = rng.standard_normal((len(log), len(TRAITS)))
        _wander(traits, trials.starts, float(self.persistence) if trials.ordered else 1.0)
        log_odds, discernment = trials.average_person(self)
        log_odds += discernment * (trials.advice_right - 0.5)
        log_odds += (traits * trials.loadings) @ [value for _, value in self.spread]
        log_odds += np.sqrt(trials.doubt(self)) * rng.standard_normal(len(log))
        follows = rng.random(len(log)) < expit(log_odds)
        right = np.where(trials.advice_right == 1, follows, ~follows * _right_without_advice(log, rng))
        met = log.drop(columns="final_belief", errors="ignore")
        return met.assign(final_agrees=follows.astype(float), final_right=right.astype(float))

    def save(self, path: Path | str, fit: Mapping[str, Any] | None = None) -> None:
        """`fit` tells a reader how the numbers were found. It isn't read back."""
        content = {**FORMAT.header, **self.model_dump(), **({"fit": fit} if fit else {})}
        write_text(path, HEADING + tomli_w.dumps(content))


def load_people(path: Path | str) -> AdviceTakers:
    return FORMAT.load(path, AdviceTakers, without=["fit"])


def _right_without_advice(log: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """Whoever turns down wrong advice keeps their own answer. With none to keep, they guess among the rest."""
    others = 1 - column(log, "own_agrees")
    kept = column(log, "own_right") / np.where(others > 0, others, np.nan)
    guessed = rng.random(len(log)) < 1 / (column(log, "options") - 1)
    return np.where(np.isnan(kept), guessed, kept.clip(0, 1))


@kernel
def _wander(traits: np.ndarray, starts: np.ndarray, persistence: float) -> None:
    """Turn independent standard normal draws into each person's slowly drifting traits."""
    for person in range(len(starts) - 1):
        for row in range(starts[person] + 1, starts[person + 1]):
            for i in range(traits.shape[1]):
                traits[row, i] = persistence * traits[row - 1, i] + np.sqrt(1 - persistence**2) * traits[row, i]
