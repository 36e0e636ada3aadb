"""One table's standings, and the sentences that go with them wherever they are shown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from tipbench.benchmarks.cells import WARM, WARNING_SEPARATOR
from tipbench.benchmarks.results.folder import Manifest
from tipbench.benchmarks.results.statistics import by_task, family_of, improvement, standings, tables_of
from tipbench.benchmarks.suites import Grid
from tipbench.benchmarks.tracks import get_track
from tipbench.benchmarks.tracks.contract import TaskFamily
from tipbench.core.report.blocks import count_of, interval, listed, number, percent, with_interval
from tipbench.core.statistics import ROUNDING

MOST_WARNINGS = 5
RANK = (
    "A rank is one more than the number of algorithms in the same division whose score is higher by a paired 95% "
    "interval, so those that can't be told apart share it."
)
INTERVALS = (
    "Intervals are 95%. They treat the generated tasks, the seeds of any other task, and a real study's people as a "
    "random sample."
)
WARM_START = "had earlier data, or trained on simulated people"


@dataclass(frozen=True, eq=False)
class Summary:
    """One table: a track, a variant and a family of tasks."""

    track: str
    variant: str
    rows: pd.DataFrame
    standings: pd.DataFrame

    @property
    def family(self) -> TaskFamily:
        return family_of(self.rows)

    @property
    def references(self) -> dict[str, str]:
        """The algorithms here that are shown with no rank, and why."""
        return {name: why for name, why in get_track(self.track).references.items() if name in self.standings.index}

    @property
    def controls(self) -> list[str]:
        return [name for name in get_track(self.track).controls if name in self.standings.index]

    @property
    def leaders(self) -> pd.DataFrame:
        """The ranked algorithms of the first division that has any."""
        ranked = self.standings.dropna(subset="rank")
        return ranked[ranked["division"].isin(ranked["division"][:1])]

    @property
    def caveat(self) -> str:
        scored = self.rows[self.rows["status"] == "ok"]
        remark = self.family.remark(scored) if len(scored) else ""
        return " ".join(
            filter(None, [remark, self.family.disclosure(self.rows), self.family.caveat, self._negative_regret])
        )

    @property
    def measures(self) -> dict[str, str]:
        """The family's own columns that these rows give, with their headings."""
        return {name: label for name, label in self.family.measures.items() if name in self.standings}

    @property
    def yardsticks(self) -> str:
        """What to read the accuracies against."""
        means = self.standings.loc[self.standings["cells"].idxmax()].filter(list(self.family.yardsticks)).dropna()
        figures = [f"{self.family.yardsticks[name]} {percent(mean)}" for name, mean in means.items()]
        return f"Accuracy of {listed(figures)}." if figures else ""

    @cached_property
    def by_task(self) -> pd.DataFrame:
        """Each task's own figures, where the family shows them."""
        return by_task(self.rows) if self.measures else pd.DataFrame()

    @property
    def note(self) -> str:
        """What goes wherever the table does."""
        unranked = [f"{name} is {why}." for name, why in self.references.items()]
        references = ["References (ref.) have no rank.", *unranked] if unranked else []
        warm = self.standings[self.standings["division"] == WARM].dropna(subset="rank").index.tolist()
        apart = [f"Ranked apart (warm): {listed(warm)}, which {WARM_START}."] if warm else []
        return " ".join([self.caveat, *apart, *references])

    @property
    def verdict(self) -> str:
        """Who won, as far as the sample can tell. Empty if no algorithm has a rank."""
        ranked, (unit, digits) = self.leaders, (self.family.score, self.family.digits)
        if ranked.empty:
            return ""
        name, best = ranked.index[0], ranked.iloc[0]
        ends = interval(best["score_low"], best["score_high"], f".{digits}f")
        score = f"{number(best['score'], digits)}{' ' * (unit[0] != '%')}{unit} {ends}".strip()
        tied = list(ranked.index[ranked["rank"] == 1][1:])
        if len(ranked) == 1:
            verdict = f"{name}, the only ranked algorithm, has {score}."
        elif pd.isna(best["score_low"]):
            return (
                f"{name} leads with {score}, but that may be luck. With one seed a task there are no "
                "intervals, so no two algorithms can be told apart, and all rank first. Give the suite more seeds."
            )
        elif tied:
            verdict = f"No clear winner: {name} leads with {score}, but can't be told apart from {listed(tied)}."
        else:
            verdict = f"{name} wins, with {score}."
        if len(ranked) > 1:
            pair = name, tied[0] if tied else ranked.index[1]
            lead = improvement(self.rows[self.rows["algorithm"].isin(pair)], [name]).iloc[0]
            margin = with_interval(lead["difference"], lead["difference_low"], lead["difference_high"], f".{digits}f")
            verdict += f" On the same people, its lead over {lead['other']} is {margin}."
        if len(ranked) < self.standings["rank"].count():
            warm = self.standings.dropna(subset="rank").iloc[len(ranked)]
            verdict = (
                f"Among cold starts: {verdict} The best warm start is {warm.name}, at {number(warm['score'], digits)}."
            )
        return " ".join([verdict, *self._shortfalls(name)])

    def _shortfalls(self, name: str) -> Iterator[str]:
        """Where paired intervals don't put an algorithm above giving no advice, or do put it below a reference."""
        own, digits = self.rows[self.rows["algorithm"] == name], self.family.digits
        unaided = own.drop(columns=list(self.family.kept), errors="ignore").assign(
            algorithm="", score=own["unaided_score"]
        )
        references = self.rows[self.rows["algorithm"].isin(list(self.references))]
        gaps = improvement(pd.concat([own, unaided, references]), [name]).set_index("other")
        is_above, is_below = gaps["difference_low"] > ROUNDING, gaps["difference_high"] < -ROUNDING
        if pd.notna(gaps["difference_low"][""]) and not is_above[""]:
            claim = f"{name} does worse" if is_below[""] else f"As far as the sample can tell, {name} does no better"
            yield f"{claim} than {self.family.unaided}, which scores {number(unaided['score'].mean(), digits)}."
        ahead = self.standings["score"][gaps.index[is_below].drop("", errors="ignore")].sort_values(ascending=False)
        if figures := [f"{reference} ({number(value, digits)})" for reference, value in ahead.items()]:
            yield f"{name} is below the reference{'s' * (len(figures) > 1)} {listed(figures)}."

    @property
    def _negative_regret(self) -> str:
        regrets = self.standings["regret"].drop(get_track(self.track).controls.ai_alone, errors="ignore")
        names = list(regrets.index[regrets.round(self.family.digits) < 0])
        meaning = "means a score above the oracle's. The oracle has limits of its own, so it can be beaten."
        return f"A negative regret, as for {listed(names)}, {meaning}" if names else ""

    @property
    def title(self) -> str:
        return self.family.title + (f": {self.variant}" if self.variant else "")

    @property
    def version(self) -> int | None:
        """The suite's, which rows that were gathered from several runs carry."""
        return int(self.rows["suite_version"].iloc[0]) if "suite_version" in self.rows else None

    @property
    def scope(self) -> str:
        sizes = " × ".join(count_of(self.rows[name].nunique(), name) for name in ("task", "population", "seed"))
        return f"suite version {self.version}, {sizes}" if self.version else sizes

    @property
    def warnings(self) -> list[str]:
        """What the cells say about their own scores, each once."""
        by_cell = self.rows["warnings"].dropna().unique() if "warnings" in self.rows else []
        found = list(dict.fromkeys(warning for cell in by_cell for warning in cell.split(WARNING_SEPARATOR)))
        rest = f"The warnings column of results.csv has {len(found) - MOST_WARNINGS:,} more."
        return found if len(found) <= MOST_WARNINGS else [*found[:MOST_WARNINGS], rest]

    def grids_in(self, manifest: Manifest) -> list[Grid]:
        tasks = set(self.rows["task"].unique())
        alike = [grid for grid in manifest.grids if (grid.track, grid.variant) == (self.track, self.variant)]
        return [grid for grid in alike if tasks.intersection(grid.tasks)]

    def curves_in(self, curves: pd.DataFrame) -> pd.DataFrame:
        alike = (curves["track"] == self.track) & (curves["variant"] == self.variant)
        return curves[alike & curves["task"].isin(self.rows["task"])]

    def placed(self, table: pd.DataFrame) -> pd.DataFrame:
        """`table`, after columns that say which summary it is from."""
        place = {"track": self.track, "variant": self.variant, "title": self.title, "suite_version": self.version}
        return table.assign(**place)[[*place, *table]]


def summarise(rows: pd.DataFrame) -> list[Summary]:
    return [Summary(track, variant, table, standings(table)) for track, variant, table in tables_of(rows)]


def worst_cells(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    """Each algorithm's rows with the most regret or, where there is no oracle, the least gain over no advice."""
    loss = rows["regret"] if rows["regret"].notna().all() else rows["unaided_score"] - rows["score"]
    return rows.loc[loss.sort_values(ascending=False, kind="stable").index].groupby("algorithm").head(count)


def by_task_of(summaries: Sequence[Summary]) -> dict[str, pd.DataFrame]:
    """The table `by_task` for a result, if any of these has one."""
    tables = [summary.placed(summary.by_task) for summary in summaries if summary.measures]
    return {"by_task": pd.concat(tables, ignore_index=True)} if tables else {}


def standings_of(summaries: Sequence[Summary]) -> pd.DataFrame:
    """Every table's standings, one under another."""
    tables = [summary.placed(summary.standings.reset_index()) for summary in summaries]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
