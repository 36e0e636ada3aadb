"""Say whether a headline is true, with or without ChatGPT's fact check. There is no first answer, and no order."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tipbench.envs.public_studies import PublicStudy, SourceFile


def convert(files: Sequence[Path]) -> pd.DataFrame:
    rows = pd.read_parquet(files[0], engine="pyarrow").reset_index(drop=True)
    verdict = rows.ano_true_false_unsure.astype(str)
    rows = rows[(rows.Group == "Belief") & (rows.Condition != "Human-FC") & (verdict != "unsure")]
    advice = verdict[rows.index] == "true"
    return pd.DataFrame(
        {
            "person": rows.ResponseId,
            "item": rows.qualtrics_question_num,
            "condition": rows.Condition.astype(str),
            "advice_shown": rows.option_cond.isin(["Forced", "Opt_in"]),
            "advice_right": advice == rows.veracity,
            "final_agrees": rows.exp_response == advice,
            "final_right": rows.exp_response == rows.veracity,
        }
    )


STUDY = PublicStudy(
    credit="DeVerna, Yan, Yang and Menczer, PNAS 2024",
    licence="MIT",
    repository="osome-iu/AI_fact_checking",
    commit="264b89c95e51e343d6ad4691df6aeae88863f94c",
    files=[
        SourceFile(
            "data/cleaned_data/2024-07-01_long_form_cgpt_fc_paper.parquet",
            122_575,
            "8680396acdcd1b3788af976c1f99eee8bc11904854f413aa054b2a8275bc0126",
        ),
    ],
    convert=convert,
    reader="pyarrow",
    conditions={
        "Control": "no fact check",
        "Forced": "a fact check with every headline",
        "Optional": "a fact check where the person asked for it",
    },
    cautions=[
        "In Optional people chose when to see the advice, so shown against withheld is not an effect there.",
        "Headlines on which the fact check was unsure are left out.",
    ],
    randomised=True,
    log_hash="b9d08caac0f355a8b61c745020df28e6d8cce34ba119167e09e0fafdd02fb068",
)
