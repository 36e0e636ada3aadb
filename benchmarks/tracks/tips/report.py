"""The tips track's part of a run's report."""

from collections.abc import Iterator

import pandas as pd
from markupsafe import Markup

from tipbench.benchmarks.reporting import pages
from tipbench.benchmarks.reporting.formats import number
from tipbench.benchmarks.tracks.contract import Exhibit
from tipbench.benchmarks.tracks.tips.scoring import observed_games
from tipbench.envs.kitchen.tips import parse_tip


def illustrate(exhibit: Exhibit) -> Iterator[Markup]:
    """For each task, a typical game beside an optimal one, and what each algorithm advised."""
    from tipbench.benchmarks.reporting.gantt import games_plot

    for task in exhibit.tasks:
        here = exhibit.rows[exhibit.rows["task"] == task]
        population, seed = here["population"].iloc[0], int(here["seed"].iloc[0])
        here = here[here["population"] == population]
        games = observed_games(exhibit.cell(task, population, seed))
        yield pages.heading(f"{task}, with {population} players", 3)
        caption = f"Games in {task}. Each bar is one subtask, with its order's number. Its pale end is the hand-over."
        yield games_plot(games, f"{population} players", caption)
        best = here.drop_duplicates("seed").dropna(subset="oracle_score")
        lines = [_commonest("the oracle", best["best_tip"], best["oracle_score"])] if len(best) else []
        own = dict(list(here.groupby("algorithm")))
        lines += [_commonest(name, own[name]["tip"], own[name]["score"]) for name in exhibit.algorithms if name in own]
        yield pages.table(("algorithm", "most often chose", "in seeds", "ticks saved by that tip"), lines)


def in_words(tip: str) -> str:
    return "No tip." if tip == "none" else parse_tip(tip).text


def _commonest(name: str, tips: pd.Series, scores: pd.Series) -> tuple[str, ...]:
    chosen = tips == tips.mode()[0]
    return name, in_words(tips[chosen].iloc[0]), f"{chosen.sum()} of {len(tips)}", number(scores[chosen].mean())
