"""The experiments behind the manual's figures. Each is a function that returns a table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tipbench.core.plugins import Registry
from tipbench.core.threads import one_thread

if TYPE_CHECKING:
    import pandas as pd

FIGURES = Registry(
    "figure",
    "tipbench.figures",
    {
        "advice": (f"{__name__}.advice:held_out_log_loss", "the model of taking advice, on people left out of its fit"),
        "clone": (f"{__name__}.clone:likeness", "how closely `cloned` matches its source, in new kitchens"),
        "coach": (f"{__name__}.coach:savings", "each coach against `tailored`, in the run at folder=..."),
        "coverage": (f"{__name__}.coverage:coverage", "how often intervals hold, on redraws of the run at folder=..."),
        "experts": (f"{__name__}.experts:learned_experts", "how close each learned expert comes to the optimum"),
        "off-policy": (f"{__name__}.off_policy:bias_and_coverage", "the off-policy estimators against the truth"),
        "pilot-sizes": (f"{__name__}.pilot_sizes:pilot_sizes", "`pilot`'s sizes at the kitchen study's real effects"),
        "pooled": (
            f"{__name__}.pooled:leads",
            "the leads of `pooled` and the paper's selector, in the run at folder=...",
        ),
        "recovery": (f"{__name__}.recovery:recovery", "how well `fit` recovers known kitchen players"),
        "rules": (f"{__name__}.rules:rule_quality", "the rule algorithms against the best rule"),
        "rules-scaling": (f"{__name__}.rules:rule_scaling", "`infer`'s time and memory on a million decisions"),
        "scaling": (f"{__name__}.scaling:scaling", "each command's time and memory, at two sizes"),
        "speed-up": (f"{__name__}.speed_up:speed_up", "this tipbench's times beside those of 0.1.0, at python=..."),
        "site": ("tipbench.leaderboard.site.timing:site_seconds", "the time to build a leaderboard of 260 entries"),
        "tailored": (f"{__name__}.tailored:regrets", "`tailored` against its rivals, in the run at folder=..."),
        "transfer": (f"{__name__}.transfer:transfer", "whether scores on fitted people hold on other, real people"),
        "tuning": (f"{__name__}.tuning:tune_selectors", "every selector's best settings, for the same effort"),
    },
)


@one_thread
def reproduce(name: str, /, **settings: Any) -> "pd.DataFrame":
    """Run the experiment behind one of the manual's figures, and return its table. `tipbench figures` lists them."""
    return FIGURES.make(name, **settings)


def listed(names: str | Sequence[str]) -> list[str]:
    """A setting that takes several names, as a list or as text with commas."""
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names)
