"""Answer an exam question with four options, see ChatGPT's answer, and answer again."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tipbench.core.tables import read_table
from tipbench.envs.decisions.log import NO_EXPLANATION
from tipbench.envs.public_studies import PublicStudy, SourceFile

LETTERS = "ABCD"


def convert(files: Sequence[Path]) -> pd.DataFrame:
    stages = {"own": "init_choice", "final": "adjusted_choice"}
    about = ("participant_id", "question_num", "question_id", "advisor", "give_justification", "net_familiarity")
    chances = [prefix + letter for prefix in stages.values() for letter in LETTERS]
    table = read_table(files[0], (*about, "correct_answer", "advice_answer", *chances))
    table = table.take(table.rows["advice_answer"].isin(list(LETTERS)).to_numpy())
    options = {letter: place for place, letter in enumerate(LETTERS)}
    advice, truth = table.choices("advice_answer", options), table.choices("correct_answer", options)
    justified, rows = table.choices("give_justification", {"no": 0, "yes": 1}), np.arange(len(advice))
    columns = {
        "person": table.text("participant_id"),
        "trial": table.integers("question_num"),
        "item": table.text("question_id"),
        "condition": pd.Series(table.text("advisor"), dtype=str) + np.where(justified, ", justified", ""),
        "explanation": np.where(justified, "justification", NO_EXPLANATION),
        "options": len(LETTERS),
        "advice_right": advice == truth,
        "context_familiarity": table.numbers("net_familiarity"),
    }
    for stage, prefix in stages.items():
        beliefs = np.column_stack([table.numbers(prefix + letter) for letter in LETTERS])
        beliefs /= beliefs.sum(axis=1, keepdims=True)
        best = np.isclose(beliefs, beliefs.max(axis=1, keepdims=True), rtol=0, atol=1e-9)
        answer = best / best.sum(axis=1, keepdims=True)
        columns[f"{stage}_belief"] = beliefs[rows, advice]
        columns[f"{stage}_agrees"], columns[f"{stage}_right"] = answer[rows, advice], answer[rows, truth]
    return pd.DataFrame(columns)


STUDY = PublicStudy(
    credit="Zhang, Taking Advice from ChatGPT, 2023",
    licence="MIT",
    repository="petezh/ChatGPT-Advice",
    commit="1505f4ea61f4d7bfbf68c95a1c14f4d87ab2e91d",
    files=[
        SourceFile(
            "data/cleaned_responses/responses_0425_features.csv",
            3_221_779,
            "2b64b999b8fd9341e22bf2f8fd0ac87ec5bb806e3395eed1104beb1d09cd1d7f",
        ),
    ],
    convert=convert,
    conditions={
        "AI chatbot": "ChatGPT's answer, said to be an AI chatbot's",
        "AI chatbot, justified": "the same, with its reasoning",
        "expert": "ChatGPT's answer, said to be an expert's",
        "expert, justified": "the same, with its reasoning",
    },
    cautions=["People gave each option a chance. Their answer is the likeliest, shared equally where several tie."],
    log_hash="a71c6417117ce8f6d459cf3bf69ffb97370b1fa130e5dc48b59b9a77ccb5a626",
)
