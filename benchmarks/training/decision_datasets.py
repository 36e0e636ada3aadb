"""A decision log's people as an offline dataset of `Decisions-v0`."""

from collections.abc import Iterator
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from tipbench.agents.datasets import Episode, EpisodeSource
from tipbench.benchmarks.tracks.selectors.decisions.trial import MAX_PLAYERS, make_replay_trial
from tipbench.core.seeding import rng_for
from tipbench.envs.decisions.env import TrialTables
from tipbench.envs.decisions.task import ARMS, KINDS, split_name
from tipbench.envs.public_studies import public_studies


def decision_task(name: object) -> str | None:
    """The task that `decisions@LOG`, `disputes@LOG`, a public study or a log's file stands for. None for a kitchen."""
    if not isinstance(name, str | Path):
        return None
    if str(name).partition("@")[0] in KINDS and "@" in str(name):
        return str(name)
    is_log = str(name).lower() in public_studies() or Path(name).suffix.lower() in (".csv", ".tsv")
    return f"decisions@{name}" if is_log else None


def decision_episodes(name: str, split: str, seed: int) -> tuple[EpisodeSource, str]:
    """Three episodes for each person, and a description of them.

    A log holds the outcome of every arm, and no arm changes a later trial. So each episode's arms are random, and
    between them the three play every arm on every trial.
    """
    trial = make_replay_trial(name, split=split, players=MAX_PLAYERS)
    task, (kind, log), n_arms = trial.task, split_name(name), len(ARMS)
    tables, study = TrialTables(task), public_studies().get(log.lower())
    orders = rng_for("decision dataset", seed).permuted(np.tile(np.arange(n_arms), (len(tables.is_end), 1)), axis=1)
    people = task.log.person.iloc[task.rows].unique()

    def episodes() -> Iterator[Episode]:
        for person, start, end in zip(people, tables.starts, np.flatnonzero(tables.is_end), strict=True):
            seen, legal = tables.observations[start : end + 1], np.ones((end + 1 - start, n_arms), bool)
            for arms in orders[start:end].T:
                yield Episode(seen, legal, arms, tables.rewards[np.arange(start, end), arms], True, {"player": person})

    facts = {
        "task": name,
        "split": split,
        "people": task.n_people,
        "feature_names": list(task.features),
        "prices": task.prices[1:].tolist(),
        "ref_min_score": float(task.rewards.mean(axis=1).sum() / task.n_people),
        "ref_max_score": round(float(task.rewards[trial.rows, trial.ceiling_arms()].sum() / task.n_people), 2),
        "ref_max_is": "the ceiling",
    }
    arguments = {"task": name if study else f"{kind}@{Path(log).resolve()}", "split": split}
    spec = EnvSpec("tipbench/Decisions-v0", gymnasium.spec("tipbench/Decisions-v0").entry_point, kwargs=arguments)
    who = f"all {task.n_people:,} people" if split == "all" else f"the {task.n_people:,} {split} people"
    about = f"Decisions-v0: {who} of {name}, three times each, with random arms; seed {seed}."
    source = EpisodeSource(episodes, (tables.observation_space, tables.action_space), spec, lambda: facts)
    return source, f"{about} {study.acknowledgement}" if study else about
