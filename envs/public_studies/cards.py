"""Guess a card's colour, see an AI's confidence, and guess again."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tipbench.core.tables import read_table
from tipbench.envs.public_studies import PublicStudy, SourceFile, two_answers

COLOURS = {"Black": 0, "Red": 1}


def convert(files: Sequence[Path]) -> pd.DataFrame:
    return pd.concat([_group(file) for file in files])


def _group(file: Path) -> pd.DataFrame:
    guesses, percentages = ("initial_decision", "final_decision"), ("human_conf", "human_AI_conf", "AI_conf")
    table = read_table(file, ("participant_id", "level_name", "game_id", "trial_id", "outcome", *guesses, *percentages))
    table = table.take(table.numbers("game_id") >= 0)  # the others are attention checks
    advice, truth = table.numbers("AI_conf") > 50, table.choices("outcome", COLOURS)
    own, final = (table.choices(name, COLOURS) for name in guesses)
    before, after, adviser = (np.where(advice, red, 100 - red) / 100 for red in map(table.numbers, percentages))
    group = pd.Series(table.text("level_name"), dtype=str).str.removeprefix("level_")
    return pd.DataFrame(
        {
            "person": np.asarray(table.text("participant_id")),
            "trial": table.integers("trial_id"),
            "item": group + "-" + table.integers("game_id").astype(str),
            "condition": group,
            **two_answers(advice, truth, own, final),
            "own_belief": before,
            "final_belief": after,
            "advice_confidence": adviser,
        }
    )


STUDY = PublicStudy(
    credit="Corvelo Benz and Gomez-Rodriguez, human-alignment study, 2025",
    licence="ODC-BY",
    repository="Networks-Learning/human-alignment-study",
    commit="6565de92ca5a78daeb6f13008dec0e7311b3dd99",
    files=[
        SourceFile(
            "study_data/group_A.csv", 214_174, "6016cfce8bb05e0041994647f4361e9b7a2dd30cf7d0ddf5c12e2a082c6fdae6"
        ),
        SourceFile(
            "study_data/group_B.csv", 218_011, "b290d4a74bc88c0233367d0ede19f83a145ff1467eace143f492d47bcc7c3274"
        ),
        SourceFile(
            "study_data/group_BP.csv", 238_017, "bda62e349fa8b2f31acac2192c83c4fd612d0136038d6ebd91778468c0b29271"
        ),
        SourceFile(
            "study_data/group_B_calibration.csv",
            687_436,
            "13655a39b8ee5b91a15b6bc43ed5ea46e45f5925851e9c822a70d0d112410d2c",
        ),
        SourceFile(
            "study_data/group_C.csv", 211_972, "f67c0d961f774774d26a426f47a5b3f1108d29d267d1785bd9c4ca8c53eb0408"
        ),
    ],
    convert=convert,
    conditions={
        **dict.fromkeys("ABC", "cards shown so as to steer how well people's confidence aligns with the AI's"),
        "BP": "the games of B, with the AI's confidence recalibrated to people's own",
        "B_cal": "a larger group like B, whose answers were used for that recalibration",
    },
    cautions=["A, B and C were shown different cards, so their accuracies differ before any advice."],
    log_hash="73793a151066db68ce1f8d0aa7a5ed68deff459fcd969da7bc5ecbf62b6f32c9",
)
