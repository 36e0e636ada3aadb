"""A Minari dataset as episodes. Nothing is downloaded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pandas as pd

from tipbench.core.errors import InputError, require
from tipbench.core.tables import fold
from tipbench.envs.rules.episode_files import MAX_DECISIONS, MAX_FEATURES, OPTIONAL, read_episodes, refuse_past_limit
from tipbench.envs.rules.episodes import STEP, Episodes
from tipbench.envs.rules.toy_text import TOY_TEXT, make_newest, named_parts

BLACKJACK_FEATURES = ("total", "dealer_card", "usable_ace")


def read_minari(source: Any, ignore: Sequence[str] = ()) -> Episodes:
    """From a `MinariDataset`, its folder, or the id of one on this machine. Its `action_mask` says what is legal."""
    dataset = _open(source) if isinstance(source, str | Path) else source
    name, space = f"The Minari dataset {dataset.id}", dataset.action_space
    if not isinstance(space, gymnasium.spaces.Discrete):
        raise InputError(f"{name} has the actions {space}, and a rule needs discrete ones.")
    refuse_past_limit(name, "decisions", dataset.total_steps, MAX_DECISIONS)
    seen, done = [], []
    for number, episode in enumerate(dataset.iterate_episodes()):
        seen.append(dict(_columns(episode.observations, "observation")))
        refuse_past_limit(name, "features", len(seen[-1]), MAX_FEATURES)
        done.append(_decisions(episode, number, space))
    if not done:
        raise InputError(f"{name} has no episodes.")

    observed, decisions = (
        pd.DataFrame({key: np.concatenate([part[key] for part in parts]) for key in parts[0]}) for parts in (seen, done)
    )
    counts = [len(next(iter(part.values()))) for part in seen]  # one more than the decisions, if the last was kept
    before = decisions[STEP].to_numpy() + (np.cumsum(counts) - counts)[decisions["episode"]]
    states = _with_names(observed, dataset)
    frames = [states.iloc[before].reset_index(drop=True), decisions]
    if len(observed) == len(decisions) + len(done):
        frames.append(states.iloc[before + 1].reset_index(drop=True).add_prefix("next_"))
    episodes = read_episodes(pd.concat(frames, axis=1), name, ignore=ignore, known=list(states))
    return replace(episodes, observations=observed.to_numpy()[before])


def _decisions(episode: Any, number: int, space: gymnasium.spaces.Discrete) -> dict[str, np.ndarray]:
    steps, actions = len(episode.actions), np.arange(space.n) + space.start
    columns = {"episode": np.full(steps, number), STEP: np.arange(steps), "action": episode.actions}
    last = np.arange(steps) == steps - 1
    columns |= {"reward": episode.rewards, "terminated": last & episode.terminations[-1]}
    columns["legal_actions"] = np.full(steps, "")
    infos = episode.infos or {}
    if len(masks := infos.get("action_mask", infos.get("action_masks", ()))) >= steps:
        # Taxi's mask marks moves that do nothing, which people still make.
        masks = masks[:steps].astype(bool) | (actions == episode.actions[:, None])
        columns["legal_actions"] = np.array(["|".join(map(str, actions[mask])) for mask in masks])
    return columns


def _open(source: str | Path) -> Any:
    minari, folder = require("minari", "rl"), Path(source)
    try:
        if not folder.is_dir():
            return minari.load_dataset(str(source), download=False)
        return minari.MinariDataset(folder / "data" if (folder / "data").is_dir() else folder)
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{source}: this isn't an episode file, or a Minari dataset on this machine.") from error


def _columns(observations: Any, name: str) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(observations, Mapping):
        for key, part in observations.items():
            clashes = fold(key) in ("action", *OPTIONAL)
            yield from _columns(part, key if name == "observation" and not clashes else f"{name}_{key}")
    elif isinstance(observations, tuple):
        for place, part in enumerate(observations):
            yield from _columns(part, f"{name}_{place}")
    else:
        flat = np.reshape(observations, (len(observations), -1)).T
        yield from ((f"{name}_{place}" if len(flat) > 1 else name, values) for place, values in enumerate(flat))


def _with_names(observed: pd.DataFrame, dataset: Any) -> pd.DataFrame:
    """Gymnasium's own tabular environments get named features, by the map that the dataset records."""
    spec = dataset.env_spec
    if spec is None or spec.additional_wrappers or not str(spec.entry_point).startswith("gymnasium.envs.toy_text."):
        return observed
    if spec.name == "Blackjack":
        return observed.set_axis(BLACKJACK_FEATURES, axis=1)
    if spec.name not in TOY_TEXT:
        return observed
    env = make_newest(spec.name, **{key: value for key, value in spec.kwargs.items() if key in ("desc", "map_name")})
    if (parts := named_parts(env)) is None or env.observation_space != dataset.observation_space:
        return observed
    states = pd.DataFrame(map(parts[0], range(env.observation_space.n)))
    return states.iloc[observed["observation"]].reset_index(drop=True)
