"""The kitchen's kinds of plug-in, and the checker's short exercise for each."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.agents.estimators import ESTIMATORS
from tipbench.agents.estimators.training import train_estimator
from tipbench.agents.experts import EXPERTS
from tipbench.agents.experts.rollouts import expert_game
from tipbench.agents.experts.training import train_expert
from tipbench.agents.learning import Training
from tipbench.agents.tips.ranking import make_algorithm, rank_tips
from tipbench.benchmarks.tracks.plugin_kinds import EXERCISE_SEED, PluginKind, Settings, Starter, need
from tipbench.benchmarks.tracks.tips.controls import ALGORITHMS
from tipbench.envs.kitchen.advice import TipPair
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.cohorts import Round, repeated_rounds
from tipbench.envs.kitchen.replay import check_moves, replay_steps
from tipbench.envs.kitchen.results import count_replies
from tipbench.envs.kitchen.tips import GeneralTip, count_tips
from tipbench.synthetic_humans.kitchen import POPULATIONS
from tipbench.synthetic_humans.kitchen.persons import is_person
from tipbench.synthetic_humans.kitchen.simulation import load_population, simulate

STARTERS = Path(__file__).parent / "starters"
KITCHENS = ("understaffed", "generated-1001")
CASES = ("in the understaffed kitchen", "in a generated kitchen, with other workers and subtasks")


def tip_algorithm(name: str, settings: Settings, case: int) -> object:
    ranking = rank_tips(_training(case).games, make_algorithm(name, **settings), seed=EXERCISE_SEED)
    return [(str(entry.tip), entry.score) for entry in ranking]


def expert(name: str, settings: Settings, case: int) -> object:
    training = _training(case)
    trained = train_expert(training, name, **settings)
    choices = trained.best_actions(replay_steps(training.games).states)
    game = expert_game(training.scenario, trained)
    need(game.counts.any(), "It never gives out work. Action 0 lets a tick pass, and the others are assignments.")
    return choices.tolist(), game.ticks.tolist()


def estimator(name: str, settings: Settings, case: int) -> object:
    training = _training(case)
    steps = replay_steps(training.games)
    trained = train_estimator(training, train_expert(training, "exact"), name, **settings)
    values = trained.q_values(steps.states, steps.actions)
    early = steps.states["tick"] < np.median(steps.states["tick"])
    need(
        values[early].mean() <= values[~early].mean() + 1e-9,
        "Its values fall as a game goes on. Q is minus the ticks still to come, so higher is better.",
    )
    return values.tolist()


def kitchen_population(name: str, settings: Settings, case: int) -> object:
    population, rounds = load_population(name, **settings), repeated_rounds(KITCHENS[case], 2)
    scenario = rounds[0].scenario
    recorded = population.play(rounds, 30, EXERCISE_SEED, record=True)
    need(
        [len(results) for results in getattr(recorded, "results", ())] == [30, 30],
        "play() must return a Cohort with one Results a round, each with one row a player.",
    )
    games = recorded.games()[0]
    need(games.moves.size, "With record=True, play() must keep the moves.")
    need(np.array_equal(check_moves(scenario, games.moves).ticks, games.ticks), "Its moves don't give its ticks.")
    tipped = population.play([rounds[0], rounds[1]._replace(tip=count_tips(scenario)[0])], 30, EXERCISE_SEED)
    need(
        np.array_equal(tipped.results[0].ticks, recorded.results[0].ticks),
        "The first round changed with a later tip or with `record`. A seed must always draw the same people and luck.",
    )
    busy = population.play(repeated_rounds(scenario, 1, GeneralTip.KEEP_BUSY), 30, EXERCISE_SEED)
    return games.ticks.tolist(), tipped.results[1].ticks.tolist(), busy.results[0].ticks.tolist()


def person(name: str, settings: Settings, case: int) -> object:
    """Eight games, since each may cost money."""
    population, scenario = load_population(name, **settings), load_scenario(KITCHENS[case])
    advice = TipPair(count_tips(scenario)[1], GeneralTip.KEEP_BUSY), count_tips(scenario)[1]
    cohorts = [population.play([Round(scenario), Round(scenario, shown)], 2, EXERCISE_SEED) for shown in advice]
    first, again = (cohort.results[0] for cohort in cohorts)
    replies = count_replies([first])
    need(
        not replies or replies["unusable_replies"] < replies["replies"],
        "None of its replies names a legal move. The last line must be a move's number or its words.",
    )
    need(first.counts.any(), "It never gives out work. Action 0 lets a tick pass, and the others are assignments.")
    need(
        np.array_equal(first.counts, again.counts) and np.array_equal(first.ticks, again.ticks),
        "The same people played the same round differently. Draw from sight.rng, and keep state in sight.memory.",
    )
    return [results.ticks.tolist() for cohort in cohorts for results in cohort.results]


def _training(case: int) -> Any:
    games = simulate(KITCHENS[case], "noisy", players=60, seed=EXERCISE_SEED)
    return Training(games.scenario, EXERCISE_SEED, games)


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
    exercise=tip_algorithm,
    cases=CASES,
    also_fits=_makes_tip_algorithm,
    aliases=("tip", "tips"),
)
EXPERT = PluginKind(
    name="expert",
    registry=EXPERTS,
    method="best_actions",
    starter=Starter(STARTERS / "my_expert.py", "MyExpert", "tipbench train understaffed --expert {} --out game.csv"),
    exercise=expert,
    cases=CASES,
    also_fits=_fit_ends_with("training"),
)
ESTIMATOR = PluginKind(
    name="estimator",
    registry=ESTIMATORS,
    method="q_values",
    starter=Starter(STARTERS / "my_estimator.py", "MyEstimator", "tipbench run --algorithm q-gain --set estimator={}"),
    exercise=estimator,
    cases=CASES,
    also_fits=_fit_ends_with("expert"),
    aliases=("q-estimator",),
)
POPULATION = PluginKind(
    name="kitchen-population",
    registry=POPULATIONS,
    method="play",
    starter=Starter(STARTERS / "my_cooks.py", "MyCooks", "tipbench run --track tips --population {}"),
    exercise=kitchen_population,
    cases=CASES,
    is_population=True,
)
PERSON = PluginKind(
    name="person",
    registry=POPULATIONS,
    method="move",
    starter=Starter(STARTERS / "my_person.py", "MyPerson", "tipbench run --track tips --population {} --dry-run"),
    exercise=person,
    cases=CASES,
    also_fits=is_person,
    aliases=("kitchen-person",),
    is_population=True,
)
