"""Explanation selectors: algorithms that choose what to show each player before each question."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tipbench.core.plugins import Registry

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from tipbench.agents.selectors.checked import CheckedSelector

_BUILTINS = {
    "none": ("fixed:ShowNothing", "never shows an explanation"),
    "everything": ("fixed:ShowEverything", "always shows all five explanations"),
    "autopilot": ("fixed:ShowAutopilot", "always shows the autopilot's buzz or wait, and nothing else"),
    "random": ("fixed:ShowAtRandom", "any configuration, with equal chances"),
    "linucb": ("linucb:LinUCB", "the paper's selector: a LinUCB for each player"),
    "linucb-tuned": ("linucb:TunedLinUCB", "a LinUCB for each player, with tuned settings"),
    "shared-linucb": ("linucb:SharedLinUCB", "one LinUCB for all players"),
    "shared-linucb-retuned": ("linucb:RetunedSharedLinUCB", "one LinUCB for all, with more exploration"),
    "ucb": ("context_free:UCB", "upper confidence bounds on each arm's mean, without the context"),
    "thompson": ("context_free:Thompson", "Thompson sampling on each arm's mean, without the context"),
    "recent": ("context_free:Recent", "a control: the arm that paid best in the last few rewards, without the context"),
    "neighbours": ("neighbours:Neighbours", "what worked for this player in the nearest contexts"),
    "offline": ("offline:Offline", "a fixed policy, learned from another cohort's log under the random condition"),
    "cql": ("cql:CQL", "a fixed policy: d3rlpy's conservative Q-learning on that same log (extra: rl)"),
    "cb-linucb": ("library:LinUCB", "contextualbandits' LinUCB (extra: bandits)"),
    "cb-lints": ("library:LinTS", "contextualbandits' linear Thompson sampling (extra: bandits)"),
    "cb-epsilon-greedy": ("library:EpsilonGreedy", "contextualbandits' epsilon-greedy (extra: bandits)"),
    "cb-bootstrapped": ("library:Bootstrapped", "contextualbandits' bootstrapped Thompson sampling (extra: bandits)"),
    "vw-squarecb": ("squarecb:SquareCB", "Vowpal Wabbit's SquareCB, with context x arm (extra: bandits)"),
    "pooled": ("pooled:Pooled", "ours: one hierarchical model across switches and players, which learns its own prior"),
}
SELECTORS = Registry(
    "selector",
    "tipbench.selectors",
    {name: (f"{__package__}.{target}", description) for name, (target, description) in _BUILTINS.items()},
    from_files=dict.fromkeys((".zip", ".d3"), f"{__package__}.saved:SavedSelector"),
)


def make_selector(
    name: str,
    *,
    configurations: "ArrayLike",
    n_players: int,
    n_features: int,
    seed: int = 0,
    feature_names: Sequence[str] | None = None,
    **settings: Any,
) -> "CheckedSelector":
    """A selector for one cohort, by a built-in's name, `file.py:Name`, `module:Name` or an entry point.

    `configurations` is bool (arms, switches). Players are numbered from 0 to `n_players - 1`. A selector whose
    constructor has the argument `feature_names` is given them: by default `context_1`, `context_2` and so on.
    """
    from tipbench.agents.selectors.checked import CheckedSelector

    return CheckedSelector(SELECTORS, name, configurations, n_players, n_features, seed, settings, feature_names)
