"""`tipbench.make_datasets`: the job of `tipbench dataset`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from tipbench.agents.datasets import EpisodeSource, write_d3rlpy, write_minari
from tipbench.agents.experts.rollouts import expert_game
from tipbench.agents.experts.training import train_expert
from tipbench.agents.learning import Training
from tipbench.benchmarks.tracks.tips.setting import Setting
from tipbench.benchmarks.training.coached_datasets import COACHED_DATASETS, coached_episodes
from tipbench.benchmarks.training.decision_datasets import decision_episodes, decision_task
from tipbench.core.errors import InputError, unknown_name
from tipbench.core.files import check_destinations
from tipbench.core.report.blocks import Column, Table
from tipbench.core.report.folder import slug
from tipbench.core.result import ListResult
from tipbench.core.seeding import derive_seed, rng_for
from tipbench.envs.decisions.task import NO_CARRY_OVER, split_name
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.trace_kitchens import kitchen_note
from tipbench.envs.kitchen.traces import read_games
from tipbench.synthetic_humans.kitchen import STANDARD_POPULATIONS
from tipbench.synthetic_humans.kitchen.simulation import load_population, simulate

_FORMATS = {"minari": (write_minari, ""), "d3rlpy": (write_d3rlpy, ".h5")}

ROUNDS = 3
STANDARD_DATASETS = [*(name + suffix for name in STANDARD_POPULATIONS for suffix in ("", "-tip")), "expert"]


@dataclass(frozen=True)
class WrittenDataset:
    path: Path
    scenario: Scenario | None  # None for a decision log
    about: dict[str, Any]  # as stored with it: description, episodes, steps, ref_min_score, ref_max_score


def make_datasets(
    scenario: str | Path | Scenario,
    out: str | Path,
    *,
    traces: str | Path | None = None,
    standard: str | Sequence[str] = (),
    split: str | None = None,
    format: Literal["minari", "d3rlpy"] = "minari",
    players: int = 200,
    seed: int = 0,
    show_tip: bool | None = None,
    overwrite: bool = False,
) -> ListResult:
    """Write offline RL datasets into the folder `out`, and list each one's `path` and `about`.

    `scenario` is a kitchen, or for Decisions-v0 a decision log or a task such as `disputes@exam`. That writes its
    development people, unless `split` is "test" or "all", as `KIND-LOG-SPLIT-v0`.

    For a kitchen, give either `traces`, a trace file to convert, or the names of `standard` datasets to generate with
    `players` people each: `POPULATION`, `POPULATION-tip`, `expert` or `all`. A dataset is named `SCENARIO-NAME-v0`.
    Its observations end with the tip if any game had one, unless `show_tip` says otherwise. `POPULATION-coached`,
    which `all` leaves out, is a dataset of Coach-v0.
    """
    out, names = Path(out), [standard] if isinstance(standard, str) else list(standard)
    if out.is_file():
        raise InputError(f"{out} is a file, and --out takes the folder that holds the datasets.")
    if format not in _FORMATS:
        raise unknown_name("format", format, _FORMATS)
    if task := decision_task(scenario):
        if traces or names or show_tip is not None:
            raise InputError(
                f"--traces, --standard and --show-tip are for a kitchen, and {scenario} is a decision log."
            )
        return _of_decisions(task, split or "development", out, format, seed, overwrite)
    if split is not None:
        raise InputError("--split chooses among a decision log's people, and a kitchen has none.")
    if bool(traces) == bool(names):
        raise InputError("Give either --traces FILE, or --standard NAME (try --standard all).")
    if players < 1:
        raise InputError(f"players must be at least 1, not {players}.")
    for name in names:
        if name not in ("all", *STANDARD_DATASETS, *COACHED_DATASETS):
            raise unknown_name("standard dataset", name, [*STANDARD_DATASETS, "all", *COACHED_DATASETS])
    recorded = read_games(traces, scenario) if traces else None
    kitchen = load_scenario(scenario) if recorded is None else recorded.scenario
    if "all" in names:
        names = [*STANDARD_DATASETS, *(name for name in names if name in COACHED_DATASETS)]
    names = [Path(traces).stem] if traces else names
    write, suffix = _FORMATS[format]
    paths = {name: out / f"{slug(kitchen.name)}-{slug(name)}-v0{suffix}" for name in names}
    check_destinations(paths.values(), [kitchen.file, traces], overwrite)
    written = []
    games: Games | EpisodeSource
    for name, path in paths.items():
        if traces and recorded is not None:
            games, description = recorded, f"The games of {Path(traces).name} in {kitchen.name}."
        elif name in COACHED_DATASETS:
            games, description = coached_episodes(name, kitchen, players, seed)
        else:
            games, description = standard_games(name, kitchen, players, seed)
        written.append(WrittenDataset(path, kitchen, write(games, path, description, show_tip)))
    return _result(written, format, [kitchen_note(kitchen)] if traces else [])


def _of_decisions(task: str, split: str, out: Path, format: str, seed: int, overwrite: bool) -> ListResult:
    (write, suffix), (kind, log) = _FORMATS[format], split_name(task)
    source, description = decision_episodes(task, split, seed)
    path = out / f"{kind}-{slug(Path(log).stem)}-{split}-v0{suffix}"
    check_destinations([path], [log], overwrite)
    notes = [NO_CARRY_OVER]
    if split == "development":
        notes.append(f"Score a model on other people with: tipbench run --task {task} --split test --algorithm FILE")
    return _result([WrittenDataset(path, None, write(source, path, description))], format, notes)


def _result(written: list[WrittenDataset], format: str, notes: list[str]) -> ListResult:
    datasets = [{"path": one.path, **one.about} for one in written]
    table = Table(
        pd.DataFrame(datasets), [Column("path", "dataset"), "episodes", "steps", Column("description", "holds")]
    )
    values = {"format": format, "datasets": datasets}
    return ListResult("Offline datasets", [table, *_remarks(table.data)], values=values, notes=notes, items=written)


def _remarks(rows: pd.DataFrame) -> Iterator[str]:
    names = rows["path"].map(lambda path: path.name)
    groups = names.groupby([rows["ref_min_score"], rows["ref_max_score"], rows["ref_max_is"]], sort=False)
    for (lowest, highest, best), own in groups:
        whose = f" of {', '.join(own)}" * (len(groups) > 1)
        yield f"Reference returns{whose}: {lowest:.1f} (random play) and {highest:g} ({best})."
    if "games" not in rows:
        return
    if rows["show_tip"].any():
        yield f"Observations end with the tip, as with show_tip=True, in: {', '.join(names[rows['show_tip']])}."
    if empty := (rows["games"] - rows["episodes"]).sum():
        yield f"Left out, because they were abandoned before any step: {empty:,} games."


def standard_games(name: str, scenario: Scenario, players: int = 200, seed: int = 0) -> tuple[Games, str]:
    """The games, and a description of them. A population's two datasets hold the same people."""
    if name == "expert":
        expert = train_expert(Training(scenario), "exact")
        games = expert_game(scenario, expert, players * ROUNDS, rng_for("expert dataset", seed))
        return games, f"Optimal play in {scenario.name}, with ties broken at random; seed {seed}."
    population = name if name in STANDARD_POPULATIONS else name.removesuffix("-tip")
    tip = None if name == population else Setting(scenario, load_population(population), ROUNDS, on_disk=True).best_tip
    games = simulate(scenario, population, players=players, rounds=ROUNDS, tip=tip, seed=derive_seed("dataset", seed))
    shown = f"the tip {tip}" if tip else "no tip" if name == population else "no tip, since none helps them"
    return games, f"{players:,} simulated `{population}` people in {scenario.name}, with {shown}; seed {seed}."
