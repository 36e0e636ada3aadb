"""Offline datasets, of any games in Kitchen-v0 or of another `EpisodeSource`, for Minari and d3rlpy (extra `rl`)."""

import json
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from tipbench.agents.experts.decisions import random_choices
from tipbench.agents.learning import require_quietly
from tipbench.core.errors import InputError
from tipbench.core.files import replacing
from tipbench.core.formats import Format
from tipbench.core.seeding import rng_for
from tipbench.envs.kitchen.env import KitchenEnv, spaces_of
from tipbench.envs.kitchen.games import Games
from tipbench.envs.kitchen.replay import counts_before, replay_steps
from tipbench.envs.kitchen.rules import NEXT_TICK
from tipbench.envs.kitchen.scenario import parse_scenario
from tipbench.envs.kitchen.solver import try_solve
from tipbench.envs.kitchen.states import action_masks, observe
from tipbench.envs.kitchen.tip_view import TipTable, with_tips
from tipbench.envs.kitchen.vector_env import KitchenVectorEnv

# From version 2, observations end with the tip where `show_tip` is true.
FORMAT = Format("a d3rlpy dataset from tipbench", version=2)
STEPS_AT_ONCE, RANDOM_GAMES = 2**15, 1000


class Episode(NamedTuple):
    """One game of n steps. A game that was cut off or abandoned is truncated, not terminated."""

    observations: np.ndarray  # n + 1, as are the masks
    action_masks: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    terminated: bool
    about: dict[str, Any]  # the player, round and tip


class EpisodeSource(NamedTuple):
    """All that the writers need of one environment's episodes."""

    episodes: Callable[[], Iterator[Episode]]
    spaces: tuple[gymnasium.Space, gymnasium.spaces.Discrete]  # of observations and of actions
    spec: EnvSpec  # for Minari's `recover_environment`
    facts: Callable[[], dict[str, Any]]  # the scenario, the number of games and the reference scores

    @property
    def n_actions(self) -> int:
        return int(self.spaces[1].n)


def shows_tip(games: Games, asked: bool | None = None) -> bool:
    """Whether observations hold the tip. Unless asked, they do if any game had one."""
    return any(games.tip) if asked is None else asked


def episodes(games: Games, show_tip: bool | None = None) -> Iterator[Episode]:
    """Every game, except one that was abandoned before its first step."""
    scenario, show_tip = games.scenario, shows_tip(games, show_tip)
    size = max(1, STEPS_AT_ONCE // (scenario.n_assignments + int(games.ticks.max(initial=0))))
    for first in range(0, len(games), size):
        some = games.take(slice(first, first + size))
        steps = replay_steps(some)
        ends = np.cumsum(np.bincount(steps.game, minlength=len(some)))
        observations, legal = (
            np.insert(view(scenario, steps.states), ends, view(scenario, steps.final_states), axis=0)
            for view in (observe, action_masks)
        )
        if show_tip:
            tips = TipTable.of(scenario, some.tip).take(np.insert(steps.game, ends, np.arange(len(some))))
            counts = np.insert(counts_before(scenario, steps), ends, some.counts, axis=0)
            observations = with_tips(scenario, observations, tips, counts)
        seen, masks = (np.split(rows, ends + np.arange(1, len(some) + 1)) for rows in (observations, legal))
        for row, actions in enumerate(np.split(steps.actions, ends[:-1])):
            if len(actions):
                about = {
                    "player": str(some.player[row]),
                    "round": int(some.round[row]),
                    "tip": str(some.tip[row] or ""),
                }
                rewards, finished = np.where(actions == NEXT_TICK, -1.0, 0.0), steps.final_states["open"][row] == 0
                yield Episode(seen[row], masks[row], actions, rewards, bool(finished), about)


def reference_scores(games: Games) -> dict[str, Any]:
    """The returns that normalise to 0 and 1: of random legal play, and of the optimum or else the best of `games`."""
    scenario, solution = games.scenario, try_solve(games.scenario)
    env, rng = KitchenVectorEnv(RANDOM_GAMES, scenario), rng_for("reference play", scenario.fingerprint)
    (_, info), playing, total = env.reset(), np.ones(RANDOM_GAMES, bool), 0.0
    while playing.any():
        _, rewards, terminated, truncated, info = env.step(random_choices(info["action_mask"], rng))
        total, playing = total + rewards[playing].sum(), playing & ~terminated & ~truncated
    best = min(solution.optimal_ticks(), scenario.time_limit) if solution else games.ticks.min()
    source = "the optimum" if solution else "the best logged game"
    return {"ref_min_score": float(total) / RANDOM_GAMES, "ref_max_score": -float(best), "ref_max_is": source}


def source_of(games: Games | EpisodeSource, show_tip: bool | None) -> EpisodeSource:
    if isinstance(games, EpisodeSource):
        return games
    scenario, show_tip = games.scenario, shows_tip(games, show_tip)
    kitchen: dict[str, Any] = {"name": scenario.name, "document": scenario.as_document()}
    if show_tip:
        kitchen |= {"show_tip": True, "tip": str(games.tip[0] or "") if len(set(games.tip)) == 1 else None}
    return EpisodeSource(
        lambda: episodes(games, show_tip),
        spaces_of(scenario, show_tip),
        EnvSpec("tipbench/Kitchen-v0", f"{__name__}:kitchen_env", kwargs=kitchen),
        lambda: {"scenario": scenario.name, "games": len(games), "show_tip": show_tip} | reference_scores(games),
    )


def to_d3rlpy(games: Games | EpisodeSource, show_tip: bool | None = None) -> Any:
    """A d3rlpy `ReplayBuffer` that knows the true number of actions. Train on it with `gamma=1`."""
    source = source_of(games, show_tip)
    return _replay_buffer(_d3rlpy_episodes(source), source.n_actions)


def write_d3rlpy(
    games: Games | EpisodeSource, path: Path | str, description: str = "", show_tip: bool | None = None
) -> dict[str, Any]:
    """Write d3rlpy's HDF5 format, and return what is recorded about the dataset."""
    d3rlpy, h5py = require_quietly("d3rlpy"), require_quietly("h5py")
    converted = _d3rlpy_episodes(source := source_of(games, show_tip))
    about = _about(source, description, len(converted), sum(episode.transition_count for episode in converted))
    with replacing(path) as scratch:
        with scratch.open("w+b") as file:
            d3rlpy.dataset.dump(converted, file)
        with h5py.File(scratch, "a") as file:
            file.attrs["tipbench"] = json.dumps(about)
    return about


def load_d3rlpy(path: Path | str) -> tuple[Any, dict[str, Any]]:
    """The `ReplayBuffer` and the facts of `write_d3rlpy`. d3rlpy's own loader would guess the number of actions."""
    d3rlpy, h5py = require_quietly("d3rlpy"), require_quietly("h5py")
    with FORMAT.reporting_damage(path), h5py.File(path) as file:
        about = FORMAT.check(path, json.loads(file.attrs["tipbench"]))
    with Path(path).open("rb") as file:
        return _replay_buffer(d3rlpy.dataset.load(d3rlpy.dataset.Episode, file), about["n_actions"]), about


def write_minari(
    games: Games | EpisodeSource, folder: Path | str, description: str = "", show_tip: bool | None = None
) -> dict[str, Any]:
    """Write a Minari dataset, whose id is the folder's name, and return what is recorded about it."""
    minari, folder = require_quietly("minari"), check_minari_folder(folder)
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage

    def buffer_of(episode: Episode) -> Any:
        last = np.arange(len(episode.actions)) == len(episode.actions) - 1
        steps = {"observations": episode.observations, "actions": episode.actions, "rewards": episode.rewards}
        endings = {"terminations": last & episode.terminated, "truncations": last & (not episode.terminated)}
        abouts.append(episode.about)
        return EpisodeBuffer(**steps, **endings, infos={"action_mask": episode.action_masks})

    source, abouts = source_of(games, show_tip), list[dict[str, Any]]()
    _require_steps(next(source.episodes(), None))
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        storage = MinariStorage.new(Path(scratch).resolve(), *source.spaces, source.spec, "hdf5")
        storage.update_episodes(map(buffer_of, source.episodes()))
        storage.update_episode_metadata(abouts)
        about = _about(source, description, storage.total_episodes, storage.total_steps)
        storage.update_metadata({**about, "dataset_id": folder.name, "minari_version": minari.__version__})
        (folder / "data").mkdir(parents=True, exist_ok=True)
        for path in sorted(Path(scratch).iterdir()):
            path.replace(folder / "data" / path.name)
    return about


def check_minari_folder(folder: Path | str) -> Path:
    folder = Path(folder)
    if not re.fullmatch(r"[-\w]+-v\d+", folder.name):
        raise InputError(
            f"{folder}: Minari needs a folder named like pilot-v0: letters, digits, - or _, then a version."
        )
    if folder.is_file():
        raise InputError(f"{folder} is a file, and a Minari dataset needs a folder.")
    return folder


def kitchen_env(name: str, document: dict[str, Any], **arguments: Any) -> KitchenEnv:
    """For Minari's `recover_environment`. The dataset holds the whole scenario, so it works on any machine."""
    return KitchenEnv(parse_scenario(document, name), **arguments)


def _about(source: EpisodeSource, description: str, n_episodes: int, n_steps: int) -> dict[str, Any]:
    sizes = {"episodes": n_episodes, "steps": n_steps, "n_actions": source.n_actions}
    return {**FORMAT.header, "description": description} | sizes | source.facts()


def _d3rlpy_episodes(source: EpisodeSource) -> list[Any]:
    """d3rlpy makes no transition from the last row of a truncated episode, so that row holds the last observation."""
    converted, make = [], require_quietly("d3rlpy").dataset.Episode
    for episode in source.episodes():
        rows = len(episode.actions) + (not episode.terminated)
        actions, rewards = (np.append(values, 0)[:rows, None] for values in (episode.actions, episode.rewards))
        converted.append(make(episode.observations[:rows], actions, rewards.astype(np.float32), episode.terminated))
    _require_steps(converted)
    return converted


def _replay_buffer(converted: list[Any], n_actions: int) -> Any:
    d3rlpy = require_quietly("d3rlpy")
    parts = ("observation_signature", "action_signature", "reward_signature")
    return d3rlpy.dataset.ReplayBuffer(
        d3rlpy.dataset.InfiniteBuffer(),
        episodes=converted,
        action_space=d3rlpy.ActionSpace.DISCRETE,
        action_size=n_actions,
        **{part: getattr(converted[0], part) for part in parts},
    )


def _require_steps(found: object) -> None:
    if not found:
        raise InputError("None of these games has a step in it, so there is no dataset to make.")
