"""The player's side of a bank, as tables: what is observed at each update, and what each action earns there."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numba.extending import register_jitable

from tipbench.core.errors import InputError, unknown_name
from tipbench.core.frozen import SetOnce, shared_cache
from tipbench.core.tables import fold
from tipbench.envs.quizbowl import display
from tipbench.envs.quizbowl.bank import N_GUESSES, Bank, load_bank
from tipbench.envs.quizbowl.configurations import EXPLANATIONS, standard_configurations
from tipbench.envs.quizbowl.context import LONG_RUN
from tipbench.envs.quizbowl.scoring import expected_wins, points
from tipbench.envs.rendering import text_picture

WAIT, N_ACTIONS = 0, 1 + N_GUESSES
REWARDS = ("expected-wins", "points")
_PICTURE_OF_WORDS, _PICTURE_OF_NUMBERS = (110, 40), (80, 7)  # columns and rows of text


class Buzzing(SetOnce):
    """A row is `question * stride + update`."""

    def __init__(self, bank: Bank, configuration: tuple[bool, ...], reward: str, curve: str) -> None:
        self.bank, self.configuration, self.reward, self.curve = bank, configuration, reward, curve
        self.stride = bank.position.shape[1]
        observations, nothing_for_waiting = _observations(bank, configuration), ((0, 0), (0, 0), (1, 0))
        # One record a row, since a step's time goes on fetching rows from memory.
        fields: list[Any] = [("rewards", "f8", N_ACTIONS), ("correct", "u1", N_ACTIONS), ("is_last", "?")]
        fields += [("words_read", bank.words_read.dtype), ("observation", "f4", observations.shape[-1])]
        rows = np.zeros(bank.position.shape, np.dtype(fields, align=True))
        rows["observation"], rows["is_last"], rows["words_read"] = observations, bank.position == 1, bank.words_read
        rows["correct"] = np.pad(bank.correct, nothing_for_waiting)
        rows["rewards"] = np.pad(self.earned(bank.correct, bank.position[..., None]), nothing_for_waiting)
        self.rows = flat = rows.ravel()
        self.observations, self.is_last, self.words_read = flat["observation"], flat["is_last"], flat["words_read"]
        self.correct, self.rewards = flat["correct"].view(bool), flat["rewards"]

    def earned(self, correct: Any, position: Any) -> np.ndarray:
        weighted = expected_wins(correct, position, self.curve)
        return points(correct).astype(float) if self.reward == "points" else weighted

    def spaces(self) -> tuple[gymnasium.spaces.Box, gymnasium.spaces.Discrete]:
        return gymnasium.spaces.Box(0, 1, self.observations.shape[1:], np.float32), gymnasium.spaces.Discrete(N_ACTIONS)

    def text_info(self, row: int, ended: bool) -> dict[str, str]:
        """For a bank with text. The answer is empty until the question has ended."""
        question, update = divmod(row, self.stride)
        seen = display.view(self.bank, question, update, self.configuration)
        over = "\nThat was the last word." if self.is_last[row] else ""
        answer = display.text_of(self.bank).answer(question) if ended else ""
        return {"text": display.describe(seen) + over, "answer": answer}

    def frame(self, render_mode: str, row: int, ended: bool) -> str | np.ndarray:
        if self.bank.text:
            info = self.text_info(row, ended)
            text, size = info["text"] + (f"\nAnswer: {info['answer']}" if ended else ""), _PICTURE_OF_WORDS
        else:
            question, update = divmod(row, self.stride)
            text, size = display.describe_numbers(self.bank, question, update, self.configuration), _PICTURE_OF_NUMBERS
        return text if render_mode == "ansi" else text_picture(text, *size)


def buzzing_for(bank: Bank | Path | str, explanations: Sequence[str] | np.ndarray, reward: str, curve: str) -> Buzzing:
    if reward not in REWARDS:
        raise unknown_name("reward", reward, REWARDS)
    return _shared_tables(load_bank(bank), _configuration(explanations), reward, curve)


@register_jitable
def draw_question(state: Any, n_questions: int) -> tuple[Any, Any]:
    """A 64-bit congruential generator's next state, and a question. `state` is an int, or an int64 in a kernel."""
    state = (state * 6364136223846793005 + 1442695040888963407) & 0xFFFFFFFFFFFFFFFF
    return state, (state >> 32 & 0xFFFFFFFF) * n_questions >> 32


def first_state(bits: np.random.BitGenerator) -> int:
    return int(bits.random_raw()) >> 1


_shared_tables = shared_cache(maxsize=4)(Buzzing)


def _configuration(explanations: Sequence[str] | np.ndarray) -> tuple[bool, ...]:
    """From names, or from a row of `standard_configurations()`."""
    chosen = [explanations] if isinstance(explanations, str) else list(explanations)
    if all(isinstance(name, str) for name in chosen):
        for name in chosen:
            if fold(name) not in map(fold, EXPLANATIONS):
                raise unknown_name("explanation", name, EXPLANATIONS)
        switches = [fold(name) in map(fold, chosen) for name in EXPLANATIONS]
    else:
        switches = [bool(switch) for switch in chosen]
    if switches not in standard_configurations().tolist():
        raise InputError(
            "explanations must be names or five switches, and evidence highlights need both evidence and question "
            f"highlights. Got {chosen}."
        )
    return tuple(switches)


def _observations(bank: Bank, configuration: tuple[bool, ...]) -> np.ndarray:
    guess, updates = bank.guess_ids[..., 0], np.arange(bank.position.shape[1])
    changed = np.diff(guess, axis=1, prepend=-1) != 0
    held_for = updates - np.maximum.accumulate(changed * updates, axis=1)
    always = [bank.position, changed, held_for / (updates + 1)]
    explained = {
        "alternatives": [bank.confidence],
        "evidence": [bank.evidence_similarity, bank.evidence_agrees],
        "question highlights": [bank.question_highlight_share, bank.question_highlight_run / LONG_RUN],
        "evidence highlights": [bank.evidence_highlight_share, bank.evidence_highlight_run / LONG_RUN],
        "autopilot": [bank.autopilot],
    }
    shown = [np.dstack(explained[name]) * switch for name, switch in zip(EXPLANATIONS, configuration, strict=True)]
    return np.dstack([*always, *shown]).clip(0, 1).astype(np.float32)
