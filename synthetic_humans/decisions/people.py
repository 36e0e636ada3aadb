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
from tipbench.envs.decisions.log import advised, column, handed_over, shown
from tipbench.synthetic_humans.decisions.parameters import AdviceModel
from tipbench.synthetic_humans.decisions.tracking import follow_chances
from tipbench.synthetic_humans.decisions.trials import TRAITS, SeenTrials

FORMAT = Format("people fitted to a decision log", version=2, key="version", marks={"game": "decisions"})
# Version 1 had no first_answers or evidence, and nothing on options.
HEADING = "# People who take advice. docs/decisions.md in tipbench says what each number means.\n"


class AdviceTakers(AdviceModel):
    def predict(self, log: pd.DataFrame) -> np.ndarray:
        """Each row's chance of ending on the advised option, from what was known before its final answer.

        It is 1 where the trial was handed over, and NaN where the advice was withheld.
        """
        chances, seen = np.where(handed_over(log), 1.0, np.nan), shown(log)
        if seen.any():
            chances[seen] = follow_chances(self, SeenTrials(log[seen], self.setting))
        return chances

    def draw_log_odds(self, log: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
        """Of following on each of these advised trials, with a new simulated person in the place of each real one."""
        trials = SeenTrials(log, self.setting)
        traits = rng.standard_normal((len(log), len(TRAITS)))
        _wander(traits, trials.starts, float(self.persistence) if trials.ordered else 1.0)
        log_odds, discernment = trials.average_person(self)
        log_odds += discernment * (trials.advice_right - 0.5)
        log_odds += (traits * trials.loadings) @ [value for _, value in self.spread]
        return log_odds + np.sqrt(trials.doubt(self)) * rng.standard_normal(len(log))

    def right_if_declining(self, log: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
        """Whoever turns down wrong advice keeps their own answer. With none to keep, they choose among the rest."""
        others, rest = 1 - column(log, "own_agrees"), column(log, "options") - 1
        kept = column(log, "own_right") / np.where(others > 0, others, np.nan)
        known = self.setting.right_when_declining
        found = rng.random(len(log)) < (1 / rest if known is None else np.where(rest > 1, known, 1))
        return np.where(np.isnan(kept), found, kept.clip(0, 1))

    def meet(self, log: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """The log's trials and first answers, with simulated people giving the final answers of those advised."""
        met, rows = log.drop(columns="final_belief", errors="ignore"), log[advised(log)]
        chances = expit(self.draw_log_odds(rows, rng))
        follows = rng.random(len(rows)) < chances
        right = np.where(rows.advice_right == 1, follows, ~follows * self.right_if_declining(rows, rng))
        met.loc[advised(log), ["final_agrees", "final_right"]] = np.column_stack([follows, right]).astype(float)
        return met

    def save(self, path: Path | str, fit: Mapping[str, Any] | None = None) -> None:
        """`fit` tells a reader how the numbers were found. It isn't read back."""
        content = {**FORMAT.header, **self.model_dump(exclude_none=True), **({"fit": fit} if fit else {})}
        write_text(path, HEADING + tomli_w.dumps(content))


def load_people(path: Path | str) -> AdviceTakers:
    return FORMAT.load(path, AdviceTakers, without=["fit"])


@kernel
def _wander(traits: np.ndarray, starts: np.ndarray, persistence: float) -> None:
    """Turn independent standard normal draws into each person's slowly drifting traits."""
    for person in range(len(starts) - 1):
        for row in range(starts[person] + 1, starts[person + 1]):
            for i in range(traits.shape[1]):
                traits[row, i] = persistence * traits[row - 1, i] + np.sqrt(1 - persistence**2) * traits[row, i]
