"""Games as examples to imitate: at each choice, the features of every legal move, and which was taken."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tipbench.core.networks import Layers, forward
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.replay import counts_before, replay_steps
from tipbench.envs.kitchen.rules import NEXT_TICK
from tipbench.envs.kitchen.states import action_masks, take_states
from tipbench.envs.kitchen.tip_view import TipTable
from tipbench.synthetic_humans.kitchen.cloned import Moments, move_features

GAMES_AT_ONCE = 500


class Examples(NamedTuple):
    features: np.ndarray  # a row a legal move, with each choice's together
    options: np.ndarray  # by choice: how many moves were legal
    taken: np.ndarray  # and the place among them of the one taken

    @property
    def starts(self) -> np.ndarray:
        return self.options.cumsum() - self.options

    def log_loss(self, layers: Layers) -> float:
        """The mean over choices, in nats."""
        log_odds = forward(layers, self.features)[:, 0].astype(float)
        return float(np.mean(np.logaddexp.reduceat(log_odds, self.starts) - log_odds[self.starts + self.taken]))

    @property
    def chance_log_loss(self) -> float:
        return float(np.log(self.options).mean())


def examples_of(cohorts: Sequence[Games]) -> Examples | None:
    """None if nobody made a move."""
    parts = [part for games in cohorts for part in _examples(games)]
    return Examples(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


def _examples(games: Games) -> Iterator[Examples]:
    scenario, tips = games.scenario, TipTable.of(games.scenario, games.tip)
    _, first, player = np.unique(games.player.astype(str), return_index=True, return_inverse=True)
    played = np.arange(len(games)) - first[player]
    last_counts = np.roll(games.counts, 1, axis=0) * (played > 0)[:, None, None]
    for start in range(0, len(games), GAMES_AT_ONCE):
        steps = replay_steps(games.take(slice(start, start + GAMES_AT_ONCE)))
        masks = action_masks(scenario, steps.states)
        is_choice = masks[:, 1:].any(axis=1)
        if not len(rows := np.flatnonzero(is_choice)):
            continue
        waits_on = is_choice & (steps.actions == NEXT_TICK) & ~(steps.states["busy_for"] == 1).any(axis=1)
        still_waiting = np.roll(waits_on, 1) & (steps.states["tick"] > 0)
        game, masks = start + steps.game[rows], masks[rows]
        now = take_states(steps.states, rows), masks, counts_before(scenario, steps)[rows], tips.take(game)
        choices = Moments(scenario, *now, still_waiting[rows], played[game], last_counts[game])
        taken = masks.cumsum(axis=1)[np.arange(len(rows)), steps.actions[rows]] - 1
        yield Examples(move_features(choices), masks.sum(axis=1), taken)
