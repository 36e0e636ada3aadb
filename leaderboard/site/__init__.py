"""The static site: an index with each track's tables, and a page an entry. It needs no server or network."""

import base64
import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import jinja2
import pandas as pd
from markupsafe import Markup

from tipbench.benchmarks.results.statistics import improvement
from tipbench.benchmarks.results.summary import INTERVALS, RANK, WARM_START, Summary, summarise
from tipbench.benchmarks.results.tables import pairs_table, standings_table, task_tables
from tipbench.core import report
from tipbench.core.errors import InputError
from tipbench.core.files import check_destinations, read_text, write_text
from tipbench.core.report import page
from tipbench.core.report.folder import slug
from tipbench.leaderboard.board import FAILED, VERIFIED, Listing, rank_entries, ranked_entries
from tipbench.leaderboard.entries import Entry
from tipbench.leaderboard.site.views import View, views_of
from tipbench.leaderboard.submissions import SIMULATED_SUITE

HERE = Path(__file__).parent
MARK = "<!-- Built by tipbench leaderboard build -->"  # on each page, so that a rebuild knows its own
TEMPLATES = page.TEMPLATES.overlay(loader=jinja2.FileSystemLoader([HERE, *report.__path__]))
TONES = {VERIFIED: "good", FAILED: "bad"}


class Board(NamedTuple):
    """One table of the site."""

    name: str  # in the address
    summary: Summary
    views: list[View]
    pairs: dict[str, pd.DataFrame]
    entries: dict[str, Entry]  # by name

    @property
    def by_task(self) -> list[Markup]:
        return list(map(page.as_html, task_tables(self.summary)))


def build_site(listings: Sequence[Listing], folder: Path, overwrite: bool = False) -> list[Summary]:
    """Write the site, and return its standings. It replaces the pages of an earlier build, and touches nothing else."""
    ranked = ranked_entries(listings)
    boards, render = [_board(summary, ranked) for summary in rank_entries(ranked)], _renderer()
    files = {
        folder / "index.html": render(
            "index.html",
            title="tipbench leaderboard",
            subtitle="Algorithms that advise people, compared on real people's decisions and on simulated people.",
            boards=boards,
            unranked=[listing for listing in listings if listing.why_unranked],
        )
    }
    for listing in listings:
        entry = listing.entry
        own = [board for board in boards if (one := board.entries.get(entry.name)) and one.folder == entry.folder]
        if own:
            tables = [pairs_table(board.summary, board.pairs[entry.name]) for board in own if board.pairs]
        else:
            tables = [standings_table(summary) for summary in summarise(entry.rows)]
            tables = [replace(table, columns=table.columns[2:]) for table in tables]  # with no rank or name
        files[folder / "entries" / entry.page] = render(
            "entry.html",
            title=entry.name,
            subtitle=f"An entry on the {entry.track} track, by {entry.about.author}",
            listing=listing,
            badge=page.badge(listing.status, TONES.get(listing.status, "")),
            is_link=re.fullmatch(r"https?://\S+", entry.about.code),
            boards=own,
            tables=list(map(page.as_html, tables)),
        )
    check_destinations([folder / "index.html"], [one.entry.folder for one in listings], overwrite=True)
    _replace_pages(folder, files, overwrite)
    return [board.summary for board in boards]


def _board(summary: Summary, ranked: Sequence[Entry]) -> Board:
    suite, names = summary.rows["suite"].iloc[0], summary.standings.index
    entries = {one.name: one for one in ranked if (one.manifest.suite, one.track) == (suite, summary.track)}
    name = summary.track if suite == SIMULATED_SUITE else slug(summary.title)
    return Board(name, summary, views_of(summary), _pairs(summary), {name: entries[name] for name in names})


def _pairs(summary: Summary) -> dict[str, pd.DataFrame]:
    """Each entry against the others, in the order of the standings."""
    places = {name: place for place, name in enumerate(summary.standings.index)}
    rows = improvement(summary.rows).sort_values("other", key=lambda names: names.map(places), kind="stable")
    return dict(list(rows.groupby("algorithm")))


def _renderer() -> Callable[..., str]:
    """What fills a template, with what all the pages share worked out once."""
    script = read_text(HERE / "site.js")
    shared = {
        "script": Markup(script),
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "mark": Markup(MARK),
        "meanings": {"rank": RANK, "intervals": INTERVALS, "warm": WARM_START},
    }
    return lambda template, **values: TEMPLATES.get_template(template).render(**shared, **values)


def _replace_pages(folder: Path, files: dict[Path, str], overwrite: bool) -> None:
    present = [*folder.glob("index.html"), *folder.glob("entries/*.html")]
    ours = {path for path in present if MARK.encode() in path.read_bytes()}
    if (theirs := (files.keys() & present) - ours) and not overwrite:
        raise InputError(f"{min(theirs)} isn't a page of an earlier build. Choose another folder, or pass --overwrite.")
    for path, text in files.items():
        write_text(path, text)
    for path in ours - files.keys():
        path.unlink()
