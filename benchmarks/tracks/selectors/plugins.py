"""The track's kinds of plug-in, and the checker's short exercise for each."""

import inspect
from pathlib import Path

import numpy as np

from tipbench.agents.guessers import GUESSERS
from tipbench.benchmarks.tracks.plugin_kinds import EXERCISE_SEED, PluginKind, Settings, Starter, need
from tipbench.benchmarks.tracks.selectors.driving import ALGORITHMS
from tipbench.benchmarks.tracks.selectors.quizbowl.play import play_fixed
from tipbench.benchmarks.tracks.selectors.quizbowl.trial import make_trial
from tipbench.envs import quizbowl
from tipbench.envs.quizbowl.questions import read_questions
from tipbench.synthetic_humans.quizbowl import POPULATIONS

STARTERS = Path(__file__).parent / "starters"
BUILD_BANK = "tipbench bank build --train train.json --test test.json --guesser {} --out my.npz"


def selector(name: str, settings: Settings, case: int) -> object:
    arms = []
    for task, players in ([("crowd", 20), ("teaming", 20)], [("highlight-count", 3), ("mid-question", 7)])[case]:
        trial = make_trial(task, seed=EXERCISE_SEED, players=players, questions=12)
        played = trial.selector(name, **settings)
        log = trial.run(played, propensities=True)
        need(not (log.propensities == 0).any(), "select() chose an arm to which probabilities() gave no chance.")
        some = log.players[-2:], log.contexts[-2:]
        if played.supports("get_state"):
            restored = trial.selector(name, **settings)
            restored.from_bytes(played.to_bytes())
            need(
                np.array_equal(trial.run(restored).arms, trial.run(played).arms),
                "After set_state() it chooses differently. Keep all that it has learned, and its generator's state.",
            )
        arms += [log.arms.tolist(), played.select(*some).tolist()]
    return arms


def guesser(name: str, settings: Settings, case: int) -> object:
    from tipbench.agents.guessers.protocol import FittedGuesser

    questions = read_questions(Path(quizbowl.__path__[0]) / "demo" / "train.json").questions[: (None, 20)[case]]
    answers = np.unique([question.answer for question in questions], return_inverse=True)[1]
    texts = [question.text for question in questions]
    fitted = FittedGuesser(GUESSERS.make(name, **settings), name, texts, answers, EXERCISE_SEED)
    asked = [texts[0], " ".join(texts[1].split()[:4]), "zzyzx qwrt"]  # whole, just begun, and unknown words
    scores = fitted.score(asked)
    fitted.represent(asked)
    return scores.tolist(), [row.tolist() for row in fitted.attribute(asked, scores.argmax(axis=1))]


def quizbowl_population(name: str, settings: Settings, case: int) -> object:
    task = ("crowd", "mid-question")[case]
    trial = make_trial(task, name, EXERCISE_SEED, players=8 - case, questions=10, population_settings=settings)
    session = trial.session()
    arms = np.full(trial.n_players, len(trial.configurations) - 1)
    need(
        np.array_equal(session.attempt(session.everyone, arms), session.attempt(session.everyone, arms)),
        "attempt() gave two answers to one question. It must change nothing: fix each player's luck by their seed.",
    )
    traits = np.asarray(session.cohort.traits(), dtype=float)
    need(
        traits.ndim == 2 and len(traits) == trial.n_players and np.isfinite(traits).all(),
        f"traits() must give finite numbers with a row a player, and gave shape {traits.shape}.",
    )
    make_trial("teaming", name, EXERCISE_SEED, players=8, questions=10, population_settings=settings).run_random()
    return play_fixed(session, arms).tolist(), trial.run_random(every_arm=True).wins.tolist()


def _makes_selector(plugin: object) -> bool:
    return inspect.isfunction(plugin) and "configurations" in inspect.signature(plugin).parameters


SELECTOR = PluginKind(
    name="selector",
    registry=ALGORITHMS,
    method="select",
    starter=Starter(STARTERS / "my_selector.py", "MySelector"),
    exercise=selector,
    cases=("on the standard task", "with other numbers of arms, switches, players and features"),
    also_fits=_makes_selector,
    aliases=("selectors",),
)
GUESSER = PluginKind(
    name="guesser",
    registry=GUESSERS,
    method="score",
    starter=Starter(STARTERS / "my_guesser.py", "MyGuesser", BUILD_BANK),
    exercise=guesser,
    cases=("on the demo questions", "with few questions"),
)
POPULATION = PluginKind(
    name="quizbowl-population",
    registry=POPULATIONS,
    method="recruit",
    starter=Starter(STARTERS / "my_players.py", "MyPlayers", "tipbench run --track selectors --population {}"),
    exercise=quizbowl_population,
    cases=("on the standard task", "when the display changes in mid-question"),
    is_population=True,
)
