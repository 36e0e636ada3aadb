"""Decision logs, as `analyze`, `fit` and `pilot` take them."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tipbench.benchmarks.studies.decisions.report import decisions_result
from tipbench.benchmarks.studies.games import Game, Later, Log, Request, by_name
from tipbench.core.result import Result
from tipbench.envs.decisions.log import make_log
from tipbench.envs.decisions.reading import read_log
from tipbench.envs.public_studies import public_studies

fit_log = Later("benchmarks.studies.decisions.fitting:fit_log")
DecisionSimulator = Later("benchmarks.studies.decisions.simulator:DecisionSimulator")
decision_pilot_result = Later("benchmarks.studies.decisions.pilot_report:decision_pilot_result")


def analyze(request: Request) -> Result:
    return decisions_result(_read(request.logs), request.control, request.study, _credits(request.logs))


def fit(request: Request) -> Result:
    return fit_log(_read(request.logs), request, _credits(request.logs))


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


GAME = Game("decisions", {"control"}, analyze, fit, DecisionSimulator, decision_pilot_result)
