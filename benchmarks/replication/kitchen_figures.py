"""The kitchen paper's figures, with the published values as dots and the simulated as lines."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

from tipbench.benchmarks.replication.kitchen_study import CROSS_COMPLIANCE, METHODS, PHASE_ONE, Figures
from tipbench.benchmarks.reporting import pages
from tipbench.core.report.figures import add_legend, colors_of, label_panel, panel_grid

ARM_COLORS = colors_of(["control", *METHODS])
KEY = "Dots are published and lines simulated. A band spans the parameter sets."


class Panel(NamedTuple):
    title: str
    study: str
    metric: str
    rounds: range
    colors: Mapping[str, str] = ARM_COLORS  # of the arms that it shows


def _both_studies(metric: str) -> list[Panel]:
    return [Panel("normal", "normal", metric, range(1, 4)), Panel("disrupted", "disrupted", metric, range(3, 7))]


CROSS_PANELS = [Panel(tip, "disrupted", f"share:{tip}", range(3, 7)) for tip in CROSS_COMPLIANCE]
UNAIDED = {PHASE_ONE: pages.COLORS[-1]}
PHASE_ONE_PANELS = [
    Panel("normal", "normal", "mean_ticks", range(1, 4), UNAIDED),
    Panel("disrupted, with the chef", "disrupted", "mean_ticks", range(1, 3), UNAIDED),
    Panel("disrupted, without the chef", "disrupted", "mean_ticks", range(3, 7), UNAIDED),
]
FIGURES = (
    ("Mean ticks, as in the paper's figure 4.", "ticks", _both_studies("mean_ticks")),
    ("The share who reach the optimum, as in figure 4.", "optimal games", _both_studies("share_optimal")),
    ("The share who match their own tip, as in figure 5.", "matching games", _both_studies("share_matching_own_tip")),
    ("Cross-compliance in the disrupted study, as in figure 6.", "matching games", CROSS_PANELS),
    ("Phase I's mean ticks, from the preprint's tables. Nothing was fitted to them.", "ticks", PHASE_ONE_PANELS),
)


def redrawn_figures(published: Figures, ensemble: Sequence[Figures]) -> Iterator[Markup]:
    """The ensemble's first member is the best fit."""
    for caption, label, panels in FIGURES:
        figure, axes = panel_grid(len(panels))
        for panel, (title, study, metric, rounds, colors) in zip(axes, panels, strict=True):
            for arm, color in colors.items():
                keys = [(study, arm, metric, number) for number in rounds]
                if keys[0] not in ensemble[0]:
                    continue
                spread = [[member[key] for member in ensemble] for key in keys]
                panel.plot(rounds, [values[0] for values in spread], color=color)
                panel.fill_between(
                    rounds, [*map(min, spread)], [*map(max, spread)], color=color, alpha=0.15, linewidth=0
                )
                panel.plot(rounds, [published.get(key, float("nan")) for key in keys], "o", color=color)
            label_panel(panel, title, "round", label, is_share=metric != "mean_ticks")
        if len(colors) > 1:
            add_legend(figure, colors)
        yield pages.plot(figure, f"{caption} {KEY}")
