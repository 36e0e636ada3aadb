"""The model's form: which features matter to rewards, to what comes next and to people's choices."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import pandas as pd
from scipy import sparse

from tipbench.agents.rules.model.log import BinnedLog
from tipbench.agents.rules.model.regression import Basis, Term, columns_of
from tipbench.agents.rules.model.rewards import attribute_rewards
from tipbench.agents.rules.model.selection import choose_terms, count_groups, make_basis
from tipbench.envs.rules.episodes import Episodes

MAX_CELLS, MAX_GRID = 2500, 600_000  # the second: steps × cells × actions
ROWS_A_GROUP = 8
MAX_STEERED, MAX_LABELS, MAX_SIMPLE = 3, 8, 4
_FOUND: ContextVar[dict[object, "Structure"]] = ContextVar("structures")


class Structure:
    """Three regressions, and a grid of cells on which values are computed.

    A cell is the states that agree on all that matters, as finely as there is room for. One of them stands for it.
    The regressions' terms are chosen on the decisions `rows` alone.
    """

    def __init__(self, log: BinnedLog, rows: np.ndarray, wanted: Sequence[int] = ()) -> None:
        self.log, scales, codes, moves = log, log.scales, log.codes[rows], rows[log.shows_next[rows]]
        chosen = np.eye(log.n_actions)[log.episodes.action[rows]]
        choice_terms = choose_terms(scales, codes, chosen, log.states)
        self.earned, reward_terms, self.controls, self.credit = attribute_rewards(log, rows, choice_terms)

        # Where no rule can change how long episodes last, a steady reward for each step is only noise.
        self.lengths_are_steered, on_moves = self._lengths_are_steered(moves), self.controls.across
        if not self.lengths_are_steered:
            self.earned = self.earned - self.earned[log.goes_on if log.goes_on.any() else slice(None)].mean()
            on_moves = np.hstack([on_moves, self.controls.within])  # which would otherwise tell how an episode ended
        outcomes = self._outcomes(rows, moves, reward_terms)
        move_terms = choose_terms(scales, log.codes[moves], outcomes, log.causes, [log.by_action], on_moves[moves])

        self.actions_pay = log.action_column in columns_of(reward_terms)
        self.actions_matter = self.actions_pay or log.action_column in columns_of(move_terms)
        found = columns_of([*reward_terms, *move_terms, *choice_terms])
        self.named = [column for column in found if column < log.n_features and column != log.step_column]
        finest = self._finest_term(codes)
        spare = [log.by_action, finest, *self._simple_terms()]
        earned, on_rewards = self.earned[rows, None], self.controls.on_rewards
        self.reward = make_basis(scales, log.codes, rows, earned, reward_terms, spare, on_rewards)
        self.moves = make_basis(scales, log.codes, moves, outcomes, move_terms, spare, on_moves)
        self.choice = make_basis(scales, log.codes, rows, chosen, choice_terms, [finest.without(log.action_column)])

        self.relevant = [c for c in dict.fromkeys([*found, *wanted]) if c not in (log.step_column, log.action_column)]
        self.cell = self._finest_cells()
        shuffled, sizes = np.random.default_rng(0).permutation(len(self.cell)), np.bincount(self.cell)[:, None]
        self.cells = log.codes[shuffled[np.unique(self.cell[shuffled], return_index=True)[1]]]
        self.legal = np.column_stack([np.bincount(self.cell, allowed) for allowed in log.episodes.allowed.T]) / sizes
        self.next_cell = np.roll(self.cell, -1)
        self.reward_grid, self.move_grid, self.choice_grid = map(self.grid, (self.reward, self.moves, self.choice))

    def cells_in(self, period: int) -> np.ndarray:
        cells = self.cells.copy()
        cells[:, self.log.step_column] = period
        return cells

    def grid(self, basis: Basis) -> list[sparse.csr_array]:
        """By step, the design for each cell; or for each action and then cell, if the basis has the action."""
        log, designs = self.log, {}
        periods = log.period * (log.step_column in columns_of(basis.terms))
        for period in np.unique(periods):
            cells = self.cells_in(period)
            if basis is not self.choice:
                cells = np.vstack([log.with_action(cells, action) for action in range(log.n_actions)])
            designs[period] = basis.design(cells)
        return [designs[period] for period in periods]

    def _lengths_are_steered(self, moves: np.ndarray) -> bool:
        """Whether actions show any effect on when episodes end, directly or through the features that do."""
        log, controls = self.log, self.controls.across
        onward, waiting, met = moves[log.goes_on[moves]], [(moves, log.goes_on[moves, None])], {log.step_column}
        for rows, target in waiting:
            terms = choose_terms(log.scales, log.codes[rows], 1.0 * target, log.causes, [log.by_action], controls[rows])
            for column in sorted(set(columns_of(terms)) - met):
                if column == log.action_column:
                    return True
                met.add(column)
                after, centres = log.codes[onward + 1, column, None], log.scales[column].centres
                waiting.append((onward, after == np.unique(after)[:MAX_LABELS] if centres is None else centres[after]))
        return False

    def _outcomes(self, rows: np.ndarray, moves: np.ndarray, reward_terms: dict[Term, float]) -> np.ndarray:
        """What matters of where each move led: the rewards and values there, and where a rule might steer people."""
        log = self.log
        to_come, after = log.to_come(self.earned)[rows, None], log.codes[(moves + 1) % len(log.codes)]
        value_terms = choose_terms(log.scales, log.codes[rows], to_come, log.states, (), self.controls.across[rows])
        after[:, log.step_column] = np.median(log.codes[rows, log.step_column])
        places = [log.with_action(after, action) for action in log.commonest_actions(4, rows)]
        if any(log.step_column in term.columns and len(term.columns) > 1 for term in reward_terms):
            places.append(places[0].copy())  # a feature may pay only at the end
            places[-1][:, log.step_column] = log.period[-1]
        rewards = log.predict(reward_terms, rows, self.earned[rows, None], places)
        values = log.predict(value_terms, rows, to_come, [after])
        positions = [Term(slope=c).values(log.scales, after) for c in self._steered(moves[log.goes_on[moves]])]
        return np.column_stack([rewards, values, *positions, np.ones(len(moves))]) * log.goes_on[moves, None]

    def _steered(self, moves: np.ndarray) -> list[int]:
        """The numbers that actions most clearly move."""
        log, action, strengths = self.log, self.log.episodes.action[moves], {}
        for column, scale in enumerate(log.scales):
            if scale.centres is not None and column != log.step_column and len(moves):
                change = scale.centres[log.codes[moves + 1, column]] - scale.centres[log.codes[moves, column]]
                between = np.bincount(action, change - change.mean()) ** 2 / np.maximum(np.bincount(action), 1)
                strengths[column] = between.sum() / (change.var() + 1e-9)
        clear = [column for column, strength in strengths.items() if strength > 20 + 2 * log.n_actions]
        return sorted(clear, key=lambda column: -strengths[column])[:MAX_STEERED]

    def _simple_terms(self) -> Iterator[Term]:
        """The leading features' own effects and trends, and each action's. A small log can't prove them one by one."""
        for column, base in itertools.product(self.named[:MAX_SIMPLE], (Term(), self.log.by_action)):
            scale = self.log.scales[column]
            if scale.centres is not None and scale.size > 2:
                yield base._replace(slope=column)
            yield base.split(column, min(scale.size, 16))

    def _finest_term(self, codes: np.ndarray) -> Term:
        """As near to a table of every state as the log can fill, so that no interaction is ruled out for certain."""
        term, scales = self.log.by_action, self.log.scales
        for column, parts in self.log.resolutions(self.named):
            if (finer := term.split(column, parts)).size < 2**17:
                is_table = all(scales[c].size <= 16 for c in finer.columns)
                room = len(codes) / 2 if is_table else min(len(codes) / ROWS_A_GROUP, 600)
                term = finer if count_groups(finer, scales, codes) <= room else term
        return term

    def _finest_cells(self) -> np.ndarray:
        log, cell = self.log, np.zeros(len(self.log.codes), np.intp)
        room = np.clip(MAX_GRID // (log.horizon * log.n_actions), 200, MAX_CELLS)
        for column, parts in log.resolutions(self.relevant):
            finer, found = pd.factorize(cell * parts + Term(((column, parts),)).groups(log.scales, log.codes))
            cell = finer if len(found) <= room else cell
        return cell


@contextmanager
def sharing_structures() -> Iterator[None]:
    """Within this, a log's structure is found only once, so the log mustn't change."""
    token = _FOUND.set({})
    try:
        yield
    finally:
        _FOUND.reset(token)


def find_structure(episodes: Episodes, rows: np.ndarray, wanted: Sequence[int] = ()) -> Structure:
    found, key = _FOUND.get({}), (episodes, rows.tobytes(), *wanted)
    if key not in found:
        found[key] = Structure(BinnedLog(episodes), rows, wanted)
    return found[key]
