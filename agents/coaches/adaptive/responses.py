"""How people have responded to tips so far, and what that predicts for their next round.

Whether a game met its tip can be seen. So there are three models: of the chance that a person meets a tip, of the ticks
that they save if they do, and of the ticks that they save otherwise.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tipbench.agents.coaches.adaptive.priors import GAIN_CUES, Priors, stacked
from tipbench.agents.coaches.adaptive.regression import Block, regress
from tipbench.envs.kitchen.histories import NO_TIP, Histories, tip_numbers

LARGEST_SAVING = 8  # in units, either way
USUALLY_MET = 0.6


class Past(NamedTuple):
    """Some people's games, as they bear on the tips in hand."""

    histories: Histories
    saved: np.ndarray  # (people, games), against what is expected of them unaided
    shown: np.ndarray  # bool (people, games, tips)
    met: np.ndarray  # the same. A general tip is a matter of degree, so it counts as met whenever it is shown.


class Features(NamedTuple):
    """Cues for each of the three models. The last one of `meeting` and of `if_met` is about a change of advice."""

    meeting: np.ndarray  # (people, tips, cues)
    if_met: np.ndarray  # the same
    otherwise: np.ndarray  # (people, cues)


def past_of(histories: Histories, people: np.ndarray, priors: Priors) -> Past:
    saved = (priors.unaided[people, None] - histories.ticks) / priors.unit * histories.is_played
    shown = (histories.shown[..., None] == tip_numbers(histories.scenario, priors.tips)[:, 0]).any(axis=2)
    met = np.where(priors.is_general, shown, histories.match(priors.tips))
    return Past(histories, saved.clip(-LARGEST_SAVING, LARGEST_SAVING), shown, met)


def features_of(
    past: Past, expected: np.ndarray, slowness: np.ndarray, is_general: np.ndarray, personal: bool
) -> Features:
    """`expected`, (people, tips), is what meeting each tip would save someone like them."""
    (histories, saved, shown, met), played = past, past.histories.is_played
    followed, games = shown & met, np.maximum(histories.played, 1)[:, None]
    tried, was_advised, followed_any = followed.max(axis=1), shown.max(axis=2), followed.max(axis=2)
    kept, just_met, last = histories.latest(shown), histories.latest(met), histories.latest(saved)[:, None]
    going_on, changed = kept & just_met, was_advised.any(axis=1, keepdims=True) & ~kept
    best = saved.max(axis=1, where=played, initial=-LARGEST_SAVING, keepdims=True)
    best_met = (met & (saved == best)[..., None]).any(axis=1)
    alone = _mean(saved, played & ~followed_any)[:, None]
    willing = _mean(followed_any - USUALLY_MET, was_advised, 1)[:, None]

    surprise = saved[..., None] - expected[:, None]
    with_any = _mean((surprise * followed).sum(axis=2), followed_any, 0.5)[:, None]
    own_results = {
        "surprise when they followed it": _mean(surprise, followed),
        "surprise when they met it untold": _mean(surprise, met & ~shown, 0.5),
        "surprise with any tip, if this is untried": with_any * ~tried,
        "surprise with any tip, if this was tried": with_any * tried,
        "last surprise, if they met it": just_met * (last - expected),
        "last surprise, if they followed it": going_on * (last - expected),
        "best game's surprise, if it met it": best_met * (best - expected),
        "saving with no tip": alone,
        "best saving, if untried": best * ~tried,
        "last saving, if untried": last * ~tried,
    }
    if_met = {name: cue * personal for name, cue in own_results.items()} | {
        "tried": tried,
        "followed last round": going_on,
        "that × the expected saving": going_on * expected,
        "1 / games": 1 / games,
        "a change to a general tip × the expected saving": 3 * is_general * changed * expected,
    }
    own_record = {
        "willingness": willing,
        "willingness × a change": willing * changed,
        "times they missed it": np.minimum((shown & ~met).sum(axis=1), 2),
        "tried": tried,
        "met last round": just_met,
        "followed last round": going_on,
        "met in their best game": best_met,
        "saving when they followed it": _mean(saved[..., None], followed),
        "last saving, if they met it": last * just_met,
    }
    meeting = {name: cue * personal for name, cue in own_record.items()}
    meeting |= {"shown last round": kept, "expected saving": expected, "a change": changed}

    just_followed = going_on.any(axis=1, keepdims=True)
    otherwise = {
        "constant": games > 0,
        "slowness": slowness,
        "last saving": last,
        "best saving": best,
        "saving with no tip": alone,
        "last saving, if they followed a tip": last * just_followed,
        "followed a tip last round": just_followed,
        "1 / games": 1 / games,
        "willingness": willing,
    }
    return Features(stacked(meeting), stacked(if_met), np.hstack(list(otherwise.values())))


def _mean(values: np.ndarray, where: np.ndarray, shrink: float = 1e-9) -> np.ndarray:
    """Over each person's games, as if they had `shrink` more at 0."""
    return (values * where).sum(axis=1) / (where.sum(axis=1) + shrink)


# Where the priors start. A spread is a standard deviation, which the data then revise.
TRUST_IN_MODEL = 0.7
CUE_SPREAD, TIP_SPREAD, TRAIT_SPREAD, OWN_SPREAD = 0.07, 0.25, 0.05, 0.09
GENERAL_DOUBT = 2  # the model only guesses at a general tip, so its spreads are this many times as wide
EXPLORATION = 0.6  # shrinks the draws, since a person has few rounds and a bad tip can leave habits


class Responses:
    """The three models, fitted to everyone's games."""

    def __init__(self, everyone: Histories, priors: Priors, *, personal: bool, split: bool) -> None:
        self._everyone, self._priors, self._personal, self._split = everyone, priors, personal, split
        self._names = np.diag(np.where(priors.is_general, GENERAL_DOUBT, 1))  # a row of cues for each tip
        past = past_of(everyone, np.arange(len(everyone)), priors)
        is_known = past.shown.sum(axis=2) == (everyone.shown != NO_TIP).sum(axis=2)
        usable = everyone.is_played & ~everyone.is_usual & is_known & (everyone.shown[..., 1] == NO_TIP)
        game, person = np.nonzero(usable.T)
        shown, saved = past.shown[person, game], past.saved[person, game]
        tip, advised = shown.argmax(axis=1), shown.sum(axis=1) > 0
        met = advised & (past.met[person, game, tip] | (not split))

        # First without anyone's own results, so that those can then be measured against people like them.
        by_tip = self._by_tip(person[met], tip[met])
        alike = [weights[None] for weights in regress(by_tip, saved[met]).blocks()]
        self._expected = self._saving(alike, np.arange(len(everyone)))
        meeting, if_met, otherwise = self._before_each(person, game, tip)
        trust = np.r_[0.1, np.zeros(if_met.shape[1] - 2), -0.1]  # a result partly repeats, and a change costs
        self._if_met = regress([*by_tip, Block(if_met[met], OWN_SPREAD, trust)], saved[met])

        cues, names = priors.cues[person, tip] * advised[:, None], shown @ self._names
        blocks = [Block(otherwise[~met], 0.3), Block(cues[~met], 0.05), Block(names[~met], 0.1)]
        self._otherwise = regress(blocks, saved[~met])
        cost = np.r_[np.zeros(meeting.shape[1] - 1), -0.8]
        seen = advised & ~priors.is_general[tip]
        blocks = [Block(meeting[seen], 1, cost), Block(cues[seen], 0.7), Block(names[seen], 0.5)]
        self._meeting = regress(blocks, met[seen], logistic=True)

    def gains(
        self, people: np.ndarray, exploring: np.ndarray, settling: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """(people, tips): the next round's saving over no advice, by a draw from the models for those `exploring`.

        People who are `settling` have time to take up a changed tip, so its first round's cost isn't counted.
        """
        now, cues = self._features(self._everyone.take(people), people), self._priors.cues[people]
        now.meeting[settling, :, -1] = now.if_met[settling, :, -1] = 0
        *by_tip, own = self._if_met.draw(EXPLORATION * exploring, rng)
        if_met = self._saving(by_tip, people) + np.einsum("ptc,pc->pt", now.if_met, own)
        usual, by_cue, by_name = self._otherwise.blocks()
        unadvised, if_not_met = (now.otherwise @ usual)[:, None], cues @ by_cue + by_name @ self._names
        record, by_cue, by_name = self._meeting.blocks()
        chance = expit(now.meeting @ record + cues @ by_cue + by_name @ self._names)
        chance[:, self._priors.is_general | (not self._split)] = 1
        return chance * (if_met - unadvised) + (1 - chance) * if_not_met

    def _features(self, histories: Histories, people: np.ndarray) -> Features:
        priors = self._priors
        past, slowness = past_of(histories, people, priors), priors.traits[people, :1]
        return features_of(past, self._expected[people], slowness, priors.is_general, self._personal)

    def _before_each(self, person: np.ndarray, game: np.ndarray, tip: np.ndarray) -> Features:
        """One row for each of these games, which are in order: the cues for its tip, as things stood before it."""
        parts = []
        for number in range(game.max(initial=0) + 1):
            who, theirs = person[game == number], tip[game == number]
            then = self._features(self._everyone.take(who).before(np.full(len(who), number)), who)
            rows = np.arange(len(who))
            parts.append((then.meeting[rows, theirs], then.if_met[rows, theirs], then.otherwise))
        return Features(*map(np.concatenate, zip(*parts, strict=True)))

    def _by_tip(self, person: np.ndarray, tip: np.ndarray) -> list[Block]:
        """What meeting a tip saves, from the cues that all tips share, the tip itself, and the tip with each trait."""
        cues, traits, names = self._priors.cues[person, tip], self._priors.traits[person], self._names[tip]
        trust = TRUST_IN_MODEL * (np.arange(cues.shape[1]) < GAIN_CUES)
        crossed = ((names > 0)[:, :, None] * traits[:, None]).reshape(len(tip), names.shape[1] * traits.shape[1])
        return [Block(cues, CUE_SPREAD, trust), Block(names, TIP_SPREAD), Block(crossed, TRAIT_SPREAD)]

    def _saving(self, weights: list[np.ndarray], people: np.ndarray) -> np.ndarray:
        """(people, tips), from the weights of `_by_tip`: one row for all of the people, or one each."""
        by_cue, by_name, by_trait = weights
        shared = self._priors.cues[people] @ by_cue[..., None]
        crossed = by_trait.reshape(len(by_trait), len(self._names), -1) @ self._priors.traits[people][..., None]
        return (shared + crossed)[..., 0] + by_name @ self._names
