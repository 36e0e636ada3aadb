"""The standings of a set of entries."""

from collections.abc import Sequence

import pandas as pd

from tipbench.benchmarks.comparing import standings_table
from tipbench.benchmarks.results import COHORT
from tipbench.benchmarks.summary import Summary, summarise
from tipbench.benchmarks.text_tables import TextTable
from tipbench.benchmarks.tracks import TRACKS
from tipbench.leaderboard.entries import Entry
from tipbench.leaderboard.verdicts import read_verdict

VERIFIED, UNVERIFIED, FAILED = "verified", "not verified", "failed verification"


def status(entry: Entry) -> str:
    verdict = read_verdict(entry)
    return UNVERIFIED if verdict is None else VERIFIED if verdict.passed else FAILED


def why_unranked(entry: Entry) -> str:
    """Empty if it is ranked."""
    return entry.why_unranked or ("it failed verification" if status(entry) == FAILED else "")


def ranked_entries(entries: Sequence[Entry]) -> list[Entry]:
    by_track = sorted(entries, key=lambda entry: list(TRACKS).index(entry.track))
    return [entry for entry in by_track if not why_unranked(entry)]


def rank_entries(entries: Sequence[Entry]) -> list[Summary]:
    """One a track. The oracle's and the unaided score are the entries' median, so that no one entry can move them."""
    if not (ranked := ranked_entries(entries)):
        return []
    rows = pd.concat([entry.rows for entry in ranked], ignore_index=True)
    references = ["oracle_score", "unaided_score"]
    rows[references] = rows.groupby(COHORT)[references].transform("median")
    return summarise(rows.assign(regret=rows["oracle_score"] - rows["score"]))


def top_table(summary: Summary, top: int) -> TextTable:
    """The leaders, in few enough columns for a README."""
    title, columns, rows = standings_table(summary)
    kept = (0, 1, 2, 4, 6)
    return TextTable(title, [columns[index] for index in kept], [[row[index] for index in kept] for row in rows[:top]])
