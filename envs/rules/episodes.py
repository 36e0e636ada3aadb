"""Logged episodes of any problem."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tipbench.core.errors import unknown_name
from tipbench.envs.rules.rules import Rule

STEP = "step"


@dataclass(frozen=True, eq=False)
class Episodes:
    """One row a decision, by episode and then by step."""

    features: pd.DataFrame  # the state before the action, `step` included: floats, or categoricals for labels
    action: np.ndarray  # places in `actions`
    reward: np.ndarray
    actions: tuple[str, ...]
    player: np.ndarray | None = None  # numbered from 0
    legal: np.ndarray | None = None  # bool (decisions, actions), where the log says
    observations: np.ndarray | None = None  # as a Gymnasium environment gave them, flattened
    notes: tuple[str, ...] = ()  # about how the log was read
    time: np.ndarray | None = (
        None  # when each decision was made, in days since the first midnight, if the log has dates
    )
    truncated: np.ndarray | None = None  # bool, where the log says: the episode was cut off after this decision
    next_features: pd.DataFrame | None = None  # some features' values after each decision, where the log has them
    arm: pd.Categorical | None = None  # each decision's arm of a trial
    units: Mapping[str, str] = field(default_factory=dict)  # of the features that have one, such as $
    player_names: Sequence[str] = ()  # by number, where the log has them

    def __len__(self) -> int:
        return len(self.action)

    @functools.cached_property
    def step(self) -> np.ndarray:
        """Each decision's place in its episode, from 0. The feature `step` keeps the log's own numbers."""
        numbers, rows = self.features[STEP].to_numpy(), np.arange(len(self))
        return rows - np.maximum.accumulate(np.where(numbers == numbers[0], rows, 0))

    @functools.cached_property
    def episode(self) -> np.ndarray:
        """Each decision's episode, numbered from 0."""
        return np.cumsum(self.step == 0) - 1

    @property
    def count(self) -> int:
        return int(self.episode[-1]) + 1

    @property
    def horizon(self) -> int:
        """The steps of the longest episode."""
        return int(self.step.max()) + 1

    @property
    def is_last(self) -> np.ndarray:
        return np.append(self.step[1:] == 0, True)

    @property
    def cut_off(self) -> np.ndarray:
        """For each decision: it is the last that the log holds of an episode that hadn't ended."""
        return np.zeros(len(self), bool) if self.truncated is None else self.truncated

    @property
    def pays_only_at_the_end(self) -> bool:
        """Apart from any fixed reward or cost for each step."""
        earlier = self.reward[~self.is_last]
        return len(earlier) > 0 and not np.ptp(earlier) and bool((self.reward != earlier[0]).any())

    @property
    def allowed(self) -> np.ndarray:
        """bool (decisions, actions): `legal`, or everything if the log doesn't say."""
        return np.broadcast_to(True, (len(self), len(self.actions))) if self.legal is None else self.legal

    def with_note(self, note: str) -> "Episodes":
        return replace(self, notes=(*self.notes, note))

    def without(self, names: Sequence[str]) -> "Episodes":
        """With these features left out."""
        after = None if self.next_features is None else self.next_features.drop(columns=list(names), errors="ignore")
        return replace(self, features=self.features.drop(columns=list(names)), next_features=after) if names else self

    def cut_to(self, lengths: np.ndarray | int) -> "Episodes":
        """With no more steps than this in an episode: one length for all, or one at each decision."""
        kept, names = self.step < lengths, ("action", "reward", "player", "legal", "observations", "time", "arm")
        return replace(
            self,
            features=self.features[kept].reset_index(drop=True),
            next_features=None if self.next_features is None else self.next_features[kept].reset_index(drop=True),
            truncated=(self.cut_off | (self.step == lengths - 1) & ~self.is_last)[kept],
            **{name: of[kept] for name in names if (of := getattr(self, name)) is not None},
        )

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Sums by episode of something given for each decision."""
        return np.add.reduceat(values, np.flatnonzero(self.step == 0))

    def action_number(self, action: str) -> int:
        if action not in self.actions:
            raise unknown_name("action", action, self.actions)
        return self.actions.index(action)

    def applies(self, rule: Rule) -> np.ndarray:
        """For each decision: the rule's conditions hold, and its action is legal."""
        return rule.holds(self.features) & self.allowed[:, self.action_number(rule.action)]

    def to_frame(self) -> pd.DataFrame:
        """In the columns of an episode file."""
        frame = self.features.drop(columns=STEP).assign(action=np.array(self.actions)[self.action], reward=self.reward)
        steps = self.features[STEP]
        frame.insert(0, STEP, steps if (steps % 1).any() else steps.astype(np.intp))
        frame.insert(0, "episode", self.episode + 1)
        if self.player is not None:
            frame["player"] = self.player + 1
        if self.arm is not None:
            frame["arm"] = self.arm
        if self.time is not None:
            frame["date"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(self.time, "D").round("s")
        if self.truncated is not None:
            frame["truncated"] = self.truncated
        if self.next_features is not None:
            frame = frame.join(self.next_features.add_prefix("next_"))
        if self.legal is not None:
            masks, place = np.unique(self.legal, axis=0, return_inverse=True)
            frame["legal_actions"] = np.array(["|".join(np.array(self.actions)[mask]) for mask in masks])[place]
        return frame
