"""What unaided games suggest about each tip for each person, before anyone has tried it.

The gains come from `tailored`'s model of how the cohort plays.
"""

from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

import numpy as np
import pandas as pd

from tipbench.agents.coaches.protocol import Briefing
from tipbench.agents.tips import mixed_logit
from tipbench.agents.tips.choices import AS_LAST_ROUND
from tipbench.agents.tips.observed_play import check_size, observe_play
from tipbench.agents.tips.rollouts import MANNER, ModelPlayers, roll_out
from tipbench.agents.tips.tailored import MANNERS, candidate_tips, solution_if_small
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.histories import Histories
from tipbench.envs.kitchen.rules import HANDOVER_TICKS
from tipbench.envs.kitchen.tips import CountTip, GeneralTip, Tip

# How people would follow a tip is unknown, so each of these gets its own figure, for the coach to weigh by trying.
TRIED: Final = ("last-moment", "early", "careful")
TRIED_MANNERS = np.array([MANNERS[name][0] for name in TRIED], MANNER)
SCREENED_PEOPLE, MODELLED_PEOPLE = 40, 800  # games in each manner: with every tip, and with those that are kept


class ModelGains(NamedTuple):
    tips: list[Tip]  # the most promising count tips, and then any general ones
    people: list[str]  # those who were modelled
    gains: np.ndarray  # (people, tips, manners): the ticks that a model of them saves by meeting the tip


def model_gains(games: Games, kept: int, general: bool, rng: np.random.Generator) -> ModelGains:
    scenario = games.scenario
    check_size(scenario)
    solution = solution_if_small(scenario)
    play = observe_play(games, solution, rng)
    people = len(play.last_games)
    fit = mixed_logit.fit(play.without([AS_LAST_ROUND]), np.ones_like(play.in_last_game), people)

    def savings(tips: Sequence[Tip], who: np.ndarray) -> np.ndarray:
        """(who, tips, manners)"""
        rows, manners = np.repeat(who, len(TRIED_MANNERS)), np.tile(TRIED_MANNERS, len(who))
        luck = rng.integers(2**62, size=len(rows))
        players = ModelPlayers(fit.weights[rows].astype(np.float32), play.previous[rows], manners, luck)
        unaided = roll_out(scenario, solution, players, None)
        return np.stack(
            [(unaided - roll_out(scenario, solution, players, tip)).reshape(len(who), -1) for tip in tips], 1
        )

    def leaders(gains: np.ndarray) -> np.ndarray:
        """By the mean manner, and by the one that suits the tip best."""
        return np.argsort(-gains.mean(axis=(0, 2)) - gains.mean(axis=0).max(axis=1), kind="stable")

    counts, generals = candidate_tips(play.last_games), list(GeneralTip) * general
    screened = savings(counts, rng.integers(people, size=SCREENED_PEOPLE))
    counts = [counts[place] for place in leaders(screened)[: kept + kept // 2]]
    tips: list[Tip] = [*counts, *generals]
    repeats = max(1, MODELLED_PEOPLE // people)
    gains = savings(tips, np.repeat(np.arange(people), repeats)).reshape(people, repeats, len(tips), -1).mean(axis=1)
    best = [*leaders(gains[:, : len(counts)])[:kept], *range(len(counts), len(tips))]
    return ModelGains([tips[place] for place in best], list(play.last_games.player), gains[:, best])


GAIN_CUES = 2  # the first cues, which are predictions of the gain itself
SMOOTHING = 30  # a ridge penalty. One person's few modelled games are noisy, so they borrow from people like them.


class Priors(NamedTuple):
    """Ticks are in `unit`s, so that the same priors suit every kitchen."""

    tips: list[Tip]  # the count tips come first
    unit: float
    unaided: np.ndarray  # (people,): the ticks to expect with no advice, which are less extreme than their usual ones
    cues: np.ndarray  # (people, tips, cues), which mean the same for every tip
    traits: np.ndarray  # (people, traits), which each tip weighs in its own way. The first is how slow they are.

    @property
    def is_general(self) -> np.ndarray:
        return np.array([isinstance(tip, GeneralTip) for tip in self.tips])


def priors_of(briefing: Briefing, modelled: ModelGains) -> Priors:
    """A row for each of the briefing's `ids`."""
    everyone, known = briefing.everyone, briefing.everyone.played > 0
    tips = modelled.tips
    usual, counts = everyone.usual(everyone.ticks), everyone.usual(everyone.counts).reshape(len(everyone), -1)
    games, mean = everyone.is_usual.sum(axis=1), usual[known].mean()
    luck = ((everyone.ticks - usual[:, None])[everyone.is_usual] ** 2).sum() / max(1, (games[known] - 1).sum())
    skill = max(usual[known].var() - luck * (1 / games[known]).mean(), 0.01)  # both are variances
    unaided = mean + (usual - mean) * games * skill / (games * skill + luck + 1e-9)
    unit = max(0.5, np.sqrt(luck / 2 + usual[known].var() / 4 + modelled.gains.mean(axis=(0, 2)).max() ** 2 / 2))
    slowness = np.clip((usual - mean) / unit, -4, 4)[:, None]
    traits = np.hstack([slowness, counts - counts[known].mean(axis=0)]) * known[:, None]

    matches = everyone.match(tips) & everyone.is_usual[..., None]
    already, matching = everyone.usual(matches), matches.sum(axis=(0, 1))
    lead = np.einsum("pg,pgt->t", mean - everyone.ticks, matches) / (matching + 10) / unit
    gains = stacked(_modelled_gains(modelled, briefing.ids, np.hstack([traits, already]), unit))
    changes = stacked(_changes(everyone, [tip for tip in tips if isinstance(tip, CountTip)], unit))
    changes, gain = np.pad(changes, [(0, 0), (0, len(tips) - changes.shape[1]), (0, 0)]), gains[..., 0]
    about_any = {
        "constant": np.ones(1),
        "share of their games that meet it already": already,
        "that × the cohort's gain": already * gain,
        "slowness": slowness,
        "slowness × not meeting it already": slowness * (1 - already),
        "slowness × the cohort's gain": slowness * gain,
        "lead of the unaided games that meet it": lead,
        "share of all unaided games that meet it": matching / everyone.is_usual.sum(),
    }
    return Priors(tips, unit, unaided, np.dstack([gains, changes, stacked(about_any)]), traits)


def stacked(terms: Mapping[str, np.ndarray]) -> np.ndarray:
    """(people, tips, terms)"""
    return np.dstack(np.broadcast_arrays(*terms.values()))


def _modelled_gains(modelled: ModelGains, ids: list[str], traits: np.ndarray, unit: float) -> dict[str, np.ndarray]:
    rows, by_manner = pd.Index(ids).get_indexer(modelled.people), modelled.gains.mean(axis=0)
    cohort, centred = by_manner.mean(axis=1), traits - traits[rows].mean(axis=0)
    own, seen = modelled.gains.mean(axis=2) - cohort, centred[rows]
    alike = centred @ np.linalg.solve(seen.T @ seen + SMOOTHING * np.eye(seen.shape[1]), seen.T @ own)
    alone = np.zeros_like(alike)
    alone[rows] = own - alike[rows]
    gains = {"the cohort's gain": cohort, "more for people like them": alike, "more for them alone": alone}
    gains |= {f"more if followed {name}": gain for name, gain in zip(TRIED, by_manner.T - cohort, strict=True)}
    return {name: np.asarray(gain, float) / unit for name, gain in gains.items()}


def _changes(everyone: Histories, tips: list[CountTip], unit: float) -> dict[str, np.ndarray]:
    """What meeting each tip would change for each person."""
    scenario, counts = everyone.scenario, everyone.usual(everyone.counts)
    (worker, subtask), times = np.array([tip.pair(scenario) for tip in tips]).T, np.add(scenario.times, HANDOVER_TICKS)
    gap = [tip.times for tip in tips] - counts[:, worker, subtask]
    is_named = np.arange(len(scenario.workers))[:, None] == worker
    others = (counts[:, :, subtask] + 0.05) * ~is_named  # they make up the difference, in their usual proportions
    moved = (is_named - others / (others.sum(axis=1, keepdims=True) + 1e-9)) * gap[:, None] * times[:, subtask]
    loads = (counts * times).sum(axis=2)[..., None]
    work, busiest = np.clip(
        [-moved.sum(axis=1) / unit, (loads.max(axis=1) - (loads + moved).max(axis=1)) / unit], -6, 6
    )
    gap = np.clip(gap, -3, 3)
    changes = {
        "jobs more": gap,
        "jobs moved": np.abs(gap),
        "work saved in all": work,
        "work saved for the busiest worker": busiest,
        "work added for the busiest worker": np.minimum(busiest, 0),
    }
    return {name: change / 2 for name, change in changes.items()}
