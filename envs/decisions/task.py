"""Leave a person alone, advise them, or hand the decision over. A two-stage log holds the outcome of all three."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd

from tipbench.core.errors import InputError, unknown_name
from tipbench.core.frozen import frozen
from tipbench.core.seeding import digest, rng_for
from tipbench.envs.decisions.contexts import describe_trials, turns
from tipbench.envs.decisions.log import column

ARMS = ("leave alone", "advise", "hand over")
ALONE, ADVISE, HAND_OVER = range(len(ARMS))
CONFIGURATIONS = frozen(np.array([[0, 0], [1, 0], [0, 1]], dtype=bool))
OUTCOMES = ("own_right", "final_right", "advice_right")  # of each arm
KINDS = {
    "decisions": "real decisions: leave the person alone, advise them, or hand over to the adviser",
    "disputes": "the same, on only the trials where the person first disagreed with the adviser",
}
NO_CARRY_OVER = (
    "Replay assumes no carry-over: that withholding advice once doesn't change what a person does later. "
    "Everyone in the log always saw the advice."
)


@dataclass(frozen=True, eq=False)
class DecisionTask:
    """A row for each trial of the task, with each person's together and in order."""

    log: pd.DataFrame  # in `replay_order`
    rows: np.ndarray  # places in it
    people: np.ndarray  # numbered from 0
    turns: np.ndarray  # the person's earlier trials in the log, disputed or not
    disagrees: np.ndarray  # whether less than half of the person's first answer was on the advised option
    features: tuple[str, ...]
    contexts: np.ndarray  # (trials, features)
    outcomes: np.ndarray  # (trials, arms): whether each arm ends in the right answer. No selector may see these.
    prices: np.ndarray  # (arms,)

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


def make_task(log: pd.DataFrame, kind: str = "decisions", source: str = "The log") -> DecisionTask:
    """The task on a log's trials that have a first answer. An arm's price is its mean gain on them, if it has one."""
    if kind not in KINDS:
        raise unknown_name("kind of task", kind, KINDS)
    log = replay_order(log)
    rows = np.flatnonzero(~np.isnan(column(log, "own_agrees") + column(log, "own_right")))
    if not len(rows):
        raise InputError(
            f"{source} has no answers from before the advice (own_agrees and own_right), "
            "so it can't say what leaving a person alone would have earned."
        )
    answered = log.iloc[rows]
    agrees = column(answered, "own_agrees")
    kept = agrees == 0 if kind == "disputes" else np.full(len(rows), True)
    if not kept.any():
        raise InputError(f"{source} has no disputes: no row has own_agrees 0.")
    described = {name: values[kept] for name, values in describe_trials(answered).items()}
    varying = {name: values for name, values in described.items() if np.ptp(values) > 0}
    varying = varying or {"disagreement": described["disagreement"]}
    outcomes = _outcomes(log, rows[kept])
    return DecisionTask(
        log=log,
        rows=frozen(rows[kept]),
        people=frozen(pd.factorize(answered.person[kept])[0]),
        turns=frozen(turns(answered)[kept]),
        disagrees=frozen(agrees[kept] < 0.5),
        features=tuple(varying),
        contexts=frozen(np.column_stack(list(varying.values()))),
        outcomes=outcomes,
        prices=frozen(break_even(outcomes)),
    )


def replay_order(log: pd.DataFrame) -> pd.DataFrame:
    """The log in an order that owes nothing to its file's: people by a hash of their id, and their rows by `trial`.

    Without `trial` nothing says which came first, so a person's rows are shuffled, in the same way from any order.
    """
    places = np.argsort(np.argsort([digest(name) for name in log.person.cat.categories]))
    people = places[log.person.cat.codes.to_numpy()]
    if "trial" in log:
        order = np.argsort(people, kind="stable")
    else:
        order = np.lexsort((pd.util.hash_pandas_object(log, index=False), people))
        order = order[np.lexsort((rng_for("order of trials").random(len(log)), people[order]))]
    return log.iloc[order]


def break_even(outcomes: np.ndarray) -> np.ndarray:
    """Each arm's mean gain over leaving people alone, and never below 0."""
    return (outcomes - outcomes[:, [ALONE]]).mean(axis=0).clip(0)


def _outcomes(log: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    return frozen(np.column_stack([column(log, name)[rows] for name in OUTCOMES]))
