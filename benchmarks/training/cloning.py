"""`tipbench.clone`: the job of `tipbench clone`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tipbench.agents.learning import Training, require_quietly, seed_of, seeded_torch
from tipbench.benchmarks.studies.kitchen.logs import read_kitchen_logs
from tipbench.benchmarks.training.clone_examples import examples_of
from tipbench.core.errors import InputError
from tipbench.core.files import check_destinations
from tipbench.core.result import Result
from tipbench.core.seeding import derive_seed, rng_for
from tipbench.envs.kitchen.advice import Shown
from tipbench.envs.kitchen.catalogue import load_scenario
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.tips import GeneralTip, count_tips
from tipbench.synthetic_humans.kitchen.cloned import Clone
from tipbench.synthetic_humans.kitchen.simulation import start_cohort

SOURCE_KITCHENS = ("fully-staffed", "understaffed", *(f"generated-{number}" for number in range(1000, 1022)))
SOURCE_PLAYERS, SOURCE_TIPS, SOURCE_ROUNDS = 80, 10, 4  # in each kitchen
HELD_OUT_EVERY, PASSES, MOST_UPDATES, MAX_ASSIGNMENTS = 10, 12, 5000, 500_000


def clone(
    traces: str | Path | Games | Sequence[str | Path] | Sequence[Games] = (),
    *,
    source: str | None = None,
    scenarios: Sequence[str] = (),
    out: str | Path | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Result:
    """Clone kitchen people with d3rlpy, from trace files or `Games`, or from the games of a `source` population.

    `scenarios` are the kitchens of files that don't name theirs. One player in ten is held out, to check the clone.
    `out` is a .npz file, which any command takes as a population. The result's `person` goes wherever one does.
    """
    given: list[Any] = [traces] if isinstance(traces, str | Path | Games) else list(traces)
    if bool(given) == bool(source):
        raise InputError("Give either trace files, or --source with a population to simulate.")
    if out and Path(out).suffix.lower() != ".npz":
        raise InputError(f"{out}: a clone's file must end in .npz.")
    files = [entry for entry in given if not isinstance(entry, Games)]
    check_destinations([Path(out)] if out else [], [*files, source], overwrite)
    require_quietly("d3rlpy")
    from tipbench.benchmarks.training.imitation import BATCH_SIZE, imitate

    cohorts = [entry for entry in given if isinstance(entry, Games)]
    cohorts += read_kitchen_logs(list(map(Path, files)), None, scenarios).games if files else []
    cohorts += [source_games(source, kitchen, seed) for kitchen in SOURCE_KITCHENS] if source else []
    if sum(int(games.counts.sum()) for games in cohorts) > MAX_ASSIGNMENTS:
        raise InputError(f"That is over the limit of {MAX_ASSIGNMENTS:,} assignments. Clone fewer players.")
    rng = rng_for("clone", seed)
    players = rng.permutation(sorted({player for games in cohorts for player in games.player}))
    is_held = [np.isin(games.player, players[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]) for games in cohorts]
    examples = examples_of([games.take(~held) for games, held in zip(cohorts, is_held, strict=True)])
    held_out = examples_of([games.take(held) for games, held in zip(cohorts, is_held, strict=True)])
    if examples is None:
        raise InputError("None of these games has a move in it, so there is nothing to clone.")
    updates = int(np.clip(PASSES * len(examples.taken) / BATCH_SIZE, 100, MOST_UPDATES))
    with seeded_torch(seed_of(Training(cohorts[0].scenario, seed))):
        person = Clone(imitate(examples, updates, rng))
    about = {
        "source": source or "traces",
        "seed": seed,
        "games": sum(map(len, cohorts)),
        "choices": len(examples.taken),
        "held_out_log_loss": held_out and held_out.log_loss(person.layers),
        "chance_log_loss": held_out and held_out.chance_log_loss,
    }
    if out:
        person.save(out, about)
    check = "There were too few players to hold any out, so the clone is unchecked."
    if held_out:
        check = (
            f"On held-out players its log loss is {about['held_out_log_loss']:.2f} a choice, against "
            f"{about['chance_log_loss']:.2f} for a random legal move."
        )
    return Result(
        "Cloned people",
        [f"Read {about['games']:,} games, and learned from {about['choices']:,} of their choices.", check],
        values=about | {"out": out},
        objects={"person": person, "population": person, "about": about},
        notes=_notes(cohorts),
        written=[Path(out)] if out else [],
    )


def source_games(population: str, kitchen: str, seed: int) -> Games:
    """A cohort in which each person has one of a few random tips, or none, from a random one of the first rounds."""
    scenario, rng = load_scenario(kitchen), rng_for("traces to clone", kitchen, seed)
    tips = count_tips(scenario)
    menu = [None, *GeneralTip, *(tips[place] for place in rng.permutation(len(tips))[:SOURCE_TIPS])]
    advice, first = rng.integers(len(menu), size=SOURCE_PLAYERS), rng.integers(-1, 3, size=SOURCE_PLAYERS)
    people = start_cohort(population, SOURCE_PLAYERS, derive_seed("people to clone", kitchen, seed), record=True)
    for number in range(SOURCE_ROUNDS):
        people.step(scenario, Shown(menu, advice * (number >= first)))
    return people.games()[0]


def _notes(cohorts: Sequence[Games]) -> list[str]:
    shown = {advice for games in cohorts for advice in games.tip if advice}
    if not shown:
        return ["No game had a tip on show, so the clone ignores tips, and can't score them."]
    if len(shown) < SOURCE_TIPS:
        return [f"Different tips in these games: {len(shown)}. How the clone takes any other is a guess."]
    return []
