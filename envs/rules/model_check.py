"""Whether a log could have come from a problem. Q from the wrong model gives confident, wrong tips."""

import numpy as np

from tipbench.envs.rules.episodes import Episodes
from tipbench.envs.rules.problems import END, Problem

CLEAR, MATERIAL = 10, 0.02  # a misfit's z-score, and its share of the variance
UNFLAGGED = 0.1  # of the episodes may have been cut off without the log's saying so


def mismatch(problem: Problem, episodes: Episodes, state: np.ndarray, action: np.ndarray) -> str | None:
    """How the log contradicts the problem, if it does, given each decision's state and action in the problem."""
    entries, pair = problem.transitions, state * len(problem.actions) + action
    ends = entries.next_state == END

    def expected(values: np.ndarray) -> np.ndarray:
        return problem.by_pair(entries.chance * values)[state, action]

    def decision(row: int) -> str:
        return f"{problem.actions[action[row]]!r} in {problem.states.iloc[state[row]].to_dict()}"

    if not (legal := problem.legal[state, action]).all():
        return f"it doesn't allow {decision(int(legal.argmin()))}"
    moves = np.flatnonzero(~episodes.is_last)
    if len(moves) and not (chances := problem.moves[pair[moves], state[moves + 1]]).all():
        row = moves[chances.argmin()]
        return f"{decision(row)} can't lead to {problem.states.iloc[state[row + 1]].to_dict()} in it"
    early = episodes.is_last & ~episodes.cut_off & (episodes.step < episodes.horizon - 1) & (expected(ends) == 0)
    if early.sum() > UNFLAGGED * episodes.count:
        return f"{decision(int(early.argmax()))} can't end an episode in it (mark cut-off ones as truncated)"

    # If the chances of moves differ, so does the mean of an arbitrary number given to each next state.
    marks, going_on = np.random.default_rng(0).standard_normal(len(problem.states)), expected(~ends)[moves]
    mean, square = (expected(marks[entries.next_state] ** power * ~ends)[moves] / going_on for power in (1, 2))
    if _is_biased(pair[moves], marks[state[moves + 1]] - mean, square - mean**2):
        return "its moves have other chances"
    mean = problem.rewards[state, action]
    surplus = episodes.reward - mean
    surplus[np.abs(surplus) <= 0.01 * episodes.reward.std()] = 0  # rounding
    if _is_biased(pair, surplus, expected(entries.reward**2) - mean**2):
        return "its rewards differ"
    return None


def _is_biased(group: np.ndarray, errors: np.ndarray, variances: np.ndarray) -> bool:
    """Whether errors in one group go together, by the sum of their products, whose mean is otherwise 0."""
    products = (np.bincount(group, errors) ** 2).sum() - (errors**2).sum()
    sizes = np.maximum(errors**2, variances) + 1e-12
    totals = np.bincount(group, sizes)
    noise = np.sqrt(2 * max((totals**2).sum() - (sizes**2).sum(), 0))
    return bool(products > max(CLEAR * noise, MATERIAL * totals @ (np.bincount(group) - 1), 1e-9))
