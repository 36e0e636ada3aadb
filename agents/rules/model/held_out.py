"""A rule's gain, measured on episodes that the model never saw: a doubly robust estimate.

Each held-out episode gives the model's gain along its own steps, and then corrects the model by its surprises: in
rewards, in where actions led, and in what the person chose. A surprise is weighted by how much more often the rule
would bring such a decision about.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from tipbench.agents.rules.model.climbing import Choice, RuleSpace
from tipbench.agents.rules.model.fitted import Advice, Backup, FittedModel
from tipbench.agents.rules.model.regression import Basis, Ridge

LOOSENED = 10  # the weights are shrunk this much less than the model, so that they can undo its shrinkage
CHUNK = 50_000
MAX_PASSES = 400_000  # decisions × steps in a chunk; past that, each decision speaks for only some of the steps


def held_out_gains(model: FittedModel, space: RuleSpace, choices: Sequence[Choice], rows: np.ndarray) -> np.ndarray:
    """(episodes, rules): their mean is the gain where the action has been tried. `rows` are whole episodes."""
    form, advice = model.form, space.advice(choices)
    backups = list(model.backward(advice))[::-1]
    reward_weights, move_weights, choice_weights = _weights(model, advice, backups)
    later = np.array([backup.coefficients for backup in backups])
    by_row = []
    for part in np.array_split(rows, -(-len(rows) // CHUNK)):
        codes, step, action = form.log.codes[part], form.log.episodes.step[part], form.log.episodes.action[part]
        rewards, moves, picks = (basis.design(codes, part) for basis in (form.reward, form.moves, form.choice))
        gains = (rewards @ reward_weights) * (form.earned[part, None] - rewards @ model.reward_fit)

        surprises = np.eye(form.log.n_actions)[action] - picks @ model.choice_fit
        gains += sum(surprises[:, [each]] * (picks @ weights) for each, weights in enumerate(choice_weights))

        stride = min(form.log.horizon, -(-len(part) * form.log.horizon // MAX_PASSES))
        for phase in range(stride):
            some = np.flatnonzero((part % stride == phase) & form.log.shows_next[part])
            leaving, arrived, goes_on = moves[some], form.next_cell[part[some]], form.log.goes_on[part[some], None]
            for backup in backups[phase::stride]:
                surprise = backup.ahead[arrived] * goes_on - leaving @ backup.coefficients
                gains[some] += stride * (leaving @ move_weights[backup.step]) * surprise

        for number, choice in enumerate(choices):
            asked = space.holds(choice, part) & model.tried[choice.action, form.cell[part]]
            some = np.flatnonzero(asked & (action != choice.action))
            changed = form.log.with_action(codes[some], choice.action)
            now = (form.reward.design(changed, part[some]) - rewards[some]) @ model.reward_fit[:, 0]
            moved = form.moves.design(changed, part[some]) - moves[some]
            afterwards = _at_steps(moved, later[..., number], step[some])
            gains[some, number] += space.compliance * form.log.weights[step[some]] * (now + afterwards)
        by_row.append(gains)
    return np.add.reduceat(np.vstack(by_row), np.flatnonzero(form.log.episodes.step[rows] == 0))


def _loosened(basis: Basis, gram: sparse.csr_array) -> Ridge:
    """No looser than one imagined decision in each group: one over a small count would make wild weights."""
    return Ridge(basis, gram, np.minimum(LOOSENED * basis.spreads, np.where(basis.sizes > 1, 0.5, 1e3)))


def _at_steps(design: sparse.csr_array, coefficients: np.ndarray, steps: np.ndarray) -> np.ndarray:
    entries = design.tocoo()
    return np.bincount(entries.row, entries.data * coefficients[steps[entries.row], entries.col], len(steps))


def model_errors(model: FittedModel, advice: Advice, *, from_first: bool = False) -> np.ndarray:
    """The standard error of each gain, or of its difference from the first, by the model's own account.

    That counts decisions too rare to be held out.
    """
    shifts = np.asarray(sum(shift for _, shift, _ in _forward(model, advice, list(model.backward(advice))[::-1])))
    return np.sqrt(model.variance.ravel() @ np.square(shifts - from_first * shifts[:, :1]))


def credit_errors(model: FittedModel, advice: Advice) -> np.ndarray:
    """Each gain's standard error from sharing out final rewards, which the held-out episodes take as exact."""
    if (credit := model.form.credit) is None:
        return np.zeros(len(advice.action))
    grid, backups = model.form.grid(credit.basis), list(model.backward(advice))[::-1]
    shifts = np.sum([grid[backup.step].T @ shift for backup, shift, _ in _forward(model, advice, backups)], axis=0)
    return np.sqrt(np.maximum((shifts * (credit.covariance @ shifts)).sum(axis=0), 0))


def _forward(
    model: FittedModel, advice: Advice, backups: list[Backup]
) -> Iterator[tuple[Backup, np.ndarray, np.ndarray]]:
    """By step, what the rules add to an episode's decisions (actions × cells, rules) and visits (cells, rules)."""
    told, extra = np.eye(model.form.log.n_actions)[advice.action].T[:, None], np.zeros(advice.cells.shape)
    for backup in backups:
        usual, visits = model.policy[backup.step][..., None], model.visits[backup.step][:, None]
        shift = (extra * usual + (visits + extra) * backup.follows * (told - usual)).reshape(-1, len(advice.action))
        yield backup, shift, extra
        extra = model.arrivals.T @ model.move_ridge.solve(model.form.move_grid[backup.step].T @ shift)
        # Visits can only be moved about, so this bounds a regression's overshoot.
        extra *= np.minimum(1, 2 / np.maximum(np.abs(extra).sum(axis=0), 1e-12))


def _weights(
    model: FittedModel, advice: Advice, backups: list[Backup]
) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
    """The weights' coefficients: for rewards, for moves by step, and for choices by action."""
    form, move_ridge = model.form, _loosened(model.form.moves, model.move_gram)
    for_rewards, for_choices, for_moves = 0.0, 0.0, []
    for (step, _, _, q, follows, _), shift, extra in _forward(model, advice, backups):
        for_rewards += form.reward_grid[step].T @ shift
        at_stake = extra * (1 - follows) * (q - (model.policy[step][..., None] * q).sum(axis=0))
        for_choices += form.choice_grid[step].T @ np.hstack(at_stake)
        for_moves.append(model.count * move_ridge.solve(form.move_grid[step].T @ shift))
    reward_weights = _loosened(form.reward, model.reward_gram).solve(model.count * np.asarray(for_rewards))
    choice_weights = _loosened(form.choice, model.choice_gram).solve(model.count * np.asarray(for_choices))
    return reward_weights, for_moves, np.hsplit(choice_weights, form.log.n_actions)
