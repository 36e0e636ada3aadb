"""Decision logs, as `analyze` and `fit` take them."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from tipbench.benchmarks.reporting.formats import number, with_interval
from tipbench.benchmarks.reporting.text_tables import TextTable
from tipbench.benchmarks.studies.comparison import Analysis
from tipbench.benchmarks.studies.decisions.analysis import analyze_decisions
from tipbench.benchmarks.studies.decisions.plots import sections
from tipbench.benchmarks.studies.logs import FittedPeople, LogKind, Request
from tipbench.envs.decisions.log import REQUIRED, log_hash, make_log
from tipbench.envs.decisions.reading import read_log
from tipbench.envs.decisions.studies import public_studies
from tipbench.synthetic_humans.decisions.fitting import estimate_people, rows_to_fit
from tipbench.synthetic_humans.decisions.held_out import held_out_losses

SCORED = {"disputes": "where they first disagreed", "all": "over all trials"}


def analyze(request: Request) -> Analysis:
    analysis = analyze_decisions(_read(request.paths), request.control)
    analysis.notes.extend(_credits(request.paths))
    return analysis


def fit(request: Request) -> FittedPeople:
    log = _read(request.paths)
    used = rows_to_fit(log)
    people, estimates = estimate_people(used)
    held_out, losses = held_out_losses(used, request.seed)
    fitted = {".".join(place): found for place, found in estimates.items() if found.fitted}
    assumed = [".".join(place) for place, found in estimates.items() if not found.fitted]
    report = {"game": "decisions", "log_hash": log_hash(log), "credit": _credits(request.paths), "seed": request.seed}
    report |= {"people": used.person.nunique(), "trials": len(used), "trials_left_out": len(log) - len(used)}
    report |= {"held_out_people": held_out, "held_out_log_loss": losses, "assumed": assumed}
    report["parameters"] = {name: {"value": f.value, "low": f.low, "high": f.high} for name, f in fitted.items()}

    rows = [[name, with_interval(found.value, found.low, found.high)] for name, found in fitted.items()]
    caption = f"Fitted to {len(used):,} trials of {report['people']:,} people"
    notes = ["Weights are in log-odds of ending on the advised option.", _held_out_note(held_out, losses)]
    if assumed:
        notes.append(f"The log says nothing about these, which are assumed: {', '.join(assumed)}.")
    if len(used) < len(log):
        notes.append(f"People were drawn at random for the fit, and {len(log) - len(used):,} more trials left out.")
    table = TextTable(["parameter", "estimate (95% interval)"], rows, caption)
    save = partial(people.save, fit={key: value for key, value in report.items() if key != "game"})
    return FittedPeople("decisions", people, report, table, [*notes, *_credits(request.paths)], save)


def _held_out_note(people: int, losses: Mapping[str, Mapping[str, float]]) -> str:
    if not people:
        return "With one person, nobody can be held out to check the fit."
    model, null = losses["model"], losses["one_rate"]
    parts = [f"{number(model[key], 3)} ({number(null[key], 3)}) {text}" for key, text in SCORED.items() if key in model]
    return f"Log loss on {people:,} held-out people (and with one rate for everyone): {'; '.join(parts)}."


def _read(paths: Sequence[Path]) -> pd.DataFrame:
    """Different files hold different people. If any file has no order, neither has the whole."""
    logs = [read_log(path) for path in paths]
    if len(logs) == 1:
        return logs[0]
    named = [log.assign(person=f"{path}: " + log.person.astype(str)) for path, log in zip(paths, logs, strict=True)]
    rows = pd.concat(named)
    whole = make_log(rows if all("trial" in log for log in logs) else rows.drop(columns="trial", errors="ignore"))
    whole.attrs["notes"] = list(dict.fromkeys(note for log in logs for note in log.attrs["notes"]))
    return whole


def _credits(paths: Sequence[Path]) -> list[str]:
    return [
        f"Data: {study.credit} ({study.licence})." for study in public_studies().values() if study.log_path in paths
    ]


KIND = LogKind("decisions", REQUIRED, {"control"}, analyze, sections, fit)
