"""The standings of a set of entries. Only verified ones are ranked."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import pandas as pd

from tipbench.benchmarks.results.folder import ResultsFolder
from tipbench.benchmarks.results.summary import Summary, summarise
from tipbench.benchmarks.results.tables import standings_table
from tipbench.benchmarks.tracks import TRACKS
from tipbench.core.errors import InputError
from tipbench.core.report.blocks import Table
from tipbench.leaderboard.entries import Entry
from tipbench.leaderboard.submissions import RANKED_SUITES
from tipbench.leaderboard.verdicts import Verdict, read_verdict

VERIFIED, UNVERIFIED, FAILED = "verified", "not verified", "failed verification"


class Listing(NamedTuple):
    """An entry as the board has it."""

    entry: Entry
    verdict: Verdict | None  # even one that has lapsed
    status: str

    @property
    def why_unranked(self) -> str:
        """Empty if it is ranked."""
        if self.entry.why_unranked or self.status == VERIFIED:
            return self.entry.why_unranked
        if self.status == FAILED:
            return "it failed verification"
        if self.verdict:
            return f"it has changed since it was verified on {self.verdict.date}, so its verdict has lapsed"
        return "it hasn't been verified"


def listings_of(entries: Sequence[Entry]) -> list[Listing]:
    listings = []
    for entry in entries:
        verdict, status = read_verdict(entry), UNVERIFIED
        if verdict and verdict.is_of(entry):
            status = VERIFIED if verdict.passed else FAILED
        listings.append(Listing(entry, verdict, status))
    return listings


def ranked_entries(listings: Sequence[Listing], any_version: bool = False) -> list[Entry]:
    """In the site's order, each with the seconds that verifying it took in place of its own.

    With `any_version`, also those that were ranked in an earlier version.
    """
    ranked = []
    for entry, verdict, status in listings:
        if verdict and status == VERIFIED and entry.faced_ranked_people and (any_version or entry.is_current):
            ranked.append(replace(entry, rows=entry.rows.assign(seconds=entry.rows["task"].map(verdict.seconds))))
    return sorted(ranked, key=lambda one: (RANKED_SUITES.index(one.manifest.suite), list(TRACKS).index(one.track)))


def rivals_of(run: ResultsFolder, ranked: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Those that ran its suite and tracks: at the run's version, and at the newest with entries if that is another."""
    field = [entry for entry in ranked if entry.track in set(run.rows["track"].unique())]
    if field and run.manifest.suite not in RANKED_SUITES:
        raise InputError(
            f"{run.folder} ran the suite {run.manifest.suite}, and the leaderboard's entries ran "
            f"{' or '.join(RANKED_SUITES)}, so they can't share a table. To compare with the built-in algorithms, run "
            "yours with --baselines."
        )
    field = sorted((entry for entry in field if entry.manifest.suite == run.manifest.suite), key=attrgetter("version"))
    newest = {entry.track: entry.version for entry in field}
    own = {track: run.manifest.version_of(track) for track in newest}
    return (
        [entry for entry in field if entry.version == own[entry.track]],
        [entry for entry in field if entry.version == newest[entry.track] != own[entry.track]],
    )


def rank_entries(ranked: Sequence[Entry]) -> list[Summary]:
    """A table for each family of tasks. Its rows name each one's `suite`."""
    parts = [entry.rows.assign(suite=entry.manifest.suite, suite_version=entry.version) for entry in ranked]
    by_suite = pd.concat(parts, ignore_index=True).groupby("suite", sort=False) if parts else ()
    return [summary for _, rows in by_suite for summary in summarise(rows)]


def top_table(summary: Summary, top: int) -> Table:
    """The leaders of each division, the controls and whatever beats the first, in a README's few columns."""
    columns = ["place", "algorithm", "score", "normalised"]
    table = standings_table(summary, columns + ["worst_normalised"] * (summary.rows["population"].nunique() > 1))
    leaders = summary.standings.dropna(subset="rank").groupby("division").head(top).index
    scores = summary.standings["score"]
    shown = table.data["algorithm"].isin([*leaders, *summary.controls, *scores.index[scores > scores.iloc[0]]])
    return replace(table, data=table.data[shown], caveat="")
