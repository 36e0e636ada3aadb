"""`tipbench.fit` and `tipbench.predict`."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tipbench.benchmarks.studies.api.study_file import AnyStudy, load_study
from tipbench.benchmarks.studies.games import Log, Logs, as_list, understand
from tipbench.core.errors import InputError
from tipbench.core.files import check_destinations
from tipbench.core.result import Result
from tipbench.core.tables import write_table
from tipbench.core.threads import one_thread
from tipbench.envs.decisions.reading import read_log
from tipbench.envs.public_studies import log_path
from tipbench.synthetic_humans.decisions.fitting import log_losses
from tipbench.synthetic_humans.decisions.people import AdviceTakers, load_people


@one_thread
def fit(
    logs: Logs,
    study: str | Path | AnyStudy | None = None,
    *,
    scenarios: str | Path | Sequence[str | Path] = (),
    bank: str | Path | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    overwrite: bool = False,
) -> Result:
    """Fit simulated people to logs, and check the fit on players left out of it.

    Args:
        logs: A CSV file, a data frame or a public study's name, or several. The columns tell their kind. Different
            logs hold different people.
        study: The design that was run, by name or file.
        scenarios: The kitchens' files, if they aren't built in or beside the logs.
        bank: The Quizbowl bank that was played. By default the study's, or `tfidf`.
        seed: Draws the held-out players and the simulated ones.
        out: A `.toml` file for the population, which every command takes as `--population`.
        overwrite: Whether `out` may already exist.

    Returns:
        The fitted `population`, with a `report` of how well it predicts the held-out players.
    """
    if out and Path(out).suffix != ".toml":
        raise InputError(f"{out}: a population file's name must end in .toml.")
    design = load_study(study) if study else None
    game, request = understand(logs, design, seed, scenarios=as_list(scenarios), bank=bank and str(bank))
    if not game.fit:
        raise InputError(f"No simulated people can be fitted to {game.name} logs.")
    check_destinations([out], [study, *request.inputs], overwrite)
    return game.fit(request._replace(out=out))


@one_thread
def predict(
    log: Log,
    population: str | Path | Result | AdviceTakers,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Give the chance that each trial of a decision log ends on the advised option.

    A chance rests on that person's earlier trials, and on what was known before this one's final answer.

    Args:
        log: A decision log's file or data frame, or a public study's name.
        population: People from `fit`, or their file.
        out: A CSV file for the predictions.
        overwrite: Whether `out` may already exist.

    Returns:
        `person`, `trial` and `follows`, in the order of the log's rows. Where the log has no trials, a person's rows
        are counted from 1. A trial with no answer yet has a chance too. It is 1 where the trial was handed over, and
        NaN where the advice was withheld. `attrs["log_loss"]` scores the chances of the advised trials.
    """
    source = log if isinstance(log, pd.DataFrame) else log_path(log)
    file = population if isinstance(population, str | Path) else None
    check_destinations([out], [source if isinstance(source, Path) else None, file], overwrite)
    people = load_people(file) if file is not None else getattr(population, "population", population)
    if not isinstance(people, AdviceTakers):
        raise InputError("Predicting needs people who were fitted to a decision log.")
    rows = read_log(source)
    trial = rows.trial if "trial" in rows else rows.groupby("person", observed=True).cumcount() + 1
    chances = people.predict(rows)
    predictions = pd.DataFrame({"person": rows.person, "trial": trial, "follows": chances}).sort_index()
    predictions.attrs = {"log_loss": log_losses(rows, chances), "notes": list(rows.attrs.get("notes", ()))}
    if out:
        write_table(predictions, out)
    return predictions
