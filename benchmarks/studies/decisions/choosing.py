"""A selector in a decision task: the sets of help that it chooses among, and what it is told about a trial.

It is told only what is known before any help is shown. As on the `real` track, every feature lies within ±1, and where
people answer first, each is multiplied by their disagreement, since help hardly matters to someone who already agrees.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tipbench.agents.selectors import make_selector
from tipbench.agents.selectors.checked import CheckedSelector
from tipbench.core.errors import InputError
from tipbench.core.tables import fold
from tipbench.envs.decisions.items import ADVICE, CONFIDENCE, HAND_OVER

PRIOR_TRIALS = 4  # a person's record starts as this many trials level with the adviser

Help = tuple[str, ...]  # what one trial shows: any of advice, confidence and explanations, or only `hand over`


def help_name(shown: Help) -> str:
    return "+".join(shown) or "no help"


def configurations_of(choices: Sequence[Help]) -> np.ndarray:
    """bool (choices, switches). The switches are advice, confidence, the explanations and hand over, where used."""
    used = dict.fromkeys(name for choice in choices for name in choice)
    switches = sorted(used, key=lambda name: {ADVICE: 0, CONFIDENCE: 1, HAND_OVER: 3}.get(name, 2)) or [ADVICE]
    return np.array([[name in choice for name in switches] for choice in choices])


def make_chooser(name: str, choices: Sequence[Help], features: Sequence[str], **arguments: Any) -> CheckedSelector:
    """A selector whose arms are `choices`. `everything` takes the fullest that advises, and `none` the barest."""
    configurations = configurations_of(choices)
    if fold(name) in ("everything", "none"):
        advises = fold(name) == "everything"
        sizes = {shown: len(shown) for shown in choices if (ADVICE in shown) == advises and HAND_OVER not in shown}
        if not sizes:
            raise InputError(
                f"The selector {name!r} {'always' if advises else 'never'} advises, and the only help to choose from "
                f"is: {', '.join(map(help_name, choices))}."
            )
        wanted = (max if advises else min)(sizes.values())
        name, configurations = "everything", np.array([[sizes.get(shown) == wanted] for shown in choices])
    return make_selector(
        name, configurations=configurations, n_features=len(features), feature_names=features, **arguments
    )


def scaled(columns: pd.DataFrame) -> pd.DataFrame:
    """Ranks around 0, as users' numbers may have any scale and outliers. Blanks are 0, and constants are dropped."""
    ranks = columns.loc[:, columns.nunique() > 1].rank()
    return (2 * (ranks - ranks.mean()) / ranks.count()).fillna(0.0)


def contexts_for(
    features: pd.DataFrame,
    agrees: ArrayLike | None = None,
    belief: ArrayLike | None = None,
    lead: ArrayLike | None = None,
) -> pd.DataFrame:
    """A row a trial and a column a feature, from the items' `scaled` features and what is known of a first answer.

    `belief` is the chance that it gave the advised option, and `lead` is from `earlier_lead`.
    """
    columns: dict[str, Any] = {name: features[name].to_numpy() for name in features}
    if agrees is not None:
        if belief is not None:
            columns["own belief"] = np.minimum(4 * np.asarray(belief) - 1, 1)  # in a dispute, it is at most a half
        if lead is not None:
            columns["earlier lead"] = np.asarray(lead)
        disagreement = 1 - np.asarray(agrees, float)
        columns = {"disagreement": disagreement} | {name: disagreement * values for name, values in columns.items()}
    return pd.DataFrame(columns or {"constant": np.ones(len(features))})


def earlier_lead(surplus: ArrayLike, trials: ArrayLike) -> np.ndarray:
    """A person's record, from how many more of their first answers than the adviser's were right in earlier trials."""
    return np.asarray(surplus) / (np.asarray(trials) + PRIOR_TRIALS)
