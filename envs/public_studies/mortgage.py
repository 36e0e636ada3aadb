"""Reveal up to three of nine interest rates, then pick one of three plans. The people are those of `roadtrip`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from tipbench.envs.public_studies import SourceFile, roadtrip

TERMS, MOST_LOOKS = ("short", "medium", "long"), 3  # a cell's number, modulo 3, is its term


def convert(files: Sequence[Path]) -> pd.DataFrame:
    scores = pd.read_csv(files[1]).query("task == 'mortgage'").set_index(["pid", "trial"])["score"].to_dict()
    return pd.DataFrame(
        which | decision
        for which, game in roadtrip.games_played(files[0], "MG_trials")
        for decision in _decisions(game, scores[which["player"], which["episode"] - 1])
    )


def _decisions(game: dict[str, Any], score: float) -> Iterator[dict[str, Any]]:
    cells = dict.fromkeys(game["response_interest_rate"])
    looks = [(TERMS[cell % 3], float(game["all_node_values"][cell].rstrip("%"))) for cell in cells]
    for step, action in enumerate([*(term for term, _ in looks), "stop"]):
        seen = {term: [rate for its_term, rate in looks[:step] if its_term == term] for term in TERMS}
        yield {
            "step": step,
            **{f"{term}_seen": len(rates) for term, rates in seen.items()},
            "lowest_long_rate": min(seen["long"], default=None),
            "legal_actions": "|".join([*(TERMS if step < MOST_LOOKS else ()), "stop"]),
            "action": action,
            "reward": score if action == "stop" else 0,
        }


STUDY = replace(
    roadtrip.STUDY,
    files=[
        *roadtrip.STUDY.files,
        SourceFile(
            f"{roadtrip.FOLDER}/trial_frame.csv",
            226_650,
            "9dff218ebbb00254606b794d516846bca1c64326cba18610b2717a20e4f6f6d7",
        ),
    ],
    convert=convert,
    conditions={"control": "played unaided", "tip": "were told to reveal the long-term rates first"},
    terms={
        **{term: f"reveal one plan's {term}-term interest rate" for term in TERMS},
        "stop": "pick a plan, which scores 1 or 0",
    },
    tip="always -> long",
    log_hash="5419e715192a2a45f3b0d0f5071d8a04f4a794a8959c7f53e2ca4ac08ee9f03a",
)
