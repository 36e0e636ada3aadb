"""`fit` on a decision log: how its people take advice, how they answer alone, and what the help gained."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from tipbench.benchmarks.studies.games import Request, fit_result
from tipbench.core.report.blocks import Column, Table, number
from tipbench.core.result import Result
from tipbench.envs.decisions.log import advised, log_hash, without_row_order
from tipbench.synthetic_humans.decisions.first_answers import fit_first_answers
from tipbench.synthetic_humans.decisions.fitting import estimate_people, held_out_losses, rows_to_fit
from tipbench.synthetic_humans.decisions.forecast import measure
from tipbench.synthetic_humans.decisions.literature import literature

SCORED = {"disputes": "where they first disagreed", "all": "over all advised trials"}
MOST_SHOWN = 60  # parameters


def fit_log(log: pd.DataFrame, request: Request, credits: Sequence[str]) -> Result:
    usable, used = int(advised(log).sum()), rows_to_fit(without_row_order(log))
    people, estimates = estimate_people(used)
    first_answers = fit_first_answers(log, literature().first_answers)
    people = people.model_copy(update={"first_answers": first_answers, "evidence": measure(log)})
    held_out, losses = held_out_losses(used, request.seed)
    fitted = {".".join(place): found for place, found in estimates.items() if found.fitted}
    assumed = [".".join(place) for place, found in estimates.items() if not found.fitted]
    report: dict[str, Any] = {"log_hash": log_hash(log), "credit": list(credits), "seed": request.seed}
    report |= {"people": used.person.nunique(), "trials": len(used), "trials_left_out": usable - len(used)}
    report |= {"trials_not_advised": len(log) - usable}
    report |= {"held_out_people": held_out, "held_out_log_loss": losses, "assumed": assumed}
    report["parameters"] = {name: {"value": f.value, "low": f.low, "high": f.high} for name, f in fitted.items()}
    if request.out:
        people.save(request.out, fit=report)

    notes = ["Weights are in log-odds of ending on the advised option.", _held_out_note(held_out, losses)]
    if assumed:
        notes.append(f"The log says nothing about these, which are assumed: {', '.join(assumed)}.")
    if usable < len(log):
        notes.append(
            f"Trials with no advice, no answer or a hand-over ({len(log) - usable:,} of {len(log):,}) don't bear on "
            "the weights. Those answered without help count toward accuracy alone, which `pilot` uses."
        )
    if len(used) < usable:
        notes.append(f"People were drawn at random for the fit, and {usable - len(used):,} more trials left out.")
    rows = pd.DataFrame.from_dict(report["parameters"], "index").reset_index(names="parameter")
    columns = "parameter", Column("value", "estimate (95% interval)", ".2f", interval=("low", "high"))
    table = Table(rows, columns, f"Fitted to {len(used):,} advised trials of {report['people']:,} people", MOST_SHOWN)
    notes += [*log.attrs.get("notes", ()), *credits]
    return fit_result(request, people, {"game": "decisions", **report}, {"parameters": table}, notes)


def _held_out_note(people: int, losses: Mapping[str, Mapping[str, float]]) -> str:
    if not people:
        return "With one person, nobody can be held out to check the fit."
    model, null = losses["model"], losses["one_rate"]
    parts = [f"{number(model[key], 3)} ({number(null[key], 3)}) {text}" for key, text in SCORED.items() if key in model]
    return f"Log loss on {people:,} held-out people (and with one rate for everyone): {'; '.join(parts)}."
