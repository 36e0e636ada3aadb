"""Whether learning pays in Quizbowl: `pooled` against the controls, and the paper's selector against its rival."""

import pandas as pd

from experiments import main
from tipbench.benchmarks.results.folder import open_results
from tipbench.benchmarks.results.statistics import COHORT, CohortSample
from tipbench.core.errors import InputError
from tipbench.core.report.blocks import with_interval

LEADS = (("pooled", "best-fixed"), ("oracle", "best-fixed"), ("pooled", "ai-only"), ("linucb", "everything"))


def leads(folder: str) -> pd.DataFrame:
    """Each as a share of the oracle's gain, with a 95% interval: overall, by population and by task."""
    rows = open_results(folder).rows.query("track == 'selectors' and status == 'ok'")
    if missing := {name for pair in LEADS for name in pair} - {"oracle", *rows["algorithm"]}:
        raise InputError(f"{folder} holds no run of {min(missing)} on the selectors track.")
    lines: dict[str, list[str]] = {}
    for variant, part in rows.groupby("variant", sort=False):
        parts = [("all", part), *part.groupby("population", sort=False), *part.groupby("task", sort=False)]
        lines |= {f"{variant} {name}".strip(): _shares(cells) for name, cells in parts}
    return pd.DataFrame(lines, [f"{one} over {other}" for one, other in LEADS]).T.rename_axis("cells")


def _shares(rows: pd.DataFrame) -> list[str]:
    references = rows.groupby(COHORT)[["oracle_score", "unaided_score"]].first()
    scores = rows.pivot(index=COHORT, columns="algorithm", values="score").assign(oracle=references["oracle_score"])
    gain = (scores["oracle"] - references["unaided_score"]).to_numpy()[:, None]
    shares = pd.concat([scores[one] - scores[other] for one, other in LEADS], axis=1).to_numpy() / gain.mean()
    influence = shares - shares.mean(axis=0) * gain / gain.mean()
    interval = CohortSample(scores.index, lambda task: False).mean(shares, influence)
    return [with_interval(value, low, high, ".1%") for value, low, high in zip(*interval, strict=True)]


if __name__ == "__main__":
    main(leads)
