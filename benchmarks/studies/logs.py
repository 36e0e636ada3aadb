"""Logs of either game: telling which, and analysing them."""

import re
from collections.abc import Sequence
from pathlib import Path

from tipbench.benchmarks.studies.comparison import Analysis
from tipbench.benchmarks.studies.design import KitchenStudy, QuizbowlStudy, Study
from tipbench.benchmarks.studies.kitchen_analysis import analyze_kitchen
from tipbench.benchmarks.studies.kitchen_logs import read_kitchen_logs
from tipbench.benchmarks.studies.quizbowl_analysis import analyze_quizbowl, read_quizbowl_logs
from tipbench.benchmarks.studies.study_file import load_study
from tipbench.core.errors import InputError
from tipbench.core.files import read_text
from tipbench.core.tables import HEADER_SEARCH_LINES, SEPARATORS, fold
from tipbench.envs.kitchen import traces
from tipbench.envs.quizbowl import logs as quizbowl_logs

COLUMNS = {"kitchen": traces.REQUIRED, "quizbowl": quizbowl_logs.REQUIRED}


def game_of(paths: Sequence[Path | str], study: Study | None = None) -> str:
    """The one game that all the files, and the study, are about."""
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise InputError("A log is given twice, which would count its players twice.")
    games = [_game_by_header(path) for path in paths]
    expected, source = (study.game, "the study") if study else (games[0], paths[0])
    for path, game in zip(paths, games, strict=True):
        if game != expected:
            raise InputError(f"{path} is a {game} log, but {source} is of the {expected} game.")
    return expected


def analyze_logs(
    paths: Sequence[Path | str],
    study: str | Path | Study | None = None,
    *,
    scenarios: Sequence[str] = (),
    control: str | None = None,
    length: int | None = None,
    tips: Sequence[str] = (),
) -> Analysis:
    design = load_study(study) if study else None
    if game_of(paths, design) == "kitchen":
        assert not isinstance(design, QuizbowlStudy)
        logs = read_kitchen_logs(paths, design, scenarios)
        return analyze_kitchen(logs, design, control=control, length=length, tips=tips)
    assert not isinstance(design, KitchenStudy)
    if scenarios or tips:
        raise InputError("--scenario and --tip are for the kitchen, and these are Quizbowl logs.")
    return analyze_quizbowl(read_quizbowl_logs(paths), design, control=control, length=length)


def _game_by_header(path: Path | str) -> str:
    """The game whose columns one line has the most of. Its own reader then says what is missing."""
    lines = read_text(path).split("\n", HEADER_SEARCH_LINES)[:HEADER_SEARCH_LINES]
    headers = [{fold(cell.strip(' "')) for cell in re.split(f"[{SEPARATORS}]", line[:10_000])} for line in lines]
    return max(COLUMNS, key=lambda game: max(len(header & {*COLUMNS[game]}) for header in headers) / len(COLUMNS[game]))
