"""`tipbench.pilot`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tipbench.benchmarks.studies.api.study_file import AnyStudy, load_study, parse_study
from tipbench.benchmarks.studies.comparison import CONTROL, first_named
from tipbench.benchmarks.studies.games import as_list, get_game, refuse_below, study_name
from tipbench.benchmarks.studies.piloting.forecasts import run_pilot
from tipbench.benchmarks.studies.piloting.report import pilot_result
from tipbench.benchmarks.studies.piloting.simulator import Simulator
from tipbench.core.errors import InputError
from tipbench.core.report.folder import Out, check_folder
from tipbench.core.result import Result
from tipbench.core.threads import one_thread
from tipbench.envs.kitchen.tips import Tip

SAMPLE_LOG = "simulated-log.csv"
FILES = ("report.html", "tables.tex", "arms.csv", "plans.csv", "sensitivity.csv", "power.csv", SAMPLE_LOG)
ADDED_CONTROL = "The study has no arm without a tip, so a control was added. Add it to the file before you run it."


@one_thread
def pilot(
    study: str | Path | AnyStudy | None = None,
    *,
    scenario: str | Path | None = None,
    rounds: int | None = None,
    tips: str | Tip | Sequence[str | Tip] = (),
    selectors: str | Sequence[str] = (),
    teaming: bool = False,
    players: int | None = None,
    population: Any = None,
    dropout: float | None = None,
    trials: int = 1000,
    pool: int | None = None,
    sensitivity: bool = True,
    seed: int = 0,
    out: Out = None,
    overwrite: bool = False,
    progress: Callable[[float], None] = lambda share: None,
) -> Result:
    """Simulate a study before paying for it: each arm's effect, power, size and cost.

    Args:
        study: A study file, or a paper's design: `normal`, `disrupted`, `crowd` or `experts`.
        scenario: Instead of a study, one kitchen that is played `rounds` times.
        rounds: With `scenario`; 3 by default.
        tips: Kitchen arms, such as `server:cook:2`. They replace the study's arms, except for its control.
        selectors: Likewise, the arms of a Quizbowl or decision study, such as `linucb`.
        teaming: Give a Quizbowl study's selectors the leaderboard's 22 arms, whatever its file says.
        players: Recruits to each arm. By default the study's.
        population: A name, a fitted file, or what `fit` returned. By default the study's.
        dropout: The share who leave before the end. By default the study's.
        trials: Simulated trials behind each power.
        pool: Simulated people behind each arm.
        sensitivity: Whether also to show the pilot with other populations and parameters.
        seed: Draws the people and the trials.
        out: A folder for the report and one simulated trial's log, or True for a new one in `results/`.
        overwrite: Whether `out` may already hold files.
        progress: Called with the share of the work that is done.

    Returns:
        The pilot. Its `arms` hold each arm's gain over the control, power, players needed, cost and verdict. Power
        is averaged over the model's uncertainty and the differences between cohorts; the `plain_` figures aren't.
        A decision study's arms add `players_for_smallest_gain`, which is the size to plan by. It also has the tables
        `comparisons` (every pair of arms), `trade_off` (people against trials) and, with a selector, `adaptive`.
    """
    if bool(study) == bool(scenario) or (study and rounds):
        raise InputError(
            "Give either --study (a file, normal, disrupted, crowd or experts), or --scenario with --rounds."
        )
    refuse_below(1, rounds=rounds)
    refuse_below(100, trials=trials, pool=pool)
    block = {"scenario": str(scenario), "repeat": rounds or 3}
    planned = load_study(study) if study else parse_study({"rounds": [block]})
    if teaming and planned.game != "quizbowl":
        raise InputError(f"--teaming is for Quizbowl, and this is {study_name(planned.game)}.")
    is_named = isinstance(population, str | Path)
    name = str(population) if is_named else None if population is None else "given"
    game = get_game(planned.game)
    arms = _arms(planned, game.simulator, {"tip": [str(tip) for tip in as_list(tips)], "selector": as_list(selectors)})
    design = planned.revised(arms=arms, players=players, population=name, dropout=dropout, teaming=teaming or None)
    people = design.population if is_named or population is None else population
    people = people.population if isinstance(people, Result) else people
    check_folder(out, overwrite, inputs := [study, *design.sources], FILES)

    simulator = game.simulator(design)
    forecast = run_pilot(simulator, people, pool or simulator.pool_size, trials, sensitivity, seed, progress)
    if not (planned.control or tips):
        forecast.notes.append(ADDED_CONTROL)
    result = (game.pilot_result or pilot_result)(forecast, simulator)
    result = result.save(out, overwrite, name="pilot", inputs=inputs)
    log = result.report and result.report.with_name(SAMPLE_LOG)
    if log:
        simulator.write_sample_log(people, log, seed)
    return replace(result, values={**result.values, "simulated_log": log}, written=[log] if log else [])


def _arms(study: AnyStudy, simulator: type[Simulator], given: dict[str, list[str]]) -> list[dict[str, Any]]:
    """The control, then the arms asked for, named as in the study, or else all of the study's."""
    asked = given.pop(simulator.arm_key)
    if any(given.values()):
        raise InputError(f"The arms of {study_name(study.game)} are given with --{simulator.arm_key}.")
    by_name = {arm.name: arm.model_dump() for arm in study.arms}
    arms = [by_name.pop(study.control) if study.control else {"name": CONTROL}]
    for arm in (simulator.arm_for(study, advice) for advice in asked):
        is_repeated = first_named([other["name"] for other in arms], arm["name"])
        arms.append(arm | {"name": f"{arm['name']} (arm {len(arms) + 1})"} if is_repeated else arm)
    return arms if asked else [*arms, *by_name.values()]
