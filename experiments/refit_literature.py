"""Refit what a decision study's pilot expects before it has data, and write `literature.toml`.

`python -m experiments.refit_literature papers=literature.csv` needs the public decision studies downloaded. The file
has a row for each comparison that Vaccaro, Almaatouq and Malone (2024) extracted: its `paper` and `experiment`, whether
it had an `explanation`, and the accuracy of people `alone`, of the `adviser`, and of people `advised`.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import tomli_w

from experiments import main
from tipbench.benchmarks.studies.piloting.power import TARGET_POWER, Trials
from tipbench.core.files import write_text
from tipbench.core.seeding import rng_for
from tipbench.envs.decisions.items import ADVICE
from tipbench.envs.decisions.log import advised, column, context_columns
from tipbench.envs.public_studies import load_log, public_studies
from tipbench.synthetic_humans.decisions.cohorts import Participants
from tipbench.synthetic_humans.decisions.first_answers import measure_first_answers, right_alone
from tipbench.synthetic_humans.decisions.fitting import fit_people
from tipbench.synthetic_humans.decisions.literature import FILE, Gains, Literature, room
from tipbench.synthetic_humans.decisions.parameters import Evidence, FirstAnswers
from tipbench.synthetic_humans.decisions.people import AdviceTakers

STUDIES = ("cards", "exam", "dates", "dots", "logic", "loans", "headlines")  # those that saw people alone too
SKILL_SHARES = (0.0, 0.03, 0.06, 0.1, 0.2)
SMALLEST_GAIN, SIMULATED_TRIALS, UNNAMED_ITEMS = 0.03, 150_000, 1000
CREDIT = "Vaccaro, Almaatouq and Malone, Nature Human Behaviour 8, 2024"


class PublicStudy(NamedTuple):
    figures: dict[str, float]  # each that it speaks to
    items: pd.DataFrame
    trials: int
    alone: np.ndarray  # each person's accuracy, about their own condition's mean
    advised: np.ndarray


def read_papers(path: str) -> pd.DataFrame:
    rows = pd.read_csv(path)
    rows = rows.assign(gain=rows.advised - rows.alone, room=room(rows.alone, rows.adviser))
    return rows.assign(weight=1 / rows.groupby("paper").gain.transform("size"))  # papers count equally


def expected_gains(gains: Gains, rows: pd.DataFrame) -> pd.Series:
    return gains.of_advice(rows.alone, rows.adviser) + gains.explanation * rows.room * rows.explanation


def fit_gains(rows: pd.DataFrame) -> Gains:
    """An explanation's effect comes from within experiments. The doubt is that of forecasts for papers left out."""
    scaled = rows.assign(gain=rows.gain / rows.room).groupby(["paper", "experiment", "explanation"]).gain.mean()
    added = scaled.unstack().dropna().diff(axis="columns")[1]
    spreads = {"between_papers": 0.0, "between_help": added.std(), "between_experiments": 0.0}

    def fitted(to: pd.DataFrame) -> Gains:
        explanation, root = added.groupby("paper").mean().mean(), np.sqrt(to.weight.to_numpy())
        terms = np.column_stack([to.adviser * (1 - to.alone), -to.alone * (1 - to.adviser)])
        plain = to.gain - explanation * to.room * to.explanation
        rescued, spoiled = np.linalg.lstsq(terms * root[:, None], plain * root)[0]
        return Gains(rescued=rescued, spoiled=spoiled, explanation=explanation, **spreads)

    left_out = (expected_gains(fitted(rows[rows.paper != name]), paper) for name, paper in rows.groupby("paper"))
    errors = (rows.gain - pd.concat(left_out)) / rows.room
    spreads["between_papers"] = np.sqrt(np.average(errors**2, weights=rows.weight))
    by_experiment = errors.groupby([rows.paper, rows.experiment]).mean()
    spreads["between_experiments"] = np.sqrt(2 * by_experiment.groupby("paper").var().mean())
    return fitted(rows)


def read_study(name: str) -> PublicStudy:
    log = load_log(name)
    figures = {f"first_answers.{key}": value for key, value in measure_first_answers(log).items()}
    if "own_belief" in log:
        left_out = ["trial", "final_belief", "advice_confidence", *context_columns(log)]
        lasting = fit_people(log.drop(columns=left_out, errors="ignore"))
        for part in ("weights", "spread"):
            for key in ("trust", "anchoring", "own_belief", "discernment"):
                figures[f"{part}.{key}"] = getattr(getattr(lasting, part), key)
    if "advice_confidence" in log:
        figures["weights.advice_confidence"] = fit_people(log).weights.advice_confidence
    if "item" in log and "own_right" in log:
        gains = (log.final_right - log.own_right).pipe(
            lambda gain: gain - gain.groupby(log.advice_right).transform("mean")
        )
        by_item = gains.groupby(log.item, observed=True).agg(["mean", "var", "size"]).dropna()
        noise = by_item["var"] / by_item["size"]
        figures["between_items"] = np.sqrt(max(np.average(by_item["mean"] ** 2 - noise, weights=by_item["size"]), 0))

    trials = int(log.groupby("person", observed=True).size().median())
    count = log.item.nunique() if "item" in log else UNNAMED_ITEMS
    right = np.arange(max(count, trials)) < round(log.advice_right.mean() * max(count, trials))
    items = pd.DataFrame({"options": log.options.iloc[0], "advice_right": right * 1.0, "confidence": np.nan})
    final = np.where(advised(log), column(log, "final_right"), np.nan)
    return PublicStudy(
        figures, items, trials, *(_by_person(log, values, trials) for values in (right_alone(log), final))
    )


def power_at_real_spread(people: AdviceTakers, gains: Gains, study: PublicStudy) -> tuple[int, float]:
    """The size that a pilot would advise, knowing only accuracy alone and the items, and its power with real people."""
    alone = study.alone.mean()
    expected: dict[tuple[str, ...], float] = {
        (ADVICE,): alone + float(gains.of_advice(alone, study.items.advice_right.mean()))
    }
    simulated = Participants(people, study.items, study.trials, alone, expected)
    cohort = simulated.draw(max(SIMULATED_TRIALS // study.trials, 1000), rng_for("real spread"))
    control, treated = (simulated.outcome(cohort, help_).right.mean(axis=1) for help_ in ((), (ADVICE,)))
    players = Trials(treated, control).players_by_formula(SMALLEST_GAIN)
    assert players
    real = Trials(study.advised - study.advised.mean() + alone + SMALLEST_GAIN, study.alone)
    return players, real.power_by_formula(players)


def fit_literature(gains: Gains, studies: Mapping[str, PublicStudy]) -> Literature:
    """Each figure is the studies' median, but for how much people's skill varies.

    That differs tenfold between studies, so it is set to give them the target power on average, leaving out the
    highest power and the lowest.
    """
    medians = pd.DataFrame([study.figures for study in studies.values()]).median().round(4)
    parts = {
        part: {key.split(".")[1]: value for key, value in medians.items() if key.startswith(f"{part}.")}
        for part in ("weights", "spread", "first_answers")
    }

    def with_skill(share: float) -> AdviceTakers:
        first_answers = FirstAnswers(**parts["first_answers"] | {"people": round(share, 4)})
        return AdviceTakers.model_validate(parts | {"first_answers": first_answers, "evidence": Evidence()})

    powers = [
        np.mean(sorted(power_at_real_spread(with_skill(share), gains, study)[1] for study in studies.values())[1:-1])
        for share in SKILL_SHARES
    ]
    people = with_skill(float(np.interp(TARGET_POWER, powers, SKILL_SHARES)))
    return Literature(gains=gains, between_items=medians["between_items"], people=people)


def refit(papers: str) -> pd.DataFrame:
    rows = read_papers(papers)
    gains = Gains(**{name: round(value, 4) for name, value in fit_gains(rows)})
    found = fit_literature(gains, {name: read_study(name) for name in STUDIES})
    studies = [public_studies()[name] for name in STUDIES]
    credits = "".join(f"# {study.name}: {study.credit} (licence: {study.licence.split(',')[0]})\n" for study in studies)
    heading = (
        f"# Fitted by experiments/refit_literature.py to {rows.paper.nunique()} papers, as extracted by\n# {CREDIT}"
    )
    content = found.model_dump(exclude_defaults=True)
    write_text(FILE, f"{heading}, and to:\n{credits}{tomli_w.dumps(content)}")
    return pd.json_normalize(content).T.rename_axis("parameter").set_axis(["value"], axis="columns")


def _by_person(log: pd.DataFrame, values: np.ndarray, trials: int) -> np.ndarray:
    """Of those with at least half of the usual trials."""
    people = pd.Series(values, log.index).groupby([log.condition, log.person], observed=True).agg(["mean", "count"])
    means = people.loc[people["count"] >= trials / 2, "mean"]
    return (means - means.groupby("condition", observed=True).transform("mean") + means.mean()).to_numpy()


if __name__ == "__main__":
    main(refit)
