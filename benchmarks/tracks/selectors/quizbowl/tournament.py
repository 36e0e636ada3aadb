"""Simulated players competing in rooms."""

from typing import Any, NamedTuple

import numpy as np

from tipbench.benchmarks.tracks.selectors.quizbowl.play import Log, play, play_fixed
from tipbench.benchmarks.tracks.selectors.quizbowl.trial import Trial
from tipbench.core.errors import InputError
from tipbench.core.seeding import rng_for
from tipbench.envs.quizbowl import tournament
from tipbench.envs.quizbowl.bank import autopilot_wins
from tipbench.envs.quizbowl.scoring import points
from tipbench.envs.quizbowl.session import Buzzes, deal_questions

QUALIFYING_QUESTIONS = 24


class Tournament(NamedTuple):
    log: Log
    # (players, turns)
    buzzed: np.ndarray
    rooms: np.ndarray
    rounds: np.ndarray  # from 1
    ai_only: np.ndarray  # the EW that the guesser would have had in each player's seat


def play_tournament(
    trial: Trial, selector: Any, n_rooms: int = tournament.ROOMS, *, propensities: bool = False
) -> Tournament:
    """Everyone hears the same questions, in six rounds. Rooms are seeded by each player's EW on other questions."""
    if trial.design.chooses_again:
        raise InputError("A tournament has one choice a question, so it can't play the mid-question task.")
    rng = rng_for("tournament", trial.purpose, trial.seed)
    dealt = deal_questions(trial.pool, QUALIFYING_QUESTIONS + trial.n_questions, rng)
    qualifying, questions = np.hsplit(np.tile(dealt, (trial.n_players, 1)), [QUALIFYING_QUESTIONS])
    skill = play_fixed(trial.session(qualifying), np.zeros(trial.n_players, dtype=int)).sum(axis=1)
    round_of = np.arange(trial.n_questions) * min(tournament.ROUNDS, trial.n_questions) // trial.n_questions
    buzzed, earned = np.zeros(questions.shape, bool), np.zeros(questions.shape)
    beaten_at = np.empty(questions.shape)
    rooms = np.tile(tournament.seed_rooms(skill, n_rooms)[:, None], trial.n_questions)

    def referee(turn: int, attempts: Buzzes) -> Buzzes:
        if turn and round_of[turn] != round_of[turn - 1]:
            last_round = earned[:, round_of == round_of[turn - 1]].sum(axis=1)
            tie_break = rng.random(trial.n_players)
            rooms[:, turn:] = tournament.next_rooms(rooms[:, turn - 1], last_round + tie_break)[:, None]
        buzzes, buzzed[:, turn] = tournament.referee(rooms[:, turn], attempts, rng.random(trial.n_players))
        earned[:, turn] = buzzed[:, turn] * points(buzzes.correct)
        beaten_at[:, turn] = _first_right_rival(rooms[:, turn], attempts)
        return buzzes

    log = play(trial.session(questions), selector, propensities=propensities, referee=referee)
    ai_buzz = trial.bank.words_read[questions, trial.bank.autopilot_buzz[questions]]
    ai_only = autopilot_wins(trial.bank, trial.curve)[questions] * np.heaviside(beaten_at - ai_buzz, 0.5)
    return Tournament(log, buzzed, rooms, np.broadcast_to(round_of + 1, rooms.shape), ai_only)


def _first_right_rival(rooms: np.ndarray, attempts: Buzzes) -> np.ndarray:
    """The word at which someone else in each player's room would first be right."""
    right_at = np.where(attempts.correct, attempts.words, np.inf)
    order = np.lexsort((right_at, rooms))
    leaders = order[np.diff(rooms[order], prepend=-1) > 0]
    first, second = np.full((2, rooms.max() + 1), np.inf)
    first[rooms[leaders]] = right_at[leaders]
    right_at[leaders] = np.inf
    np.minimum.at(second, rooms, right_at)
    rival = first[rooms]
    rival[leaders] = second[rooms[leaders]]
    return rival
