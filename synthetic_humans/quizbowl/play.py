"""How a simulated player plays one question.

The player holds an answer of their own, which grows likelier with the clues, and a belief about the guess on screen,
which explanations inform. Where the two differ they choose as people do in decision logs, and they buzz once their
choice is as sure as they want. Reading takes attention.

Random draws are looked up by name, so that a player's luck is the same whatever is shown and whoever else plays.
"""

from typing import NamedTuple

import numpy as np

from tipbench.core.jit import borrowing_kernel, kernel
from tipbench.envs.quizbowl.bank import EMBEDDING_SIZE, WORDS_PER_UPDATE
from tipbench.envs.quizbowl.configurations import (
    ALTERNATIVES,
    AUTOPILOT,
    EVIDENCE,
    EVIDENCE_HIGHLIGHTS,
    EXPLANATIONS,
    QUESTION_HIGHLIGHTS,
)
from tipbench.synthetic_humans.decisions.weighing import felt, lean
from tipbench.synthetic_humans.quizbowl.cues import BY_THRESHOLD, Cues

N_EXPLANATIONS = len(EXPLANATIONS)
SAME_MISTAKE = 0.1  # the chance that the player and the guesser, both wrong, have the same answer in mind
RECOGNITION = 0.5  # log-odds that seeing the answer among the alternatives adds to the player's own, at full insight
WORDS_BEHIND = 8.0  # how late the buzz comes, for each unit of effort
READY, OWN_ANSWER, MISTAKE, READING = range(4)  # names of draws
WHIM = 2**20  # past the two draws of READING that each guess takes

PLAYER = np.dtype(
    [
        ("seed", "i8"),
        *((name, "f8") for name in ("log_ready_at", "question_sd", "luck", "caution", "caution_slope", "growth")),
        *((name, "f8") for name in ("trust", "trust_rate", "surprise", "persuasion", "first_persuasion")),
        *((name, "f8") for name in ("own_belief", "advice_confidence", "doubt", "whim", "memory", "familiarity_rate")),
        *((name, "f8", N_EXPLANATIONS) for name in ("insight", "effort", "familiarity")),
        ("topics", "f8", EMBEDDING_SIZE),  # what each direction of a question's embedding adds to log(ready_at)
    ]
)


class Plays(NamedTuple):
    """What to play, a row each."""

    players: np.ndarray
    questions: np.ndarray
    shown: np.ndarray  # bool (rows, 9): the five explanations, then the fixed counts of highlights
    after_word: np.ndarray  # the player decides at a later update than this,
    by_word: np.ndarray  # and at the latest at the first one that reaches this


class DisputeWeights(NamedTuple):
    """What `lean` takes."""

    trust: float
    anchoring: float
    own_belief: float
    advice_confidence: float
    recent_advice: float


@kernel
def play_questions(
    people: np.ndarray, cues: Cues, plays: Plays, sees_guess: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's buzz in words, whether it is right, and the player's surprise at how the guess then stood.

    `people` is an array of PLAYER. A row that can't be played raises IndexError, since compiled code checks no index.
    """
    by_update, n_words, difficulty, embedding = cues
    players, questions, shown, after_word, by_word = plays
    words, correct = np.empty(len(players), np.int64), np.empty(len(players), np.bool_)
    surprise = np.zeros(len(players))
    insight, effort = np.empty(N_EXPLANATIONS), np.empty(N_EXPLANATIONS)
    for row in range(len(players)):
        known = 0 <= players[row] < len(people) and 0 <= questions[row] < len(n_words)
        if not (known and 0 <= after_word[row] < n_words[questions[row]] and by_word[row] >= 0):
            raise IndexError
        player, question = people[players[row]], questions[row]
        explanations, rule = 0, BY_THRESHOLD
        for kind in range(N_EXPLANATIONS):
            # An unfamiliar explanation gives half as much, for twice the effort.
            insight[kind] = shown[row, kind] * player["insight"][kind] * (1 + player["familiarity"][kind]) / 2
            effort[kind] = shown[row, kind] * player["effort"][kind] * (2 - player["familiarity"][kind])
            explanations += shown[row, kind]
        trust = player["trust"] + explanations * player["persuasion"] + (explanations > 0) * player["first_persuasion"]
        for column in range(N_EXPLANATIONS, shown.shape[1]):
            if shown[row, column]:
                rule = BY_THRESHOLD + 1 + column - N_EXPLANATIONS
        highlight_effort = effort[QUESTION_HIGHLIGHTS] + effort[EVIDENCE_HIGHLIGHTS]
        other_effort = effort[ALTERNATIVES] + effort[EVIDENCE] + effort[AUTOPILOT]

        seed = player["seed"]
        log_ready_at = player["log_ready_at"] + player["question_sd"] * difficulty[question]
        log_ready_at += player["luck"] * _log_odds(uniform(seed, question, READY))
        for direction in range(EMBEDDING_SIZE):
            log_ready_at += player["topics"][direction] * embedding[question, direction]
        right_from = _log_odds(uniform(seed, question, OWN_ANSWER))  # so own log-odds are calibrated
        shares_mistake = uniform(seed, question, MISTAKE) < SAME_MISTAKE
        last_guess, misreading = -1, 0.0

        for update in range(after_word[row] // WORDS_PER_UPDATE, by_update.shape[1]):
            cue = by_update[question, update]
            load = other_effort + highlight_effort * cue["highlight_effort"][rule]
            attention = 1 / (1 + load * load)
            wanted = player["caution"] + player["caution_slope"] * (cue["position"] - 0.5)
            own = wanted + player["growth"] * (cue["log_position"] + np.log(attention) - log_ready_at)
            own += RECOGNITION * cue["answer_is_listed"] * min(1.0, attention * insight[ALTERNATIVES])
            is_last, is_right = cue["words_read"] >= by_word[row], own > right_from
            if sees_guess:
                if cue["guess"] != last_guess:  # a guess is misjudged in the same way for as long as it stands
                    last_guess, misreading = cue["guess"], normal(seed, question, READING + 2 * cue["guess"])
                stated, sensed = _explained(cue, insight, attention, rule, misreading)
                belief = stated + sensed + trust + player["trust_rate"] * player["surprise"]
                agree = is_right == cue["guess_is_right"] and (is_right or shares_mistake)
                if not is_last and _is_far_from_sure(own, belief, agree, wanted):
                    continue
                enough, (sure, faith) = _chance(wanted), _chances(own, belief, agree)
                surprise[row] = cue["guess_is_right"] - faith
                decides = not agree and (is_last or max(sure, faith) >= enough)
                if decides and _follows(
                    player, own, stated, trust + sensed, uniform(seed, question, WHIM + last_guess)
                ):
                    sure, is_right = faith, cue["guess_is_right"]
            else:
                enough, sure = _chance(wanted), _chance(own)
            if sure >= enough or is_last:
                words[row] = min(cue["words_read"] + int(WORDS_BEHIND * load + 0.5), n_words[question])
                correct[row] = is_right
                break
    return words, correct, surprise


@borrowing_kernel
def _explained(
    cue: np.void, insight: np.ndarray, attention: float, rule: int, misreading: float
) -> tuple[float, float]:
    """The guess's log-odds, going by its record and any confidence on screen, and what the other explanations add."""
    # The confidence and the autopilot say much the same thing, so together they count once at the most.
    on_confidence, on_autopilot = attention * insight[ALTERNATIVES], attention * insight[AUTOPILOT]
    told = on_confidence * cue["confidence_log_odds"] + on_autopilot * cue["autopilot_log_odds"]
    told /= max(1.0, on_confidence + on_autopilot)
    # Evidence and highlights are judged by their sense: a noisy signal, with d' as in signal detection theory.
    highlights = cue["highlight_strength"][rule]
    d_prime = attention * np.sqrt(
        (insight[EVIDENCE] * cue["evidence_strength"]) ** 2
        + (insight[QUESTION_HIGHLIGHTS] * highlights) ** 2
        + (insight[EVIDENCE_HIGHLIGHTS] * cue["evidence_highlight_strength"] * highlights) ** 2
    )
    return cue["usual_log_odds"] + told, d_prime * (d_prime * (cue["guess_is_right"] - 0.5) + misreading)


@kernel
def _chances(own: float, belief: float, agree: bool) -> tuple[float, float]:
    """How sure the player is of their own answer and of the guess, by Bayes' rule."""
    own_odds, guess_odds = np.exp(min(own, 50.0)), np.exp(min(belief, 50.0))
    if agree:
        sure = own_odds * guess_odds / (own_odds * guess_odds + SAME_MISTAKE)
        return sure, sure
    total = own_odds + guess_odds + 1 - SAME_MISTAKE
    return own_odds / total, guess_odds / total


@kernel
def _is_far_from_sure(own: float, belief: float, agree: bool, wanted: float) -> bool:
    """Whether both `_chances` are surely below the log-odds `wanted`. It spares most updates their exponentials."""
    rival = max(min(own, belief, 50.0), np.log(1 - SAME_MISTAKE))
    at_most = own + belief - np.log(SAME_MISTAKE) if agree else max(own, belief) - rival
    return at_most < min(wanted, 15.0) - 1e-3  # clear of rounding


@kernel
def _follows(player: np.void, own: float, stated: float, trust: float, luck: float) -> bool:
    """Whether the player gives up their own answer for the guess. Their trust already allows for anchoring."""
    weights = DisputeWeights(trust, 0.0, player["own_belief"], player["advice_confidence"], player["trust_rate"])
    for_own, for_guess = felt(_chance(own), player["doubt"]), felt(_chance(stated), player["doubt"])
    return lean(weights, -1, -for_own, for_guess, player["surprise"]) >= player["whim"] * _log_odds(luck)


@kernel
def _chance(log_odds: float) -> float:
    return 1 / (1 + np.exp(-log_odds))


@kernel
def _log_odds(chance: float) -> float:
    return np.log(chance / (1 - chance))


@kernel
def uniform(seed: int, topic: int, index: int) -> float:
    """In (0, 1). Each part of the name goes through SplitMix64's mixer."""
    state = np.uint64(0)
    for part in (np.uint64(seed), np.uint64(topic), np.uint64(index)):
        state += part + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return (float(state >> np.uint64(12)) + 0.5) / 2.0**52


@kernel
def normal(seed: int, topic: int, index: int) -> float:
    """Standard normal, by Box and Muller's method. It uses the uniforms at `index` and `index + 1`."""
    return np.sqrt(-2 * np.log(uniform(seed, topic, index))) * np.cos(2 * np.pi * uniform(seed, topic, index + 1))


@kernel
def normals(seeds: np.ndarray, topic: int, count: int) -> np.ndarray:
    draws = np.empty((len(seeds), count))
    for row in range(len(seeds)):
        for column in range(count):
            draws[row, column] = normal(seeds[row], topic, 2 * column)
    return draws
