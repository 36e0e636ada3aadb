"""What each explanation has to offer at each update, worked out from what the bank's guesser really showed."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit, ndtri

from tipbench.core.frozen import shared_cache
from tipbench.core.seeding import rng_for
from tipbench.envs.quizbowl.bank import HIGHLIGHT_COUNTS, Bank

SHARED_DIFFICULTY = 0.3  # assumed correlation between how hard a question is for people and for the guesser
POSITION_KNOTS = np.linspace(0, 1, 11)
LEAST_DOUBT = 0.01
BY_THRESHOLD = 0  # the paper's rule for highlights; the fixed counts follow it

CUE = np.dtype(
    [
        ("words_read", "i4"),
        ("guess", "i4"),
        ("guess_is_right", "?"),
        ("answer_is_listed", "?"),
        ("position", "f4"),
        ("log_position", "f4"),
        ("usual_log_odds", "f4"),  # the guesser's log-odds of being right this far into any question
        ("confidence_log_odds", "f4"),  # what the confidence on screen adds to those
        ("autopilot_log_odds", "f4"),  # what "buzz" or "wait" adds to them
        # How telling each display is, where 1 is the bank's average.
        ("evidence_strength", "f4"),
        ("evidence_highlight_strength", "f4"),
        ("highlight_strength", "f4", 1 + len(HIGHLIGHT_COUNTS)),  # by the paper's rule, then for each fixed count
        ("highlight_effort", "f4", 1 + len(HIGHLIGHT_COUNTS)),
    ],
    align=True,
)


class Cues(NamedTuple):
    by_update: np.ndarray  # CUE (questions, updates)
    n_words: np.ndarray
    difficulty: np.ndarray  # for people; standard normal over questions
    embedding: np.ndarray


@shared_cache(maxsize=4)
def cues_of(bank: Bank) -> Cues:
    real = np.arange(bank.position.shape[1]) < bank.n_updates[:, None]
    right = bank.correct[..., 0]

    def relative(values: np.ndarray) -> np.ndarray:
        return values / max(values[real].mean(), 1e-6)

    def log_odds_by_position(among: np.ndarray) -> np.ndarray:
        knot = np.rint(bank.position[among] * (len(POSITION_KNOTS) - 1)).astype(int)
        hits, tries = (np.bincount(knot, weights, len(POSITION_KNOTS)) for weights in (right[among], None))
        return np.interp(bank.position, POSITION_KNOTS, _log_odds((hits + 1) / (tries + 2)))

    cues = np.zeros(right.shape, CUE)
    cues["words_read"], cues["guess"] = bank.words_read, bank.guess_ids[..., 0]
    cues["guess_is_right"], cues["answer_is_listed"] = right, bank.correct.any(axis=2)
    cues["position"] = bank.position
    # A player hears words between updates too. Crediting half of them rounds a buzz to the nearest update.
    next_position = np.column_stack([bank.position[:, 1:], np.ones(len(bank))])
    cues["log_position"] = np.log((bank.position + next_position) / 2)
    cues["usual_log_odds"] = record = log_odds_by_position(real)
    cues["confidence_log_odds"] = _log_odds(bank.confidence[..., 0]) - record
    on_buzz, on_wait = log_odds_by_position(real & bank.autopilot), log_odds_by_position(real & ~bank.autopilot)
    cues["autopilot_log_odds"] = np.where(bank.autopilot, on_buzz, on_wait) - record
    cues["evidence_strength"] = np.sqrt(relative(bank.evidence_similarity.mean(axis=2).clip(0)))
    cues["evidence_highlight_strength"] = np.sqrt(relative(bank.evidence_highlight_share))
    count, mass = _highlighted(bank)
    cues["highlight_strength"] = np.sqrt(mass / max(mass[real][:, BY_THRESHOLD].mean(), 1e-6))
    cues["highlight_effort"] = count / max(count[real][:, BY_THRESHOLD].mean(), 1)

    ranks = pd.Series((real & ~right).sum(axis=1) / bank.n_updates).rank().to_numpy()
    for_guesser = ndtri(ranks / (len(bank) + 1))
    for_people = rng_for("difficulty for people", bank.content_hash).standard_normal(len(bank))
    difficulty = SHARED_DIFFICULTY * for_guesser + (1 - SHARED_DIFFICULTY**2) ** 0.5 * for_people
    return Cues(cues, bank.n_words.astype(np.int64), difficulty, bank.embedding.astype(float))


def _highlighted(bank: Bank) -> tuple[np.ndarray, np.ndarray]:
    """How many words each rule highlights, and the share of attribution in them: both (questions, updates, rules)."""
    by_threshold = bank.question_highlight_share * bank.words_read
    knots = (0, *HIGHLIGHT_COUNTS)
    weights = np.stack([np.interp(by_threshold, knots, one) for one in np.eye(len(knots))[1:]], axis=2)
    count = np.dstack([by_threshold, np.minimum(HIGHLIGHT_COUNTS, bank.words_read[..., None])])
    return count, np.dstack([(weights * bank.highlight_mass).sum(axis=2), bank.highlight_mass]).clip(0)


def _log_odds(chance: np.ndarray) -> np.ndarray:
    return logit(np.clip(chance, LEAST_DOUBT, 1 - LEAST_DOUBT))
