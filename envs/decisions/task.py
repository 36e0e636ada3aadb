"""Leave a person alone, advise them, or hand the decision over. A two-stage log holds the outcome of all three."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd

from tipbench.core.errors import InputError, unknown_name
from tipbench.core.frozen import frozen
from tipbench.envs.decisions.contexts import describe_trials, turns
from tipbench.envs.decisions.log import advised, column, without_row_order
from tipbench.envs.public_studies import public_studies

ARMS = ("leave alone", "advise", "hand over")
ALONE, ADVISE, HAND_OVER = range(len(ARMS))
CONFIGURATIONS = frozen(np.array([[0, 0], [1, 0], [0, 1]], dtype=bool))
OUTCOMES = ("own_right", "final_right", "advice_right")  # of each arm
KINDS = {
    "decisions": "real decisions: leave the person alone, advise them, or hand over to the adviser",
    "disputes": "the same, on only the trials where the person first disagreed with the adviser",
}
SPLITS = ("development", "test", "all")
BY_TRIAL = ("rows", "people", "is_test", "turns", "disagrees", "contexts", "outcomes")
NO_CARRY_OVER = (
    "Replay assumes no carry-over: that withholding advice once doesn't change what a person does later. "
    "It uses only trials on which the advice was seen."
)


@dataclass(frozen=True, eq=False)
class DecisionTask:
    """A row for each trial of the task, with each person's together and in order."""

    log: pd.DataFrame  # everyone's trials that hold the outcome of every arm
    left_out: int  # the others
    features: tuple[str, ...]
    prices: np.ndarray  # (arms,)
    # The rest are `BY_TRIAL`.
    rows: np.ndarray  # places in `log`
    people: np.ndarray  # numbered from 0
    is_test: np.ndarray
    turns: np.ndarray  # the person's earlier trials in `log`, disputed or not
    disagrees: np.ndarray  # whether less than half of the person's first answer was on the advised option
    contexts: np.ndarray  # (trials, features)
    outcomes: np.ndarray  # (trials, arms): whether each arm ends in the right answer. No selector may see these.

    @property
    def n_people(self) -> int:
        return int(self.people[-1]) + 1

    @property
    def log_rows(self) -> np.ndarray:
        """Each trial's place in the log's file."""
        return self.log.index.to_numpy()[self.rows]

    @property
    def rewards(self) -> np.ndarray:
        """(trials, arms): the outcome less the price."""
        return self.outcomes - self.prices

    @property
    def gains(self) -> np.ndarray:
        """(trials, arms): the reward less the person's own outcome. A score is the mean of those that were chosen."""
        return self.rewards - self.outcomes[:, [ALONE]]

    def half(self, split: str, source: str = "The log") -> "DecisionTask":
        """Of the whole task: the trials of one of `SPLITS`, at their own break-even prices."""
        if split not in SPLITS:
            raise unknown_name("split", split, SPLITS)
        if split == "all":
            return self
        if not (kept := self.is_test == (split == "test")).any():
            raise InputError(f"{source} is too small to split: its {split} people have no trial of this task.")
        own = {name: frozen(getattr(self, name)[kept]) for name in BY_TRIAL}
        own["people"] = frozen(pd.factorize(own["people"])[0])
        return replace(self, **own, prices=frozen(break_even(own["outcomes"])))

    def answered_as(self, log: pd.DataFrame) -> "DecisionTask":
        """The same trials and prices, with the final answers in another version of its `log`."""
        return replace(self, outcomes=_outcomes(log, self.rows))

    def priced(self, prices: Sequence[float] | None) -> "DecisionTask":
        """With `prices` for advising and for handing over. None keeps them."""
        if prices is None:
            return self
        given = list(prices) if isinstance(prices, Sequence | np.ndarray) else []
        numbers = all(isinstance(price, Real) and not isinstance(price, bool) for price in given)
        if len(given) != 2 or not numbers or not all(0 <= price <= 1 for price in given):
            raise InputError(
                f"prices must be two numbers from 0 to 1, for advising and for handing over, not {prices!r}."
            )
        return replace(self, prices=frozen(np.array([0.0, *given])))


def split_name(task: str) -> tuple[str, str]:
    """The kind and the log of `decisions@LOG` or `disputes@LOG`."""
    kind, _, log = str(task).partition("@")
    if kind not in KINDS or not log:
        raise InputError(f"{task!r} should name a task and a log, as decisions@cards or disputes@my-log.csv do.")
    return kind, log


def make_task(log: pd.DataFrame, kind: str = "decisions", source: str = "The log", split: str = "all") -> DecisionTask:
    """The task on the trials that were answered before and after the advice, at break-even prices.

    Whatever the `split`, the features are the same, and are scaled on the development people.
    """
    if kind not in KINDS:
        raise unknown_name("kind of task", kind, KINDS)
    usable = ~np.isnan(column(log, "own_agrees") + column(log, "own_right")) & advised(log)
    if not usable.any():
        raise InputError(
            f"{source} has no advised trial with an answer from before the advice (own_agrees and own_right), "
            "so it can't say what leaving a person alone would have earned. If chance decided the help, "
            "try: tipbench evaluate"
        )
    left_out, log = int((~usable).sum()), without_row_order(log[usable])
    agrees, is_test = column(log, "own_agrees"), held_out(log)
    rows = np.flatnonzero(agrees == 0) if kind == "disputes" else np.arange(len(log))
    if not len(rows):
        raise InputError(f"{source} has no disputes: no row has own_agrees 0.")
    described = {name: values[rows] for name, values in describe_trials(log, ~is_test).items()}
    if kind == "disputes":
        del described["disagreement"]  # always 1
    outcomes = _outcomes(log, rows)
    whole = DecisionTask(
        log=log,
        left_out=left_out,
        features=tuple(described),
        prices=frozen(break_even(outcomes)),
        rows=frozen(rows),
        people=frozen(pd.factorize(log.person.iloc[rows])[0]),
        is_test=frozen(is_test[rows]),
        turns=frozen(turns(log)[rows]),
        disagrees=frozen(agrees[rows] < 0.5),
        contexts=frozen(np.column_stack(list(described.values()))),
        outcomes=outcomes,
    )
    return whole.half(split, source)


def held_out(log: pd.DataFrame) -> np.ndarray:
    """Whether each row is of a test person: the later half, in the order of the SHA-256 of their ids."""
    people, ids = pd.factorize(log.person)
    places = np.argsort(np.argsort([hashlib.sha256(str(name).encode()).hexdigest() for name in ids]))
    return places[people] >= len(ids) / 2


def default_split(log: str) -> str:
    """A public study's test people are met only by whoever asks for them."""
    return "development" if log.lower() in public_studies() else "all"


def break_even(outcomes: np.ndarray) -> np.ndarray:
    """Each arm's mean gain over leaving people alone, and never below 0."""
    return (outcomes - outcomes[:, [ALONE]]).mean(axis=0).clip(0)


def _outcomes(log: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    return frozen(np.column_stack([column(log, name)[rows] for name in OUTCOMES]))
