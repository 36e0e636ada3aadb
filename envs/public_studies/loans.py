"""Judge whether a loan applicant is creditworthy, see an AI's prediction, and judge again."""

import json
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tipbench.envs.decisions.log import NO_EXPLANATION
from tipbench.envs.public_studies import PublicStudy, SourceFile, belief_in_advice, two_answers

STAGES = {"pre": "beforeExplain", "post": "postExplain"}  # each page, and the start of its keys
EXPLANATIONS = {"control": NO_EXPLANATION, "dashboard": "dashboard"}  # the other groups had a chat


def convert(files: Sequence[Path]) -> pd.DataFrame:
    *logs, details = files
    pages = pd.concat([pd.read_csv(file) for file in logs], ignore_index=True)
    pages["time"] = pd.to_datetime(pages.time_created, format="ISO8601", utc=True)
    pages = pages.sort_values("time", kind="stable").drop_duplicates(["group", "userid", "page"], keep="last")
    before, after = (_answers(pages, stage) for stage in STAGES)
    rows = before.merge(after, on=["group", "userid", "task"], suffixes=("", "_final"))
    key = pd.read_csv(details).set_index("Taskid").loc[rows.task]
    flags = two_answers(key["Model Prediction"], key["Ground Truth"], rows.decision, rows.decision_final)
    return pd.DataFrame(
        {
            "person": rows.group + " " + rows.userid,
            "trial": rows.groupby(["group", "userid"]).cumcount() + 1,
            "item": rows.task,
            "condition": rows.group,
            "explanation": rows.group.map(EXPLANATIONS).fillna("chat"),
            **flags,
            "own_belief": belief_in_advice(flags["own_agrees"], (rows.confidence - 1) / 4),
            "final_belief": belief_in_advice(flags["final_agrees"], (rows.confidence_final - 1) / 4),
        }
    )


def _answers(pages: pd.DataFrame, stage: str) -> pd.DataFrame:
    """Each task's decision, and the confidence in it from 1 to 5."""
    pages = pages[pages.page.str.fullmatch(rf"task\d+_{stage}")]
    forms = [json.loads(text) for text in pages.data]
    return pages[["group", "userid"]].assign(
        task=pages.page.str.removesuffix(f"_{stage}"),
        decision=[form[f"{STAGES[stage]}Decision"] == "true" for form in forms],
        confidence=[int(form[f"{STAGES[stage]}Confidence"]) for form in forms],
    )


STUDY = PublicStudy(
    credit="He, Aishwarya and Gadiraju, IUI 2025",
    licence="none stated, so don't redistribute it",
    repository="delftcrowd/IUI2025_ConvXAI",
    commit="a3be833cb6d39639cc66a5f37ed59493b0563419",
    files=[
        SourceFile(
            "data/xailabdata_all.csv", 3_184_865, "e7ddd96137f1ca9048815fb1bb85f4936142b060f66491def1d3eb91bcc877c0"
        ),
        SourceFile(
            "data/xailabdata_llm_agent.csv",
            2_488_511,
            "feffe904bd7fc9897f67f4830b6d39f72cbbbc812d67f3e73c861405a0003c08",
        ),
        SourceFile("task_details.csv", 271, "58a0052470c506640365853038ede682b46e72adabdd0536288008f26f570731"),
    ],
    convert=convert,
    conditions={
        "control": "the advice alone",
        "dashboard": "a dashboard of explanations",
        "chatxai": "explanations through a chat",
        "chatxaiboost": "the authors' enhanced version of that chat",
        "chatxaiAuto": "a chat run by a language model",
    },
    cautions=[
        "chatxaiAuto was run a year after the others, so a difference from them needn't be its effect.",
        "There are only ten applicants.",
    ],
    log_hash="9ef85860cf1bb21f446edfe46b38f1930c506a18269e01f14330000f15a7ddc5",
)
