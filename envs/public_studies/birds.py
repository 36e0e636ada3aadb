"""Accept or reject a classifier's label for a picture of a bird."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tipbench.core.tables import read_table
from tipbench.envs.decisions.log import NO_EXPLANATION
from tipbench.envs.public_studies import PublicStudy, SourceFile

EXPLANATIONS = {
    "ResNet-50": NO_EXPLANATION,
    **dict.fromkeys(("kNN", "EMD-NN", "CHM-NN"), "neighbours"),
    **dict.fromkeys(("EMD-Corr", "CHM-Corr"), "patches"),
}


def convert(files: Sequence[Path]) -> pd.DataFrame:
    table = read_table(files[0], ("UID", "Query", "Method", "Correctness", "ClassifierCorrectness", "ConfidenceScore"))
    final_right, advice_right = (table.integers(name, maximum=1) for name in ("Correctness", "ClassifierCorrectness"))
    method = table.choices("Method", {name: place for place, name in enumerate(EXPLANATIONS)})
    columns = {
        "person": table.text("UID"),
        "item": table.text("Query"),
        "condition": np.array(list(EXPLANATIONS))[method],
        "explanation": np.array(list(EXPLANATIONS.values()))[method],
        "advice_right": advice_right,
        "final_agrees": final_right == advice_right,
        "final_right": final_right,
        "advice_confidence": table.numbers("ConfidenceScore"),
    }
    return pd.DataFrame(columns)


STUDY = PublicStudy(
    credit="Taesiri, Nguyen and Nguyen, visual correspondence-based explanations, NeurIPS 2022",
    licence="MIT",
    repository="anguyen8/visual-correspondence-XAI",
    commit="7d9b3b6fc256ed0516fc23aeb7904663678b688b",
    files=[
        SourceFile(
            "Human-Study/data/CUB-Human-Study-Summary.csv",
            3_149_323,
            "79df33fe2360d5831553f5337e76228d78582e5920d52b40d84cfab5aa8e1de1",
        ),
    ],
    convert=convert,
    conditions={
        "ResNet-50": "a classifier's label and confidence",
        "kNN": "a nearest-neighbour classifier's, with the neighbours",
        **{f"{name}-NN": f"the {name} classifier's, with the neighbours" for name in ("EMD", "CHM")},
        **{f"{name}-Corr": f"the {name} classifier's, with the patches that match" for name in ("EMD", "CHM")},
    },
    cautions=[
        "Only the two EMD conditions share an adviser, as do the two CHM ones. Any other difference mixes the "
        "explanation with the classifier.",
        "The pictures were picked so that the adviser is right about half the time.",
    ],
    log_hash="805071164dcfaafd2d858fdfe47e880434dab8ee1460551d6a57e796d9d6562a",
)
