"""Say whether an event was before or after a year, hear a scripted adviser, and answer again."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tipbench.envs.public_studies import PublicStudy, SourceFile, belief_in_advice, read_rda, two_answers

SIDES = ["advisor0adviceSide", "correctAnswerSide", "responseAnswerSide", "responseAnswerSideFinal"]
CONFIDENCES = {"own": "responseConfidence", "final": "responseConfidenceFinal"}  # from 0 to 100


def convert(files: Sequence[Path]) -> pd.DataFrame:
    tables = read_rda(files[0])["datequiz"]
    is_sound = ~tables.description.str.contains("bug|testing version", na=False)
    rows = pd.concat(
        _trials(table.data).assign(study=table.study, version=table.version)
        for table in tables[is_sound & (tables.table == "AdvisedTrial")].itertuples()
        if "responseAnswerSide" in table.data
    )
    flags = two_answers(*(rows[name] for name in SIDES))
    beliefs = {
        f"{stage}_belief": belief_in_advice(flags[f"{stage}_agrees"], rows[name] / 100)
        for stage, name in CONFIDENCES.items()
    }
    columns = {
        "person": rows.study + " " + rows.version + " " + rows.pid.astype(str),
        "trial": rows.number,
        "item": pd.factorize(rows.stimHTML)[0] + 1,
        "condition": rows.study,
        "advice_confidence": belief_in_advice(True, rows.advisor0adviceConfidence / 100),
    }
    return pd.DataFrame({name: np.asarray(values) for name, values in (columns | flags | beliefs).items()})


def _trials(rows: pd.DataFrame) -> pd.DataFrame:
    """Whole trials that aren't attention checks, each as it was first played."""
    rows = rows[~rows.isAttentionCheck.fillna(False).astype(bool)].dropna(subset=[*SIDES, *CONFIDENCES.values()])
    return rows.sort_values("timestampStart", kind="stable").drop_duplicates(["pid", "number"])


STUDY = PublicStudy(
    credit="Jaquiery, Exploring Social Metacognition, 2021",
    licence="CC BY 4.0",
    repository="oxacclab/esmData",
    commit="7179279896d9d685426916f047a3aab10219d76f",
    files=[
        SourceFile("data/datequiz.rda", 2_108_967, "20412b61bf4240889fe14a4445bd3e088f1724eb4f5507e821a1b65af8c947ff"),
    ],
    convert=convert,
    reader="rdata",
    conditions={
        "accuracyDates": "one adviser of high accuracy, and one of low",
        "agreementDates": "one adviser who often agrees with the person, and one who seldom does",
        "calibrationKnowledge": "advisers of high and low confidence, who weren't always identified",
        "confidenceExploration": "a single adviser, or a group of equally good ones",
    },
    cautions=[
        "The conditions are separate experiments, so differences between them aren't effects.",
        "The advisers are scripted, and some depend on the first answer, so they couldn't really have decided alone.",
    ],
    log_hash="da60f7ed310a7bc9c7fbaa4a27bbfabf6cdf48ba7fe078ffda147a4ce6026fd7",
)
