"""How well a decision study's pilot does: its forecast, its sizes, and its intervals after a small real pilot.

`python -m experiments.decision_pilot check=forecast papers=literature.csv`, and likewise `sizes` and `coverage`.
`refit_literature` describes the file. The last two need the public decision studies downloaded.
"""

import numpy as np
import pandas as pd

from experiments import main
from experiments.refit_literature import (
    STUDIES,
    expected_gains,
    fit_gains,
    fit_literature,
    power_at_real_spread,
    read_papers,
    read_study,
)
from tipbench.core.errors import unknown_name
from tipbench.core.seeding import rng_for
from tipbench.core.statistics import t_margin
from tipbench.envs.decisions.items import ADVICE
from tipbench.envs.decisions.log import column, make_log
from tipbench.envs.public_studies import load_log
from tipbench.synthetic_humans.decisions.cohorts import Participants
from tipbench.synthetic_humans.decisions.forecast import forecast, measure
from tipbench.synthetic_humans.decisions.literature import literature
from tipbench.synthetic_humans.decisions.parameters import Evidence

ADVISED, GAIN = (ADVICE,), np.array([-1, 1])


def forecasts(papers: str) -> pd.DataFrame:
    """Each paper is forecast, and given its doubt, by a fit to the others alone. Papers count equally."""
    rows, parts = read_papers(papers), []
    for name, paper in rows.groupby("paper"):
        gains = fit_gains(rows[rows.paper != name])
        parts.append(paper.assign(forecast=expected_gains(gains, paper), doubt=gains.between_papers * paper.room))
    rows = pd.concat(parts)
    guesses = {"the pilot's": rows.forecast, "half of the adviser's lead": (rows.adviser - rows.alone) / 2, "none": 0}
    errors = pd.DataFrame({name: rows.gain - guess for name, guess in guesses.items()})
    table = pd.DataFrame({"rmse": np.sqrt(np.average(errors**2, axis=0, weights=rows.weight))}, errors.columns)
    table["rmse_of_papers_means"] = np.sqrt((errors.groupby(rows.paper).mean() ** 2).mean())
    covered = errors["the pilot's"].abs() <= t_margin(rows.doubt, np.inf)
    table.loc["the pilot's", ["covered", "doubt"]] = np.average([covered, rows.doubt], axis=1, weights=rows.weight)
    return table.rename_axis("forecast")


def sizes() -> pd.DataFrame:
    """The size for a gain of 0.03, with people fitted to the other studies, and its power at this one's real spread."""
    studies, gains, rows = {name: read_study(name) for name in STUDIES}, literature().gains, {}
    for name, study in studies.items():
        others = fit_literature(gains, {other: found for other, found in studies.items() if other != name})
        players, power = power_at_real_spread(others.people, gains, study)
        rows[name] = {"trials": study.trials, "players": players, "power": power}
    table = pd.DataFrame.from_dict(rows, "index").rename_axis("study")
    table.attrs["note"] = f"The median power is {table.power.median():.2f}, and the mean {table.power.mean():.2f}."
    return table


def coverage(people: int = 20, repeats: int = 200, seed: int = 0) -> pd.DataFrame:
    """The gain's 95% interval after a pilot of so many `people`, on simulated studies and on real ones."""
    rng, rows = rng_for("coverage after a pilot", seed), {}
    for first_answer in (True, False):
        name = f"simulated, {'two answers' if first_answer else 'one answer and a control arm'}"
        rows[name] = pd.DataFrame(simulated_pilot(people, first_answer, rng) for _ in range(repeats))
    for name in ("cards", "exam", "dates", "logic", "loans"):
        log = load_log(name).drop(columns="advice_confidence", errors="ignore").assign(explanation="none")
        conditions = [rows for _, rows in log.groupby("condition", observed=True)]
        rows[name] = pd.DataFrame(_real_pilot(conditions[n % len(conditions)], people, rng) for n in range(repeats))
    return pd.DataFrame.from_dict({name: _summary(found) for name, found in rows.items()}, "index").rename_axis("study")


def simulated_pilot(people: int, first_answer: bool, rng: np.random.Generator, trials: int = 30) -> dict[str, float]:
    """A study whose true gain differs from the forecast as published ones do, and whose user's guess is wrong."""
    known, alone, count = literature(), rng.uniform(0.5, 0.75), 100
    items = _items(np.arange(count).astype(str), np.arange(count) < rng.integers(60, 90))
    before = forecast(known, Evidence(), [ADVISED], items, alone, first_answer)
    truth = float(np.clip(rng.normal(before.mean[1], before.doubt(GAIN)), 0.05, 0.95))
    simulated = Participants(known.people, items, trials, alone, {ADVISED: truth})
    cohort = simulated.draw(people, rng)
    person = np.arange(people).repeat(trials)
    is_shown = np.full(len(person), True) if first_answer else person % 2 == 0
    final = np.where(is_shown, simulated.outcome(cohort, ADVISED).right.ravel(), cohort.own.right.ravel())
    columns = {"person": person, "item": cohort.items.ravel(), "advice_right": cohort.advice_right.ravel()}
    columns |= {"advice_shown": is_shown, "final_right": final, "final_agrees": final == columns["advice_right"]}
    log = make_log(columns | ({"own_right": cohort.own.right.ravel()} if first_answer else {}))
    return _after(log, items, alone + rng.normal(0, 0.05), truth - alone)


def _real_pilot(log: pd.DataFrame, people: int, rng: np.random.Generator) -> dict[str, float]:
    """People are drawn with replacement, so that the condition's own gain is the truth."""
    by_person, by_item = log.groupby("person", observed=True).indices, log.groupby("item", observed=True).advice_right
    drawn = [list(by_person.values())[place] for place in rng.integers(len(by_person), size=people)]
    pilot = log.iloc[np.concatenate(drawn)].assign(person=np.arange(people).repeat(list(map(len, drawn))))
    items = _items(by_item.mean().index.astype(str), np.full(by_item.ngroups, log.advice_right.mean()))
    return _after(make_log(pilot), items, log.own_right.mean(), (log.final_right - log.own_right).mean())


def _items(names: np.ndarray, advice_right: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"item": names, "options": 2, "advice_right": advice_right * 1.0, "confidence": np.nan})


def _after(log: pd.DataFrame, items: pd.DataFrame, guess: float, truth: float) -> dict[str, float]:
    first_answer = not np.isnan(column(log, "own_right")).all()
    before, after = (
        forecast(literature(), evidence, [ADVISED], items, guess, first_answer)
        for evidence in (Evidence(), measure(log))
    )
    return {"error": GAIN @ after.mean - truth, "doubt": after.doubt(GAIN), "doubt_before": before.doubt(GAIN)}


def _summary(found: pd.DataFrame) -> dict[str, float]:
    covered = (found.error.abs() <= t_margin(found.doubt, np.inf)).mean()
    rmse = np.sqrt((found.error**2).mean())
    return {"doubt_before": found.doubt_before.mean(), "doubt": found.doubt.mean(), "rmse": rmse, "covered": covered}


def run(check: str = "coverage", **settings: str | int) -> pd.DataFrame:
    checks = {"forecast": forecasts, "sizes": sizes, "coverage": coverage}
    if check not in checks:
        raise unknown_name("check", check, checks)
    return checks[check](**settings)  # type: ignore[operator]


if __name__ == "__main__":
    main(run)
