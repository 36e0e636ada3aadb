"""Making a selector for a trial, putting questions to it, and setting its choices beside the oracle's."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tipbench.agents.selectors import SELECTORS, make_selector
from tipbench.benchmarks.cells import Evidence
from tipbench.benchmarks.choices import unpack
from tipbench.benchmarks.tracks.contract import Scorer
from tipbench.core.errors import InputError
from tipbench.core.labelled import by_label
from tipbench.core.report.blocks import number
from tipbench.core.seeding import rng_for
from tipbench.core.timing import Stopwatch, shared_work

SIZES = ("configurations", "n_players", "n_features", "feature_names")
PARTS = 4  # of a run, in its evidence
REFERENCES = {
    "ai-only": "the AI alone: it answers every question, and no person does",
    "best-fixed": "the best constant arm, chosen from outcomes that no selector sees",
    "disagreement": "a rule for real decisions that learns nothing, and hands over whenever the person disagrees",
    "recent": "a control that ignores its context and follows the last few rewards, so it should score about 0",
}
# These need what a selector isn't given: the simulator, the answers or the meaning of a feature.
_TARGETS = {
    "best-fixed": "quizbowl.scoring:best_fixed",
    "ai-only": "quizbowl.scoring:ai_only",
    "disagreement": "decisions.scoring:disagreement",
}
ALGORITHMS = SELECTORS.including(
    __name__.rpartition(".")[0], {name: (target, REFERENCES[name]) for name, target in _TARGETS.items()}
)


class SelectorTrial:
    """One cohort, on which any number of selectors can be run. A subclass has each of `SIZES`."""

    @property
    def sizes(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in SIZES}

    def selector_seed(self) -> int:
        raise NotImplementedError

    def others_log(self) -> Any:
        """Another cohort's log under the random condition, or None if there are no other people."""
        raise NotImplementedError

    def selector(self, name: str, /, **settings: Any) -> Any:
        """A selector sized for this trial. One that learns offline has read `others_log`."""
        return self.trained(self.untrained_selector(name, **settings))

    def trained(self, selector: Any) -> Any:
        if selector.supports("fit_log"):
            with shared_work():
                log = self.others_log()
            if log is not None:
                selector.fit_log(log.players, log.contexts, log.arms, log.rewards)
        return selector

    def untrained_selector(self, name: str, /, **settings: Any) -> Any:
        if fixed := settings.keys() & {*SIZES, "seed", "name"}:
            raise InputError(f"The selector {name!r} can't be given {min(fixed)!r} as a setting: the track sets it.")
        return make_selector(name, seed=self.selector_seed(), **self.sizes, **settings)


class SelectorScorer(Scorer[Any]):
    """A choice is the log of a trial."""

    trial: Any
    refused: ClassVar[Mapping[str, str]] = {}  # selectors for the other family of tasks, and why
    learns_from_log = False

    def make(self, name: str, settings: Mapping[str, Any]) -> Any:
        ALGORITHMS.target(name)  # so that a misspelt reference is suggested too
        if why := self.refused.get(name):
            raise InputError(f"The selector {name!r} can't play {self.cell.task}. {why}")
        return self.trial.untrained_selector(name, **settings)

    def choose(self, algorithm: Any, stopwatch: Stopwatch) -> Any:
        self.learns_from_log = algorithm.supports("fit_log")
        with stopwatch:
            selector = self.trial.trained(algorithm)
        return self.trial.run(selector, stopwatch=stopwatch)

    def recorded(self, choices: str) -> Any:
        return self.trial.run(RecordedArms(choices))


class RecordedArms:
    """A selector that makes a cell's recorded choices again."""

    def __init__(self, choices: str) -> None:
        self.left = unpack(choices)

    def select(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        arms, self.left = self.left[: len(players)], self.left[len(players) :]
        return arms

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        pass


class WithoutRewards:
    """A selector that is given noise in place of its rewards, so that it gains only by what it knew beforehand."""

    def __init__(self, algorithm: str, settings: dict[str, Any], seed: int, **sizes: Any) -> None:
        self.selector, self.rng = make_selector(algorithm, seed=seed, **sizes, **settings), rng_for("noise", seed)

    def select(self, players: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        return self.selector.select(players, contexts)

    def update(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        self.selector.update(players, contexts, arms, self.rng.random(len(rewards)))


def supports(selector: Any, method: str) -> bool:
    return selector.supports(method) if hasattr(selector, "supports") else hasattr(selector, method)


class Driver:
    """Hands a selector copies, checks its arms, and times its calls and not the people's."""

    def __init__(self, selector: Any, n_arms: int, propensities: bool, stopwatch: Stopwatch | None) -> None:
        self.selector, self.n_arms, self.stopwatch = selector, n_arms, stopwatch or Stopwatch()
        self.gives_chances = propensities and supports(selector, "probabilities")

    def choose(self, players: np.ndarray, contexts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The arms, and the chance that each had: NaN unless asked for, and the selector gives them."""
        with self.stopwatch:
            chances = self.selector.probabilities(players.copy(), contexts.copy()) if self.gives_chances else None
            arms = self.selector.select(players.copy(), contexts.copy())
        who = f"The selector {type(self.selector).__name__!r}"
        arms, chances = np.array(by_label(arms, who, players)), by_label(chances, who, players, self.n_arms)
        # For an object that didn't come from `make_selector`. NumPy would take -1 for the last arm.
        if arms.shape != players.shape or arms.dtype.kind not in "iu" or arms.min() < 0 or arms.max() >= self.n_arms:
            raise InputError(
                f"{who} must return {len(players)} whole numbers from 0 to {self.n_arms - 1}, not {arms!r:.80}."
            )
        return arms, np.full(len(arms), np.nan) if chances is None else chances[np.arange(len(arms)), arms]

    def teach(self, players: np.ndarray, contexts: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        with self.stopwatch:
            self.selector.update(players.copy(), contexts.copy(), arms.copy(), rewards.copy())


def selector_evidence(choices: pd.DataFrame, arms: Sequence[str]) -> Evidence:
    """`choices` has a row for each player and turn, with `arm`, `reward`, `oracle_arm` and `oracle_reward`."""
    names = np.array(arms)
    choices = choices.assign(choice=names[choices["arm"]], oracle_choice=names[choices["oracle_arm"]])
    compared = choices.assign(
        same_as_oracle=choices["arm"] == choices["oracle_arm"], regret=choices["oracle_reward"] - choices["reward"]
    )
    shares = {
        f"{whose}share": np.bincount(choices[f"{whose}arm"], minlength=len(arms)) / len(choices)
        for whose in ("", "oracle_")
    }
    by_arm = pd.DataFrame({"choice": names, **shares}).join(compared.groupby("arm")[["reward", "oracle_reward"]].mean())
    by_arm = by_arm.sort_values(["share", "oracle_share"], ascending=False).reset_index(names="arm")
    figures, turns = ["same_as_oracle", "reward", "oracle_reward", "regret"], choices["turn"]
    stretches = compared.groupby((turns - 1) * PARTS // turns.max())
    by_time = stretches["turn"].agg(first_turn="min", last_turn="max").join(stretches[figures].mean())
    by_player = compared.groupby("player")[figures].mean().sort_values("regret", ascending=False).reset_index()
    own, oracle = by_arm.iloc[0], by_arm.loc[by_arm["oracle_share"].idxmax()]
    first, last = by_time["regret"].iloc[[0, -1]]
    findings = [
        f"It chose as the oracle did on {compared['same_as_oracle'].mean():.0%} of {len(choices):,} turns. Its "
        f"commonest choice was “{own['choice']}” ({own['share']:.0%}), and the oracle's “{oracle['choice']}” "
        f"({oracle['oracle_share']:.0%}).",
        f"Its regret was {number(first, 3)} in the first stretch of turns, and {number(last, 3)} in the last.",
        "An arm's two rewards are on the turns when the selector chose it.",
    ]
    tables = {"arms": by_arm, "stretches": by_time.reset_index(drop=True), "players": by_player}
    return Evidence(findings, tables, {"choices": choices})
