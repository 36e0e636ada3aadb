"""Finding the rules that gain most in a fitted model, without following every one of them forward."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tipbench.agents.rules.candidates import ALWAYS, Candidates, leading
from tipbench.agents.rules.model.fitted import Advice, FittedModel
from tipbench.agents.rules.model.structure import Structure
from tipbench.agents.rules.ranking import Search

WORK = 3e6  # steps × cells × rules in one batch
ROUNDS = 2
PER_CONDITION = 0.002  # the share of its gain that a condition must earn


class Choice(NamedTuple):
    action: int
    first: int
    second: int


class RuleSpace:
    """The rules that may be offered. They name only features that matter, unless the user chose the features."""

    def __init__(self, form: Structure, search: Search, columns: Sequence[int]) -> None:
        self.form, self.compliance = form, search.compliance
        self.columns = [column for column in columns if column in (*form.relevant, form.log.step_column)]
        self.actions = search.action_numbers(form.log.episodes)
        self.candidates = Candidates([form.log.scales[column] for column in self.columns], search.max_conditions)
        self.grid = np.vstack([form.cells_in(period) for period in range(form.log.period.max() + 1)])[:, self.columns]
        conditions = np.arange(len(self.candidates.feature))
        is_timed = np.append(self.columns, -1)[self.candidates.feature] == form.log.step_column
        self._in_cell = self.candidates.holds(conditions, form.cells[:, self.columns]) | is_timed
        self._at_step = self.candidates.holds(conditions, self.grid[form.log.period * len(form.cells)]) | ~is_timed

    def advice(self, choices: Sequence[Choice]) -> Advice:
        action, first, second = np.array(choices).T
        cells, steps = (holds[:, first] & holds[:, second] for holds in (self._in_cell, self._at_step))
        return Advice(action, self.compliance * cells, steps)

    def length(self, choice: Choice) -> int:
        return int(self.candidates.length[choice.first, choice.second])

    def holds(self, choice: Choice, rows: np.ndarray) -> np.ndarray:
        """For each of these decisions: the rule's conditions hold, and its action is legal."""
        codes = self.form.log.codes[rows[:, None], self.columns]
        holds = self.candidates.holds(np.array([choice.first, choice.second]), codes).all(axis=1)
        return holds & self.form.log.episodes.allowed[rows, choice.action]


def climb(model: FittedModel, space: RuleSpace) -> dict[Choice, float]:
    """Rules with their gains in the model, best first.

    The paper's equation proposes them, under people's Q and the best Q. Each proposal is then followed forward, and the
    leaders propose more: those that look best under their own Q, and those that differ from them in one condition.
    """
    batch = int(np.clip(WORK / model.visits.size, 40, 300))
    gains: dict[Choice, float] = {}

    def follow(choices: Iterable[Choice]) -> list[Choice]:
        if fresh := [choice for choice in dict.fromkeys(choices) if choice not in gains]:
            gains.update(zip(fresh, model.gains(space.advice(fresh), wary=True).tolist(), strict=True))
        return sorted(gains, key=lambda rule: -gains[rule] * (1 - PER_CONDITION * space.length(rule)))

    sources = model.q, model.best_q()
    ranked = follow(choice for q in sources for choice in _propose(model, space, q, space.actions, batch // 2))
    for _ in range(ROUNDS if ranked else 0):
        runner_up = [choice for choice in ranked if choice.action != ranked[0].action][:1]
        leaders, proposed = [ranked[0], *runner_up], []
        own_q = np.array([backup.q for backup in model.backward(space.advice(leaders))][::-1])
        for number, leader in enumerate(leaders):
            halfway = (own_q[..., number] + model.q) / 2
            proposed += _propose(model, space, halfway, [leader.action], batch // 4, near=leader)
        ranked = follow(proposed)
    return {choice: gains[choice] for choice in ranked}


def _propose(
    model: FittedModel, space: RuleSpace, q: np.ndarray, actions: Sequence[int], count: int, near: Choice | None = None
) -> list[Choice]:
    form, candidates = model.form, space.candidates
    advantage = model.tried * (q - (model.policy * q).sum(axis=1, keepdims=True)) - model.doubt
    starts = np.flatnonzero(np.diff(form.log.period, prepend=-1))
    by_period = np.add.reduceat(advantage * form.legal.T * model.visits[:, None], starts)
    untimed = np.append(space.columns, -1)[candidates.feature] != form.log.step_column
    simplicity, proposed = 1 - PER_CONDITION * candidates.length, []
    for action in actions:
        sums = candidates.sums(space.grid, by_period[:, action].ravel())
        scores, share = np.where(candidates.offered, sums * simplicity, -np.inf), max(2, count // (2 * len(actions)))
        # Rules that differ only in a step would crowd out all others.
        regions = [*leading(np.where(untimed & untimed[:, None], scores, -np.inf), share), *leading(scores, share // 2)]
        for kept, dropped in ((near.first, near.second), (near.second, near.first)) if near else ():
            partners = [other for (other,) in leading(np.maximum(scores[kept], scores[:, kept]), share // 2)]
            partners += [ALWAYS, *range(max(dropped - 2, 0), min(dropped + 3, len(scores)))]
            regions += [(min(kept, other), max(kept, other)) for other in partners]
        proposed += [Choice(action, *region) for region in regions if candidates.offered[region]]
    return proposed
