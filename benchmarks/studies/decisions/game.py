"""Decision logs, as `analyze` and `fit` take them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from tipbench.benchmarks.studies.decisions.report import decisions_result
from tipbench.benchmarks.studies.games import Game, Log, Request, by_name, fit_result
from tipbench.core.report.blocks import Column, Table, number
from tipbench.core.result import Result
from tipbench.envs.decisions.log import log_hash, make_log
from tipbench.envs.decisions.reading import read_log
from tipbench.envs.public_studies import public_studies
from tipbench.synthetic_humans.decisions.fitting import estimate_people, held_out_losses, rows_to_fit

SCORED = {"disputes": "where they first disagreed", "all": "over all trials"}


def analyze(request: Request) -> Result:
    return decisions_result(_read(request.logs), request.control, request.study, _credits(request.logs))


def fit(request: Request) -> Result:
    log = _read(request.logs)
    used = rows_to_fit(log)
    people, estimates = estimate_people(used)
    held_out, losses = held_out_losses(used, request.seed)
    fitted = {".".join(place): found for place, found in estimates.items() if found.fitted}
    assumed = [".".join(place) for place, found in estimates.items() if not found.fitted]
    report = {"game": "decisions", "log_hash": log_hash(log), "credit": _credits(request.logs), "seed": request.seed}
    report |= {"people": used.person.nunique(), "trials": len(used), "trials_left_out": len(log) - len(used)}
    report |= {"held_out_people": held_out, "held_out_log_loss": losses, "assumed": assumed}
    report["parameters"] = {name: {"value": f.value, "low": f.low, "high": f.high} for name, f in fitted.items()}

    rows = pd.DataFrame(report["parameters"]).T.reset_index(names="parameter")
    caption = f"Fitted to {len(used):,} trials of {report['people']:,} people"
    notes = ["Weights are in log-odds of ending on the advised option.", _held_out_note(held_out, losses)]
    if assumed:
        notes.append(f"The log says nothing about these, which are assumed: {', '.join(assumed)}.")
    if len(used) < len(log):
        notes.append(f"People were drawn at random for the fit, and {len(log) - len(used):,} more trials left out.")
    if request.out:
        people.save(request.out, fit={key: value for key, value in report.items() if key != "game"})
    table = Table(
        rows, ["parameter", Column("value", "estimate (95% interval)", ".2f", interval=("low", "high"))], caption
    )
    return fit_result(request, people, report, {"parameters": table}, [*notes, *_credits(request.logs)])


def _held_out_note(people: int, losses: Mapping[str, Mapping[str, float]]) -> str:
    if not people:
        return "With one person, nobody can be held out to check the fit."
    model, null = losses["model"], losses["one_rate"]
    parts = [f"{number(model[key], 3)} ({number(null[key], 3)}) {text}" for key, text in SCORED.items() if key in model]
    return f"Log loss on {people:,} held-out people (and with one rate for everyone): {'; '.join(parts)}."


def _read(sources: Sequence[Log]) -> pd.DataFrame:
    """Different files hold different people. If any file has no order, neither has the whole."""
    logs = [read_log(source) for source in sources]
    if len(logs) == 1:
        return logs[0]
    named = [
        log.assign(person=f"{name}: " + log.person.astype(str))
        for name, log in zip(by_name(sources), logs, strict=True)
    ]
    rows = pd.concat(named)
    whole = make_log(rows if all("trial" in log for log in logs) else rows.drop(columns="trial", errors="ignore"))
    whole.attrs["notes"] = list(dict.fromkeys(note for log in logs for note in log.attrs["notes"]))
    return whole


def _credits(sources: Sequence[Log]) -> list[str]:
    paths = [source for source in sources if isinstance(source, Path)]
    return [study.acknowledgement for study in public_studies().values() if study.log_path in paths]


GAME = Game("decisions", {"control"}, analyze, fit)
