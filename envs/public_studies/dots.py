"""Say which of two boxes has more dots, hear a scripted adviser, and answer again."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tipbench.envs.public_studies import PublicStudy, SourceFile, belief_in_advice, read_rda, two_answers

SUREST = 55  # the end of the scale of confidence, whose sign is the answer


def convert(files: Sequence[Path]) -> pd.DataFrame:
    rows = read_rda(files[0])["dotstask_lab"]["trials"]
    rows = rows[(rows.practice == 0) & rows.obsacc.notna()]
    advice = np.where(rows.obsacc == 1, rows.wherelarger, 3 - rows.wherelarger)  # the boxes are 1 and 2
    flags = two_answers(advice, rows.wherelarger, rows.int1, rows.int2)
    return pd.DataFrame(
        {
            "person": rows.participantId,
            "trial": rows.groupby("participantId").cumcount() + 1,
            **flags,
            "own_belief": belief_in_advice(flags["own_agrees"], rows.cj1.abs() / SUREST),
            "final_belief": belief_in_advice(flags["final_agrees"], rows.cj2.abs() / SUREST),
            "context_ease": rows.dotdifference,
        }
    )


STUDY = PublicStudy(
    credit="Jaquiery, Exploring Social Metacognition, 2021",
    licence="CC BY 4.0",
    repository="oxacclab/esmData",
    commit="7179279896d9d685426916f047a3aab10219d76f",
    files=[
        SourceFile(
            "data/dotstask_lab.rda", 2_932_199, "78e7cdecfad37cbb21c41a673fd77d4dc215ab9a921a3781e76e01dc62cfcf84"
        ),
    ],
    convert=convert,
    reader="rdata",
    conditions={"all": "everyone did the same task, in a laboratory"},
    cautions=[
        "The advisers are scripted, and depend on the first answer, so they couldn't really have decided alone.",
        "It has only 25 people.",
    ],
    log_hash="a1ac462cbe434e1e9692324a31da2576feb83f5195c8fa1826522203454b8845",
)
