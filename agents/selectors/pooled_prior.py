"""Where `pooled`'s prior starts, and how far the data may move it.

A weight's variance, in units of the noise's, is `guess * exp(sum of its factors)`. A factor serves a set of weights,
such as all interactions, one switch's or one feature's. No feature is treated differently from another.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

LEFT_OUT = 1e-6  # the sd of a weight that a setting turns off
# Few interactions matter, however many there are, so their sd falls with their number, as in a horseshoe prior.
INTERACTION_BUDGET, WIDEST_INTERACTION = 1.5, 0.07
MANY_ARMS = 20  # a wide prior on the arms is what searches them, and fewer than this need less search
BY_COUNT = 2.5  # a context more often bears on how much help to give than on which
INDICES = {"expected": 0.02, "experience": 0.06}  # the sd of each one's interactions
RAREST = 5  # the most that a switch's rarity can be
LOADING_SD = 0.3  # of the share of a player's level that a switch adds or takes away, for each unit of rarity over 1
KIND_SD = 1.4  # of a factor that serves a whole kind of weight
FACTOR_SDS = {"effect": 1.4, "feature": 0.5, "by": 1.2}  # by a factor's first word; 1 for the rest

# A decision task's arms are graded. Advice moves some people to the answer that handing over gives them all, so it is
# taken for a part of the same thing, and what one switch does apart from their sum starts small. A price moves only
# the arms' means, so those may grow alone.
DOSES = (0.5, 1.0)  # of advising, and of handing over
APART = 0.25
GRADED_KIND_SD, GRADED_FACTOR_SDS = 0.7, FACTOR_SDS | {"effect": 0.7, "feature": 1.5, "main": 2.0, "baseline": 2.5}


class WeightPrior(NamedTuple):
    kind: str
    sd: float
    factors: tuple[str, ...] = ()  # besides its kind's


def rarities(configurations: np.ndarray) -> np.ndarray:
    """How many times less each switch varies over the arms than the most even one does, and a 1 for their count.

    A switch that few arms have marks another kind of action. Its effect may be larger, and may depend on the context
    and on the player in a way of its own.
    """
    spreads = np.maximum(configurations.std(axis=0), LEFT_OUT)
    return np.append(np.minimum(spreads.max() / spreads, RAREST), 1)


def starting_prior(
    rarity: np.ndarray, n_pairs: int, n_arms: int, n_features: int, is_graded: bool, off: Collection[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each weight's guessed variance, which factors scale it (weights, factors), and each factor's own sd.

    The last switch is the count of the others. `off` names the kinds of weight to leave out.
    """
    n_switches = len(rarity)
    switches, features, count = range(n_switches), range(n_features), n_switches - 1
    interaction = min(INTERACTION_BUDGET / max(n_switches * n_features, 1), WIDEST_INTERACTION)
    breadth = min(n_arms / MANY_ARMS, 1) ** 0.5
    apart = APART if is_graded else 1
    sizes = np.append(apart * rarity[:count], 1)

    def effect(kind: str, sd: float, *factors: str) -> WeightPrior:
        return WeightPrior(kind, sd, ("effect", *factors))

    mains = breadth * np.append(0.08 * rarity[:count], 0.1)
    weights = [effect("switch", mains[k], f"switch {k}", f"main {k}") for k in switches]
    weights += [effect("pair", apart * breadth * 0.02, f"pair {k}") for k in range(n_pairs)]
    weights += [effect("pair", apart * breadth * 0.04, "count squared")]
    weights += [effect("arm", apart * breadth * 0.04)] * n_arms
    for k in switches:
        sd, switch = interaction * (BY_COUNT if k == count else apart * rarity[k] ** 2), f"switch {k}"
        weights += [effect("by feature", sd, switch, f"crossed {k}", f"by {j}", f"feature {j}") for j in features]
        for index, size in INDICES.items():
            weights += [effect("by index", breadth * size * sizes[k], switch, f"by {index}", f"{k} by {index}")]
    weights += [WeightPrior("baseline", 0.05, (f"baseline {j}", f"feature {j}")) for j in features]
    weights += [*(WeightPrior("index", 0.2, (f"index {j}",)) for j in INDICES), WeightPrior("intercept", 10.0)]
    weights += [effect("own switch", 0.09 * sizes[k], f"switch {k}", f"own {k}") for k in switches]
    weights += [WeightPrior("own level", 0.3), WeightPrior("own slope", 0.1)]

    kinds = {weight.kind for weight in weights}
    names = sorted(kinds.union(*(weight.factors for weight in weights)))
    members = np.array([[name == kind or name in factors for name in names] for kind, _, factors in weights], float)
    kind_sd, by_word = (GRADED_KIND_SD, GRADED_FACTOR_SDS) if is_graded else (KIND_SD, FACTOR_SDS)
    sds = dict.fromkeys(kinds, kind_sd) | {f"crossed {k}": max(rarity[k] - 1, LEFT_OUT) for k in switches}
    factor_sds = [sds.get(name, by_word.get(name.split()[0], 1.0)) for name in names]
    return np.array([LEFT_OUT if kind in off else sd for kind, sd, _ in weights]) ** 2, members, np.array(factor_sds)
