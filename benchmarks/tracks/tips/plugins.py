"""The kitchen's kinds of plug-in."""

import inspect
from collections.abc import Callable
from pathlib import Path

from tipbench.agents.estimators import ESTIMATORS
from tipbench.agents.experts import EXPERTS
from tipbench.benchmarks.tracks.plugin_kinds import PluginKind, Starter
from tipbench.benchmarks.tracks.tips import exercises
from tipbench.benchmarks.tracks.tips.controls import ALGORITHMS
from tipbench.synthetic_humans.kitchen import POPULATIONS
from tipbench.synthetic_humans.kitchen.persons import is_person

STARTERS = Path(__file__).parent / "starters"


def _makes_tip_algorithm(plugin: object) -> bool:
    """Any function may return one, but for one that asks for a bandit's arms."""
    return inspect.isfunction(plugin) and "configurations" not in inspect.signature(plugin).parameters


def _fit_ends_with(argument: str) -> Callable[[object], bool]:
    """A learner's `fit` returns the expert or estimator, so it is known by that method's last argument."""

    def fits(plugin: object) -> bool:
        fit = getattr(plugin, "fit", None)
        return callable(fit) and list(inspect.signature(fit).parameters)[-1:] == [argument]

    return fits


TIP_ALGORITHM = PluginKind(
    name="tip-algorithm",
    registry=ALGORITHMS,
    method="rank",
    starter=Starter(STARTERS / "my_tips.py", "MyTips"),
    exercise=exercises.tip_algorithm,
    cases=exercises.CASES,
    also_fits=_makes_tip_algorithm,
    aliases=("tip", "tips"),
)
EXPERT = PluginKind(
    name="expert",
    registry=EXPERTS,
    method="best_actions",
    starter=Starter(STARTERS / "my_expert.py", "MyExpert", "tipbench train understaffed --expert {} --out game.csv"),
    exercise=exercises.expert,
    cases=exercises.CASES,
    also_fits=_fit_ends_with("training"),
)
ESTIMATOR = PluginKind(
    name="estimator",
    registry=ESTIMATORS,
    method="q_values",
    starter=Starter(STARTERS / "my_estimator.py", "MyEstimator", "tipbench run --algorithm q-gain --set estimator={}"),
    exercise=exercises.estimator,
    cases=exercises.CASES,
    also_fits=_fit_ends_with("expert"),
    aliases=("q-estimator",),
)
POPULATION = PluginKind(
    name="kitchen-population",
    registry=POPULATIONS,
    method="play",
    starter=Starter(STARTERS / "my_cooks.py", "MyCooks", "tipbench run --track tips --population {}"),
    exercise=exercises.kitchen_population,
    cases=exercises.CASES,
    is_population=True,
)
PERSON = PluginKind(
    name="person",
    registry=POPULATIONS,
    method="move",
    starter=Starter(STARTERS / "my_person.py", "MyPerson", "tipbench run --track tips --population {} --dry-run"),
    exercise=exercises.person,
    cases=exercises.CASES,
    also_fits=is_person,
    aliases=("kitchen-person",),
    is_population=True,
)
