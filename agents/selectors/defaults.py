"""The built-in selectors' tuned settings. Those in their signatures are for Quizbowl."""

import inspect
from collections.abc import Callable

import numpy as np

from tipbench.agents.selectors.parts import is_decision_task

# The winners of `python -m experiments.tuning tasks=decisions`.
FOR_DECISIONS: dict[str, dict[str, float]] = {
    "shared-linucb": {"alpha": 1.1, "ridge": 9.6, "context_scale": 2.6},
    "vw-squarecb": {"gamma_scale": 10.0, "learning_rate": 0.5, "power_t": 0.5},
    "pooled": {"exploration": 0.6, "levelling": 2.0},
    "offline": {"switch_ridge": 270.0, "arm_ridge": 1200.0, "interaction_ridge": 5.4},
    "cql": {"conservatism": 0.01, "learning_rate": 0.011, "hidden": 25},
    "linucb-tuned": {"alpha": 0.86, "ridge": 7.4, "context_scale": 2.1},
    "ucb": {"exploration": 0.6, "prior_plays": 46.0},
    "thompson": {"exploration": 0.11, "prior_plays": 0.3},
    "neighbours": {"k": 20, "exploration": 0.18, "sharing": 0.061},
    "cb-linucb": {"alpha": 1.1, "ridge": 9.6, "context_scale": 2.6},  # the same algorithm as shared-linucb
}
# A state carries on under the tuned defaults that it learned with. Release 0.1.0 had these, and didn't save them.
FIRST_DEFAULTS: dict[str, dict[str, float]] = {
    "linucb-tuned": {"alpha": 0.038, "ridge": 1.3, "context_scale": 0.02},
    "shared-linucb": {"alpha": 0.14, "ridge": 10.0, "context_scale": 0.053},
    "ucb": {"exploration": 0.015, "prior_plays": 2.9},
    "thompson": {"exploration": 0.11, "prior_plays": 5.2},
    "neighbours": {"k": 80, "exploration": 0.2, "sharing": 0.24},
    "offline": {"switch_ridge": 37.0, "arm_ridge": 1100.0, "interaction_ridge": 30000.0},
    "pooled": {"exploration": 0.6, "drift": 0.002},
}


def tuned_defaults(name: str, maker: Callable[..., object], configurations: np.ndarray) -> dict[str, float]:
    """For these arms. A plug-in has none."""
    own = {setting: inspect.signature(maker).parameters[setting].default for setting in FIRST_DEFAULTS.get(name, ())}
    return own | FOR_DECISIONS.get(name, {}) if is_decision_task(configurations) else own
