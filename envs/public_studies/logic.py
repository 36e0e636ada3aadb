"""Answer a question of logical reasoning with four options, see an AI's answer, and answer again."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tipbench.core.tables import read_table
from tipbench.envs.decisions.log import NO_EXPLANATION
from tipbench.envs.public_studies import PublicStudy, SourceFile, two_answers

ORDERS = (  # of the questions, by `question_order`, from the authors' analysis
    (1, 4, 5, 2, 6, 3, 0, 7, 10, 11, 8, 9, 14, 17, 13, 18, 12, 16, 15),
    (12, 17, 13, 14, 18, 16, 15, 9, 10, 11, 8, 7, 5, 0, 2, 6, 1, 4, 3),
    (1, 4, 5, 0, 6, 3, 2, 8, 10, 11, 9, 7, 15, 13, 17, 18, 14, 16, 12),
    (12, 16, 17, 14, 18, 13, 15, 10, 8, 11, 9, 7, 2, 4, 5, 6, 0, 3, 1),
    (3, 1, 4, 2, 6, 0, 5, 8, 10, 11, 9, 7, 17, 13, 15, 18, 12, 16, 14),
    (16, 13, 14, 17, 18, 12, 15, 9, 10, 11, 8, 7, 0, 5, 1, 6, 3, 4, 2),
    (4, 1, 3, 0, 6, 2, 5, 8, 7, 11, 10, 9, 17, 16, 13, 18, 15, 14, 12),
    (12, 14, 16, 17, 18, 15, 13, 8, 7, 11, 10, 9, 3, 2, 4, 6, 1, 5, 0),
    (2, 0, 4, 5, 6, 3, 1, 8, 9, 11, 7, 10, 16, 15, 17, 18, 12, 13, 14),
    (12, 14, 16, 15, 18, 13, 17, 10, 9, 11, 8, 7, 0, 4, 5, 6, 3, 2, 1),
)
ATTENTION_CHECKS = (6, 11, 18)
QUESTIONS = [number for number in sorted(ORDERS[0]) if number not in ATTENTION_CHECKS]
STAGES = ("question", "advice")  # the authors' names for the first answer and the final one


def convert(files: Sequence[Path]) -> pd.DataFrame:
    answers = [f"{stage}{number}" for stage in STAGES for number in QUESTIONS]
    people = read_table(files[0], ("username", "tutorial", "XAI", "question_order", *answers))
    key = read_table(files[1], ("answer", "AI-advice")).rows.astype(str)
    tutorial, highlights = people.flags("tutorial") == 1, people.flags("XAI") == 1
    places = np.argsort(ORDERS)[people.integers("question_order", maximum=len(ORDERS) - 1)]
    about = {
        "person": np.asarray(people.text("username")),
        "condition": np.array(list(STUDY.conditions))[tutorial + 2 * highlights],
        "explanation": np.where(highlights, "highlights", NO_EXPLANATION),
        "options": 4,
    }
    parts = []
    for number in QUESTIONS:
        chosen = (people.text(f"{stage}{number}") for stage in STAGES)
        flags = two_answers(key["AI-advice"].iloc[number], key["answer"].iloc[number], *chosen)
        parts.append(pd.DataFrame({**about, "trial": places[:, number] + 1, "item": number, **flags}))
    return pd.concat(parts)


STUDY = PublicStudy(
    credit="He, Kuiper and Gadiraju, CHI 2023",
    licence="none stated, so don't redistribute it",
    repository="RichardHGL/CHI2023_DKE",
    commit="81430562081c16089ce24dd7ddbe20c4292c8736",
    files=[
        SourceFile(
            "anonymous_data/all_valid_data.csv",
            50_922,
            "7dec15417ea4d7ee6068dee84453e791057ec76c9dc0368e104f63fa756bafce",
        ),
        SourceFile(
            "anonymous_data/selected_samples.csv",
            26_342,
            "a0dfd0b85c8d5af145ce08530f289db26e41fa9994341a5ee30155d1e7f7f3a7",
        ),
    ],
    convert=convert,
    conditions={
        "control": "the advice alone",
        "tutorial": "the advice, and a tutorial partway through",
        "highlights": "the advice, with phrases highlighted",
        "tutorial, highlights": "both",
    },
    cautions=["There are only 16 questions, which came in ten fixed orders."],
    log_hash="8b14d2cb063f6df4f9a2bfc7559d7c493e8c4329594c5913cc0b23be7bafa063",
)
