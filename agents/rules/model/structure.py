"""The model's form: which features matter to rewards, to what comes next and to people's choices."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from tipbench.agents.rules.model.carry_over import carry_over
from tipbench.agents.rules.model.confounders import Controls, find_controls, foretold, group_levels, sums_to_come
from tipbench.agents.rules.model.credit import fit_credit
from tipbench.agents.rules.model.ridge import Ridge, gram_of
from tipbench.agents.rules.model.selection import choose_terms, make_basis
from tipbench.agents.rules.model.terms import Basis, Term
from tipbench.envs.rules.episodes import STEP, Episodes
from tipbench.envs.rules.scales import Scale

MAX_CELLS, MAX_GRID = 2500, 600_000  # the second: steps × cells × actions
BACKFITS = 6
MAX_TENDENCIES = 8  # actions
ROWS_A_GROUP = 8
MAX_STEERED = 3
PREVIOUS = "(previous action)"


class Structure:
    """Three regressions, and a grid of cells on which values are computed.

    A cell is the states that agree on all that matters, as finely as there is room for. One of them stands for it.
    The regressions' terms are chosen on the decisions `rows` alone.
    """

    def __init__(
        self, episodes: Episodes, scales: list[Scale], codes: np.ndarray, rows: np.ndarray, wanted: Sequence[int] = ()
    ) -> None:
        self.episodes, self.n_actions, self.horizon = episodes, len(episodes.actions), episodes.horizon
        unnamed = _unnamed_columns(episodes)
        self.n_features = len(scales)
        self.scales = [
            *scales,
            *(Scale(name, int(of.max()) + 1, None, [], np.zeros(0)) for name, of in unnamed.items()),
        ]
        self.scales[-1] = self.scales[-1]._replace(size=self.n_actions)
        self.codes = np.asfortranarray(np.column_stack([codes, *unnamed.values()]), np.int16)
        self.step_column, self.action_column = list(episodes.features).index(STEP), len(self.scales) - 1
        self.period = np.zeros(self.horizon, np.intp)  # each step's bin
        self.period[episodes.step] = self.codes[:, self.step_column]
        self.goes_on = ~episodes.is_last
        self._allow_for_cuts()
        # The action before is a trait of the person, and not of the problem.
        self._causes = [column for column, scale in enumerate(self.scales) if scale.name != PREVIOUS]
        self._choose_bases(rows)
        found = [*self._found, *wanted]
        self.relevant = [c for c in dict.fromkeys(found) if c not in (self.step_column, self.action_column)]
        room = int(np.clip(MAX_GRID // (self.horizon * self.n_actions), 200, MAX_CELLS))
        self.cell = _finest_cells(self.scales, self.codes, self.relevant, room)
        shuffled = np.random.default_rng(0).permutation(len(episodes))
        self.cells = self.codes[shuffled[np.unique(self.cell[shuffled], return_index=True)[1]]]
        sizes = np.bincount(self.cell)[:, None]
        self.legal = np.column_stack([np.bincount(self.cell, allowed) for allowed in episodes.allowed.T]) / sizes
        self.next_cell = np.roll(self.cell, -1)
        self.reward_grid, self.move_grid, self.choice_grid = map(self.grid, (self.reward, self.moves, self.choice))

    def _allow_for_cuts(self) -> None:
        """A cut-off episode says nothing of what would have followed. Those that went on stand for it."""
        episodes, step = self.episodes, self.episodes.step
        unended = np.bincount(step, self.goes_on | episodes.cut_off)
        cut = np.bincount(step, episodes.cut_off) / np.maximum(unended, 1)
        self.weights = 1 / np.cumprod(np.append(1, 1 - cut[:-1]))  # by step, as in Kaplan and Meier's estimate
        # Leaving out only the cut ones would make endings look too common, so the same share of those goes too.
        thinned = episodes.is_last & (np.random.default_rng(0).random(len(step)) < cut[step])
        self.shows_next = (step < self.horizon - 1) & ~episodes.cut_off & ~thinned

    def _choose_rewards(self, episodes: Episodes, rows: np.ndarray, controls: Controls) -> dict[Term, float]:
        """The terms for each step's reward, once any total paid at the end has been shared out."""
        self.controls, self._on_rewards = controls, np.hstack([controls.across, controls.at_end, controls.within])
        self.credit = fit_credit(episodes, self.scales, self.codes, rows, self._causes, self._on_rewards)
        reward = self.credit.shared_out(episodes, self.codes) if self.credit else episodes.reward
        self.episodes = replace(episodes, reward=reward)
        seeds, on_rewards = [self._by_action], self._on_rewards[rows]
        return choose_terms(self.scales, self.codes[rows], reward[rows, None], self._causes, seeds, on_rewards)

    def _to_come(self) -> np.ndarray:
        """The reward still to come at each decision, less the mean at its step."""
        episodes, weights = self.episodes, self.weights[self.episodes.step]
        to_come = sums_to_come(episodes, episodes.reward * weights) / weights
        return to_come - (np.bincount(episodes.step, to_come) / np.bincount(episodes.step))[episodes.step]

    def _find_controls(
        self, logged: Episodes, rows: np.ndarray, reward_terms: dict[Term, float], choice_terms: dict[Term, float]
    ) -> Controls:
        """People may differ in how often they take each action, the usual one, and the one that seems to pay."""
        episodes, codes = self.episodes, self.codes[rows]
        common = np.argsort(-np.bincount(episodes.action), kind="stable")[:MAX_TENDENCIES]
        chosen, reward = episodes.action[:, None] == common, episodes.reward[:, None] - episodes.reward.mean()
        basis = Basis(self.scales, codes, choice_terms)
        design = basis.design(self.codes)
        ridge = Ridge(basis, gram_of(design))
        usual = design @ ridge.solve(design.T @ chosen)
        each_action = (self.with_action(self.codes, action) for action in common)
        pays = _predict(self.scales, reward_terms, codes, reward[rows], each_action)
        expected = (usual * pays).sum(axis=1, keepdims=True) / np.maximum(usual.sum(axis=1, keepdims=True), 1e-9)

        def surprises_within(groups: list[np.ndarray]) -> np.ndarray:
            surprise = chosen - usual
            for _ in range(BACKFITS if groups else 0):
                surprise -= design @ ridge.solve(design.T @ (surprise - group_levels(surprise, groups)))
            quality = (surprise * (pays - expected)).sum(axis=1) / (reward.std() or 1)
            return np.column_stack([surprise, (surprise * usual).sum(axis=1), quality])

        return find_controls(logged, surprises_within, np.column_stack([reward - expected, self._to_come()]))

    def _levelled(self, logged: Episodes, rows: np.ndarray, terms: dict[Term, float], controls: Controls) -> Episodes:
        """The log, less each player's and period's own level of reward."""
        basis = Basis(self.scales, self.codes[rows], terms, np.hstack([controls.across, controls.at_end]))
        design, reward = basis.design(self.codes, np.arange(len(logged))), self.episodes.reward[:, None]
        reward = reward - reward.mean()
        fit = Ridge(basis, gram_of(design[rows])).solve(design[rows].T @ reward[rows])
        return replace(logged, reward=logged.reward - foretold(logged, controls.groups, (reward - design @ fit)[:, 0]))

    def _pay_for_carry_over(self, rows: np.ndarray, terms: dict[Term, float]) -> dict[Term, float]:
        episodes, codes = self.episodes, self.codes
        by_step = self._by_action.split(self.step_column, self.scales[self.step_column].size)
        rewards = Basis(self.scales, codes[rows], {self._by_action: 1.0} | terms, self._on_rewards)
        paid, reach = Basis(self.scales, codes, {by_step: 1.0}), np.bincount(episodes.step) * self.weights
        if self.credit or not (found := carry_over(episodes, rewards, paid, codes, rows, reach)):
            return terms
        self.episodes, self.credit = replace(episodes, reward=found[0]), found[1]
        seeds, on_rewards = [self._by_action], self._on_rewards[rows]
        return choose_terms(self.scales, codes[rows], found[0][rows, None], self._causes, seeds, on_rewards)

    def _lengths_are_steered(self, moves: np.ndarray) -> bool:
        """Whether actions show any effect on when episodes end, directly or through the features that do."""
        onward, controls = moves[self.goes_on[moves]], self.controls.across
        waiting, met = [(moves, self.goes_on[moves, None] * 1.0)], {self.step_column}
        for rows, target in waiting:
            terms = choose_terms(self.scales, self.codes[rows], target, self._causes, [self._by_action], controls[rows])
            for column in sorted({column for term in terms for column in term.columns} - met):
                if column == self.action_column:
                    return True
                met.add(column)
                after, centres = self.codes[onward + 1, column], self.scales[column].centres
                values = (
                    after[:, None] == np.unique(after)[:MAX_TENDENCIES] if centres is None else centres[after, None]
                )
                waiting.append((onward, values * 1.0))
        return False

    def _choose_bases(self, rows: np.ndarray) -> None:
        logged, scales, codes, moves = self.episodes, self.scales, self.codes[rows], rows[self.shows_next[rows]]
        states, everything = range(self.action_column), self._causes
        self._by_action = by_action = Term().split(self.action_column, self.n_actions)
        chosen = np.eye(self.n_actions)[logged.action[rows]]
        choice_terms = choose_terms(scales, codes, chosen, states)
        reward_terms = self._choose_rewards(logged, rows, Controls.none(len(logged)))
        if (controls := self._find_controls(logged, rows, reward_terms, choice_terms)).names:
            reward_terms = self._choose_rewards(self._levelled(logged, rows, reward_terms, controls), rows, controls)

        reward_terms = self._pay_for_carry_over(rows, reward_terms)

        # Where no rule can change how long episodes last, a steady reward for each step is only noise.
        self.lengths_are_steered = self._lengths_are_steered(moves)
        if not self.lengths_are_steered:
            steady = self.episodes.reward[self.goes_on if self.goes_on.any() else slice(None)].mean()
            self.episodes = replace(self.episodes, reward=self.episodes.reward - steady)
        # An episode's mean choice says how it ended, if a choice can end it.
        on_moves = controls.across if self.lengths_are_steered else np.hstack([controls.across, controls.within])
        episodes, reward, to_come = self.episodes, self.episodes.reward[rows, None], self._to_come()[rows, None]
        value_terms = choose_terms(scales, codes, to_come, states, controls=controls.across[rows])

        # What follows a decision matters through the rewards and values there, and where a rule might steer people.
        after = self.codes[(moves + 1) % len(episodes)]
        after[:, self.step_column] = np.median(codes[:, self.step_column])
        common = np.argsort(-chosen.sum(axis=0), kind="stable")[:4]
        places = [self.with_action(after, action) for action in common]
        if any(self.step_column in term.columns and len(term.columns) > 1 for term in reward_terms):
            places.append(places[0].copy())  # a feature may pay only at the end
            places[-1][:, self.step_column] = self.period[-1]
        rewards_after = _predict(scales, reward_terms, codes, reward, places)
        values_after = _predict(scales, value_terms, codes, to_come, [after])
        steered = self._steered(moves[self.goes_on[moves]])
        positions = [Term(slope=column).values(scales, after) for column in steered]
        outcomes = (
            np.column_stack([rewards_after, values_after, *positions, np.ones(len(moves))]) * self.goes_on[moves, None]
        )
        move_terms = choose_terms(scales, self.codes[moves], outcomes, everything, [by_action], on_moves[moves])

        self.reward_columns = {column for term in reward_terms for column in term.columns}
        self.actions_matter = any(self.action_column in term.columns for term in (*reward_terms, *move_terms))
        self._found = [c for term in (*reward_terms, *move_terms, *choice_terms) for c in sorted(term.columns)]
        named = [column for column in dict.fromkeys(self._found) if column < self.n_features]
        self.named = [column for column in named if column != self.step_column]
        spare = [by_action, _finest_term(by_action, scales, codes, self.named)]
        self.reward = make_basis(scales, self.codes, rows, reward, reward_terms, spare, self._on_rewards)
        self.moves = make_basis(scales, self.codes, moves, outcomes, move_terms, spare, on_moves)
        self.choice = make_basis(scales, self.codes, rows, chosen, choice_terms, [spare[1].without(self.action_column)])

    def _steered(self, moves: np.ndarray) -> list[int]:
        """The numbers that actions most clearly move."""
        action, strengths = self.episodes.action[moves], {}
        for column, scale in enumerate(self.scales):
            if scale.centres is not None and column != self.step_column and len(moves):
                change = scale.centres[self.codes[moves + 1, column]] - scale.centres[self.codes[moves, column]]
                between = np.bincount(action, change - change.mean()) ** 2 / np.maximum(np.bincount(action), 1)
                strengths[column] = between.sum() / (change.var() + 1e-9)
        clear = [column for column, strength in strengths.items() if strength > 20 + 2 * self.n_actions]
        return sorted(clear, key=lambda column: -strengths[column])[:MAX_STEERED]

    def with_action(self, codes: np.ndarray, action: np.ndarray | int) -> np.ndarray:
        changed = codes.copy(order="F")
        changed[:, self.action_column] = action
        return changed

    def cells_in(self, period: int) -> np.ndarray:
        cells = self.cells.copy()
        cells[:, self.step_column] = period
        return cells

    def grid(self, basis: Basis) -> list[sparse.csr_array]:
        """By step, the design for each cell; or for each action and then cell, if the basis has the action."""
        timed, designs = self.step_column in basis.columns, {}
        for period in np.unique(self.period * timed):
            cells = self.cells_in(period)
            if basis is not self.choice:
                cells = np.vstack([self.with_action(cells, action) for action in range(self.n_actions)])
            designs[period] = basis.design(cells)
        return [designs[period] for period in self.period * timed]


def _unnamed_columns(episodes: Episodes) -> dict[str, np.ndarray]:
    """What the model may use and a rule can't name: the action before, and last the action itself."""
    action, columns = episodes.action, {}
    # People who repeat their last action carry a rule on. Those who only have a favourite repeat older ones as often.
    late = np.flatnonzero(episodes.step >= 3)
    recency = (action[late] == action[late - 1]).astype(float) - (action[late] == action[late - 3])
    if len(late) and abs(recency.sum()) > 3 * np.sqrt((recency**2).sum()):
        columns[PREVIOUS] = np.where(episodes.step > 0, np.roll(action, 1), len(episodes.actions))
    return {**columns, "(action)": action}


def _predict(
    scales: list[Scale], terms: dict[Term, float], codes: np.ndarray, targets: np.ndarray, places: Iterable[np.ndarray]
) -> np.ndarray:
    basis = Basis(scales, codes, terms)
    design = basis.design(codes)
    coefficients = Ridge(basis, gram_of(design)).solve(design.T @ targets)
    return np.column_stack([basis.design(place) @ coefficients for place in places])


def _resolutions(scales: list[Scale], columns: Sequence[int]) -> list[tuple[int, int]]:
    """Ever finer splits, taking the columns in turn."""
    splits = [
        (column, scales[column].size if scales[column].centres is None else min(2**level, scales[column].size))
        for level in range(1, 8)
        for column in columns
    ]
    return list(dict.fromkeys(splits))


def _finest_term(term: Term, scales: list[Scale], codes: np.ndarray, columns: Sequence[int]) -> Term:
    """As near to a table of every state as the log can fill, so that no interaction is ruled out for certain."""
    for column, parts in _resolutions(scales, columns):
        finer = term.split(column, parts)
        if finer.size < 2**17:
            groups = np.count_nonzero(np.bincount(finer.groups(scales, codes)))
            is_table = all(scales[c].size <= 16 for c in finer.columns)
            term = finer if groups <= (len(codes) / 2 if is_table else min(len(codes) / ROWS_A_GROUP, 600)) else term
    return term


def _finest_cells(scales: list[Scale], codes: np.ndarray, columns: Sequence[int], room: int) -> np.ndarray:
    cell = np.zeros(len(codes), np.intp)
    for column, parts in _resolutions(scales, columns):
        finer, found = pd.factorize(cell * parts + Term(((column, parts),)).groups(scales, codes))
        cell = finer if len(found) <= room else cell
    return cell
